"""The import of a `.claude` folder, in words for the console and the command line alike."""

from heddled.authoring.author import Actor
from heddled.authoring.claude_folder.arriving import Carried
from heddled.authoring.claude_folder.finding import Found
from heddled.policies.words import listed
from heddled.record.labels import counted
from heddled.web.bundle_contents import Contents, Group, Item, parts_in_words, rules_in
from heddled.web.services import Services


async def bring_in(
    services: Services, by: Actor, found: Found, *, for_real: bool, model: str | None = None
) -> Contents:
    carried = await services.author.import_folder(by, found, model, for_real=for_real)
    parts, arrival = carried.parts, carried.arrival
    groups = [*parts_in_words(parts, arrival.shared), rules_in(parts.agents)] if parts else []
    losses = [
        Item(loss.where, "\n".join(loss.what), "Left out" if loss.whole else "In part", loss.whole)
        for loss in carried.losses
    ]
    groups.append(Group("Not carried over", "", losses))
    groups = [group for group in groups if group.items]
    return Contents("", groups, 0, [], [], bool(arrival.plan.steps), _summary(carried))


def _summary(carried: Carried) -> str:
    """What is new."""
    subjects = carried.parts.subjects if carried.parts else []
    nouns = [subject.noun for subject in subjects if subject not in carried.arrival.shared]
    counts = [counted(nouns.count(noun), noun) for noun in dict.fromkeys(nouns)]
    return listed(counts) if counts else ""
