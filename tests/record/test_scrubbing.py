import base64
import html
import json
import re
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heddled.record.scrubbing import Scrubber

ENCODINGS = {
    "raw": str,
    "percent": lambda s: quote(s, safe=""),
    "percent, slashes kept": quote,
    "percent in lower case": lambda s: re.sub("%..", lambda m: m[0].lower(), quote(s, safe="")),
    "percent twice": lambda s: quote(quote(s, safe=""), safe=""),
    "form": quote_plus,
    "json": lambda s: json.dumps(s)[1:-1],
    "json as PHP writes it": lambda s: json.dumps(s)[1:-1].replace("/", "\\/"),
    "json as Go writes it": lambda s: json.dumps(s)[1:-1].replace("&", "\\u0026"),
    "json twice": lambda s: json.dumps(json.dumps(s)[1:-1])[1:-1],
    "html": html.escape,
    "html by number": lambda s: re.sub(r"[^A-Za-z0-9]", lambda m: f"&#{ord(m[0])};", s),
    "repr": lambda s: repr(s)[1:-1],
    "repr of bytes": lambda s: repr(s.encode())[2:-1],
    "base64": lambda s: base64.b64encode(s.encode()).decode(),
    "base64 for URLs": lambda s: base64.urlsafe_b64encode(s.encode()).decode(),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "secret", ["demo/Key+123", "s3cr3t7", "pa\"ss\\wo'rd", "wächt <w> &😀?>>", "one\ntwo\\\\three"]
)
def test_a_secret_is_hidden_in_every_encoding(secret, encoding):
    text = f"Bad key: {ENCODINGS[encoding](secret)}."
    assert Scrubber({"key": secret}).text(text) == "Bad key: [secret key]."


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(min_size=4, max_size=20).filter(lambda s: s == s.strip()), st.data())
def test_no_secret_survives(secret, data):
    encoded = ENCODINGS[data.draw(st.sampled_from(sorted(ENCODINGS)))](secret)
    scrubbed = Scrubber({"k": secret}).text(f"→ {encoded} ←")
    assert "[secret k]" in scrubbed
    assert encoded not in scrubbed.replace("[secret k]", "")


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_password_inside_basic_authentication(user):
    header = base64.b64encode(f"{user}:hunter2-hunter2".encode()).decode()
    left = Scrubber({"pw": "hunter2-hunter2"}).text(header).split("[secret pw]")
    assert [len(left), left[1]] == [2, ""]
    assert len(left[0]) <= 6


def test_json_keys_and_numbers():
    value = {"902144": [902144, 1902144.5, 7, True, None], "a": {"b": "pin 902144"}}
    assert Scrubber({"pin": "902144"}).json(value) == {
        "[secret pin]": ["[secret pin]", "1[secret pin].5", 7, True, None],
        "a": {"b": "pin [secret pin]"},
    }


def test_secrets_that_overlap_leave_nothing_behind():
    scrubber = Scrubber({"a": "abcdef", "b": "defghi", "long": "abcdef-xyz", "c": "secret"})
    assert scrubber.text("abcdefghi abcdef-xyz") == "[secret a][secret b] [secret long]"


def test_a_tiny_secret_does_not_eat_words_and_a_blank_one_nothing():
    assert Scrubber({"k": "x", "blank": " "}).text("tax key=x") == "tax key=[secret k]"


def test_the_path_of_a_secret_address_is_secret_by_itself():
    scrubber = Scrubber({"hook": "https://hooks.example.com/services/T0/B0/xyz\n"})
    assert scrubber.text("Cannot POST /services/T0/B0/xyz") == "Cannot POST [secret hook]"


def test_so_is_the_host_when_there_is_no_path():
    scrubber = Scrubber({"hook": "https://k3x9.hooks.example.com/"})
    assert scrubber.text("No server k3x9.hooks.example.com") == "No server [secret hook]"


def test_text_that_almost_matches_for_a_megabyte_is_left_alone():
    text = "\\" * 500_000 + "%25" * 200_000 + "a"
    assert Scrubber({"k": "\\" * 12 + "a!", "p": "%%%%%%%%b"}).text(text) == text
