"""An action that was taken from Jarvis, on the owner's own pages."""

import pytest

from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm
from tests.support.heddled import Heddled

PEEKING = """\
def handle(args, ctx):
    try:
        return "read " + open(args["path"]).read()
    except OSError:
        return "kept out"
"""
FILE = "tools/peek/tool.yaml"


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path, worker=False) as heddled:
        heddled.person("member", "member")
        yield heddled


def send(forms, path, **typed):
    return FilledForm(forms, forms.get(path)).send(**typed)


def save_without_origin(heddled, forms):
    text = (heddled.root / FILE).read_text()
    assert "origin: jarvis\n" in text
    return send(forms, "/tools/peek/raw", **{f"file:{FILE}": text.replace("origin: jarvis\n", "")})


def test_it_stays_sandboxed_through_edits_until_an_admin_lets_it_out(heddled):
    heddled.tool("peek", PEEKING, origin="jarvis", input={"path": "string"})
    heddled.write("data/planted", "the-secret")
    admin, member = Forms(heddled).sign_in(), Forms(heddled).sign_in("member")
    path = {"input-path": str(heddled.root / "data/planted")}

    page = words(send(member, "/tools/peek", description="Edited."))
    assert "Saved." in page and "came from Jarvis" in page and "runs in a sandbox" in page
    refused = save_without_origin(heddled, member)
    assert refused.status_code == 403 and "Only an admin can remove" in words(refused)
    assert "Result kept out" in words(send(member, "/tools/peek/test", **path))

    assert "came from Jarvis" not in words(save_without_origin(heddled, admin))
    assert "read the-secret" in words(send(admin, "/tools/peek/test", **path))


def test_a_member_cannot_open_the_private_network_to_one_that_calls_an_api(heddled):
    heddled.tool("peek", type="http", config={"url": "https://shop.test/"}, origin="jarvis")
    member = Forms(heddled).sign_in("member")
    assert "only the public internet" in words(member.get("/tools/peek"))
    assert save_without_origin(heddled, member).status_code == 403
