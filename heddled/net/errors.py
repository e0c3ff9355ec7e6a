"""The two ways in which sending fails. What may be tried again depends on telling them apart."""

from heddled.record.errors import Unavailable


class NotSent(Unavailable):
    """Nothing reached the far end, or it turned the whole message down."""


class NoAnswer(Unavailable):
    """The far end may have acted on the message, but did not say."""
