"""Encrypting a stream under a passphrase.

    header   MAGIC, a version, 32 bytes of salt, 16 that recognise the passphrase, and a CRC-32
    chunks   64 KiB each under AES-256-GCM, with the header as associated data

This is the STREAM construction: a chunk's nonce is its number and whether it is the last, so none
can be changed, moved or cut off unnoticed. The salt gives each file a key of its own.
"""

import hmac
import io
import os
import unicodedata
import zlib
from typing import Any, BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from heddled.operations.backups.faults import Damaged
from heddled.record.errors import BadInput

MAGIC = b"heddled locked backup\n"
NEWER = "This backup was made by a newer release of Heddled. Update Heddled to restore it."
_VERSION = b"\x01"
_SALT, _CHECK, _CRC, _TAG = 32, 16, 4, 16
_CHUNK = 64 * 1024


class Locker(io.RawIOBase):
    """What is written reaches `out` encrypted. It is whole only after `finish`."""

    def __init__(self, out: BinaryIO, passphrase: str) -> None:
        salt = os.urandom(_SALT)
        self._cipher, check = _derive(passphrase, salt)
        self._header = _with_crc(MAGIC + _VERSION + salt + check)
        self._out, self._waiting, self._number = out, bytearray(), 0
        out.write(self._header)

    def write(self, data: Any) -> int:
        self._waiting += data
        while len(self._waiting) >= _CHUNK:
            self._seal(self._waiting[:_CHUNK])
            del self._waiting[:_CHUNK]
        return len(data)

    def finish(self) -> None:
        """The last chunk is known by being short, so it may be empty."""
        self._seal(self._waiting)

    def _seal(self, chunk: bytearray) -> None:
        nonce = _nonce(self._number, last=len(chunk) < _CHUNK)
        self._out.write(self._cipher.encrypt(nonce, bytes(chunk), self._header))
        self._number += 1


class Unlocker(io.RawIOBase):
    """Gives out nothing that has not been authenticated."""

    def __init__(self, source: BinaryIO, passphrase: str) -> None:
        self._header = source.read(len(MAGIC) + len(_VERSION) + _SALT + _CHECK + _CRC)
        fields = io.BytesIO(self._header[len(MAGIC) :])
        version, salt, check = fields.read(1), fields.read(_SALT), fields.read(_CHECK)
        if version > _VERSION:
            raise BadInput(NEWER)
        if self._header != _with_crc(MAGIC + version + salt + check):
            raise Damaged
        self._cipher, expected = _derive(passphrase, salt)
        if not hmac.compare_digest(check, expected):
            raise BadInput("That is not this backup's passphrase.")
        self._source, self._opened, self._number, self._ended = source, io.BytesIO(), 0, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._opened.readinto(buffer)) and not self._ended:
            self._open_next()
        return count

    def _open_next(self) -> None:
        sealed = self._source.read(_CHUNK + _TAG)
        self._ended = len(sealed) < _CHUNK + _TAG
        nonce = _nonce(self._number, last=self._ended)
        try:
            self._opened = io.BytesIO(self._cipher.decrypt(nonce, sealed, self._header))
        except InvalidTag:
            raise Damaged from None
        self._number += 1


def _derive(passphrase: str, salt: bytes) -> tuple[AESGCM, bytes]:
    # The same words must open it however another keyboard composes their accents.
    words = unicodedata.normalize("NFKC", passphrase.strip()).encode(errors="replace")
    derived = Scrypt(salt, length=32 + _CHECK, n=2**17, r=8, p=1).derive(words)
    return AESGCM(derived[:32]), derived[32:]


def _nonce(number: int, *, last: bool) -> bytes:
    return number.to_bytes(11) + bytes([last])


def _with_crc(header: bytes) -> bytes:
    """So that a damaged header is not blamed on the passphrase."""
    return header + zlib.crc32(header).to_bytes(_CRC)
