"""Runs one call of any kind of action, and says truthfully how it ended."""

import asyncio
import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import assert_never

from msgspec.structs import replace

from heddled.definitions.home import Home
from heddled.definitions.served import Listed
from heddled.definitions.values import (
    Builtin,
    Delegate,
    Email,
    Files,
    Fixed,
    Http,
    Lookup,
    McpServer,
    Python,
    Served,
    Skills,
    Text,
    Tool,
    Webhook,
)
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.outbound import Outbound
from heddled.record.calls import Arguments, Json, Outcome
from heddled.record.clock import Clock, SystemClock
from heddled.record.errors import BadInput, HeddledError
from heddled.record.labels import full_stop
from heddled.record.scrubbing import Scrubber
from heddled.tools import results
from heddled.tools.arguments import check_arguments
from heddled.tools.attempt import Attempt, Beginning, Failed
from heddled.tools.files import FileWork
from heddled.tools.filling import Filler
from heddled.tools.http import call_api, post_webhook
from heddled.tools.lookup import Lookups
from heddled.tools.mcp.servers import ServerLimits, Servers
from heddled.tools.pool import Pool, PoolLimits
from heddled.tools.protocol import CallContext
from heddled.tools.sandbox import Sandbox
from heddled.tools.schemas import find_problems, without_idle_nulls
from heddled.tools.skills import read_skill

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(
        self,
        home: Home,
        outbound: Outbound,
        limits: PoolLimits | None = None,
        clock: Clock | None = None,
        *,
        sandbox: Sandbox | None = None,
        bench: Path | None = None,
    ) -> None:
        """Python from Jarvis runs in `sandbox`, where `bench` is the one folder that it may use."""
        # What each built-in tool does, by its name. They need the store, so they are handed in.
        self.built_ins: dict[str, Callable[[Attempt], Awaitable[Json]]] = {}
        self._sandbox = sandbox or Sandbox(home)
        self._bench = bench
        self._outbound = outbound
        self._files = FileWork(home, clock)
        self._lookups = Lookups()
        self._pool = Pool(home, limits or PoolLimits())
        self._servers = Servers(home.root, ServerLimits(), clock or SystemClock())
        self._scrubbing: tuple[dict[str, str], Scrubber] = ({}, Scrubber({}))

    async def run(self, tool: Tool, arguments: Arguments, context: CallContext) -> Outcome:
        """Never raises for what an action does. Cancelling it stops the work."""
        started = time.perf_counter()
        attempt = Attempt(tool, arguments, context)
        try:
            attempt.arguments = check_arguments(tool, arguments)
            async with asyncio.timeout(tool.timeout_s):
                result = await self._perform(attempt)
            scrubber = self._scrubber(attempt)
            if _is_large(result):
                outcome = await asyncio.to_thread(_success, result, attempt, scrubber)
            else:
                outcome = _success(result, attempt, scrubber)
        except TimeoutError:
            verb = "finish" if attempt.sent else "get started"
            late = NoAnswer(f"{tool.name} did not {verb} within its limit of {tool.timeout_s:g} s.")
            outcome = _failure(late, attempt, self._scrubber(attempt))
        except HeddledError as error:
            outcome = _failure(error, attempt, self._scrubber(attempt))
        except Exception as error:  # noqa: BLE001 - a fault of ours must not lose the outcome
            _log_fault(error, tool.name)
            fault = NoAnswer(f"Heddled could not complete the call: {error!r}.")
            outcome = _failure(fault, attempt, self._scrubber(attempt))
        return replace(
            outcome,
            untrusted=attempt.untrusted,
            logs=results.clean_logs(attempt, self._scrubber(attempt)),
            duration_ms=round((time.perf_counter() - started) * 1000),
        )

    async def tools_of(
        self, server: McpServer, context: CallContext, afresh: bool = False
    ) -> tuple[Listed, ...]:
        try:
            return await self._servers.tools(server, context, afresh)
        except HeddledError:
            raise
        except Exception as error:  # whatever a server sends, the assistant must run without it
            _log_fault(error, server.name)
            raise NotSent("Its tools could not be read. Heddled's log says where.") from error

    async def first_key(self, lookup: Lookup) -> str | None:
        return await self._lookups.first_key(lookup)

    async def aclose(self) -> None:
        """Stops handlers and MCP servers. The `Outbound` is for its maker to close."""
        await asyncio.gather(self._pool.aclose(), self._servers.aclose())

    async def _perform(self, attempt: Attempt) -> Json:  # noqa: C901 - one case for each kind
        match config := attempt.tool.config:
            case Fixed():
                return config.value
            case Text():
                return {"text": Filler(attempt).text(config.text)}
            case Lookup():
                return await self._lookups.find(config, attempt.arguments)
            case Http():
                return await call_api(config, attempt, self._outbound)
            case Webhook():
                return await post_webhook(config, attempt, self._outbound)
            case Email():
                from heddled.tools.email import send_email  # Slow to import, and seldom needed.

                return await send_email(config, attempt)
            case Python() if attempt.tool.from_jarvis:
                return await self._sandbox.call(config, attempt, self._bench)
            case Python():
                return await self._pool.call(config, attempt)
            case Served():
                return await self._servers.call(config, attempt)
            case Files():
                return await self._files.run(config, attempt)
            case Skills():
                return read_skill(config, attempt.arguments)
            case Builtin() if attempt.tool.name in self.built_ins:
                return await self.built_ins[attempt.tool.name](attempt)
            case Delegate() | Builtin():
                raise BadInput("This action can only be used from within a conversation.")
            case _:
                assert_never(config)

    def _scrubber(self, attempt: Attempt) -> Scrubber:
        values = {**attempt.context.settings.sensitive_values(), **attempt.sensitive}
        if values != self._scrubbing[0]:
            self._scrubbing = (values, Scrubber(values))
        return self._scrubbing[1]


def _log_fault(error: Exception, name: str) -> None:
    """Where, but not what: the message may hold a secret, or something to be redacted."""
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s while running %s:\n%s", type(error).__name__, name, where)


def _is_large(result: Json) -> bool:
    return isinstance(result, Beginning) or len(results.encoded(result)) > results.QUICK_BYTES


def _success(result: Json, attempt: Attempt, scrubber: Scrubber) -> Outcome:
    if misfit := _output_misfit(attempt.tool, result):
        if attempt.tool.read_only:
            raise Failed(misfit)
        # Reported as a failure, the change would be made a second time.
        attempt.notes.append(f"The action was carried out. {misfit}")
    return Outcome("ok", results.clean_result(result, scrubber))


def _output_misfit(tool: Tool, result: Json) -> str | None:
    # The other kinds give a result of Heddled's own making.
    checked = isinstance(tool.config, Http | Python | Fixed) and not isinstance(result, Beginning)
    if not (tool.output_schema and checked):
        return None
    # An API that gains a field has not broken its word.
    schema = {**tool.output_schema}
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    if isinstance(result, dict):
        result = without_idle_nulls(result, schema)
    try:
        problems = find_problems(schema, result, "it")
    except BadInput as error:
        return str(error)
    if not problems:
        return None
    return f"The result is not what the action's output describes: {'; '.join(problems)}."


def _failure(error: HeddledError, attempt: Attempt, scrubber: Scrubber) -> Outcome:
    message = results.clean_line(str(error), scrubber)
    if isinstance(error, NoAnswer) and attempt.sent and not attempt.tool.read_only:
        return Outcome("unknown", error=full_stop(message))
    turned_down = isinstance(error, NotSent) or (
        isinstance(error, Failed) and error.surely_not_done
    )
    return Outcome("failed", error=message, surely_not_done=turned_down or not attempt.sent)
