"""The JSON API."""

from heddled.web.api import (
    approvals,
    catalogue,
    health,
    jarvis,
    metrics,
    openai,
    record,
    sessions,
    tests,
    webhook,
)
from heddled.web.api.description import route as description

ROUTES = [
    *description.ROUTES,
    *health.ROUTES,
    *metrics.ROUTES,
    *catalogue.ROUTES,
    *webhook.ROUTES,
    *jarvis.ROUTES,
    *openai.ROUTES,
    *sessions.ROUTES,
    *record.ROUTES,
    *approvals.ROUTES,
    *tests.ROUTES,
]
