"""What the loop needs to know of Jarvis's realm. It is handed in, for it lives a floor above."""

from typing import Protocol

from sqlalchemy import Connection

from heddled.definitions.values import Version


class Realm(Protocol):
    def version(self, conn: Connection, name: str) -> Version:
        """Of the builder or one of its agents, by its name in the realm. Raises while it is off."""

    def scheduled(self, conn: Connection) -> dict[str, Version | None]:
        """Its agents, for their schedules. None for one that has an error."""

    def equip(self, version: Version, name: str) -> Version:
        """A version as its files give it, with what the realm adds and takes away."""
