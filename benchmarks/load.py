"""Callers on bare sockets, so that their own work stays out of the figures."""

import asyncio
import json
import re
import statistics
import time
from contextlib import asynccontextmanager
from urllib.parse import urlencode

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_PATIENCE_S = 300


class Line:
    """One kept-alive connection."""

    def __init__(self, caller, reader, writer):
        self._caller, self.reader, self.writer = caller, reader, writer

    def send(self, method, path, body=None, headers="", form=None):
        content, kind = b"" if body is None else json.dumps(body).encode(), "json"
        if form:
            content, kind = urlencode(form).encode(), "x-www-form-urlencoded"
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{headers}"
            f"Authorization: Bearer {self._caller.token}\r\nContent-Type: application/{kind}\r\n"
            f"Content-Length: {len(content)}\r\n\r\n".encode()
            + content
        )

    async def request(self, method, path, body=None, headers=""):
        """The status, the head and the parsed body."""
        self.send(method, path, body, headers)
        head, content = await self._answer()
        return int(head[9:12]), head, json.loads(content)

    async def begin_chat(self):
        """Sends the chat page's form as its script does, and returns the conversation's address."""
        form = {"text": self._caller.text}
        self.send("POST", "/chat/helper", headers="X-CSRF-Token: none\r\n", form=form)
        _, addresses = await self._answer()
        return re.search(r"/chat/helper/s_\w+", addresses.decode())[0]

    async def _answer(self):
        async with asyncio.timeout(_PATIENCE_S):
            head = await self.reader.readuntil(b"\r\n\r\n")
            content = await self.reader.readexactly(int(_LENGTH.search(head)[1]))
        return head.decode(), content

    async def post(self, agent="helper", headers="", **body):
        body = {"text": self._caller.text, **body}
        return await self.request("POST", f"/api/agents/{agent}/webhook", body, headers)

    async def turn(self, until="completed", **body):
        _, _, answer = await self.post(sync=True, **body)
        if answer.get("status") != until or (
            until == "completed" and "Friday" not in answer["reply"]
        ):
            raise SystemExit(f"A turn went wrong: {answer}")
        return answer


class Caller:
    def __init__(self, port, token="", text="When are you open?"):
        self.port, self.token, self.text = port, token, text

    @asynccontextmanager
    async def line(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        try:
            yield Line(self, reader, writer)
        finally:
            writer.close()

    async def turn(self, **body):
        async with self.line() as line:
            return await line.turn(**body)

    async def get(self, path):
        async with self.line() as line:
            return await line.request("GET", path)

    async def idle_turn_ms(self, turns=100):
        """The median, with nothing else going on."""
        async with self.line() as line:
            return statistics.median([await timed(line.turn()) for _ in range(turns)]) * 1000

    async def many(self, turns, clients=32, **body):
        """Returns the turns per second."""
        left = iter(range(turns))

        async def client():
            async with self.line() as line:
                for _ in left:
                    await line.turn(**body)

        return turns / await timed(asyncio.gather(*(client() for _ in range(clients))))

    async def at_once(self, turns):
        """Returns the seconds until the last has its answer."""
        return await timed(asyncio.gather(*(self.turn() for _ in range(turns))))


async def timed(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began
