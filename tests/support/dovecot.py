"""A real IMAP server on loopback. Every user name is a mailbox, with the password `PASSWORD`."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from tests.support.far_end import Answer, FarEnd, closed_port

PASSWORD = "mäil-pass-7"

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:{root}/mail/%u
mail_fsync = never
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {root}/oauth.conf
}}
passdb {{
  driver = static
  mechanisms = plain
  args = password={password} nodelay=y
}}
userdb {{
  driver = static
  args = uid={user} gid={group}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot:
    def __init__(self, root, token_checker):
        self.root, self.authority = root, root / "authority.pem"
        self.port, self.tls_port = closed_port(), closed_port()
        self.tokens = set()  # each (user, token) that it takes by XOAUTH2
        token_checker.answer(self._check_token)
        (root / "oauth.conf").write_text(f"tokeninfo_url = {token_checker.url}/?token=\n")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(root / "server.pem")

    def mailbox(self):
        return Mailbox(self, f"box-{uuid.uuid4().hex[:8]}@example.com")

    def _check_token(self, request):
        (token,) = parse_qs(urlsplit(request.path).query)["token"]
        user = next((user for user, known in self.tokens if known == token), None)
        return Answer(json={"email": user}) if user else Answer(401, json={"error": "invalid"})


class Mailbox:
    def __init__(self, server, address):
        self.server, self.address = server, address
        self.settings = {
            "imap_host": "127.0.0.1",
            "imap_port": str(server.port),
            "imap_user": address,
            "imap_password": PASSWORD,
        }

    @contextmanager
    def opened(self):
        with imaplib.IMAP4("127.0.0.1", self.server.port, timeout=20) as client:
            client.authenticate("PLAIN", lambda _: f"\0{self.address}\0{PASSWORD}")
            yield client

    def receive(self, *mails, folder="INBOX"):
        with self.opened() as client:
            client.create(folder)
            for mail in mails:
                assert client.append(folder, None, None, mail)[0] == "OK"

    def delete(self, folder):
        with self.opened() as client:
            assert client.delete(folder)[0] == "OK"

    def unread(self):
        with self.opened() as client:
            client.select(readonly=True)
            return len(client.search(None, "UNSEEN")[1][0].split())

    def file_holding(self, text):
        files = (self.server.root / "mail" / self.address).glob("[cn][ue][rw]/*")
        return next(file for file in files if text.encode() in file.read_bytes())


@contextmanager
def dovecot():
    program = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
    if program is None:
        pytest.skip("dovecot is not installed")
    # It will not keep mail as root, and nobody else can enter the folders that pytest gives root.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    become = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    with tempfile.TemporaryDirectory(prefix="dovecot-") as folder, FarEnd() as token_checker:
        server = Dovecot(Path(folder), token_checker)
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        config = server.root / "dovecot.conf"
        config.write_text(_CONFIG.format(**vars(server), **names, password=PASSWORD), "utf-8")
        for path in (server.root, *server.root.iterdir()):
            os.chown(path, user.pw_uid, -1)
        options = become if os.geteuid() == 0 else {}
        with subprocess.Popen([program, "-F", "-c", config], cwd=folder, **options) as process:
            try:
                _wait_until_listening(server.port, process)
                yield server
            finally:
                process.terminate()


def _wait_until_listening(port, process):
    for _ in range(1000):
        assert process.poll() is None, "Dovecot did not start."
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise AssertionError("Dovecot does not listen.")
