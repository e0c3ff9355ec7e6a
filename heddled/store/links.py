"""What the store asks of a database: connections that can run a transaction."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Protocol

from sqlalchemy import Connection

from heddled.record.errors import Unavailable


class InDoubt(Unavailable):
    """A write may or may not have been committed, so it must not simply be tried again."""


class Link(ABC):
    """One connection, made when it is first needed and again when it has been lost."""

    largest_batch = 200

    @abstractmethod
    def transaction(self, *, writing: bool) -> AbstractContextManager[Connection]:
        """Writing ones take turns with every other writer, in whichever process."""

    @abstractmethod
    def can_carry_on(self) -> bool:
        """False when a failure has taken the whole transaction with it."""

    @abstractmethod
    def failures_in_words(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def close(self) -> None: ...


class Database(Protocol):
    def link(self) -> Link: ...
