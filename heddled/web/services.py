"""What the routes work with."""

from dataclasses import dataclass

from heddled.authoring.author import Author
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.jarvis.whole import Jarvis
from heddled.people.accounts import Accounts
from heddled.people.doorman import Doorman
from heddled.store.database import Store
from heddled.tools.toolbox import Toolbox
from heddled.turns.engine import Engine
from heddled.turns.inbox import Inbox


@dataclass(frozen=True)
class Services:
    home: Home
    catalogue: Catalogue
    store: Store
    engine: Engine
    toolbox: Toolbox
    inbox: Inbox
    accounts: Accounts
    doorman: Doorman
    author: Author
    jarvis: Jarvis

    async def settings(self) -> Settings:
        return await self.store.read(self.engine.vault.load)
