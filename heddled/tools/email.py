"""The kind `email`."""

import re

from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.values import Email
from heddled.net.mail import Mail, send_mail
from heddled.record.calls import Json
from heddled.tools.attempt import Attempt
from heddled.tools.filling import Filler, as_text, inputs_in

_ENTRY = re.compile(r'(?:"[^"]*"|[^,;"])+')
_IN_BRACKETS = re.compile(r"<([^<>]*)>$")


async def send_email(config: Email, attempt: Attempt) -> Json:
    filler = Filler(attempt)
    # Split before it is filled, so that a comma in an input adds nobody.
    to = [address for entry in _entries(config.to) for address in _fill(entry, filler, attempt)]
    mail = Mail(tuple(to), filler.text(config.subject), filler.text(config.body))
    settings, tokens = attempt.context.settings, attempt.context.tokens
    await send_mail(settings, mail, tokens, timeout_s=None, on_send=attempt.mark_sent)
    return {"sent": True, "to": ", ".join(mail.recipients())}


def _entries(addresses: str) -> list[str]:
    """Each address of a list, without the name before it."""
    entries = filter(None, map(str.strip, _ENTRY.findall(addresses)))
    return [bare[1] if (bare := _IN_BRACKETS.search(entry)) else entry for entry in entries]


def _fill(entry: str, filler: Filler, attempt: Attempt) -> list[str]:
    if filler.lacks(entry):
        return []
    if not inputs_in(entry):
        return _entries(filler.text(entry))
    alone = PLACEHOLDER.fullmatch(entry)
    if not alone:
        # In angle brackets, so that the owner's part of the address cannot become a mere name.
        return [f"<{filler.text(entry)}>"]
    declared = attempt.tool.input_schema.get("properties", {}).get(alone["input"])
    if isinstance(declared, dict) and declared.get("type") == "array":
        return [as_text(item) for item in filler.value(alone)]
    return [filler.text(entry)]
