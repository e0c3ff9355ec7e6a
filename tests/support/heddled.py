"""A real Heddled on a scratch home: on a thread of this process, or as a process of its own."""

import asyncio
import gc
import json
import os
import re
import ssl
import subprocess
import tempfile
import textwrap
import threading
from contextlib import AsyncExitStack, ExitStack, closing
from functools import cache
from pathlib import Path

import httpx2
import yaml
from argon2 import PasswordHasher

from heddled.app import make_worker, open_heddled
from heddled.authoring.author import TERMINAL
from heddled.definitions.home import Home
from heddled.store.addresses import database_at
from heddled.store.database import Store
from heddled.store.migrate import migrate
from heddled.web.server import listen, serving
from heddled.web.site import make_site
from tests.support.postgres import database_for, tables_holding
from tests.support.processes import Cold, Forked, run_module

ADMIN, PASSWORD = "owner", "correct horse battery"
ENDED = ("completed", "error")
PATIENCE_S = 30
NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading the usual ones is slow
QUICK_HASHER = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)


class Files:
    """Writes definitions into a home."""

    def __init__(self, root):
        self.root = root

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), encoding="utf-8")

    def files_holding(self, text):
        """The files that Heddled itself wrote whose raw bytes hold `text`."""
        written = [
            *self.root.glob("data/**/*"),
            *self.root.glob("var/**/*"),
            *self.root.glob("*.log"),
        ]
        files = [path.name for path in written if path.is_file() and text.encode() in _raw(path)]
        url = database_for(self.root).get("HEDDLED_DATABASE_URL")
        return files + (tables_holding(url, text) if url else [])

    def agent(self, name="helper", tools=(), channels=("webchat", "webhook"), **keys):
        adapters = {"channels": list(channels), "tools": list(tools)}
        base = {"name": name, "model": "mock/echo", "instructions": "Help.", "adapters": adapters}
        self.write(f"agents/{name}.yaml", yaml.safe_dump({**base, **keys}))

    def tool(self, name, code=None, **keys):
        if code:
            self.write(f"tools/{name}/handler.py", code)
            keys["handler"] = "./handler.py"
        manifest = {"name": name, "description": f"Does {name}.", **keys}
        self.write(f"tools/{name}/tool.yaml", yaml.safe_dump(manifest))


def _raw(path):
    # By another process: closing a file drops every lock that this one's SQLite holds on it.
    return subprocess.check_output(["cat", path])


class Client(httpx2.Client):
    """The API, as one caller."""

    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        limits = httpx2.Limits(max_connections=None)
        options = {"timeout": PATIENCE_S, "trust_env": False, "limits": limits}
        super().__init__(base_url=url, headers=headers, verify=NO_AUTHORITIES, **options)

    def send_message(self, text, agent="helper", headers=None, **body):
        response = self.post(
            f"/api/agents/{agent}/webhook", json={"text": text, **body}, headers=headers
        )
        assert response.status_code in (200, 202), response.text
        return response.json()

    def ask(self, text, agent="helper", **body):
        return self.send_message(text, agent, sync=True, **body)

    def events(self, session_id, kind=None):
        events, link = [], f"/api/sessions/{session_id}/events?limit=1000"
        while link:
            response = self.get(link)
            events += response.raise_for_status().json()
            link = response.links.get("next", {}).get("url")
        return [event for event in events if kind in (None, event["type"])]

    def payloads(self, session_id, kind):
        return [event["payload"] for event in self.events(session_id, kind)]

    def approvals(self):
        return self.get("/api/approvals").raise_for_status().json()

    def decide(self, approval, decision="approved", **body):
        return self.post(f"/api/approvals/{approval['id']}", json={"decision": decision, **body})

    def outcomes(self, session_id):
        return [payload["outcome"] for payload in self.payloads(session_id, "tool.result")]

    def frames(self, session_id, headers=None):
        """Yields each server-sent event as a dict of its fields."""
        with self.stream("GET", f"/api/sessions/{session_id}/stream", headers=headers) as response:
            fields = {}
            for line in response.raise_for_status().iter_lines():
                if line:
                    name, _, value = line.partition(": ")
                    fields[name] = value
                    continue
                if "data" in fields:
                    yield fields
                fields = {}

    def wait_for(self, session_id, kind, count=1):
        seen = 0
        for frame in self.frames(session_id):
            seen += frame["event"] == kind
            if seen == count:
                return
        raise AssertionError(f"The stream ended before {kind}.")

    def words_shown(self, session_id, on_first):
        """What a screen that follows the stream shows just before the reply is sent."""
        shown = None
        for frame in self.frames(session_id):
            if frame["event"] == "message.sent":
                return shown
            if frame["event"] == "message.delta":
                if shown is None:
                    on_first()
                delta = json.loads(frame["data"])["payload"]
                shown = delta["text"] if delta["replaces"] else shown + delta["text"]
        raise AssertionError("The stream ended before the reply.")

    def finished(self, answer):
        """Waits for the turn of a webhook's answer to end, and returns how it went."""
        for frame in self.frames(answer["session_id"]):
            if frame["event"] == "turn.completed" and answer["turn_id"] in frame["data"]:
                break
        turns = self.get(f"/api/sessions/{answer['session_id']}").json()["turns"]
        return next(turn for turn in turns if turn["turn_id"] == answer["turn_id"])


@cache
def _site():
    """Building the routes takes longer than most tests do."""
    site = make_site()
    gc.collect()
    gc.freeze()
    return site


@cache
def _empty_database():
    """So does migrating. Commands are not given one, and make their own."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "heddled.db")
        with closing(database_at(file).link()) as link:
            migrate(link)
        return file.read_bytes()


class Heddled(Files):
    """`with Heddled(tmp_path) as heddled:` serves on a free loopback port."""

    def __init__(self, root, environ=None, clock=None, claimed=True, worker=True, store=Store):
        super().__init__(root)
        self.environ, self.clock = {**database_for(root), **(environ or {})}, clock
        self._claimed, self._worker, self._store = claimed, worker, store
        self._clients = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._parts = AsyncExitStack()
        self.run(self._start())
        self.api = self.client(f"{ADMIN}:{PASSWORD}")
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.run(self._parts.aclose())
        self.run(self._loop.shutdown_asyncgens())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def skip(self, seconds):
        """Moves the clock, and has the worker look for what is due without waiting for its poll."""
        if seconds:
            self.clock.advance(seconds)
        self._loop.call_soon_threadsafe(self.services.store.jobs_added.set)

    def skip_until(self, condition, step, otherwise=lambda: "It never came about."):
        """For work whose end nothing announces. Returns what `condition` found.

        The clock takes 1,000 steps at most, however long a busy machine holds the work up.
        """
        for _ in range(1000):
            if found := condition():
                return found
            self.skip(step)
            self.run(self._after_a_commit())
        raise AssertionError(otherwise())

    async def _after_a_commit(self):
        await asyncio.gather(self.services.store.write(lambda _: None), asyncio.sleep(0.02))

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_S)

    def client(self, token=None):
        self._clients.append(Client(self.url, token))
        return self._clients[-1]

    def person(self, name, role):
        self.run(self.services.accounts.add_person(name, PASSWORD, role))
        return self.client(f"{name}:{PASSWORD}")

    def key(self, name, env="prod"):
        return self.client(self.run(self.services.accounts.add_key(name, env)))

    def set(self, name, value):
        self.run(self.services.store.write(self.services.engine.vault.set_setting, name, value))

    def take_starter(self):
        self.run(self.services.author.take_starter(TERMINAL))

    def secret(self, name, value):
        self.run(self.services.store.write(self.services.engine.vault.set_secret, name, value))

    async def _start(self):
        enter = self._parts.enter_async_context
        home = Home(self.root)
        if not home.database.exists() and "HEDDLED_DATABASE_URL" not in self.environ:
            home.make_folders()
            home.database.touch(0o600)
            home.database.write_bytes(_empty_database())
        self.services = await enter(
            open_heddled(home, self.environ, self.clock, self._store, hasher=QUICK_HASHER)
        )
        if self._claimed and not await self.services.accounts.claimed():
            await self.services.accounts.claim(ADMIN, PASSWORD)
        listener = listen("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        await enter(serving(_site(), self.services, listener))
        if self._worker:
            await enter(make_worker(self.services).working())


class Command(Files):
    """The `heddled` command, run as a user runs it."""

    launch = Forked

    def __init__(self, root, **environ):
        super().__init__(root)
        kept = {k: v for k, v in os.environ.items() if k in ("PATH", "SYSTEMROOT", "HOME")}
        self.environ = {**kept, "HEDDLED_ROOT": str(root), "HEDDLED_PORT": "0", **environ}
        self.environ = {**database_for(root), **self.environ, "PYTHONUTF8": "1"}
        self._processes = ExitStack()

    def __call__(self, *arguments, stdin="", fails=False):
        done = run_module("heddled", arguments, self.environ, stdin, self.launch)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done

    def spawn(self, *arguments):
        process = self.launch("heddled", arguments, self.environ, self.root / "stderr.log")
        return self._processes.enter_context(process)

    def start(self, *arguments):
        """Starts a command that keeps running, and returns it with its first line of output."""
        process = self.spawn(*arguments)
        line = process.stdout.readline()
        assert line, (self.root / "stderr.log").read_text()
        return process, line

    def serve(self, token, *options):
        process, line = self.start("serve", *options)
        return process, Client(re.search(r"http://\S+", line)[0], token)

    def add_admin(self):
        self("user", "add", ADMIN, "--role", "admin", "--password-stdin", stdin=PASSWORD)
        return f"{ADMIN}:{PASSWORD}"

    def close(self):
        self._processes.close()


class ColdCommand(Command):
    """For measuring time and memory, and for what only a new interpreter shows."""

    launch = Cold
