"""A scripted model service on loopback that is as strict as the real ones.

    with ModelServer() as server:
        server.script(Use(("lookup", {"id": "7"})), Say("It is paid."))
        ...  # set `<service>_base_url` to server.url

It speaks chat completions, Responses and Anthropic Messages, told apart by the path.
"""

import asyncio
import json
import socket
import threading
from collections import deque

import httptools

from tests.support import model_server_checks as checks
from tests.support import model_server_streams as streams
from tests.support.model_server_answers import Cut, Fail, Gate, Raw, Say, Use

__all__ = ["Cut", "Fail", "Gate", "ModelServer", "Raw", "Say", "Use"]

PROTOCOLS = {
    "/v1/chat/completions": (checks.chat, streams.chat),
    "/v1/responses": (checks.responses, streams.responses),
    "/v1/messages": (checks.messages, streams.messages),
}
STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)


class ModelServer:
    """`plays` names a service whose habits and demands to copy; `key` is the key to insist on."""

    def __init__(self, plays=None, key=None):
        self.plays = plays
        self.key = key
        self.requests = []  # parsed bodies, in order, the refused ones included
        self.paths = []
        self.headers = []
        self.rejected = []  # why the strict checks refused a request
        self.connections = 0
        self.abandoned = threading.Event()  # a client hung up during an answer
        self._script = deque()
        self._responder = None
        self._open = set()
        self._faults = []

    def script(self, *answers):
        self._script.extend(answers)

    def respond(self, responder):
        """`responder(body)` gives the answer whenever the script is empty."""
        self._responder = responder

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=[listener], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        if self._faults:
            raise self._faults[0]

    def _run(self, listener):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener))

    async def _serve(self, listener):
        server = await self._loop.create_server(
            lambda: _Connection(self), sock=listener, backlog=4096
        )
        await self._stop.wait()
        server.close()
        for transport in list(self._open):
            transport.abort()
        await asyncio.sleep(0)

    def _answer(self, path, headers, body):
        self.paths.append(path)
        self.headers.append(headers)
        self.requests.append(body)
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return Fail(401, body=f"Incorrect API key provided: {given}")
        if path not in PROTOCOLS:
            return Fail(404, body=b"Not Found")
        try:
            checks.need(body.get("model") and body.get("stream"), "Name a model, and stream.")
            PROTOCOLS[path][0](body, self.plays)
            checks.need(self._script or self._responder, "The script has no answer left.")
        except (checks.Refusal, KeyError, TypeError) as refusal:
            plain = isinstance(refusal, checks.Refusal)
            self.rejected.append(str(refusal) if plain else f"Malformed request: {refusal!r}")
            return Fail(400, body=self.rejected[-1])
        return self._script.popleft() if self._script else self._responder(body)


class _Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server = server
        self.parser = httptools.HttpRequestParser(self)
        self.task = None

    def connection_made(self, transport):
        self.transport = transport
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server._open.add(transport)
        self.server.connections += 1

    def connection_lost(self, error):
        self.server._open.discard(self.transport)
        if self.task and self.task.cancel():
            self.server.abandoned.set()

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_message_begin(self):
        self.path, self.headers, self.body = "", {}, bytearray()

    def on_url(self, url):
        self.path += url.decode()

    def on_header(self, name, value):
        self.headers[name.decode().lower()] = value.decode()

    def on_body(self, body):
        self.body += body

    def on_message_complete(self):
        self.task = asyncio.ensure_future(self.reply())
        self.task.add_done_callback(self.report_fault)

    def report_fault(self, task):
        """A responder that raises fails the test when the server closes."""
        if not task.cancelled() and task.exception():
            self.server._faults.append(task.exception())
            self.transport.abort()

    async def reply(self):
        if self.path.endswith("/models"):
            self.send(200, {"data": []}, {})
            return
        body = json.loads(self.body.decode())
        # Azure keeps the same paths under /openai.
        path = self.path.removeprefix("/openai")
        answer = self.server._answer(path, self.headers, body)
        if isinstance(answer, Fail):
            self.send(answer.status, _error_body(answer), answer.headers)
        elif isinstance(answer, Raw):
            usual = "application/json" if isinstance(answer.body, dict) else "text/event-stream"
            self.send(200, answer.body, {"Content-Type": answer.content_type or usual})
        else:
            if answer.delay:
                await asyncio.sleep(answer.delay)
            await self.stream(answer, PROTOCOLS[path][1](answer, body, self.server.plays))

    def send(self, status, body, headers):
        if isinstance(body, list):
            body = b"".join(_event(event) for event in body if event is not streams.PAUSE)
        elif isinstance(body, dict):
            body = json.dumps(body).encode()
        fields = {"Content-Type": "application/json", **(headers or {})}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        start = f"HTTP/1.1 {status} Scripted\r\n{head}Content-Length: {len(body)}\r\n\r\n"
        self.transport.write(start.encode() + body)

    async def stream(self, answer, events):
        cut_at = max(1, len(streams.words(answer.text)) // 2) if isinstance(answer, Cut) else None
        unsent, pauses = [STREAM_HEAD], 0
        for event in events:
            if event is not streams.PAUSE:
                data = _event(event)
                unsent.append(b"%x\r\n%b\r\n" % (len(data), data))
                continue
            pauses += 1
            if pauses == 1 and answer.gate:
                self.transport.write(b"".join(unsent))
                unsent = []
                await answer.gate.hold()
            if pauses == cut_at:
                self.transport.write(b"".join(unsent))
                self.transport.close()
                return
        self.transport.write(b"".join(unsent) + b"0\r\n\r\n")


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _error_body(failure):
    if isinstance(failure.body, dict | bytes):
        return failure.body
    message = failure.body or f"Scripted failure {failure.status}."
    return {"type": "error", "error": {"type": "scripted_error", "message": message}}
