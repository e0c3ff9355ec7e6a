"""Settings and secrets at rest. Secrets, keys and passwords are sealed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from heddled.definitions.hosts import clean_hosts
from heddled.definitions.known_settings import find_setting
from heddled.definitions.placeholders import SECRET_NAME
from heddled.definitions.settings import Settings, fit_to_show
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, NotFound
from heddled.record.limits import storable
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import audit
from heddled.store.audit import COMMAND_LINE
from heddled.store.prepared import Prepared
from heddled.store.tables import settings

Audited = Literal["setting", "secret"]
Kind = Audited | Literal["token"]

_LONGEST_VALUE = 64_000
_ALL = Prepared(select(*settings.c["kind", "name", "value", "sealed", "hosts"]))


class BadSetting(BadInput):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"The setting '{name}' was not changed. {reason}")
        self.name, self.reason = name, reason


@dataclass(frozen=True)
class Vault:
    """Its methods are functions of a connection, for `Store.read` and `Store.write`.

    Each change is written to the audit with it, as made `by` someone.
    """

    key: Key
    environ: Mapping[str, str] = field(repr=False)
    clock: Clock

    def load(self, conn: Connection) -> Settings:
        values: dict[str, dict[str, str]] = {"setting": {}, "secret": {}, "token": {}}
        lost: dict[str, set[str]] = {"setting": set(), "secret": set(), "token": set()}
        tied = {}
        for kind, name, value, sealed, hosts in _ALL.rows(conn, {}):
            if hosts:
                tied[name] = tuple(hosts.split())
            try:
                values[kind][name] = value or self.key.unseal(sealed, f"{kind} {name}").decode()
            except CannotUnseal:
                lost[kind].add(name)
        unreadable = frozenset(lost["setting"] | lost["secret"])
        return Settings(
            values["setting"], values["secret"], self.environ, unreadable, tied, values["token"]
        )

    def names(self, conn: Connection, kind: Kind) -> list[str]:
        """Those that can no longer be unsealed too."""
        query = select(settings.c.name).where(settings.c.kind == kind).order_by(settings.c.name)
        return list(conn.scalars(query))

    def set_setting(
        self, conn: Connection, name: str, value: str, *, by: str = COMMAND_LINE
    ) -> None:
        known = find_setting(name)
        if "<" in name:
            raise BadInput(f"Fill in the parts of '{name}' that stand between < and >.")
        try:
            value = known.clean(value.strip())
        except BadInput as error:
            raise BadSetting(name, str(error)) from error
        before = conn.scalar(select(settings.c.value).where(_is("setting", name)))
        if value == before:
            return
        replaced = self._put(conn, "setting", name, value, seal=known.sealed)
        if known.sealed:
            what = f"{'Replaced' if replaced else 'Set'} {name}."
        elif before:
            what = f"Changed {name} from {fit_to_show(before)} to {fit_to_show(value)}."
        else:
            what = f"Set {name} to {fit_to_show(value)}."
        self._note(conn, by, "setting", name, what)

    def change_settings(
        self, conn: Connection, changes: Mapping[str, str | None], *, by: str = COMMAND_LINE
    ) -> None:
        """None goes back to the environment variable, or to the default."""
        stored = self.names(conn, "setting")
        for name, value in changes.items():
            if value is not None:
                self.set_setting(conn, name, value, by=by)
            elif name in stored:
                self.remove(conn, "setting", name, by=by)

    def set_secret(
        self,
        conn: Connection,
        name: str,
        value: str,
        *,
        hosts: str | None = None,
        by: str = COMMAND_LINE,
    ) -> None:
        """Without `hosts`, a new value is tied to the same hosts as the old one."""
        if not re.fullmatch(SECRET_NAME, name) or len(name) > 100:
            raise BadInput("A secret's name is letters, digits, '_', '-' and '.', up to 100.")
        verb = "Replaced" if self._put(conn, "secret", name, value, seal=True) else "Added"
        self._note(conn, by, "secret", name, f"{verb} the secret {name}.")
        if hosts is not None:
            self.tie_secret(conn, name, hosts, by=by)

    def tie_secret(
        self, conn: Connection, name: str, hosts: str, *, by: str = COMMAND_LINE
    ) -> None:
        """With no hosts, it may go anywhere."""
        cleaned = clean_hosts(hosts)
        row = conn.execute(select(settings.c.hosts).where(_is("secret", name))).first()
        if row is None:
            raise NotFound(f"The secret '{name}' is not set.")
        if cleaned == tuple((row.hosts or "").split()):
            return
        tie = update(settings).where(_is("secret", name))
        conn.execute(tie.values(hosts=" ".join(cleaned) or None))
        tied = f"Tied the secret {name} to {', '.join(cleaned)}."
        what = tied if cleaned else f"Let the secret {name} go to any host."
        self._note(conn, by, "secret", name, what)

    def replace_tokens(self, conn: Connection, owner: str, tokens: Mapping[str, str]) -> None:
        """Each name starts with `owner/`. They change by the hour, so the audit is spared them."""
        owned = settings.c.name.startswith(f"{owner}/", autoescape=True)
        conn.execute(delete(settings).where(settings.c.kind == "token", owned))
        for name, value in tokens.items():
            self._put(conn, "token", name, value, seal=True)

    def remove(self, conn: Connection, kind: Audited, name: str, *, by: str = COMMAND_LINE) -> None:
        if not conn.execute(delete(settings).where(_is(kind, name))).rowcount:
            raise NotFound(f"The {kind} '{name}' is not set.")
        self._note(conn, by, kind, name, f"Removed the {kind} {name}.")

    def _put(self, conn: Connection, kind: Kind, name: str, value: str, *, seal: bool) -> bool:
        """Whether it took the place of an earlier value."""
        if not value.strip():
            raise BadInput(f"The {kind} '{name}' needs a value.")
        if len(value) > _LONGEST_VALUE or storable(value) != value:
            raise BadInput(f"The {kind} '{name}' must be text of at most 64,000 characters.")
        row = {
            "value": None if seal else value,
            "sealed": self.key.seal(value.encode(), f"{kind} {name}") if seal else None,
            "updated_at": self.clock.now(),
        }
        if conn.execute(update(settings).where(_is(kind, name)).values(row)).rowcount:
            return True
        conn.execute(insert(settings), {"kind": kind, "name": name, **row})
        return False

    def _note(self, conn: Connection, by: str, kind: Audited, name: str, what: str) -> None:
        audit.add(conn, self.clock.now(), by, kind, name, what)


def sealed_setting(conn: Connection, key: Key, name: str) -> str | None:
    """Asks only for columns that every schema has, so that it works before a migration."""
    sealed = conn.scalar(select(settings.c.sealed).where(_is("setting", name)))
    return key.unseal(sealed, f"setting {name}").decode() if sealed else None


def _is(kind: Kind, name: str) -> ColumnElement[bool]:
    return (settings.c.kind == kind) & (settings.c.name == name)
