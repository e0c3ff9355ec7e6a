"""Runs one call of one of the builder's tools."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from msgspec.structs import replace
from sqlalchemy import Connection

from heddled.definitions.realm import BUILDER
from heddled.definitions.values import Files, Tool
from heddled.jarvis.bench import has_file
from heddled.jarvis.builder import making, new_files
from heddled.jarvis.builder.tools import COMMAND_TIMEOUT_S, FILE_TOOLS
from heddled.jarvis.shelf import Shelf
from heddled.jarvis.terminal import Terminal
from heddled.net.outbound import Outbound
from heddled.record.calls import Arguments, Json, Outcome
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, HeddledError
from heddled.record.fencing import fenced
from heddled.store import jarvis_made
from heddled.store.database import Store
from heddled.tools.arguments import check_arguments
from heddled.tools.attempt import Attempt
from heddled.tools.files import FileWork
from heddled.tools.protocol import CallContext
from heddled.tools.web import page_result
from heddled.workspace.folder import Workspace
from heddled.workspace.notes import Notes

TryTool = Callable[[Tool, Arguments, CallContext], Awaitable[Outcome]]
# The owner's agents, each with its description: all that the builder can know of them.
Assistants = Callable[[], Awaitable[Mapping[str, str]]]

_OUTPUT_CHARACTERS = 12_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Builder:
    shelf: Shelf
    notes: Notes
    bench: Workspace
    terminal: Terminal
    outbound: Outbound
    store: Store
    clock: Clock
    try_tool: TryTool
    assistants: Assistants | None = None

    async def run(self, tool: Tool, arguments: Arguments, context: CallContext) -> Outcome:
        started, attempt = time.perf_counter(), Attempt(tool, arguments, context)
        try:
            attempt.arguments = check_arguments(tool, arguments)
            async with asyncio.timeout(tool.timeout_s):
                result = await self._perform(attempt)
            outcome = result if isinstance(result, Outcome) else Outcome("ok", result)
        except TimeoutError:
            late = f"{tool.name} did not finish within its limit of {tool.timeout_s:g} s."
            outcome = Outcome("failed" if tool.read_only else "unknown", error=late)
        except HeddledError as error:
            outcome = Outcome("failed", error=str(error), surely_not_done=not attempt.sent)
        except Exception:  # a fault of ours must not lose the outcome
            logger.exception("%s failed unexpectedly.", tool.name)
            outcome = Outcome("failed", error=f"{tool.name} failed; Heddled's log says why.")
        return replace(
            outcome,
            untrusted=outcome.untrusted or attempt.untrusted,
            duration_ms=round((time.perf_counter() - started) * 1000),
        )

    async def _perform(self, attempt: Attempt) -> Json:
        work = {
            **dict.fromkeys((tool.name for tool in FILE_TOOLS), self._use_files),
            **dict.fromkeys(("list_made", "read_tool", "read_agent"), self._look),
            **dict.fromkeys(("schedule", "unschedule"), self._schedule),
            "write_tool": self._write_tool,
            "write_agent": self._write_agent,
            "try_tool": self._try_tool,
            "ask_person": self._ask_person,
            "list_assistants": self._list_assistants,
            "write_note": self._write_note,
            "read_note": self._read_note,
            "read_page": self._read_page,
            "run_command": self._run_command,
        }.get(attempt.tool.name)
        if work is None:
            raise BadInput("An assistant can only be asked from within a conversation.")
        return await work(attempt)

    async def _write_tool(self, attempt: Attempt) -> Json:
        given = map(attempt.arguments.get, ("name", "manifest", "code", "file"))
        name, manifest, code, file = given
        report = await asyncio.to_thread(
            making.write_tool, self.shelf, self.bench, str(name), str(manifest), code, file
        )
        await self._made("tool", [report["name"]] if report["new"] else [], attempt)
        return report

    async def _write_agent(self, attempt: Attempt) -> Json:
        name, definition = attempt.arguments["name"], attempt.arguments["definition"]
        report = await asyncio.to_thread(making.write_agent, self.shelf, name, definition)
        await self._made("agent", [name] if report["new"] else [], attempt)
        return report

    async def _look(self, attempt: Attempt) -> Json:
        if attempt.tool.name == "list_made":
            return await asyncio.to_thread(making.list_made, self.shelf)
        kind = attempt.tool.name.removeprefix("read_")
        return await asyncio.to_thread(making.read, self.shelf, kind, attempt.arguments["name"])

    async def _schedule(self, attempt: Attempt) -> Json:
        given = attempt.arguments
        name, cron = given["name"], given.get("cron") or None
        if attempt.tool.name == "unschedule":
            return await asyncio.to_thread(making.unschedule, self.shelf, name, cron)
        report = await asyncio.to_thread(
            making.schedule,
            self.shelf,
            name,
            given["cron"],
            given["message"],
            given.get("timezone"),
        )
        if not float(attempt.context.settings.get("jarvis_daily_budget_eur") or 0):
            report["note"] = "It will not run while the daily budget in Settings is 0. Say so."
        return report

    async def _try_tool(self, attempt: Attempt) -> Outcome:
        tool = await asyncio.to_thread(self.shelf.tool, attempt.arguments["name"])
        async with self._making_files(attempt):
            outcome = await self.try_tool(tool, attempt.arguments.get("args", {}), attempt.context)
        return replace(outcome, untrusted=outcome.untrusted or tool.untrusted)

    async def _ask_person(self, attempt: Attempt) -> Outcome:
        told = {"asked": "The person's next message is their answer."}
        return Outcome("ok", told, says=attempt.arguments["question"].strip())

    async def _list_assistants(self, _: Attempt) -> Json:
        known = await self.assistants() if self.assistants else {}
        return {"assistants": [{"name": name, "description": known[name]} for name in known]}

    async def _write_note(self, attempt: Attempt) -> Json:
        name, summary, text = (attempt.arguments[key] for key in ("name", "summary", "text"))
        untrusted = attempt.context.untrusted
        new = await asyncio.to_thread(self.notes.write, name, summary, text, untrusted=untrusted)
        await self._made("note", [name] if new else [], attempt)
        return {"name": name, "new": new}

    async def _read_note(self, attempt: Attempt) -> Json:
        note = await asyncio.to_thread(self.notes.read, attempt.arguments["name"])
        attempt.untrusted = note.untrusted
        return {"name": note.name, "text": fenced(note.text) if note.untrusted else note.text}

    async def _read_page(self, attempt: Attempt) -> Json:
        return await page_result(self.outbound, attempt)

    async def _use_files(self, attempt: Attempt) -> Json:
        work, config = FileWork(self.shelf.home, self.clock), Files(BUILDER, self.bench.root.name)
        if attempt.tool.read_only:
            return await work.run(config, attempt)
        new = not await asyncio.to_thread(has_file, self.bench, attempt.arguments["path"])
        written = await work.run(config, attempt)
        await self._made("file", [written["path"]] if new else [], attempt)
        return written

    async def _run_command(self, attempt: Attempt) -> Json:
        given, settings = attempt.arguments, attempt.context.settings
        attempt.untrusted = await self.terminal.has_network(settings)
        async with self._making_files(attempt):
            entry = await self.terminal.run(
                given["command"], BUILDER, settings, given.get("timeout_s", COMMAND_TIMEOUT_S)
            )
        output = _both_ends(entry.output)
        return {
            "status": entry.status,
            "folder": entry.cwd,
            "output": fenced(output) if attempt.untrusted else output,
        }

    @asynccontextmanager
    async def _making_files(self, attempt: Attempt) -> AsyncIterator[None]:
        before = await asyncio.to_thread(new_files.own_files, self.bench)
        yield
        after = await asyncio.to_thread(new_files.own_files, self.bench)
        if before is not None and after:
            await self._made("file", sorted(after - before), attempt)

    async def _made(self, kind: jarvis_made.Kind, names: list[str], attempt: Attempt) -> None:
        if names and (session_id := attempt.context.session_id):
            await self.store.write(_remember, kind, names, session_id)


def _remember(conn: Connection, kind: jarvis_made.Kind, names: list[str], session_id: str) -> None:
    for name in names:
        jarvis_made.add(conn, kind, name, session_id)


def _both_ends(output: str) -> str:
    if len(output) <= _OUTPUT_CHARACTERS:
        return output
    half, left_out = _OUTPUT_CHARACTERS // 2, len(output) - _OUTPUT_CHARACTERS
    return f"{output[:half]}\n[{left_out:,} characters left out]\n{output[-half:]}"
