"""Whether the key is the database's own and, if not, what has to be entered again."""

from collections.abc import Iterator

from sqlalchemy import Connection

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.operations.doctor.report import Check
from heddled.record.errors import Conflict, Unavailable
from heddled.record.sealing import CannotUnseal
from heddled.store import accounts, audit, key_file, keys, publications, triggers
from heddled.turns.engine import Engine
from heddled.turns.versions import VersionUnusable

_PAGES = {
    "_api_key": "models",
    "smtp_": "mail",
    "imap_": "mail",
    "_webhook_": "notices",
    "backup_": "backups",
    "brave_": "reading",
    "tavily_": "reading",
}


def check_key(conn: Connection, home: Home, engine: Engine, settings: Settings) -> list[Check]:
    place = key_file.place_of(home.key_file, settings.environ)
    found = [*_in_use(conn, home, engine, place), *_lost_settings(conn, engine, settings)]
    found += [*_lost_signing_secrets(conn, engine), *_lost_versions(conn, engine)]
    return found or [Check("key", "ok", f"{place} opens everything that is sealed.")]


def accept_key(conn: Connection, engine: Engine, by: str) -> None:
    """Gives the old key up, so that what waits for it goes on."""
    if not key_file.in_doubt(conn, engine.vault.key):
        raise Conflict("This is the database's own key already.")
    key_file.accept(conn, engine.vault.key)
    for row in triggers.every(conn):
        if row.kind == "folder":  # it would take every file for a new one
            triggers.change(conn, row.id, state=None)
    what = "Gave up the lost key, and carried on with a new one."
    audit.add(conn, engine.clock.now(), by, "setting", "key", what)


def unusable(error: Unavailable) -> Check:
    said = str(error).partition(" See the fix")[0]
    fix = "Put the key back from a backup, where this user may read it."
    return Check("key", "failed", said, fix)


def missing(home: Home) -> Check:
    fix = (
        "Put it back from a backup or another machine. If it is lost for good, carry on without "
        "it: heddled doctor --accept-key"
    )
    return Check("key", "failed", f"The key file {home.key_file} is missing.", fix)


def _in_use(conn: Connection, home: Home, engine: Engine, place: str) -> Iterator[Check]:
    try:
        kept = key_file.read_key(home.key_file, engine.vault.environ)
    except Unavailable as error:
        yield unusable(error)
        return
    if kept and kept.fingerprint != engine.vault.key.fingerprint:
        said = f"{place} has changed since Heddled started."
        yield Check("key", "failed", said, "If it is the right key, restart Heddled.")
    elif key_file.in_doubt(conn, engine.vault.key):
        yield Check(
            "key",
            "failed",
            "This database was made with another key. Watchers, rules that count by value, and "
            "work that was under way are held until that is settled.",
            f"Put the old key back in {place} and restart. If it is lost for good, carry on "
            "without it: heddled doctor --accept-key",
        )
    elif kept is None:
        yield missing(home)


def _lost(what: str, fix: str, *page: str) -> Check:
    return Check("key", "failed", f"{what} was sealed under another key.", fix, page)


def _lost_settings(conn: Connection, engine: Engine, settings: Settings) -> Iterator[Check]:
    vault = engine.vault
    for name in vault.names(conn, "secret"):
        if name not in settings.secrets:
            fix = f"Enter it again: heddled secret set {name}"
            yield _lost(f"The secret {name}", fix, "settings", "secrets")
    for name in vault.names(conn, "setting"):
        if name not in settings.stored:
            tab = [page for part, page in _PAGES.items() if part in name][:1]
            fix = f"Enter it again: heddled setting set {name} VALUE"
            yield _lost(f"The setting {name}", fix, "settings", *tab)
    # Other tokens are fetched again unasked.
    tokens = (name for name in vault.names(conn, "token") if name not in settings.tokens)
    for owner in dict.fromkeys(name.rpartition("/")[0] for name in tokens if "/refresh " in name):
        yield _lost(f"The sign-in of the {owner}", "Press Connect on its page again.")


def _lost_signing_secrets(conn: Connection, engine: Engine) -> Iterator[Check]:
    for account in accounts.every(conn):
        try:
            if account.is_key and not account.suspended:
                keys.secrets_of(conn, engine.vault.key, account.name)
        except CannotUnseal:
            fix = "Enter it again under Settings → Integration keys."
            yield _lost(f"The signing secret of {account.name}", fix, "settings", "keys")


def _lost_versions(conn: Connection, engine: Engine) -> Iterator[Check]:
    for agent, env in publications.every(conn):
        try:
            engine.versions.published(conn, agent, env)
        except VersionUnusable:
            fix = f"Publish it again: heddled publish {agent} {env}"
            yield _lost(f"What {agent} runs in {env}", fix, "agents", agent, "publish")
