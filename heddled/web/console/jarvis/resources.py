"""The left column: the reader's conversations and all that Jarvis has made, under one filter."""

import asyncio
from dataclasses import dataclass, replace

from heddled.definitions.catalogue import AgentEntry, ToolEntry
from heddled.definitions.realm import BUILDER, CHANNEL
from heddled.definitions.settings import Settings
from heddled.jarvis.jobs import Job, jobs
from heddled.record.labels import in_words
from heddled.record.money import format_euros
from heddled.store import sessions
from heddled.turns import purse
from heddled.web.rendering import url
from heddled.web.times import when
from heddled.web.visit import Visit

_CONVERSATIONS_SHOWN, _CONVERSATIONS_SEARCHED = 8, 1000
_MATCHES_SHOWN = 50
_BUSY = {"running": "Working", "queued": "Working", "waiting-approval": "Waiting for approval"}
_BROKEN = "It has a mistake, and cannot run"


@dataclass(frozen=True)
class Thing:
    name: str
    about: str
    address: str
    trouble: str = ""
    current: bool = False

    def matches(self, query: str) -> bool:
        known = f"{self.name} {self.about}".casefold()
        return all(word in known for word in query.casefold().replace("_", " ").split())


@dataclass(frozen=True)
class Section:
    key: str
    icon: str
    when_empty: str
    things: list[Thing]
    note: str = ""
    left_out: int = 0
    overview: str = ""  # the address of a page about all of them

    @property
    def count(self) -> int:
        return len(self.things) + self.left_out


async def sections(
    request: Visit, settings: Settings, session_id: str | None, query: str
) -> list[Section]:
    every = [await _conversations(request, settings, session_id)]
    every += await asyncio.to_thread(_on_disk, request)
    every.append(await _jobs(request, settings))
    talks, *made = (replace(s, things=[t for t in s.things if t.matches(query)]) for s in every)
    return [_newest(talks, _MATCHES_SHOWN if query else _CONVERSATIONS_SHOWN), *made]


def _newest(talks: Section, most: int) -> Section:
    kept = [each for place, each in enumerate(talks.things) if place < most or each.current]
    older = len(talks.things) - len(kept)
    note = f"And {older:,} older. The filter finds them." if older else ""
    return replace(talks, things=kept, left_out=older, note=note)


async def _conversations(request: Visit, settings: Settings, session_id: str | None) -> Section:
    search = sessions.Search(
        BUILDER, channel=CHANNEL, caller=request.who.name, top=True, limit=_CONVERSATIONS_SEARCHED
    )
    now, zone = request.services.engine.clock.now(), settings.timezone()
    things = [
        Thing(
            each.title or "Untitled",
            _BUSY.get(each.status) or _as_a_line(when(each.updated_at, now, zone)),
            url(request, "jarvis", each.id),
            current=each.id == session_id,
        )
        for each in await request.services.store.read(sessions.find, search)
    ]
    return Section("conversations", "chat", "Your first message begins one.", things)


def _on_disk(request: Visit) -> list[Section]:
    jarvis = request.services.jarvis
    agents = [_agent(request, entry) for entry in jarvis.shelf.agents()]
    tools = [_tool(request, entry) for entry in jarvis.shelf.tools()]
    notes = [_thing(request, "note", note.name, note.summary) for note in jarvis.notes.every()]
    return [
        Section("agents", "assistant", "The assistants that it builds.", agents),
        Section("tools", "action", "The actions that it writes.", tools),
        Section("knowledge", "sentence", "Notes that it keeps for next time.", notes),
    ]


def _agent(request: Visit, entry: AgentEntry) -> Thing:
    about = entry.version.agent.description if entry.version else None
    return _thing(request, "agent", entry.name, about)


def _tool(request: Visit, entry: ToolEntry) -> Thing:
    return _thing(request, "tool", entry.name, entry.tool.description if entry.tool else None)


def _thing(request: Visit, kind: str, name: str, about: str | None) -> Thing:
    """Only what could not be loaded has no `about`."""
    address = url(request, "jarvis", "things", kind, name)
    return Thing(in_words(name), about or "", address, _BROKEN if about is None else "")


async def _jobs(request: Visit, settings: Settings) -> Section:
    engine = request.services.engine
    things = [_job(request, job) for job in await jobs(engine, request.services.jarvis.shelf)]
    today = await engine.store.read(purse.of_today, settings, engine.clock.now())
    note = f"{format_euros(today.left)} of today's {format_euros(today.cap)} is left."
    if not today.cap:
        note = "The daily budget is 0, so its own schedules never run."
    overview = url(request, "jarvis", "jobs") if things else ""
    return Section("jobs", "clock", "Nothing is scheduled.", things, note, overview=overview)


def _job(request: Visit, job: Job) -> Thing:
    about = " · ".join(["Paused"] * job.paused + ["Yours"] * job.adopted + [job.sentence])
    if job.adopted:
        return Thing(in_words(job.agent), about, url(request, "agents", job.agent, "triggers"))
    return _thing(request, "agent", job.agent, about)


def _as_a_line(words: str) -> str:
    return words[:1].upper() + words[1:]
