"""Failures that a person can act on. The message is a sentence that names the cause."""


class HeddledError(Exception):
    """Shown as it stands, in the console, the API and the terminal; never as a traceback."""


class BadInput(HeddledError):
    """What was given cannot be used."""


class NotSignedIn(HeddledError):
    """Nobody is known to be asking."""


class Forbidden(HeddledError):
    """Whoever is asking may not do this."""


class NotFound(HeddledError):
    """The thing named does not exist."""


class Conflict(HeddledError):
    """The thing exists, but is in no state for this."""


class TooLarge(HeddledError):
    """A stated limit on size was passed."""


class TooMany(HeddledError):
    """Asked too often; it may work again later."""

    def __init__(self, message: str, retry_after_s: int) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class Unavailable(HeddledError):
    """Something Heddled depends on is not working."""
