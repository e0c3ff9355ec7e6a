"""Certificates for servers on loopback."""

import ssl
from contextlib import contextmanager

import pytest
import trustme


def server_tls(*names, authority=None):
    """A server's context, by default with a certificate that nobody trusts."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    (authority or trustme.CA()).issue_cert(*names or ("127.0.0.1",)).configure_cert(context)
    return context


def trusted_tls(tmp_path, monkeypatch, *names):
    """The same, trusted the way an owner trusts their own authority: through SSL_CERT_FILE."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return server_tls(*names, authority=authority)


@contextmanager
def trusting_nobody():
    """No test meets a public server, and each new client would load all their authorities."""
    with trustme.CA().cert_pem.tempfile() as file, pytest.MonkeyPatch.context() as environment:
        environment.setenv("SSL_CERT_FILE", file)
        yield
