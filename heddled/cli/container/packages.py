"""Installs what `tools/requirements.txt` lists, apart from Heddled's own libraries."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from heddled.definitions.home import Home

_STAMP = ".installed-from"
_PATIENCE_S = 240  # within the health check's start period


def bring_up_to_date(home: Home, say: Callable[[str], None]) -> None:
    """A failure keeps what was installed before, and never keeps Heddled from starting."""
    try:
        with home.packages.with_suffix(".lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Workers start together, and share var/.
            failure = _update(home.tools / "requirements.txt", home.packages, say)
    except OSError as error:
        failure = f"{error.filename}: {error.strerror}"
    except subprocess.TimeoutExpired:
        failure = f"It took more than {_PATIENCE_S} seconds."
    if failure:
        say(
            "The packages in tools/requirements.txt could not be installed, so actions have "
            f"those from before. Mend this, then run: docker compose restart\n{failure}"
        )


def _update(listed: Path, folder: Path, say: Callable[[str], None]) -> str | None:
    if not listed.exists():
        shutil.rmtree(folder, ignore_errors=True)
        return None
    # Compiled packages fit one version of Python.
    digest = hashlib.sha256(listed.read_bytes() + sys.version.encode()).digest()
    if (folder / _STAMP).exists() and (folder / _STAMP).read_bytes() == digest:
        return None
    say("Installing the packages in tools/requirements.txt.")
    draft = folder.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    pip = [sys.executable, "-P", "-m", "pip", "install", "--quiet", "--no-input", "--no-cache-dir"]
    pip += ["--disable-pip-version-check", "--no-warn-conflicts", "--target", str(draft)]
    done = subprocess.run(
        [*pip, "-r", listed.name], cwd=listed.parent, capture_output=True, timeout=_PATIENCE_S
    )
    if done.returncode:
        return done.stderr.decode(errors="replace").strip()[-1000:] or "pip gave no reason."
    (draft / _STAMP).write_bytes(digest)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
    return None
