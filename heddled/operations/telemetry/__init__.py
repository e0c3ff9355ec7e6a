"""Traces and metrics. Both are read from the record afterwards, so no turn ever waits for them."""

import importlib.util

from heddled.record.errors import Unavailable


def check_installed(module: str) -> None:
    try:
        found = importlib.util.find_spec(module)
    except ModuleNotFoundError:  # its parent package
        found = None
    if found is None:
        raise Unavailable(
            "This needs the extra 'telemetry'. In Heddled's folder, run: "
            ".venv/bin/pip install -e '.[telemetry]'"
        )
