"""Passwords, OAuth client credentials and forms, from a tool's file to the wire."""

import base64
from urllib.parse import parse_qsl

import pytest

from heddled.operations.secret_uses import Use, check_secret
from heddled.turns.trial import try_tool
from tests.support.far_end import Answer, FarEnd
from tests.support.heddled import Heddled

SECRET = "{{secret.client}}"


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path, worker=False) as heddled:
        heddled.secret("client", "s3cret+value")
        yield heddled


@pytest.fixture
def login():
    with FarEnd() as login:
        login.answer(lambda _: Answer(json={"access_token": f"minted-{len(login.requests)}"}))
        yield login


def call(heddled, config, arguments=None, name="call", **keys):
    heddled.tool(name, type="http", config=config, **keys)
    tool = heddled.services.catalogue.tool(name)
    return heddled.run(try_tool(heddled.services.engine, tool, arguments or {}, None))


def by_oauth(far, login, method="POST", **more):
    oauth = {"token_url": login.url, "client_id": "us", "client_secret": SECRET, **more}
    return {"method": method, "url": far.url, "oauth": oauth}


def echo(request):
    return Answer(json={"saw": request.headers["Authorization"]})


def test_a_token_is_got_once_shared_and_never_shown(heddled, far, login):
    far.answer(echo)
    config = by_oauth(far, login, scope="read write", audience="books")
    results = [call(heddled, config, name=name)["result"] for name in ("one", "two")]
    assert [request.headers["Authorization"] for request in far.requests] == ["Bearer minted-1"] * 2
    assert "minted" not in str(results) and "[secret" in results[0]["saw"]
    assert dict(parse_qsl(login.requests[0].body.decode())) == {
        "grant_type": "client_credentials",
        "scope": "read write",
        "audience": "books",
        "client_id": "us",
        "client_secret": "s3cret+value",
    }
    assert heddled.files_holding("minted-1") == []

    heddled.secret("other", "another-value")
    call(heddled, by_oauth(far, login, scope="read write", client_secret="{{secret.other}}"))
    assert far.requests[-1].headers["Authorization"] == "Bearer minted-2"


def test_a_new_client_secret_gets_a_new_token(heddled, far, login):
    call(heddled, by_oauth(far, login))
    heddled.secret("client", "another-account")
    call(heddled, by_oauth(far, login))
    assert b"another-account" in login.requests[-1].body
    assert far.requests[-1].headers["Authorization"] == "Bearer minted-2"


def test_a_refused_token_is_renewed_once(heddled, far, login):
    far.answer(lambda request: Answer(401, body=request.headers["Authorization"]))
    error = call(heddled, by_oauth(far, login))["error"]
    assert "401" in error and "minted" not in error
    first, second = far.requests
    assert second.headers["Authorization"] == "Bearer minted-2"
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]


def test_a_change_is_not_sent_again_when_only_its_result_is_refused(heddled, far, login):
    with FarEnd() as elsewhere:
        elsewhere.answer(401)
        far.answer(303, headers={"Location": f"{elsewhere.url}/result"})
        assert "The request was taken" in call(heddled, by_oauth(far, login))["error"]
    assert len(far.requests) == 1
    assert "Authorization" not in elsewhere.requests[0].headers


def test_a_server_that_wants_the_secret_in_a_header_gets_it_there(heddled, far, login):
    wanted = "Basic " + base64.b64encode(b"us:s3cret%2Bvalue").decode()
    granted, refused = {"access_token": "minted"}, {"error": "invalid_client"}
    login.answer(
        lambda r: (
            Answer(json=granted) if r.headers["Authorization"] == wanted else Answer(401, refused)
        )
    )
    assert call(heddled, by_oauth(far, login))["ok"]
    assert login.requests[1].body == b"grant_type=client_credentials"


@pytest.mark.parametrize("status", [400, 500, 307])
def test_without_a_token_nothing_is_sent(heddled, far, login, status):
    login.answer(status, json={"error": "no s3cret+value"}, headers={"Location": far.url})
    error = call(heddled, by_oauth(far, login))["error"]
    assert error == "The sign-in server gave no token (no [secret client_secret])."
    assert far.requests == []


def test_a_tied_secret_must_allow_the_token_server_and_the_api(heddled, far, login):
    store, vault = heddled.services.store, heddled.services.engine.vault
    for hosts in (far.url, login.url, f"{far.url} {login.url}"):
        assert far.requests == login.requests == []
        heddled.run(store.write(vault.tie_secret, "client", hosts))
        ran, allowed = call(heddled, by_oauth(far, login)), " " in hosts
        assert ran["ok"] if allowed else "may only be sent to" in ran["error"]
        tools, settings = (
            [Use("call", heddled.services.catalogue.tool("call"))],
            heddled.run(store.read(vault.load)),
        )
        assert check_secret("client", tools, settings).ok == allowed


def test_a_password_is_encoded_hidden_and_kept_from_other_hosts(heddled, far, login):
    heddled.secret("pin", "é1")
    config = {"url": far.url, "basic_auth": {"user": "jo", "password": "{{secret.pin}}"}}
    far.answer(echo)
    assert call(heddled, config)["result"] == {"saw": "Basic [secret sign-in]"}
    assert far.requests[0].headers["Authorization"] == "Basic am86w6kx"
    far.answer(302, headers={"Location": login.url})
    assert call(heddled, config)["ok"]
    assert "Authorization" not in login.requests[0].headers


def test_a_form_escapes_joins_nests_and_leaves_out(heddled, far):
    names = {"note": "string", "ids": "array", "tags": "array", "more": "object", "gone": "string?"}
    form = {
        "note": "{note}",
        "ids": "{ids}",
        "tag": "{tags}",
        "m[*]": "{more}",
        "n[*]": "{note}",
        "gone": "{gone}",
    }
    config = {"method": "POST", "url": far.url, "form": form, "join": {"ids": ","}}
    more = {"a": 1, "lines": [{"sku": "x"}], "flags": [True]}
    call(
        heddled,
        config,
        {"note": "a&b=c", "ids": [1, 2], "tags": ["x", "y"], "more": more},
        input=names,
    )
    assert far.requests[0].headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert set(parse_qsl(far.requests[0].body.decode())) == {
        *[("note", "a&b=c"), ("ids", "1,2"), ("tag", "x"), ("tag", "y")],
        *[("n", "a&b=c"), ("m[a]", "1"), ("m[lines][0][sku]", "x"), ("m[flags][]", "true")],
    }


def test_mistakes_in_the_file_are_named_without_repeating_a_password(heddled):
    oauth = {"token_url": "https://login.test", "client_id": "us", "client_secret": SECRET}
    mistakes = {
        "'password' must name a secret": {"basic_auth": {"user": "jo", "password": "hunter22"}},
        "'user' must name a secret": {"basic_auth": {"user": "hunter22"}},
        "Did you mean 'user'?": {"basic_auth": {"username": "jo"}},
        "an https:// address": {"oauth": {**oauth, "token_url": "http://login.test"}},
        "cannot hold an input": {"oauth": {**oauth, "scope": "{scope}"}},
        "both an Authorization header": {"oauth": oauth, "headers": {"authorization": "x"}},
        "both 'basic_auth' and 'oauth'": {"oauth": oauth, "basic_auth": {"user": SECRET}},
        "Indent it under 'oauth:'": {"client_id": "us"},
        "A GET sends no form": {"form": {"a": "b"}},
        "not both": {"method": "POST", "form": {"a": "b"}, "body": "c"},
        "not one of this action's inputs": {"join": {"ids": ","}},
    }
    for number, (said, config) in enumerate(mistakes.items()):
        heddled.tool(f"t{number}", type="http", config={"url": "https://api.test", **config})
        problems = "\n".join(map(str, heddled.services.catalogue.load_tool(f"t{number}").problems))
        assert said in problems and "hunter22" not in problems
