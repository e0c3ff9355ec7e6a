"""Whether an answer passes its checks."""

import re
import unicodedata
from dataclasses import dataclass, field

from msgspec import Struct

from heddled.definitions.settings import Settings
from heddled.models.gateway import Models
from heddled.models.protocol import ModelError, Prompt, Unheard, UserMessage
from heddled.record.calls import Reply
from heddled.record.detecting import own_patterns
from heddled.record.fencing import fenced
from heddled.record.scrubbing import Scrubber
from heddled.replay.script import Check, Exchange

_BRIEF = (
    "You check an assistant's answer against one requirement. On the first line write PASS if the "
    "answer meets it and FAIL if it does not. On the second line say why, in one sentence."
)
_UNJUDGED = "The answer has changed. The stand-in cannot judge whether it is right."
_RULING = re.compile(r"\W*(PASS|FAIL)\b\W*(.*)", re.IGNORECASE | re.DOTALL)


class Checked(Struct, frozen=True):
    check: Check
    exchange: int
    passed: bool
    sentence: str

    @property
    def carries_over(self) -> bool:
        """To a new baseline. One that nobody judged would fail there on every run."""
        return self.passed and self.sentence != _UNJUDGED


@dataclass
class Judge:
    models: Models
    settings: Settings
    model: str
    replies: list[Reply] = field(default_factory=list)  # for the books

    async def rule(self, requirement: str, then: Exchange, answer: str) -> tuple[bool, str]:
        """What cannot be judged fails, except that a reported answer has at least gone away."""
        if then.wrong and _plain(answer) == _plain(then.reply or ""):
            return False, f"It gave the reported answer again. What should happen: {requirement}"
        if self.model.startswith("mock/"):
            if then.wrong:
                return True, _UNJUDGED
            return False, "The stand-in cannot judge an answer. Set judge_model to a real model."
        question = (
            f"The requirement: {requirement}\n\nThe question that was asked:\n"
            f"{fenced(then.message)}\n\nThe answer to check:\n{fenced(answer)}"
        )
        try:
            prompt = Prompt(_BRIEF, (UserMessage(question),))
            reply = await self.models.answer(self.model, prompt, Unheard(), self.settings)
        except ModelError as error:
            said = Scrubber(self.settings.sensitive_values()).text(str(error))
            return False, f"The judge could not be asked. {said}"
        self.replies.append(reply)
        if not (ruling := _RULING.match(reply.text)):
            return False, f"The judge said neither PASS nor FAIL, but: {reply.text[:200]}"
        passed = ruling[1].upper() == "PASS"
        verb = "meets" if passed else "does not meet"
        quoted = requirement.removesuffix(".")
        return passed, f"The judge says that it {verb} “{quoted}”. {ruling[2][:300]}".strip()


async def checked(check: Check, then: Exchange, now: Exchange, place: int, judge: Judge) -> Checked:
    if now.reply is None:
        return Checked(check, place, False, "There was no answer to check.")
    if check.kind == "judge":
        return Checked(check, place, *await judge.rule(check.value, then, now.reply))
    return Checked(check, place, *_by_its_text(check, now.reply))


def _by_its_text(check: Check, answer: str) -> tuple[bool, str]:
    if check.kind == "exact":
        same = answer.split() == check.value.split()
        return same, f"The answer is{'' if same else ' not'} word for word as expected."
    if check.kind == "pattern":
        found = any(True for _ in own_patterns.find(check.value, answer))
        return found, f"The answer {'matches' if found else 'does not match'} {check.value}"
    holds = _plain(check.value) in _plain(answer)
    sentence = f"The answer {'contains' if holds else 'does not contain'} “{check.value}”."
    return holds == (check.kind == "contains"), sentence


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
