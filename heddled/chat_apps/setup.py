"""Adding, checking and removing an assistant's bot."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection

from heddled.channels.apps import app_named
from heddled.channels.apps.protocol import App, Identity, Line
from heddled.chat_apps.listening import BOT_JOB
from heddled.record.chatting import APP_TITLES, AppName
from heddled.record.errors import BadInput, Conflict, HeddledError, NotFound
from heddled.record.ids import new_id
from heddled.record.labels import in_words
from heddled.record.scrubbing import Scrubber
from heddled.store import audit, bots, jobs
from heddled.store.bots import Bot
from heddled.turns.engine import Engine
from heddled.turns.outgoing.wires import values_of


async def save(engine: Engine, agent: str, name: AppName, typed: Mapping[str, str], by: str) -> Bot:
    """Only what the app has accepted is kept. A secret that is left empty stays as it was."""
    app = app_named(name)
    earlier = (await engine.store.read(bots.of_agent, agent)).get(name)
    saved = values_of(earlier, await engine.store.read(engine.vault.load)) if earlier else {}
    values = _values(app, typed, saved)
    identity = await _check(engine, app, values)
    return await engine.store.write(_keep, engine, agent, app, values, identity, by)


def remove(conn: Connection, engine: Engine, agent: str, app: AppName, by: str) -> None:
    if (bot := bots.of_agent(conn, agent).get(app)) is None:
        raise NotFound("That bot is gone already.")
    bots.remove(conn, engine.vault, bot, by, engine.clock.now())


def _values(app: App, typed: Mapping[str, str], saved: Mapping[str, str]) -> dict[str, str]:
    given = {field.name: typed.get(field.name, "").strip() for field in app.fields}
    # Or whoever may not read a saved secret could have it sent to an address of their own.
    moved = any(
        f.default and (given[f.name] or f.default).rstrip("/") != saved.get(f.name, "").rstrip("/")
        for f in app.fields
    )
    values = {}
    for field in app.fields:
        kept = saved.get(field.name) if field.secret and not moved else None
        if not (value := given[field.name] or kept or field.default):
            why = " again, as the address has changed" if moved and field.name in saved else ""
            raise BadInput(f"Fill in “{field.label}”{why}.")
        values[field.name] = field.clean(value)
    return values


async def _check(engine: Engine, app: App, values: Mapping[str, str]) -> Identity:
    try:
        return await app.wire(Line(values, Identity("", ""), engine.outbound, engine.clock)).check()
    except HeddledError as error:
        secrets = {field.name: values[field.name] for field in app.fields if field.secret}
        raise BadInput(Scrubber(secrets).text(str(error))) from None


def _keep(
    conn: Connection,
    engine: Engine,
    agent: str,
    app: App,
    values: Mapping[str, str],
    identity: Identity,
    by: str,
) -> Bot:
    for other in bots.every(conn):
        same = identity.id and (other.app, other.remote_id) == (app.name, identity.id)
        if same and other.agent != agent:
            raise Conflict(f"That bot answers for {in_words(other.agent)}. Make another one.")
    earlier, now = bots.of_agent(conn, agent).get(app.name), engine.clock.now()
    secret = {field.name for field in app.fields if field.secret}
    options = msgspec.json.encode({n: v for n, v in values.items() if n not in secret}).decode()
    bot = Bot(
        *(earlier.id if earlier else new_id("b"), app.name, agent),
        *(identity.id, identity.name, identity.url, options),
        revision=earlier.revision + 1 if earlier else 0,
        cursor=earlier.cursor if earlier and earlier.remote_id == identity.id else None,
        heard_at=earlier.heard_at if earlier else None,
    )
    bots.put(conn, bot)
    tokens = {f"{bot.token_owner}/{name}": values[name] for name in secret}
    engine.vault.replace_tokens(conn, bot.token_owner, tokens)
    if not app.pushed:
        jobs.add(conn, BOT_JOB, bot.id, now)
    what = f"{'Saved' if earlier else 'Added'} the {APP_TITLES[app.name]} bot of {agent}."
    audit.add(conn, now, by, "agent", agent, what)
    return bot
