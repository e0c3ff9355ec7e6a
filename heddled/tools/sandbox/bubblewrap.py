"""The bubblewrap command: a world of its own that holds Python and one folder."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from heddled.tools.sandbox import needs

FOLDER = "/workbench"  # where the one folder appears
LIBRARIES = "/opt/libraries"  # openpyxl and python-docx, for PYTHONPATH
_PROGRAMS = (
    *("/usr", "/bin", "/sbin"),
    *("/etc/alternatives", "/etc/ssl/certs", "/etc/ca-certificates", "/etc/localtime"),
)
_NAMES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")


def installed() -> bool:
    return shutil.which("bwrap") is not None


def command(
    folder: Path | None,
    *,
    network: bool = False,
    programs: bool = True,
    hidden: Iterable[Path] = (),
    scratch: Path | None = None,
    extra: Sequence[str] = (),
) -> list[str]:
    """To be followed by the program, such as `needs.interpreter()`, and its arguments.

    `programs` adds the system's programs and /proc, as a shell needs. `network` shares this
    machine's, loopback included. `hidden` folders, such as the home, stay so even under /usr.
    `scratch` becomes /tmp, which is otherwise in memory. `extra` holds more of bwrap's options.
    """
    wanted = [*(_PROGRAMS if programs else ()), *(_NAMES if network else ())]
    shown = needs.outermost([*needs.python_files(), *filter(Path.exists, map(Path, wanted))])
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
    words += ["--new-session", "--clearenv", "--cap-drop", "ALL", "--dev", "/dev"]
    words += ["--share-net"] if network else []
    words += ["--proc", "/proc"] if programs else []
    words += ["--bind", str(scratch), "/tmp"] if scratch else ["--tmpfs", "/tmp"]
    masks = list(_masks(shown, needs.private(hidden)))
    for path in sorted([*shown, *masks]):
        words += ["--tmpfs", str(path)] if path in masks else ["--ro-bind", str(path), str(path)]
    for library in needs.libraries().values():
        words += ["--ro-bind", str(library), f"{LIBRARIES}/{library.name}"]
    words += ["--bind", str(folder), FOLDER] if folder else []
    words += extra
    # Each of these is in memory, which writing to it would use up.
    for place in (*masks, "/dev", "/"):
        words += ["--remount-ro", str(place)]
    return [*words, "--chdir", FOLDER if folder else "/tmp", "--"]


def _masks(shown: list[Path], hidden: list[Path]) -> Iterator[Path]:
    """Where each hidden folder would appear, which is twice if /lib is a link to /usr/lib."""
    for path in shown:
        real = path.resolve()
        yield from (path / each.relative_to(real) for each in hidden if real in each.parents)
