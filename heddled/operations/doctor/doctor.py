"""Every check of a Heddled that has opened, to the depth that was asked for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.definitions.known_settings import SETTINGS
from heddled.definitions.problems import Problem
from heddled.definitions.settings import Settings
from heddled.operations.doctor import mail, models, work
from heddled.operations.doctor.backups import check_backups
from heddled.operations.doctor.database import check_database
from heddled.operations.doctor.folders import check_folders
from heddled.operations.doctor.key import check_key
from heddled.operations.doctor.report import AREAS, Check
from heddled.operations.probes import Probes
from heddled.record.errors import BadInput, HeddledError
from heddled.record.scrubbing import Scrubber
from heddled.store.alarms import Alarm
from heddled.store.triggers import TriggerRow
from heddled.tools.sandbox.sandbox import Sandbox
from heddled.turns.engine import Engine

_ALL_WELL = {"triggers": "None is failing.", "deliveries": "Nothing is stuck on its way out."}
_SANDBOX_S = 30


class Depth(IntEnum):
    GLANCE = 0  # only reads, and leaves out what Home tells by itself
    LOCAL = 1
    OUTSIDE = 2  # also reads the database through, and asks other machines what is free to ask
    PAID = 3  # also sends each model a message


@dataclass(frozen=True)
class Doctor:
    home: Home
    engine: Engine
    sandbox: Sandbox
    problems: Callable[[], Awaitable[Sequence[Problem]]]
    failing_triggers: Callable[[Connection], Sequence[tuple[TriggerRow, Alarm]]]
    serving: bool  # whether this process takes messages

    async def examine(self, depth: Depth) -> list[Check]:
        """A check that cannot be made is a failure of its own, and the others go on."""
        engine, store = self.engine, self.engine.store
        settings, now = await store.read(engine.vault.load), engine.clock.now()
        checks: dict[str, Awaitable[Check | Sequence[Check]]] = {
            "folders": asyncio.to_thread(check_folders, self.home),
            "key": store.read(check_key, self.home, engine, settings),
            "worker": store.read(work.check_worker, now, serving=self.serving),
            "settings": asyncio.to_thread(_check_environment, settings),
            "models": self._models(settings, depth),
            "mail": self._mail(settings, depth),
            "backups": store.read(check_backups, now),
            "deliveries": store.read(work.check_deliveries),
        }
        if depth >= Depth.LOCAL:
            thorough = depth >= Depth.OUTSIDE
            checks["database"] = check_database(self.home, store, now, thorough=thorough)
            checks["definitions"] = self._definitions()
            checks["sandbox"] = self._sandbox(settings)
            checks["triggers"] = store.read(lambda c: work.check_triggers(self.failing_triggers(c)))
        results = await asyncio.gather(*(_made(area, check) for area, check in checks.items()))
        found = [check for result in results for check in result]
        silent = {*_ALL_WELL} & {*checks} - {check.area for check in found}
        found += (Check(area, "ok", _ALL_WELL[area]) for area in silent)
        # A server that refuses a password often repeats it.
        scrubber = Scrubber(settings.sensitive_values())
        return in_order(c if c.status == "ok" else _scrubbed(c, scrubber) for c in found)

    async def _definitions(self) -> list[Check]:
        return work.check_definitions(await self.problems())

    async def _models(self, settings: Settings, depth: Depth) -> list[Check]:
        live = await self.engine.store.read(self.engine.versions.all_live)
        agents = [version.agent for version in live.values() if version]
        named = {model for agent in agents for model in agent.models}
        found, routes = models.check_set_up(named, settings)
        if depth is Depth.PAID:
            probes = Probes(self.engine, settings, "the doctor")
            found += await asyncio.gather(*(models.ask(probes, route) for route in routes))
        elif depth is Depth.OUTSIDE:
            services = {route.service_name: route for route in routes}
            found += await asyncio.gather(*map(models.reach, services.values()))
        elif routes:
            found.append(Check("models", "ok", f"Set up: {', '.join(r.model for r in routes)}."))
        return found or [Check("models", "ok", "No assistant uses a real model yet.")]

    async def _mail(self, settings: Settings, depth: Depth) -> list[Check]:
        found, ready = mail.check_set_up(settings)
        if depth >= Depth.OUTSIDE:
            tokens = self.engine.tokens
            found += await asyncio.gather(*(mail.reach(settings, tokens, each) for each in ready))
        else:
            found += (Check("mail", "ok", f"{mail.name_of(each)} is set up.") for each in ready)
        return found or [Check("mail", "ok", "Mail is not in use.")]

    async def _sandbox(self, settings: Settings) -> Check:
        if not settings.is_on("jarvis_enabled"):
            return Check("sandbox", "ok", "Jarvis is off, and nothing else needs one.")
        try:
            protection = await asyncio.wait_for(self.sandbox.protection(settings), _SANDBOX_S)
        except TimeoutError:
            said = f"Trying it took over {_SANDBOX_S} seconds."
            return Check("sandbox", "warning", said, "Check again when the machine is less busy.")
        if protection.kind not in ("none", "bare"):
            return Check("sandbox", "ok", protection.sentence)
        said = protection.sentence.partition(" Start Jarvis's")[0]
        fix = "Start Jarvis's container, or on Linux install bubblewrap and restart Heddled."
        return Check("sandbox", "warning", said, fix, ("settings", "jarvis"))


def in_order(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: AREAS.index(check.area))


async def _made(area: str, check: Awaitable[Check | Sequence[Check]]) -> Sequence[Check]:
    try:
        found = await check
    except HeddledError as error:
        return [Check(area, "failed", f"It cannot be checked. {error}", "Put that right first.")]
    return [found] if isinstance(found, Check) else found


def _scrubbed(check: Check, scrubber: Scrubber) -> Check:
    return replace(check, summary=scrubber.text(check.summary)[:600])


def _check_environment(settings: Settings) -> list[Check]:
    found = []
    for setting in SETTINGS:
        try:
            if "<" not in setting.name:
                settings.get(setting.name)
        except BadInput as error:
            found.append(
                Check("settings", "failed", str(error), "Correct it, and restart Heddled.")
            )
    return found or [Check("settings", "ok", "Every setting can be used.")]
