"""The two ways in which sending fails. What may be tried again depends on telling them apart."""

from heddled.record.errors import Unavailable


class NotSent(Unavailable):
    """Nothing reached the far end, or it turned the whole message down."""


class NotPublic(NotSent):
    """The address is private, and only public ones were allowed."""


class NoAnswer(Unavailable):
    """The far end may have acted on the message, but did not say."""
