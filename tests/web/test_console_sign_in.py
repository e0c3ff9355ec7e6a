import pytest

from tests.support.browser import Forms, words
from tests.support.heddled import ADMIN, PASSWORD, Heddled


@pytest.fixture
def unclaimed(tmp_path):
    with Heddled(tmp_path, claimed=False, worker=False) as heddled:
        yield heddled


@pytest.fixture(scope="module")
def claimed(tmp_path_factory):
    with Heddled(tmp_path_factory.mktemp("home"), worker=False) as heddled:
        heddled.agent()
        yield heddled


@pytest.mark.parametrize("path", ["/", "/login", "/agents"])
def test_every_way_in_leads_to_the_claim_until_it_is_made(unclaimed, path):
    response = Forms(unclaimed).get(path)
    assert response.url.path == "/setup"
    assert "anyone who can open this page" in words(response)


def test_a_refused_claim_says_why_and_keeps_only_the_username(unclaimed):
    response = Forms(unclaimed).submit("/setup", username='al"ex', password="tiny-pw")
    assert response.status_code == 400
    assert "A password needs 8" in words(response)
    assert 'value="al&#34;ex"' in response.text
    assert "tiny-pw" not in response.text


def test_whoever_claims_second_is_told_and_gets_no_account(unclaimed):
    first, second = Forms(unclaimed), Forms(unclaimed)
    late = {**second.hidden("/setup"), "username": "late", "password": PASSWORD}
    claimed = first.submit("/setup", username="alex", password=PASSWORD, timezone="Mars/Base")
    assert claimed.url.path == "/"

    refused = second.http.post("/setup", data=late)
    assert refused.status_code == 409
    assert "already been claimed" in words(refused)
    assert second.get("/setup").url.path == "/login"


def test_signing_in_leads_back_to_the_page_that_was_asked_for(claimed):
    forms = Forms(claimed)
    login = str(forms.get("/agents/helper/try").url)
    response = forms.submit(login, "/login", username=" Owner ", password=PASSWORD)
    assert response.url.path == "/agents/helper/try"


@pytest.mark.parametrize(
    "elsewhere",
    ["https://example.com", "//example.com", "/\\example.com", "/\t/example.com", "/a\r\nb: c", ""],
)
def test_signing_in_never_leads_to_another_site(claimed, elsewhere):
    forms = Forms(claimed)
    posted = forms.submit("/login", follow=False, username=ADMIN, password=PASSWORD, next=elsewhere)
    assert posted.headers["location"] == "/"
    assert forms.http.get("/login", params={"next": elsewhere}).headers["location"] == "/"


def test_a_wrong_password_is_refused_and_guessing_is_slowed(claimed):
    forms = Forms(claimed)
    response = forms.submit("/login", username="nobody", password="wrong")
    assert (response.status_code, "do not match" in words(response)) == (401, True)
    for _ in range(30):
        response = forms.submit("/login", username="nobody", password="wrong")
        if response.status_code != 401:
            break
    assert response.status_code == 429
    assert int(response.headers["retry-after"]) > 0
    assert 'value="nobody"' in response.text


def test_signing_out_ends_the_sign_in_on_the_server(claimed):
    forms = Forms(claimed).sign_in()
    cookie = forms.http.cookies["heddled"]
    assert forms.submit("/agents", "/logout").url.path == "/login"
    again = claimed.client().get("/agents", headers={"Cookie": f"heddled={cookie}"})
    assert again.headers["location"].startswith("/login")
