"""Where a mailbox watcher has got to. It is stored unsealed, so holds numbers and hashes only."""

import msgspec
from msgspec import Struct

from heddled.net.imap import MailFolder
from heddled.net.mailboxes import Mailbox
from heddled.record.clock import Millis
from heddled.triggers.check import Check


class Trouble(Struct):
    since: Millis
    tries: int = 0


class Place(Struct):
    whose: str
    numbering: str  # which server gave out the UIDs, and in which life of the folder
    last: int = 0  # every UID up to here is dealt with, or is in `troubles`
    old_up_to: int = 0  # these were there before the watcher was
    known_up_to: int = 0  # these were there after a rebuild, so most will have been seen
    troubles: dict[int, Trouble] = {}
    replies: dict[str, list[Millis]] = {}  # by the hash of the address


async def find_place(check: Check, mailbox: Mailbox, folder: MailFolder) -> Place:
    user = mailbox.login.user
    # An address is the same mailbox after a move to another provider. A bare "info" may not be.
    whose = check.hashed((user if "@" in user else f"{user} {mailbox.host}").lower())
    numbering = check.hashed(f"{mailbox.host.lower()} {folder.validity}")
    kept = msgspec.convert(check.state, Place, str_keys=True) if check.state else None
    if kept and (kept.whose, kept.numbering) == (whose, numbering):
        return kept
    newest = max(await folder.uids_after(0), default=0)
    if kept and kept.whose == whose and kept.last >= kept.old_up_to:
        return Place(whose, numbering, known_up_to=newest, replies=kept.replies)
    return Place(whose, numbering, old_up_to=0 if check.watcher.existing else newest)


async def keep_place(check: Check, place: Place) -> None:
    await check.keep(msgspec.to_builtins(place, str_keys=True))
