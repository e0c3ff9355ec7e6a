"""A model service that costs next to nothing, so that the figures are those of its callers.

It answers a person's message with one call of the first tool, and that tool's result with a
sentence. A contender that does not stream, or whose action did not run, is told so instead.
"""

import asyncio
import json
import multiprocessing
import socket
from contextlib import contextmanager

import httptools
import uvloop

HOURS = "9 to 5"
ANSWER = "We are open from nine to five, Monday to Friday."
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_USAGE = {"prompt_tokens": 120, "completion_tokens": 12, "total_tokens": 132}


def _event(data):
    line = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(line), line)


def _chunk(**parts):
    about = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "one"}
    return _event(json.dumps(about | parts))


def delta(finish=None, **fields):
    return _chunk(choices=[{"index": 0, "delta": fields, "finish_reason": finish}])


def ending(finish):
    return delta(finish) + _chunk(choices=[], usage=_USAGE) + _event("[DONE]") + b"0\r\n\r\n"


def saying(text):
    words = b"".join(delta(content=f"{word} ") for word in text.split())
    return HEAD + delta(role="assistant", content="") + words + ending("stop")


def calling(name, arguments, call_id="call_1"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": call_id, "type": "function", "function": function}
    return HEAD + delta(role="assistant", tool_calls=[call]) + ending("tool_calls")


_SAYS = saying(ANSWER)


class Steady:
    """Each answer comes after `delay` seconds."""

    def __init__(self, delay=0):
        self.delay = delay

    async def __call__(self, body, transport):
        if self.delay:
            await asyncio.sleep(self.delay)
        messages = body["messages"]
        last = messages[-1]
        if not body.get("stream"):
            transport.write(saying("The answer was not asked for as a stream."))
        elif last["role"] == "tool" and HOURS not in str(last["content"]):
            transport.write(saying(f"The action did not run: {last['content']}"))
        elif last["role"] == "user" and body.get("tools"):
            name = body["tools"][0]["function"]["name"]
            transport.write(calling(name, {}, f"call_{len(messages)}"))
        else:
            transport.write(_SAYS)


class _Connection(asyncio.Protocol):
    def __init__(self, answer):
        self.answer, self.parser = answer, httptools.HttpRequestParser(self)
        self.task, self.body = None, bytearray()

    def connection_made(self, transport):
        self.transport = transport

    def connection_lost(self, _error):
        if self.task:
            self.task.cancel()

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_body(self, body):
        self.body += body

    def on_message_complete(self):
        body, self.body = json.loads(self.body), bytearray()
        self.task = asyncio.ensure_future(self.answer(body, self.transport))


async def _serve(listener, answer):
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Connection(answer), sock=listener, backlog=8192)
    await server.serve_forever()


@contextmanager
def model_service(answer):
    """Yields its base URL. `answer(body, transport)` runs in a process of its own."""
    with socket.create_server(("127.0.0.1", 0), backlog=8192) as listener:
        process = multiprocessing.get_context("fork").Process(
            target=lambda: uvloop.run(_serve(listener, answer)), daemon=True
        )
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.kill()
