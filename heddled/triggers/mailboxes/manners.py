"""Which mail to leave alone and whom not to answer, so that two programs never write in circles."""

import re
from contextlib import suppress
from dataclasses import dataclass

from heddled.net.letters import clean_address
from heddled.net.mail import MailServer
from heddled.net.mailboxes import Mailbox
from heddled.record.clock import Millis
from heddled.record.errors import BadInput, HeddledError
from heddled.record.outgoing import Recipient, Thread
from heddled.triggers.check import Check
from heddled.triggers.mailboxes.place import Place
from heddled.workspace.reading.mail import Letter

MOST_REPLIES_A_DAY = 10
_DAY_MS = 24 * 3600 * 1000
_UNREAD = re.compile(r"(^|[._+-])(no|do[._-]?not)[._-]?reply([._+-].*)?@", re.IGNORECASE)
_SUPPRESSED = re.compile(r"\b(all|autoreply)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Manners:
    """Its reasons are shown to the owner, so they repeat nothing that the mail says."""

    check: Check
    mailbox: Mailbox
    place: Place

    def reason_to_skip(self, letter: Letter) -> str | None:
        if self._is_ours(letter.sender_address):
            return "a mail from this mailbox's own address, or from the one that Heddled sends with"
        if letter.bounce:
            return "a report on the delivery of a mail"
        if letter.auto_submitted == "auto-replied":
            return "an automatic reply"
        return None

    def reason_not_to_reply(self, letter: Letter) -> str | None:
        suppressed = _SUPPRESSED.search(letter.headers.get("x-auto-response-suppress", ""))
        if letter.auto_submitted != "no" or suppressed:
            return "a program sent it"
        if letter.from_list:
            return "it was sent to a list, or in bulk"
        address = _plain(letter.reply_address)
        if not address or _UNREAD.search(address) or self._is_ours(address):
            return "it has no address at which anyone would read one"
        if len(self._recent().get(self._counted_as(letter), ())) >= MOST_REPLIES_A_DAY:
            return f"its sender has had {MOST_REPLIES_A_DAY} within a day"
        return None

    def reply_to(self, letter: Letter) -> Recipient:
        references = (*letter.references, letter.message_id) if letter.message_id else ()
        thread = Thread(letter.subject[:500], references, self.mailbox.name)
        return Recipient("email", clean_address(letter.reply_address), asked=True, thread=thread)

    def count_reply(self, letter: Letter) -> None:
        self.place.replies = self._recent()
        times = self.place.replies.setdefault(self._counted_as(letter), [])
        times.append(self.check.engine.clock.now())

    def _counted_as(self, letter: Letter) -> str:
        """Without a +tag, which ticket systems make anew for each mail."""
        return self.check.hashed(re.sub(r"\+[^@]*", "", _plain(letter.reply_address)))

    def _recent(self) -> dict[str, list[Millis]]:
        since = self.check.engine.clock.now() - _DAY_MS
        kept = {who: [t for t in times if t > since] for who, times in self.place.replies.items()}
        return {who: times for who, times in kept.items() if times}

    def _is_ours(self, address: str) -> bool:
        ours = [self.mailbox.sender or ""]
        with suppress(HeddledError):  # then Heddled sends nothing else
            ours.append(MailServer.from_settings(self.check.settings).sender)
        return _plain(address) in set(map(_plain, ours)) - {""}


def _plain(address: str) -> str:
    try:
        return clean_address(address).lower()
    except BadInput:
        return ""
