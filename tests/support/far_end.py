"""A web server on loopback that records what it is sent and answers as it is told.

with FarEnd() as far:
    far.answer(404, json={"error": "No such invoice"})
    far.answer(lambda request: Answer(json={"you_sent": request.json}))
    far.answer(lambda request: DROP)
"""

import json as jsonlib
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# In place of an answer: take the request, then hang up without a word.
DROP = object()


@dataclass
class Request:
    method: str
    path: str  # as it was sent, query included
    headers: Message  # names in any case
    body: bytes

    @property
    def json(self):
        return jsonlib.loads(self.body) if self.body else None


@dataclass
class Answer:
    status: int = 200
    json: object = None
    body: bytes | str = b""
    headers: dict = field(default_factory=dict)


class FarEnd:
    def __init__(self, tls=None):
        """Answers `{"ok": true}` until told otherwise. `tls` is a server's `ssl.SSLContext`."""
        self.requests = []
        self._arrived = threading.Condition()
        self._released = threading.Event()
        self._released.set()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.far = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.answer(json={"ok": True})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, status=200, **parts):
        """Takes the fields of an `Answer`, or a function from `Request` to `Answer` or `DROP`."""
        self._respond = status if callable(status) else lambda _: Answer(status, **parts)

    def drop(self):
        self.answer(lambda _: DROP)

    def hold(self):
        """Requests are recorded as they arrive, but not answered until `release`."""
        self._released.clear()

    def release(self):
        self._released.set()

    def wait_for(self, count, timeout=20):
        """Blocks, so async tests say `await asyncio.to_thread(far.wait_for, 1)`."""
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.requests) >= count, timeout)
        assert arrived, f"{len(self.requests)} of {count} requests arrived"
        return self.requests

    def _receive(self, request):
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
        self._released.wait()
        return self._respond(request)


def closed_port():
    """A loopback port that was ours a moment ago, on which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def server_bind(self):
        # Without the name lookup of the base class, which takes seconds on some machines.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Callers that give up or are killed are what tests are for.
            super().handle()

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.requestline.split()[1]
        answer = self.server.far._receive(Request(self.command, path, self.headers, body))
        if answer is DROP:
            self.close_connection = True
        else:
            self._send(answer)

    def _send(self, answer):
        body, headers = answer.body, answer.headers
        if answer.json is not None:
            body = jsonlib.dumps(answer.json)
            headers = {"Content-Type": "application/json", **headers}
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
