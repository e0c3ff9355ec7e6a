"""The `heddled` command, never as root, whom no permission stops."""

import os
from importlib import import_module

from heddled.cli import main

if __name__ == "__main__":
    # Python itself may be where only root can read, so all is loaded before the user changes.
    for name in ("encodings.utf_8_sig", "heddled.cli.log", "heddled.web.checkup"):
        import_module(name)
    if os.getuid() == 0:
        os.setgroups([])
        os.setgid(65534)
        os.setuid(65534)
    main()
