"""Watching a mailbox: one conversation for each new mail, which is left unread.

`watching` finds what is new, `manners` says what to skip and whom to answer, and `words` makes
a mail into a message.
"""

from heddled.triggers.mailboxes.watching import check_mailbox

__all__ = ["check_mailbox"]
