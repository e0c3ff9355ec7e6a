"""Settings and secrets at rest. Secrets, keys and passwords are sealed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from heddled.definitions.known_settings import find_setting
from heddled.definitions.placeholders import SECRET_NAME
from heddled.definitions.settings import Settings
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, NotFound
from heddled.record.limits import storable
from heddled.record.sealing import CannotUnseal, Key
from heddled.store.tables import settings

Kind = Literal["setting", "secret"]

_LONGEST_VALUE = 64_000
_ALL = select(settings.c.kind, settings.c.name, settings.c.value, settings.c.sealed)


@dataclass(frozen=True)
class Vault:
    """Its methods are functions of a connection, for `Store.read` and `Store.write`."""

    key: Key
    environ: Mapping[str, str] = field(repr=False)
    clock: Clock

    def load(self, conn: Connection) -> Settings:
        values: dict[str, dict[str, str]] = {"setting": {}, "secret": {}}
        unreadable = set()
        for kind, name, value, sealed in conn.execute(_ALL).all():
            try:
                values[kind][name] = value or self.key.unseal(sealed, f"{kind} {name}").decode()
            except CannotUnseal:
                unreadable.add(name)
        return Settings(values["setting"], values["secret"], self.environ, frozenset(unreadable))

    def set_setting(self, conn: Connection, name: str, value: str) -> None:
        known = find_setting(name)
        if "<" in name:
            raise BadInput(f"Fill in the parts of '{name}' that stand between < and >.")
        try:
            value = known.clean(value.strip())
        except BadInput as error:
            raise BadInput(f"The setting '{name}' was not changed. {error}") from error
        self._put(conn, "setting", name, value, seal=known.sealed)

    def set_secret(self, conn: Connection, name: str, value: str) -> None:
        if not re.fullmatch(SECRET_NAME, name) or len(name) > 100:
            raise BadInput("A secret's name is letters, digits, '_', '-' and '.', up to 100.")
        self._put(conn, "secret", name, value, seal=True)

    def remove(self, conn: Connection, kind: Kind, name: str) -> None:
        if not _delete(conn, kind, name):
            raise NotFound(f"The {kind} '{name}' is not set.")

    def _put(self, conn: Connection, kind: Kind, name: str, value: str, *, seal: bool) -> None:
        if not value.strip():
            raise BadInput(f"The {kind} '{name}' needs a value.")
        if len(value) > _LONGEST_VALUE or storable(value) != value:
            raise BadInput(f"The {kind} '{name}' must be text of at most 64,000 characters.")
        _delete(conn, kind, name)
        row = {"kind": kind, "name": name, "updated_at": self.clock.now()}
        if seal:
            row["sealed"] = self.key.seal(value.encode(), f"{kind} {name}")
        else:
            row["value"] = value
        conn.execute(insert(settings), row)


def _delete(conn: Connection, kind: Kind, name: str) -> bool:
    query = delete(settings).where(settings.c.kind == kind, settings.c.name == name)
    return conn.execute(query).rowcount > 0
