"""The folded state of long conversations between their turns, so that none is read again whole."""

from collections import OrderedDict

from heddled.record.clock import Millis
from heddled.turns.history import BYTES_PER_TOKEN
from heddled.turns.state import State

# Far below the day of rest after which old events may be pruned or lose their hidden values.
_KEPT_MS = 10 * 60 * 1000
_WORTH_KEEPING = 25  # events
_MOST = 50
_MOST_CHARACTERS = 1_000_000  # of one


class WarmStates:
    """A state is of a log as it was committed. Later events are folded onto it as usual."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, tuple[Millis, State]] = OrderedDict()

    def take(self, session_id: str, now: Millis) -> State:
        """It is the taker's alone from then on. An empty one if none was kept."""
        since, state = self._kept.pop(session_id, (now, State()))
        return state if now - since < _KEPT_MS else State()

    def keep(self, session_id: str, state: State, now: Millis) -> None:
        size = state.history.tokens * BYTES_PER_TOKEN + sum(map(len, state.long_results.values()))
        size += state.runs.latest.size if state.runs.latest else 0
        # A workflow wakes for each assistant that answers. Any other wait may be a long one.
        waits = state.turn and not (state.turn.run and state.status == "running")
        if waits or state.seq < _WORTH_KEEPING or size > _MOST_CHARACTERS:
            return
        self._kept[session_id] = (now, state)
        if len(self._kept) > _MOST:
            self._kept.popitem(last=False)
