"""The JSON API."""

from heddled.web.api import approvals, catalogue, health, sessions, tests, webhook

ROUTES = [
    *health.ROUTES,
    *catalogue.ROUTES,
    *webhook.ROUTES,
    *sessions.ROUTES,
    *approvals.ROUTES,
    *tests.ROUTES,
]
