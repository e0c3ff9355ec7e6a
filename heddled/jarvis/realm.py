"""Jarvis and its agents, as the turn loop runs them."""

from dataclasses import dataclass

from msgspec import structs
from sqlalchemy import Connection

from heddled.definitions.home import WORKBENCH
from heddled.definitions.realm import BUILDER, CHANNEL, of_jarvis, own_name
from heddled.definitions.settings import Settings
from heddled.definitions.values import Files, Tool, Version
from heddled.jarvis.builder import TOOLS, definition
from heddled.jarvis.shelf import Shelf
from heddled.record.errors import Forbidden
from heddled.store.settings import Vault
from heddled.workspace.notes import CAUTION, Notes


def check_on(settings: Settings) -> None:
    if not settings.is_on("jarvis_enabled"):
        raise Forbidden("Jarvis is off. An admin can turn it on in Settings.")


@dataclass(frozen=True)
class JarvisRealm:
    shelf: Shelf
    notes: Notes
    vault: Vault

    def version(self, conn: Connection, name: str) -> Version:
        settings = self.vault.load(conn)
        check_on(settings)
        if name == BUILDER:
            return self.equip(definition(settings, self.notes.index()), name)
        return self.equip(self.shelf.version(own_name(name)), name)

    def scheduled(self, conn: Connection) -> dict[str, Version | None]:
        if not self.vault.load(conn).is_on("jarvis_enabled"):
            return {}
        named = ((of_jarvis(entry.name), entry.version) for entry in self.shelf.agents())
        return {name: self.equip(version, name) if version else None for name, version in named}

    def equip(self, version: Version, name: str) -> Version:
        if name == BUILDER:
            agent = structs.replace(
                version.agent,
                name=name,
                channels=(CHANNEL,),
                reports_back=True,
                # From the text itself, so that no note can come between the look and the prompt.
                untrusted=CAUTION in version.agent.instructions,
            )
            return structs.replace(version, agent=agent, tools=TOOLS)
        tools = {key: confined(tool) for key, tool in version.tools.items()}
        return structs.replace(
            version, agent=structs.replace(version.agent, name=name), tools=tools
        )


def confined(tool: Tool) -> Tool:
    """Whatever its file says: sandboxed, to public hosts only, and with no folder but the bench."""
    config = tool.config
    if isinstance(config, Files):
        config = Files(BUILDER, WORKBENCH, sees=config.sees)
    return structs.replace(tool, config=config, from_jarvis=True)
