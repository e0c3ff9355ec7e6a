"""The console's pages, one file per resource."""

from heddled.web.console import agents, assets, setup, sign_in, try_it
from heddled.web.console.approvals import link, listing

ROUTES = [
    *agents.ROUTES,
    *assets.ROUTES,
    *link.ROUTES,
    *listing.ROUTES,
    *setup.ROUTES,
    *sign_in.ROUTES,
    *try_it.ROUTES,
]
