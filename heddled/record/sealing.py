"""Encryption at rest, under a key that is kept outside the database."""

import base64
import hashlib
import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from heddled.record.errors import BadInput, HeddledError

_NONCE_BYTES = 12
_SHORTEST_KEY = 32


class CannotUnseal(HeddledError):
    """The value was sealed under another key, or has been altered."""


class Key:
    def __init__(self, text: str) -> None:
        if len(text) < _SHORTEST_KEY:
            raise BadInput(f"A key needs at least {_SHORTEST_KEY} random characters.")
        master = text.encode()
        self._cipher = AESGCM(hmac.digest(master, b"seal", "sha256"))
        self._hashing = hmac.new(hmac.digest(master, b"hash", "sha256"), digestmod="sha256")
        self._proving = hmac.new(hmac.digest(master, b"prove", "sha256"), digestmod="sha256")
        self.fingerprint = hmac.digest(master, b"fingerprint", "sha256").hex()[:16]
        self.was_in_doubt = False  # when it was opened, the database knew another

    @staticmethod
    def generate() -> str:
        return base64.urlsafe_b64encode(os.urandom(32)).decode()

    def seal(self, value: bytes, place: str) -> bytes:
        """`place` says where the value is kept, so that it unseals nowhere else."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, value, place.encode())

    def unseal(self, sealed: bytes, place: str) -> bytes:
        nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            return self._cipher.decrypt(nonce, body, place.encode())
        except InvalidTag:
            raise CannotUnseal(f"The {place} was saved under another key.") from None

    def hash(self, value: str | bytes) -> str:
        """Equal for equal values, and useless for guessing them without the key."""
        content = value.encode() if isinstance(value, str) else value
        return _digest(self._hashing, content).hex()[:32]

    def prove(self, content: bytes) -> bytes:
        """Under a key of its own, so that no stored hash can pass for a proof."""
        return _digest(self._proving, content)


def _digest(keyed: hmac.HMAC, content: bytes) -> bytes:
    """Quicker than `hmac.digest`, which also hands the interpreter to another thread each time."""
    copy = keyed.copy()
    copy.update(content)
    return copy.digest()


def hash_token(token: str) -> str:
    """For tokens that Heddled made itself: they are too random to need a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
