"""How far a workflow's run has come. Part of the folded state, and made from events alone."""

from dataclasses import dataclass, field

from heddled.definitions.workflows.values import Step, ways_of
from heddled.record.calls import Json, Outcome, Reply
from heddled.record.events import StepCalled, StepEnded, StepRouted, StepStarted, ToolResult
from heddled.record.money import Micros
from heddled.record.walking import as_text
from heddled.record.wrapped_json import data_or_words

StepEvent = StepStarted | StepRouted | StepCalled | StepEnded
SOUND = ("done", "skipped")


@dataclass
class Made:
    """One call of a step."""

    asked: StepCalled
    outcome: Outcome | None = None
    child: str | None = None  # known even if the call is refused, for the retry after that
    earlier: bool = False  # from before a person had the run tried again

    @property
    def failed(self) -> bool:
        return self.outcome is not None and self.outcome.status != "ok"

    @property
    def result(self) -> Json:
        return self.outcome.result if self.outcome else None


@dataclass
class Progress:
    """Of one step. Its work is kept by item, and without `for_each` under None."""

    started: StepStarted | None = None
    restart: bool = False  # it has yet to start in this try
    routed: StepRouted | None = None
    ended: StepEnded | None = None
    open: dict[int | None, list[Made]] = field(default_factory=dict)
    over: dict[int | None, StepEnded] = field(default_factory=dict)
    results: dict[int | None, Json] = field(default_factory=dict)
    # Kept for a retry, which carries on from the calls that worked.
    given_up: dict[int | None, list[Made]] = field(default_factory=dict)

    @property
    def result(self) -> Json:
        if self.started and self.started.items is not None:
            return [
                self.results[item] for item in range(self.started.items) if item in self.results
            ]
        return self.results.get(None)

    def way(self, step: Step) -> StepRouted | None:
        """Where its route went, unless that way was taken out of the file before a retry."""
        return self.routed if self.routed and self.routed.goes_to in ways_of(step) else None


@dataclass
class Run:
    input: str
    retried_by: str | None = None
    steps: dict[str, Progress] = field(default_factory=dict)
    calls: dict[str, Made] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # from Step in and /steer
    choice: Reply | None = None  # what the model said of a route, until that is taken
    size: int = 0  # of its results, in characters

    def of(self, step: str) -> Progress:
        return self.steps.get(step) or Progress()

    def take(self, event: StepEvent) -> None:
        step = self.steps.setdefault(event.step, Progress())
        match event:
            case StepStarted():
                step.started, step.restart = event, False
            case StepRouted():
                step.routed, self.choice = event, None
            case StepCalled():
                self.calls[event.call.id] = made = Made(event, child=event.child)
                step.open.setdefault(event.item, step.given_up.pop(event.item, [])).append(made)
            case StepEnded():
                self._end(step, event)

    def take_result(self, result: ToolResult) -> None:
        self.calls[result.call_id].outcome = result.outcome
        self.size += len(as_text(result.outcome.result))

    def try_again(self, by: str) -> None:
        """What has finished stays finished, down to one item and one call."""
        self.retried_by, self.choice = by, None
        for made in self.calls.values():
            made.earlier = True
        for step in self.steps.values():
            if not (step.ended and step.ended.status in SOUND):
                step.ended, step.restart = None, True
                step.given_up, step.open = step.given_up | step.open, {}
                step.over = {at: end for at, end in step.over.items() if end.status in SOUND}

    def _end(self, step: Progress, ended: StepEnded) -> None:
        made = step.open.pop(ended.item, None)
        if made and ended.status == "failed":
            step.given_up[ended.item] = made
        if ended.call_id:
            result = self.calls[ended.call_id].result
            # With markers for its hidden values, an answer may no longer be JSON.
            step.results[ended.item] = data_or_words(result) if ended.structured else result
        if ended.item is not None:
            step.over[ended.item] = ended
        else:
            step.ended, self.choice = ended, None


@dataclass
class Runs:
    """What a conversation with a workflow keeps from one message to the next."""

    latest: Run | None = None
    retries: dict[str, str] = field(default_factory=dict)  # who had which queued turn sent again
    # By step: where its route last went, and the conversations that it has there.
    last_way: dict[str, str] = field(default_factory=dict)
    children: dict[tuple[str, str], str] = field(default_factory=dict)
    booked: dict[str, tuple[Micros, int]] = field(default_factory=dict)  # cost and tokens by child
