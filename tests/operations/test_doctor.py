import json
import socket

import pytest

from tests.support.browser import Forms, words
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, order, pay, ruled
from tests.support.mail_server import MailServer
from tests.support.model_server import Say

HEALTH = "/settings/health"


def found(command, *options, fails=True):
    """What is not in order, by area."""
    report = json.loads(command("doctor", "--json", *options, fails=fails).stdout)
    assert report["ok"] != fails
    wrong = [check for check in report["checks"] if check["status"] in ("failed", "warning")]
    assert all(check["fix"] for check in wrong)
    return {check["area"]: f"{check['summary']} {check['fix']}" for check in wrong}


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
def test_it_spends_and_sends_nothing_unless_asked(command, model):
    command.agent(model=MODEL)
    with MailServer(login=("ann", "mail-password")) as mail, Heddled(command.root):
        command.environ |= {name.upper(): value for name, value in mail.settings.items()}
        said = command("doctor").stdout
        assert "scripted answers at 127.0.0.1" in said
        assert "ready to take mail" in said
        assert "1 worker running" in said
        assert not model.requests

        model.script(Say("OK"))
        assert list(found(command, "--ask-models", fails=False)) == ["backups"]
        assert len(model.requests) == 1
        assert not mail.mails


@pytest.mark.filterwarnings("ignore:Requiring AUTH")
def test_each_problem_comes_with_its_fix(command, far):
    far.answer(401, json={"error": "Wrong key sk-the-model-key"})
    command.agent(model="other/one")
    command.write("agents/broken.yaml", "name: [")
    with Heddled(command.root, worker=False) as heddled:
        heddled.api.send_message("Anyone there?")
        heddled.set("other_base_url", far.url)
        heddled.set("other_api_key", "sk-the-model-key")
    with MailServer(login=("ann", "right")) as mail:
        command.environ |= {name.upper(): value for name, value in mail.settings.items()}
        command.environ |= {"SMTP_PASSWORD": "wrong-password", "MCP_WAIT_S": "soon"}
        wrong = found(command)

    assert "did not accept the key" in wrong["models"]
    assert "refused smtp_user and smtp_password" in wrong["mail"]
    assert "agents/broken.yaml:1" in wrong["definitions"]
    assert "Waiting: 1 conversation" in wrong["worker"]
    assert "MCP_WAIT_S" in wrong["settings"]
    assert "sk-the-model-key" not in str(wrong)


@pytest.mark.sqlite_only
def test_it_reports_when_nothing_opens_and_changes_nothing(command):
    command.write("data/heddled.db", "not a database" * 100)
    command.write("data/heddled.key", "")
    command.write("agents/broken.yaml", "name: [")
    command.tool("fine", type="fixed", config={"value": 1})

    wrong = found(command)

    assert "heddled restore" in wrong["database"]
    assert "does not hold a usable key" in wrong["key"]
    assert "broken.yaml" in wrong["definitions"]
    assert (command.root / "data/heddled.key").read_text() == ""


def test_a_database_that_is_down_is_named_without_its_password(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:db-password@127.0.0.1:{closed.getsockname()[1]}/heddled"
        command.environ["HEDDLED_DATABASE_URL"] = url
        done = command("doctor", fails=True)

    assert "PostgreSQL" in done.stdout
    assert "db-password" not in done.stdout + done.stderr


def test_home_points_admins_to_the_page_when_something_is_wrong(heddled, far):
    heddled.person("bo", "member")
    admin, member = Forms(heddled).sign_in(), Forms(heddled).sign_in("bo")
    assert "needs attention" not in words(admin.get("/"))
    assert "Heddled is working" in words(admin.get(HEALTH))

    far.answer(410)
    heddled.set("approval_webhook_url", far.url)
    ruled(heddled, far, {"requires_approval": True})
    heddled.api.wait_for(
        heddled.key("shop").ask(order(pay()))["session_id"], "approval.undelivered"
    )

    assert "Heddled needs attention" in words(admin.get("/"))
    assert "not getting through by webhook" in words(admin.submit(HEALTH))
    assert "needs attention" not in words(member.get("/"))
    assert member.get(HEALTH).status_code == 403
