import re

import pytest

from tests.support.browser import Forms, words
from tests.support.kit import MODEL, texts
from tests.support.model_server import Say, Use

CHAT = "/chat/helper"


def question(text, **more):
    return Use(("ask_user", {"question": text, "choices": ["Yes", "No"], **more}))


def first_choice(response):
    return re.search(r'name="choice" value="([^"]*)"', response.text)[1]


@pytest.fixture
def anna(timed):
    timed.agent(model=MODEL, channels=["chat"], tools=["ask_user"], workspace=True)
    timed.person("anna", "viewer")
    return Forms(timed).sign_in("anna")


def test_without_a_script_a_choice_answers_its_own_question_and_no_later_one(timed, anna, model):
    model.script(question("Look?"), question("Pay?", default="No"), Say("Left it."))
    first = anna.submit(CHAT, text="Go")
    here = first.url.path

    assert "Pay?" in words(anna.submit(here, choice=first_choice(first)))
    stale = anna.submit(here, choice=first_choice(first))

    assert (stale.status_code, "no longer open" in words(stale)) == (409, True)
    assert texts(model.requests[-1], "tool") == ['{"answer":"Yes"}']
    assert anna.submit(here, choice="x Yes").status_code == 400

    timed.skip(24 * 3600)
    timed.api.wait_for(here.rpartition("/")[2], "turn.completed")
    assert "Nobody answered in time. It went on with “No”." in words(anna.get(here))


@pytest.mark.parametrize("text", ["Here it is", "/steer use this"])
def test_what_joins_a_turn_is_found_and_its_file_is_erased_with_it(timed, anna, model, text):
    model.script(question("Which list?"), Say("Thanks."))
    here = anna.submit(CHAT, text="Go").url.path
    session, fields = here.rpartition("/")[2], {**anna.hidden(here), "text": f"{text}, zebra"}
    anna.http.post(here, data=fields, files={"files": ("list.txt", b"one")})
    if text.startswith("/steer"):
        anna.submit(here, text="No")
    [file] = timed.root.glob("work/**/attachments/list.txt")
    admin = Forms(timed).sign_in()
    assert session in admin.get("/activity?q=zebra").text

    timed.api.post(f"/api/sessions/{session}/erase").raise_for_status()

    assert not file.exists()
