"""Whether the record is as Heddled wrote it."""

from msgspec import Struct, to_builtins

from heddled.record.calls import Json
from heddled.record.labels import counted
from heddled.record.sealing import Key
from heddled.store import bookmark, facts, proof
from heddled.store.database import Store
from heddled.store.proof import Fault

MOST_NAMED = 20


class Verdict(Struct):
    sessions: int = 0  # those that hold
    events: int = 0
    erased: int = 0
    unproved: int = 0  # from before an admin accepted a new key
    faults: list[Fault] = []  # the first few, oldest conversation first
    fault_count: int = 0
    other_key: bool = False

    @property
    def holds(self) -> bool:
        return not (self.fault_count or self.other_key)

    @property
    def headline(self) -> str:
        if self.other_key:
            return "The record was made with another key"
        if self.fault_count:
            return "The record has been changed"
        return f"The record {'under this key ' if self.unproved else ''}is as Heddled wrote it"

    @property
    def sentences(self) -> list[str]:
        if self.other_key:
            return [
                "So it cannot be checked, which does not mean that it was changed. Put the old "
                "heddled.key back, or set HEDDLED_KEY to it, and check again.",
                f"Under the present key: {self._tally}.",
            ]
        more = self.fault_count - len(self.faults)
        unproved = f"Not checked: {counted(self.unproved, 'conversation')} from under a lost key."
        return [
            *(fault.says for fault in self.faults),
            *([f"And {more:,} more."] if more else []),
            f"{'Checked' if self.holds else 'Unchanged'}: {self._tally}.",
            *([unproved] if self.unproved else []),
        ]

    @property
    def _tally(self) -> str:
        erasures = f", and {counted(self.erased, 'erasure')}" if self.erased else ""
        steps = counted(self.events, "step")
        return f"{steps} in {counted(self.sessions, 'conversation')}{erasures}"

    def view(self) -> dict[str, Json]:
        return {"holds": self.holds, **to_builtins(self)}

    def note(self, faults: list[Fault]) -> None:
        if not self.other_key:  # or every conversation would be one
            self.fault_count += len(faults)
            self.faults += faults[: MOST_NAMED - len(self.faults)]


async def verify(store: Store, key: Key) -> Verdict:
    """In many short reads, so that it holds little and keeps nobody waiting."""
    verdict = Verdict(other_key=await store.read(facts.get, "key") != key.fingerprint)
    after = proof.BEFORE_ANY
    while found := await store.read(proof.check_after, key, after):
        verdict.sessions += found.sessions
        verdict.events += found.events
        verdict.erased += found.erased
        verdict.unproved += found.unproved
        verdict.note(found.faults)
        after = found.last
    if says := await store.read(bookmark.fault, key):
        verdict.note([Fault(says)])
    elif await store.read(bookmark.is_behind, key):
        await store.write(bookmark.move_on, key)
    return verdict
