"""The console's pages, one file per resource."""

from heddled.web.console import agents, assets, setup, sign_in, try_it

ROUTES = [*agents.ROUTES, *assets.ROUTES, *setup.ROUTES, *sign_in.ROUTES, *try_it.ROUTES]
