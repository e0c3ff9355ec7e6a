"""Sign-on providers on loopback: one that says whatever it is told, and one written by others."""

import base64
import hashlib
import re
import secrets
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
from joserfc import jwt
from joserfc.jwk import ECKey

from tests.support.far_end import Answer, FarEnd

CLIENT, SECRET = "heddled", "the-secret-of-the-client"


def new_key():
    return ECKey.generate_key("P-256", auto_kid=True)


class Provider(FarEnd):
    """Takes the client's secret in a header only, and each code once."""

    def __init__(self, clock):
        super().__init__()
        self.key, self.userinfo, self._clock, self._codes = new_key(), {}, clock, {}
        self.details = {}  # published besides its addresses
        self.answer(self._route)

    def vouch(self, asked_at, claims, sign=None):
        """Where it sends a browser back to. A claim that is None is left out."""
        asked, now = dict(parse_qsl(urlsplit(asked_at).query)), self._clock.now() // 1000
        usual = {"iss": self.url, "aud": CLIENT, "iat": now, "exp": now + 300}
        claims = {**usual, "nonce": asked["nonce"], **claims}
        token = (sign or self.sign)({k: v for k, v in claims.items() if v is not None})
        self._codes[code := secrets.token_hex()] = (asked, token, claims["sub"])
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def sign(self, claims):
        return jwt.encode({"alg": "ES256", "kid": self.key.kid}, claims, self.key)

    def _route(self, request):
        match request.path:
            case "/.well-known/openid-configuration":
                ends = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
                addresses = {end: f"{self.url}/{end}" for end in ends}
                return Answer(json={"issuer": self.url, **addresses, **self.details})
            case "/jwks_uri":
                others = [{"kty": "of the future"}, new_key().as_dict(private=False)]
                return Answer(json={"keys": [*others, self.key.as_dict(private=False)]})
            case "/token_endpoint":
                return self._token(request)
            case "/userinfo_endpoint":
                subject = request.headers["authorization"].removeprefix("Bearer of-")
                return Answer(json={"sub": subject, **self.userinfo})
        return Answer(404)

    def _token(self, request):
        pair = base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if request.headers["authorization"] != f"Basic {pair}":
            return Answer(401, {"error": "invalid_client"})
        form = dict(parse_qsl(request.body.decode()))
        asked, token, subject = self._codes.pop(form["code"], ({}, "", ""))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        given = (proof.decode().rstrip("="), form["redirect_uri"])
        if given != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return Answer(400, {"error": "invalid_grant"})
        return Answer(json={"access_token": f"of-{subject}", "id_token": token})


@contextmanager
def independent_provider(**people):
    """Yields the address of oidc-provider-mock, which knows each person's claims."""
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", "0", "-n", "true"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stderr)
            url = next(filter(None, found))[0]
            for subject, claims in people.items():
                httpx2.put(
                    f"{url}/users/{subject}", json=claims, trust_env=False
                ).raise_for_status()
            yield url
        finally:
            process.kill()
