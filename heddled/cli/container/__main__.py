"""The image's `heddled`. `docker compose exec` comes this way too, so it never runs as root."""

import os
import sys
from pathlib import Path

from heddled.cli.common import say
from heddled.cli.container import ownership
from heddled.definitions.home import Home
from heddled.record.errors import HeddledError


def main(words: list[str]) -> None:
    home = Home.find(os.environ, Path.cwd())
    starting = words[:1] in (["serve"], ["worker"]) and not {"-h", "--help"} & set(words)
    try:
        if os.geteuid() == 0:
            ownership.step_down(home, os.environ, thoroughly=starting)
        if starting:
            _prepare(home, serving=words[0] == "serve")
    except HeddledError as error:
        sys.exit(f"Error: {error}")
    # A new process: the kernel closes /proc/self to one that has changed its user.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "heddled", *words])


def _prepare(home: Home, serving: bool) -> None:
    from heddled.cli.container import adoption, packages

    home.make_folders()
    if serving and (news := adoption.adopt(home, os.environ)):
        say(news)
    packages.bring_up_to_date(home, say)


if __name__ == "__main__":
    main(sys.argv[1:])
