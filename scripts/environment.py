"""Makes `.venv` hold Heddled and what the given lock file pins. Quick when it already does."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# A lock file names every package, so there is nothing to resolve.
PIP_INSTALL = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]


def main(lock: str) -> None:
    inputs = (ROOT / lock).read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    stamp, digest = VENV / f"installed-{lock}", hashlib.sha256(inputs).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print("Installing what Heddled needs into .venv. This happens once.", file=sys.stderr)
    if not succeeds(PYTHON, "-m", "pip", "--version"):
        make_venv()
        fill_quickly(lock)
    install("-r", lock)
    with ThreadPoolExecutor() as meanwhile:
        meanwhile.submit(succeeds, PYTHON, "-m", "compileall", "-q", "-j0", VENV, ROOT / "heddled")
        install("--editable", ".")
    stamp.write_text(digest)


def make_venv() -> None:
    shutil.rmtree(VENV, ignore_errors=True)
    if succeeds(sys.executable, "-m", "venv", VENV):
        return
    # Debian and Ubuntu ship venv without pip. Their own pip, if it is there, can fill the gap.
    made = succeeds(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    if not (made and succeeds(sys.executable, "-m", "pip", "--python", PYTHON, "install", "pip")):
        sys.exit("This Python cannot make a virtual environment. Install python3-venv first.")


def fill_quickly(lock: str) -> None:
    """pip uses one core, so several each take a share. `install` sees to whatever they miss."""
    pins, count = (ROOT / lock).read_text().splitlines(), min(os.cpu_count() or 1, 4)
    with ThreadPoolExecutor(count) as pips:
        for share in range(count):
            pips.submit(succeeds, *PIP_INSTALL, *pins[share::count])


def install(*what: str) -> None:
    with tempfile.TemporaryFile("w+") as output:
        if subprocess.call([*PIP_INSTALL, *what], cwd=ROOT, stdout=output, stderr=output):
            output.seek(0)
            sys.exit(output.read() + "\nThe installation failed. Check the network and try again.")


def succeeds(*command: object) -> bool:
    try:
        return subprocess.run([str(part) for part in command], capture_output=True).returncode == 0
    except OSError:
        return False


if __name__ == "__main__":
    main(sys.argv[1])
