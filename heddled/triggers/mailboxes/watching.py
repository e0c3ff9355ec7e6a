"""Finding the new mail in a folder.

A UID says where to read on from. What a mail says of itself decides whether it is new, since a
mail gets another UID when it is moved back, or when the mailbox is rebuilt.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from email.parser import BytesHeaderParser

from heddled.net.imap import Glance, MailFolder, NotFetched
from heddled.net.mailboxes import Mailbox, find_mailbox
from heddled.record.errors import BadInput, TooLarge, Unavailable
from heddled.triggers.check import Check, Item
from heddled.triggers.mailboxes.manners import Manners
from heddled.triggers.mailboxes.place import Place, Trouble, find_place, keep_place
from heddled.triggers.mailboxes.words import in_words
from heddled.workspace.apart import LIGHT_BYTES
from heddled.workspace.reading.apart import read_letter_apart

MAX_MAIL_BYTES = 50 * 10**6
_GLANCED_AT_ONCE = 500
# After this many in a row it is the server that fails, and asking for more only takes time.
_MOST_FAILURES = 3
_TRY_AGAIN_S = 30
_GIVE_UP_AFTER_MS, _FEWEST_TRIES = 24 * 3600 * 1000, 3

_TOO_LARGE = f"Only its headers were read: it is over the limit of {MAX_MAIL_BYTES // 10**6} MB."
_TOO_HEAVY = "Only its headers were read: the rest takes too much time or memory."
_NEVER_GIVEN = "Only its headers were read: for a day, the mail server would not give the rest."
_ANSWERED = "Your answer is mailed to whoever wrote this, just as you write it."


async def check_mailbox(check: Check) -> None:
    mailbox = find_mailbox(check.settings, check.watcher.config.get("account"))
    name = check.watcher.config.get("folder", "INBOX")
    async with MailFolder(mailbox, name, check.engine.tokens) as folder:
        place = await find_place(check, mailbox, folder)
        await keep_place(check, place)
        await _Round(check, mailbox, folder, place).run()


@dataclass
class _Round:
    check: Check
    mailbox: Mailbox
    folder: MailFolder
    place: Place
    failures_in_a_row: int = 0
    failure: str = ""

    async def run(self) -> None:
        place = self.place
        uids = await self.folder.uids_after(min([place.last, *(u - 1 for u in place.troubles)]))
        place.troubles = {uid: place.troubles[uid] for uid in uids if uid in place.troubles}
        again = sorted(place.troubles, key=lambda uid: place.troubles[uid].tries)
        new = [uid for uid in uids if uid > place.last]
        for start in range(0, len(new), _GLANCED_AT_ONCE):
            await self._go_through(new[start : start + _GLANCED_AT_ONCE])
        if not new or place.last == new[-1]:
            place.last = max(place.last, place.old_up_to)  # the newest of those may be deleted
        await self._go_through(again)
        await keep_place(self.check, place)
        if stuck := sum(trouble.tries > 1 for trouble in place.troubles.values()):
            count = "A mail" if stuck == 1 else f"{stuck} mails"
            raise Unavailable(
                f"{count} could not be fetched, and will be tried again. {self.failure}"
            )
        if place.troubles and self.check.again_in_s is None:
            self.check.again_in_s = _TRY_AGAIN_S

    def _may_go_on(self) -> bool:
        return self.failures_in_a_row < _MOST_FAILURES and self.check.has_room()

    async def _go_through(self, uids: list[int]) -> None:
        if not (uids and self._may_go_on()):
            return
        place, glances = self.place, {}
        with suppress(NotFetched):  # then each is asked for by itself, to find the one at fault
            glances = await self.folder.glances(uids)
        keys = await asyncio.to_thread(lambda: {u: _identity(g) for u, g in glances.items()})
        await self.check.pass_over([key for uid, key in keys.items() if uid <= place.old_up_to])
        unseen = await self.check.unseen(keys.values())
        for uid in uids:
            if not self._may_go_on():
                break
            expected = uid <= max(place.old_up_to, place.known_up_to)
            if not (expected and uid in keys and keys[uid] not in unseen):
                await self._try(uid, glances.get(uid))
            else:
                place.troubles.pop(uid, None)
            place.last = max(place.last, uid)
        await keep_place(self.check, place)

    async def _try(self, uid: int, glance: Glance | None) -> None:
        now, troubles = self.check.engine.clock.now(), self.place.troubles
        try:
            glance = glance or (await self.folder.glances([uid])).get(uid)
            if glance is None:
                raise NotFetched("The mail server gave nothing for it.")
            await self._take(uid, glance)
        except NotFetched as error:
            self.failures_in_a_row, self.failure = self.failures_in_a_row + 1, str(error)
            trouble = troubles.setdefault(uid, Trouble(now))
            trouble.tries += 1
            if trouble.tries < _FEWEST_TRIES or now - trouble.since < _GIVE_UP_AFTER_MS:
                return
            await self._give_up(uid, glance)
        self.failures_in_a_row = 0
        troubles.pop(uid, None)

    async def _give_up(self, uid: int, glance: Glance | None) -> None:
        if glance:
            await self._start(_identity(glance), glance.headers, _NEVER_GIVEN)
        else:
            note = "For a day, the mail server would not give one mail. Look for it in the mailbox."
            await self.check.pass_over([f"lost {self.place.numbering} {uid}"], note)

    async def _take(self, uid: int, glance: Glance) -> None:
        key = _identity(glance)
        if uid <= self.place.old_up_to or not await self.check.unseen([key]):
            await self.check.pass_over([key])
        elif glance.size > MAX_MAIL_BYTES:
            await self._start(key, await self.folder.fetch(uid, headers_only=True), _TOO_LARGE)
        else:
            await self._start(key, await self.folder.fetch(uid))

    async def _start(self, key: str, raw: bytes, lack: str | None = None) -> None:
        check, manners = self.check, Manners(self.check, self.mailbox, self.place)
        try:
            letter = await read_letter_apart(raw)
        except (BadInput, TooLarge):  # one mail must not hold up all that follow it
            head = re.split(rb"\r?\n\r?\n", raw[:LIGHT_BYTES], maxsplit=1)[0]
            letter, lack = await read_letter_apart(head), _TOO_HEAVY
        if reason := manners.reason_to_skip(letter):
            return await check.pass_over([key], f"Skipped {reason}.")
        wanted = check.watcher.reply
        held_back = wanted and (
            "it could not be read" if lack else manners.reason_not_to_reply(letter)
        )
        reply_to = manners.reply_to(letter) if wanted and not held_back else None
        words = letter.heading() if lack else await in_words(check, letter, raw)
        notes = [lack] if lack else [_ANSWERED] if reply_to else []
        title = letter.subject or f"A mail from {letter.sender or 'nobody known'}"
        if not await check.start(Item([key], title, words, notes, reply_to)):
            return None
        if reply_to:
            manners.count_reply(letter)
            await keep_place(check, self.place)
        elif held_back:
            await check.pass_over([f"unanswered {key}"], f"A mail gets no reply: {held_back}.")
        return None


def _identity(glance: Glance) -> str:
    """More than the Message-ID, which some scanners leave out and others use again and again."""
    headers = BytesHeaderParser().parsebytes(glance.headers)
    told = sorted(f"{name.lower()}:{''.join(value.split())}" for name, value in headers.raw_items())
    return f"mail {told!a} {'' if 'message-id' in headers else glance.size}"
