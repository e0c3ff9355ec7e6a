"""A workflow's caps on running costs, which every agent that it asks spends from as well."""

from collections.abc import Iterator
from dataclasses import dataclass

from heddled.definitions.values import Agent
from heddled.policies import claims
from heddled.policies.claims import Claim
from heddled.policies.verdicts import applies
from heddled.store import sessions, totals, turns
from heddled.store.sessions import Session
from heddled.turns.scene import Scene

_TOKENS = "tokens "


@dataclass(frozen=True)
class Share:
    workflow: str
    total: str
    cap: int
    used: int
    period: claims.Period

    @property
    def room(self) -> int:
        return max(0, self.cap - self.used)

    @property
    def of_tokens(self) -> bool:
        return counts_tokens(self.total)

    def claim(self, amount: int) -> Claim:
        return Claim("", self.total, amount, self.cap, self.period, books=self.workflow)

    def refusal(self, needs: int) -> str:
        figures = (self.used, self.cap, needs)
        over = (
            claims.over_tokens(*figures)
            if self.of_tokens
            else claims.over_running(self.period, *figures)
        )
        return f"The workflow {self.workflow} has one budget for all its steps. {over}"


def counts_tokens(total: str) -> bool:
    return total.startswith(_TOKENS)


def shares_of(scene: Scene) -> list[Share]:
    """Of each workflow that this session works for, or is."""
    if not (scene.session.parent or scene.state.open_turn.run):
        return []
    return [
        share
        for session in sessions.chain(scene.conn, scene.session)
        if (agent := _running_in(scene, session)) and agent.steps
        for share in _shares(scene, session, agent)
    ]


def _running_in(scene: Scene, session: Session) -> Agent | None:
    if session.id == scene.session.id:
        return scene.version().agent
    version = turns.current(scene.conn, session.id).version
    return scene.engine.versions.load(scene.conn, version).agent if version else None


def _shares(scene: Scene, session: Session, workflow: Agent) -> Iterator[Share]:
    situation = scene.situation()
    caps = claims.running_caps(
        r for r in workflow.policies if r.budget and applies(r, {}, situation)
    )
    # A workflow's own costs are on its books for the day already, as any agent's are.
    daily = None if session.id == scene.session.id else caps.day
    limits: tuple[tuple[str, int | None, claims.Period], ...] = (
        (claims.cost_total(situation.day), daily, "day"),
        (claims.cost_total(session.id), caps.session, "session"),
        (f"{_TOKENS}{session.id}", caps.tokens, "session"),
    )
    for total, cap, period in limits:
        if cap is not None:
            used = totals.used(scene.conn, session.agent, "", total)
            yield Share(session.agent, total, cap, used, period)
