"""The JSON API."""

from heddled.web.api import approvals, catalogue, health, metrics, sessions, tests, webhook

ROUTES = [
    *health.ROUTES,
    *metrics.ROUTES,
    *catalogue.ROUTES,
    *webhook.ROUTES,
    *sessions.ROUTES,
    *approvals.ROUTES,
    *tests.ROUTES,
]
