"""Everything that running a turn needs, handed over as one value."""

from dataclasses import dataclass

from heddled.models.gateway import Models
from heddled.record.clock import Clock
from heddled.store.database import Store
from heddled.store.settings import Vault
from heddled.tools.toolbox import Toolbox
from heddled.turns.versions import Versions

# The kind of job that runs a session's turns. Its `ref` is the session's id.
TURN_JOB = "turn"


@dataclass(frozen=True)
class Engine:
    store: Store
    vault: Vault
    versions: Versions
    models: Models
    toolbox: Toolbox
    clock: Clock
