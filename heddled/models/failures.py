"""Why an attempt failed: whether another could succeed, and what to tell a person."""

import re
import ssl
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime

from heddled.models.cleaning import clean_text
from heddled.models.protocol import cannot_see
from heddled.models.services import Route
from heddled.record.calls import Json
from heddled.record.clock import Millis

_LONGEST_QUOTE = 300
_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|prompt too long"
    r"|maximum (model|prompt) length|input token count|too many tokens|request_too_large"
    r"|reduce the length of the messages|`inputs` tokens \+",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|enforced_spend_limit_reached|credit balance"
    r"|specified (workspace )?API usage limits",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|(invalid|unknown|not a valid|no such) model\b"
    r"|\bmodel\b.{0,120}(not found|not exist|decommissioned)|\bmodel: ",
    re.IGNORECASE,
)
_NO_EYES = re.compile(
    r"(not|n't|that) support (image|vision|multi-?modal)|not a multi-?modal|unknown variant .image"
    r"|image(_url|s| inputs?)? (is|are) (only|not) (supported|enabled)|required for image input",
    re.IGNORECASE,
)
_WHERE = "under Settings → Models"
_BAD_KEY = re.compile(r"invalid_api_key|authentication_error|API key not valid|valid API key")
# By name, since importing them is slow.
_NEVER_SENT = (
    "ClientConnectorError",
    "ConnectionTimeoutError",
    "ClientHttpProxyError",
    "InvalidURL",
)
_LIMIT = re.compile(r"max_(completion_|output_)?tokens")


class Failure(Exception):
    """One attempt gave no answer. The message is a sentence for a person."""

    def __init__(
        self,
        sentence: str,
        *,
        retry: bool = False,
        too_long: bool = False,
        maybe_billed: bool = False,
        complaint: str = "",
    ) -> None:
        super().__init__(sentence)
        self.retry = retry
        self.too_long = too_long
        self.maybe_billed = maybe_billed
        # What the service held against the request itself, which a changed request may satisfy.
        self.complaint = complaint
        self.wait_s: float | None = None


def status_failure(
    route: Route, status: int, headers: Mapping[str, str], body: Json, now: Millis
) -> Failure:
    failure = _explain(route, status, body)
    if advice := headers.get("x-should-retry"):
        failure.retry = advice == "true"
    failure.wait_s = _retry_after(headers, now)
    return failure


def reported_failure(route: Route, error: Json) -> Failure:
    """An error inside an answer that began with 200."""
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 600:
        return _explain(route, code, error)
    said = str(error)
    final = "invalid_request" in said or "invalid_prompt" in said or _TOO_LONG.search(said)
    return _explain(route, 400 if final else 500, error)


def connection_failure(route: Route, error: BaseException, timeout_s: float) -> Failure:
    name, causes = route.service_name, list(_causes(error))
    if any(isinstance(cause, ssl.SSLError) for cause in causes):
        return Failure(
            f"Heddled could not make a secure connection to {name} at {route.host}. Check its "
            f"address {_WHERE}, and that this machine trusts the service's certificate.",
            # In the middle of an answer, it is the stream that broke.
            maybe_billed=not _never_sent(causes),
        )
    if _never_sent(causes):
        return Failure(
            f"Heddled could not connect to {name} at {route.host}. Check that the service is "
            f"running and can be reached from this machine, and its address {_WHERE}.",
            retry=True,
        )
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return Failure(
            f"{route.model} said nothing for {timeout_s:g} seconds. "
            "If it is just slow, raise the setting model_timeout_s.",
            retry=True,
            maybe_billed=True,
        )
    return broken_off(route)


def broken_off(route: Route) -> Failure:
    sentence = f"The connection to {route.model} ended before its answer did. Try again shortly."
    return Failure(sentence, retry=True, maybe_billed=True)


def not_understood(route: Route) -> Failure:
    return Failure(
        f"Heddled could not understand what {route.host} answered for {route.model}. "
        f"Check that its address {_WHERE} is that of a model service.",
        retry=True,
    )


def _never_sent(causes: list[BaseException]) -> bool:
    return any(kind.__name__ in _NEVER_SENT for cause in causes for kind in type(cause).__mro__)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _explain(route: Route, status: int, body: Json) -> Failure:
    name, model, said = route.service_name, route.model, str(body)[:5_000]
    quote = _quote(route, body)
    if status == 401 or _BAD_KEY.search(said):
        # Not quoted: services repeat parts of the key.
        cause = "did not accept the key" if route.key else "needs a key"
        return Failure(f"The service {name} {cause}. Check its key {_WHERE}.")
    if status == 402 or _NO_CREDIT.search(said):
        return Failure(
            f"The account at {name} is out of credit or has reached its spending limit. "
            f"Add credit or raise the limit there.{quote}"
        )
    if _NO_EYES.search(said):
        return Failure(cannot_see(model) + quote)
    if status == 429:
        return Failure(f"{model} is being asked too often. Try again shortly.{quote}", retry=True)
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(said)):
        return Failure(
            f"This conversation is too long for {model}. If that keeps happening, set "
            f"{name}_context_tokens to how much the model can read at once.{quote}",
            too_long=True,
        )
    if status in (408, 409) or status >= 500:
        return Failure(f"{model} is having trouble. Try again shortly.{quote}", retry=True)
    return Failure(_refusal(route, status, said) + quote, complaint=said)


def _refusal(route: Route, status: int, said: str) -> str:
    name, model = route.service_name, route.model
    if status == 403:
        return f"At {name}, this key is not allowed to use {model}. Check its key {_WHERE}."
    if _NO_MODEL.search(said):
        return (
            f"The service {name} has no model called '{route.name}', or not for this key. "
            "Check the assistant's model."
        )
    if status in (404, 405) or status < 400:
        return (
            f"Nothing at {route.host} answers for {model} (status {status}). "
            f"Check the model's name, and its address {_WHERE}."
        )
    if _LIMIT.search(said):
        return f"{model} refused the request. Try a lower setting for {name}_max_output_tokens."
    return f"{model} refused the request."


def _quote(route: Route, body: Json) -> str:
    """The service's own words, from wherever it puts them."""
    for _ in range(5):
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict):
            body = next((body[k] for k in ("error", "message", "detail", "msg") if body.get(k)), "")
    if not isinstance(body, str) or body.lstrip()[:1] in ("", "<"):
        return ""
    text = " ".join(clean_text(body.replace(route.key, "[key]") if route.key else body).split())
    return f" It said: “{text[:_LONGEST_QUOTE]}{'…' if len(text) > _LONGEST_QUOTE else ''}”"


def _retry_after(headers: Mapping[str, str], now: Millis) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0, moment.timestamp() - now / 1000)
    except (ValueError, OverflowError):
        return None
