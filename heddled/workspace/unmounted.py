"""What to tell an owner whose folder is on the host, where the container cannot see it."""

import json
import re
from pathlib import Path, PureWindowsPath

from heddled.definitions.home import Home

_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def how_to_mount(home: Home, path: str, folder: Path) -> str | None:
    """`path` is as it was written, and `folder` where it leads. None if no mount would help."""
    if not home.in_container or folder.exists() or folder.is_relative_to(home.root / "work"):
        return None
    source, target, then = path, str(folder), ""
    if _ON_WINDOWS.match(path):
        target = f"/mnt/{PureWindowsPath(path).name or 'folder'}"
        then = f", write {target} as the path"
    elif not path.startswith(("/", "~", ".")):
        source = f"./{path}"  # or Compose takes it for the name of a volume
    mount = json.dumps(f"{source}:{target}".replace("$", "$$"), ensure_ascii=False)
    # On one line, which is still right when a page has folded its white space.
    return (
        f"Heddled runs in Docker, where it cannot see the folder {path}. Use a folder under "
        f"work/, or mount this one: add the line below to docker-compose.override.yml{then}, "
        "and run 'docker compose up -d'.\n"
        f"services: {{heddled: {{volumes: [{mount}]}}}}"
    )
