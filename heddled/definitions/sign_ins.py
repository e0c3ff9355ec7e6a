"""How an `http` tool signs in: the keys `basic_auth` and `oauth`."""

from urllib.parse import urlsplit

from heddled.definitions.fields import Field
from heddled.definitions.hosts import destination
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.values import BasicAuth, OAuth

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_POINTERS = {
    "username": "Did you mean 'user'?",
    "scopes": "Did you mean 'scope'? Put spaces between several.",
    "grant_type": "Remove it: it is always client_credentials.",
}


def read_basic_auth(field: Field) -> BasicAuth | None:
    if not field.given:
        return None
    section = field.section(("user", "password"), _POINTERS)
    user, password = section.required("user", "billing"), section["password"]
    if not password.given:  # some services take their key as the user, with no password
        return BasicAuth(_secret(user, "With no 'password', 'user'"))
    name = _without_inputs(user)
    if ":" in name:
        user.error("'user' cannot hold a colon.", "Put what follows it in a secret, as 'password'.")
    return BasicAuth(name, _secret(password, "'password'"))


def read_oauth(field: Field) -> OAuth | None:
    if not field.given:
        return None
    keys = ("token_url", "client_id", "client_secret", "scope", "audience")
    section = field.section(keys, _POINTERS)
    secret = section.required("client_secret", '"{{secret.billing_client_secret}}"')
    return OAuth(
        token_url=_token_url(section.required("token_url", "https://login.example.com/token")),
        client_id=_without_inputs(section.required("client_id", "heddled")),
        client_secret=_secret(secret, "'client_secret'"),
        scope=_without_inputs(section["scope"]),
        audience=_without_inputs(section["audience"]),
    )


def _token_url(field: Field) -> str:
    url = _without_inputs(field)
    if not url or PLACEHOLDER.match(url):
        return url
    place = destination(plain := PLACEHOLDER.sub("1", url))
    if not place or (urlsplit(plain).scheme != "https" and place[0] not in _THIS_MACHINE):
        field.must_be("an https:// address", "Write it like https://login.example.com/token")
    return url


def _without_inputs(field: Field) -> str:
    text = field.word() or ""
    if any(found["input"] for found in PLACEHOLDER.finditer(text)):
        field.error(
            f"'{field.name}' cannot hold an input: an assistant has no say in who it signs in as.",
            "Write it out, or name a secret like {{secret.billing_user}}",
        )
    return text


def _secret(field: Field, subject: str) -> str:
    text = field.word() or ""
    found = PLACEHOLDER.fullmatch(text)
    if text and not (found and found["secret"]):
        # Not quoted, since it may well be the password itself.
        field.error(
            f"{subject} must name a secret, because anyone who can see the action can read it.",
            f'Save it under Settings, and write it like {field.name}: "{{{{secret.its_name}}}}"',
        )
    return text
