"""Loads one handler, then runs it for each call that Heddled sends."""

import json
import os
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from heddled.tools.worker.pinned import PinnedModules
from heddled.tools.worker.plain import plain
from heddled.tools.worker.wire import MAX_RESULT_CHARACTERS, Wire, die_with_heddled

_MAX_ERROR_CHARACTERS = 100_000


class MissingSecret(LookupError):
    """What `ctx.secret` raises for a name that is not set."""


class Context:
    """The `ctx` of `handle(args, ctx)`."""

    def __init__(self, wire: Wire, facts: dict[str, str | None]) -> None:
        self._wire: Wire | None = wire
        self.idempotency_key = facts["idempotency_key"]
        self.session_id = facts["session_id"]
        self.agent = facts["agent"]
        self.channel = facts["channel"]
        self.caller = facts["caller"]

    def log(self, *parts: object) -> None:
        if self._wire:
            self._wire.log(" ".join(map(str, parts)))

    def secret(self, name: str) -> str:
        if not self._wire:
            raise RuntimeError("This ctx belongs to a call that has ended.")
        answer = self._wire.ask({"secret": str(name)})
        if "missing" in answer:
            raise MissingSecret(answer["missing"])
        return str(answer["value"])

    def close(self) -> None:
        self._wire = None


class Handler:
    def __init__(self, modules: PinnedModules) -> None:
        handle = getattr(modules.load_handler(), "handle", None)
        if not callable(handle):
            raise TypeError("The handler has no function handle(args, ctx).")
        self._handle: Callable[[Any, Context], Any] = handle
        self._loop: Any = None

    def call(self, args: Any, context: Context) -> Any:
        result = self._handle(args, context)
        if not isinstance(result, Awaitable):
            return result
        # One loop for life, as a client that the module keeps is tied to the loop that made it.
        if not self._loop:
            import asyncio

            self._loop = asyncio.new_event_loop()
        return self._loop.run_until_complete(result)


def main() -> None:
    die_with_heddled(int(sys.argv.pop()))
    wire, home = Wire(), os.getcwd()  # noqa: PTH109 - pathlib is slow to import
    if sys.platform != "win32":
        os.nice(5)  # A handler that loops must not take the processor from Heddled.
    modules = PinnedModules(wire.receive()["files"])
    try:
        handler = Handler(modules)
    except BaseException as error:  # noqa: BLE001 - reported, whatever the owner's code raises
        wire.reply(failure(error, modules, "The handler could not be loaded: "))
        wire.receive()  # Until Heddled stops this process.
        return
    wire.reply({"loaded": True})
    while True:
        message = wire.receive()
        os.chdir(home)
        wire.reply(run_call(handler, message["args"], Context(wire, message["ctx"]), modules))


def run_call(
    handler: Handler, args: Any, context: Context, modules: PinnedModules
) -> dict[str, Any]:
    try:
        result = handler.call(args, context)
        # A generator does its work only as it is read.
        return _success(list(result) if hasattr(result, "__next__") else result)
    except BaseException as error:  # noqa: BLE001 - reported, whatever the owner's code raises
        return failure(error, modules)
    finally:
        context.close()


def _success(result: Any) -> dict[str, Any]:
    try:
        result = plain(result)
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    except (ValueError, TypeError) as error:
        return {"unusable": f"The handler's result cannot be used: {error}."}
    if len(text) > MAX_RESULT_CHARACTERS:
        return {"beginning": text[:MAX_RESULT_CHARACTERS]}
    return {"result": result}


def failure(error: BaseException, modules: PinnedModules, lead: str = "") -> dict[str, Any]:
    kind, message = type(error).__name__, str(error)[:_MAX_ERROR_CHARACTERS]
    trace = [*modules.trace(error), f"{kind}: {message}" if message else kind]
    if isinstance(error, SystemExit):
        message = f"The handler called sys.exit({message}) instead of returning a result."
    elif isinstance(error, KeyError) or not message:
        message = trace[-1]  # A bare key says nothing by itself.
    elif isinstance(error, ModuleNotFoundError):
        message += ". Install its package. In Docker, list it in tools/requirements.txt."
    return {"error": lead + message, "trace": trace}
