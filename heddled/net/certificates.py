"""Whose certificates are trusted on the way out."""

import ssl

import httpx2

from heddled.net.errors import NotSent


def trusted() -> ssl.SSLContext:
    """Slow: it reads them all."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise NotSent(
            "The certificates that this machine trusts cannot be read. "
            "Check that SSL_CERT_FILE names a file of them, or unset it, and restart Heddled."
        ) from error
