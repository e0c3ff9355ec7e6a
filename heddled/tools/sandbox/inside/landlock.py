"""Has the kernel keep this process from every file but those named."""

import os
import stat
import struct

from heddled.tools.sandbox.inside.kernel import call

# Before the third version, a file that may be read may also be emptied.
MIN_VERSION = 3
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1

_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << n for n in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _MOVE, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_EVERY_RIGHT = (1 << 15) - 1
_OF_A_FILE = _READ_FILE | _WRITE_FILE | _TRUNCATE
_RIGHTS = {
    "list": _READ_DIR,
    "read": _READ_DIR | _READ_FILE,
    "write": _OF_A_FILE | _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE,
}


def keep_to(paths: dict[str, list[str]]) -> None:
    """Takes the paths to "list", "read" and "write". Raises rather than enforce only a part."""
    if _version() < MIN_VERSION:
        raise OSError("it needs Linux 6.2 or later, with Landlock switched on")
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("=Q", _EVERY_RIGHT), 8, 0)
    for use, rights in _RIGHTS.items():
        for path in paths[use]:
            _allow(ruleset, path, rights)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _version() -> int:
    try:
        return call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def _allow(ruleset: int, path: str, rights: int) -> None:
    place = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(place).st_mode):
        rights &= _OF_A_FILE
    call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
    os.close(place)
