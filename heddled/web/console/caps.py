"""Today's caps as meters, for Home and for Spending."""

from dataclasses import dataclass

from heddled.policies.words import lower
from heddled.record.labels import in_words
from heddled.record.money import format_euros
from heddled.turns.standing import NEAR, Standing, caps_today
from heddled.web.console.agents.frame import in_prod
from heddled.web.visit import Visit


@dataclass(frozen=True)
class CapMeter:
    """Has what the `meter` macro draws."""

    standing: Standing
    used = 0  # the grey part of the bar: here all of it takes the tone

    @property
    def label(self) -> str:
        it = self.standing
        what = f"“{in_words(it.tool)}”" if it.tool else "running costs"
        each = f", for the {lower(it.per)} that has had most" if it.per else ""
        return f"{in_words(it.agent)}: {what}{each}"

    @property
    def figure(self) -> str:
        return f"{format_euros(self.standing.used)} of {format_euros(self.standing.cap)}"

    @property
    def adds(self) -> float:
        return round(self.standing.share * 100, 1)

    @property
    def tone(self) -> str:
        share = self.standing.share
        return "bad" if share >= 1 else "warn" if share >= NEAR else "accent"

    @property
    def words(self) -> str:
        left = format_euros(self.standing.cap - self.standing.used)
        return {
            "bad": "Used up. More is refused until tomorrow.",
            "warn": f"Nearly used up: {left} is left today.",
            "accent": f"{left} is left today.",
        }[self.tone]


async def cap_meters(request: Visit, day: str) -> list[CapMeter]:
    versions = await in_prod(request)
    return [*map(CapMeter, await request.services.store.read(caps_today, versions, day))]
