"""The Authorization header of an action that signs in with a password or by OAuth."""

import base64
import hashlib
from dataclasses import dataclass

import msgspec

from heddled.definitions.hosts import destination
from heddled.definitions.values import BasicAuth, OAuth
from heddled.net.errors import NotSent
from heddled.net.oauth import Client, Tokens
from heddled.tools.attempt import Attempt
from heddled.tools.filling import RequestFiller


def basic_header(sign_in: BasicAuth, filler: RequestFiller, attempt: Attempt) -> str:
    pair = f"{filler.text(sign_in.user)}:{filler.text(sign_in.password)}"
    encoded = base64.b64encode(pair.encode()).decode()
    attempt.sensitive["sign-in"] = encoded
    return f"Basic {encoded}"


@dataclass
class Bearer:
    client: Client
    tokens: Tokens
    attempt: Attempt
    token: str = ""

    async def header(self) -> str:
        self.token = await self.tokens.access_token(self.client)
        # The call's settings were read before a new token came.
        self.attempt.sensitive[f"token {len(self.attempt.sensitive) + 1}"] = self.token
        return f"Bearer {self.token}"

    async def refused(self) -> None:
        await self.tokens.refused(self.client, self.token)


def bearer_for(sign_in: OAuth, url: str, filler: RequestFiller, attempt: Attempt) -> Bearer:
    """A token opens what its secret does, so a tied secret must allow both hosts."""
    if attempt.context.tokens is None:
        raise NotSent("An action cannot sign in by OAuth from here.")
    own = RequestFiller(attempt)  # the token server gets none of the request's other secrets
    token_url, client_id, secret, scope, audience = map(own.text, msgspec.structs.astuple(sign_in))
    for address in (token_url, url):
        if (place := destination(address)) is None:
            raise NotSent("The address of the action or of its sign-in server cannot be used.")
        own.ties().check_host(*place)
    filler.share_ties(own)
    # Actions share a token only if they name the same secret, and so are under the same ties.
    digest = hashlib.sha256(msgspec.json.encode(sign_in)).hexdigest()[:16]
    client = Client(
        f"actions {digest}",
        token_url,
        client_id,
        secret,
        scope,
        used_at=audience,
        audience=audience,
        tries_basic=True,
        public_only=attempt.tool.from_jarvis,
    )
    return Bearer(client, attempt.context.tokens, attempt)
