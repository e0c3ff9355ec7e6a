"""Under a sub-path, behind a real nginx with its defaults."""

import re
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.heddled import ADMIN, PASSWORD, Client, Heddled
from tests.support.model_server import Gate, Say

NGINX = Path("/usr/sbin/nginx")


@contextmanager
def nginx(folder, upstream):
    if not NGINX.exists():
        pytest.skip("nginx is not installed")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
            + "".join(f"{kind}_temp_path t;" for kind in kinds)
            + f"server {{ listen {address}; location /helpers/ {{ proxy_pass {upstream}; }} }} }}"
        )
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        while not (folder / "nginx.pid").exists():  # written once it listens
            with suppress(subprocess.TimeoutExpired):
                pytest.fail(f"nginx ended with status {process.wait(0.01)}")
        yield f"http://{address}/helpers"
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def heddled(tmp_path, model):
    environ = {"SCRIPTED_BASE_URL": model.url, "PUBLIC_URL": "https://heddled.test/helpers/"}
    with Heddled(tmp_path, environ) as running:
        running.agent(model="scripted/model")
        yield running


@pytest.mark.parametrize("ending", ["", "/"], ids=["kept", "stripped"])
def test_words_stream_and_nothing_leaves_the_sub_path(heddled, model, tmp_path, ending):
    with nginx(tmp_path, heddled.url + ending) as url, Client(url, f"{ADMIN}:{PASSWORD}") as api:
        model.script(Say("One two three.", gate=(gate := Gate())))
        sent = api.send_message("Count")
        gate.wait_reached()
        assert api.words_shown(sent["session_id"], on_first=gate.open) == "One two three."

        with Client(url) as stranger:
            assert stranger.get("/chat").headers["location"].startswith("/helpers/login?")
            assert "; Path=/helpers; Secure" in stranger.get("/login").headers["set-cookie"]
            assert stranger.get("/api/agents").json()["error"]

        found, waiting = set(), ["/helpers/"]
        while waiting:
            page = api.get(waiting.pop().removeprefix("/helpers"))
            assert page.status_code < 400, page.url
            if "text/html" in page.headers.get("content-type", ""):
                addresses = re.findall(r'(?:href|src|action|data-[\w-]+)="(/[^"]*)', page.text)
                assert [a for a in addresses if not a.startswith("/helpers/")] == [], page.url
                links = set(re.findall(r'<(?:a|link) [^>]*?href="(/[^"#?]*)"', page.text))
                waiting += links - found
                found |= links
        assert {"/helpers/settings", "/helpers/activity"} <= found


def test_signing_in_works_without_the_proxy(heddled):
    browser = heddled.client()
    token = re.search(r'name="csrf" value="(\w+)"', browser.get("/login").text)[1]
    form = {"csrf": token, "username": ADMIN, "password": PASSWORD}

    home = browser.post("/helpers/login", data=form, follow_redirects=True)

    assert (home.status_code, home.url.path) == (200, "/helpers/")
