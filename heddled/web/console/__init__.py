"""The console's pages, one file per resource. Each file lists its handlers as `ROUTES`."""

import importlib
import pkgutil

ROUTES = [
    route
    for module in pkgutil.walk_packages(__path__, f"{__name__}.")
    for route in getattr(importlib.import_module(module.name), "ROUTES", ())
]
