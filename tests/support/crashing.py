"""Runs one home's turns in a process that dies at a chosen commit, as if the power went.

python -m tests.support.crashing HOME before|after N
"""

import asyncio
import os
import sys
from pathlib import Path

from heddled.app import make_worker, open_heddled
from heddled.definitions.home import Home
from heddled.store import sessions, turns
from heddled.store.database import Store
from heddled.store.writer import news
from heddled.turns.answers import wait_for_answer

DIED = 9


def dying_store(when, at):
    class DyingStore(Store):
        commits = 0

        async def write(self, change, *args, **kwargs):
            doomed = False

            def counted(conn):
                nonlocal doomed
                result = change(conn, *args, **kwargs)
                if news(conn).events:
                    self.commits += 1
                    doomed = self.commits == at
                if doomed and when == "before":
                    os._exit(DIED)
                return result

            result = await super().write(counted)
            if doomed:
                os._exit(DIED)
            return result

    return DyingStore


async def main(root, when, at):
    store_type = dying_store(when, int(at))
    async with open_heddled(Home(Path(root)), os.environ, store_type=store_type) as services:
        [session] = await services.store.read(sessions.find, sessions.Search(top=True))
        turn = await services.store.read(turns.current, session.id)
        async with make_worker(services).working():
            await wait_for_answer(services.engine, turn)
        print(services.store.commits)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
