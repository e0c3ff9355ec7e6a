"""Searching the web through the one service that the owner has set up."""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import msgspec

from heddled.definitions.settings import Settings
from heddled.net.errors import NoAnswer, NotSent
from heddled.net.messages import Answer
from heddled.net.outbound import Outbound
from heddled.record.calls import Json
from heddled.record.clock import Clock
from heddled.record.errors import BadInput, Unavailable

MOST_RESULTS = 8
MOST_WORDS = 50  # Brave's limit, held for all so that changing the service breaks nothing
TITLES = {"searxng": "SearXNG", "brave": "Brave", "tavily": "Tavily"}
_WAIT_S = 20
_MAX_BYTES = 2_000_000
# Small plans allow one search a second, and a model often asks for several at once.
_PAUSES_S = (1.1, 2.2)
_EMPHASIS = re.compile(r"</?(strong|b|em|span)\b[^<>]*>")


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    excerpt: str


@dataclass(frozen=True, repr=False)
class _Query:
    url: str
    headers: Mapping[str, str]
    body: Json = None


async def search(outbound: Outbound, clock: Clock, settings: Settings, words: str) -> list[Hit]:
    """Raises a `HeddledError` that says why, if it cannot."""
    service = settings.get("search_service") or "none"
    if service not in TITLES:
        raise BadInput("No search service is set up. An admin chooses one under Settings, Reading.")
    if not 0 < len(words.split()) <= MOST_WORDS:
        raise BadInput(f"A search takes from 1 to {MOST_WORDS} words.")
    query = _query(service, settings, " ".join(words.split()))
    answer = await _send(outbound, service, query)
    for pause_s in _PAUSES_S:
        if answer.status == 429 and service != "searxng" and not _used_up(answer):
            await clock.sleep(pause_s)
            answer = await _send(outbound, service, query)
    if not answer.ok:
        raise Unavailable(_refusal(service, answer))
    return _hits(service, answer)


def _query(service: str, settings: Settings, words: str) -> _Query:
    headers = {"accept": "application/json"}
    if service == "searxng":
        # To SearXNG a word that starts with ! or : is a command, and !! sends the asker elsewhere.
        asked = {"q": re.sub(r"(?<!\S)[!:]+", "", words), "format": "json"}
        return _Query(f"{_address(service, settings, '/search')}?{urlencode(asked)}", headers)
    key = _key(service, settings)
    if service == "brave":
        asked = {"q": words, "count": str(MOST_RESULTS), "text_decorations": "false"}
        url = f"{_address(service, settings, '/res/v1/web/search')}?{urlencode(asked)}"
        return _Query(url, {**headers, "x-subscription-token": key})
    body = {"query": words, "max_results": MOST_RESULTS, "search_depth": "basic"}
    headers["authorization"] = f"Bearer {key}"
    return _Query(_address(service, settings, "/search"), headers, body)


def _address(service: str, settings: Settings, path: str) -> str:
    """People paste the bare server, the endpoint, or the address of a page of results."""
    if not (given := settings.get(f"{service}_url")):
        raise BadInput(f"{TITLES[service]} has no address yet. Fill in the setting {service}_url.")
    parts = urlsplit(given)
    base = parts.path.rstrip("/").removesuffix(path)
    return parts._replace(path=base + path, query="", fragment="").geturl()


def _key(service: str, settings: Settings) -> str:
    if not (key := settings.get_unless_lost(f"{service}_key")):
        raise BadInput(f"{TITLES[service]} has no key yet. Fill in the setting {service}_key.")
    if not key.isascii():
        raise BadInput(f"The setting {service}_key holds characters that no key has.")
    return key


async def _send(outbound: Outbound, service: str, query: _Query) -> Answer:
    def same_host(host: str, _: int) -> None:
        if host.encode("idna") != (urlsplit(query.url).hostname or "").encode("idna"):
            raise NotSent("It sends searches on to another server, which is not followed.")

    try:
        return await outbound.request(
            "POST" if query.body else "GET",
            query.url,
            headers=query.headers,
            json=query.body,
            changes=False,
            timeout_s=_WAIT_S,
            max_bytes=_MAX_BYTES,
            check_host=same_host,
        )
    except (NotSent, NoAnswer) as error:
        said = f"{TITLES[service]} could not be asked. {error} Check the setting {service}_url."
        raise Unavailable(said) from error


def _used_up(answer: Answer) -> bool:
    marks = (b"QUOTA_LIMITED", b"USAGE_LIMIT_EXCEEDED")
    return answer.status in (402, 432, 433) or any(mark in answer.body for mark in marks)


def _refusal(service: str, answer: Answer) -> str:
    title, status = TITLES[service], answer.status
    if service == "searxng" and status == 403:
        return (
            "SearXNG refuses to answer in JSON, as it does by default. In its "
            "settings.yml, add json to the formats under search, and restart it."
        )
    if service == "searxng" and status == 429:
        return "SearXNG's limiter takes Heddled for a bot. Turn it off, or let this machine pass."
    if _used_up(answer):
        return f"The plan at {title} has no searches left. Raise its limit there."
    bad_key = status in (401, 403) or b"SUBSCRIPTION_TOKEN_INVALID" in answer.body
    if bad_key and service != "searxng":
        return f"{title} did not accept the key. Check the setting {service}_key."
    if b"OPTION_NOT_IN_PLAN" in answer.body:
        return f"The key is for a plan at {title} that has no web search."
    if status == 429:
        return f"{title} is being asked too often. Try again shortly."
    if status >= 500:
        return f"{title} is having trouble (status {status}). Try again shortly."
    if status in (400, 422):
        return f"{title} refused this search (status {status}). Try other words."
    return f"{title} answered {status} instead of results. Check the setting {service}_url."


def _hits(service: str, answer: Answer) -> list[Hit]:
    body: Json = None
    with suppress(ValueError, RecursionError):  # what is no JSON is refused below
        body = msgspec.json.decode(answer.body)
    match body:
        case {"results": [], "unresponsive_engines": [_, *_]}:
            raise Unavailable(
                "SearXNG found nothing, and some of its search engines did not answer. "
                "Try again later, or with other words."
            )
        case {"results": list(results)} | {"web": {"results": list(results)}}:
            hits = {hit.url: hit for hit in map(_hit, results) if hit}
            return list(hits.values())[:MOST_RESULTS]
        case {"type": "search"}:  # Brave leaves "web" out when it has found nothing
            return []
    raise Unavailable(
        f"What answers at that address is not {TITLES[service]}'s search. "
        f"Check the setting {service}_url."
    )


def _hit(result: Json) -> Hit | None:
    url = result.get("url") if isinstance(result, dict) else None
    if not (isinstance(url, str) and re.fullmatch(r"https?://\S{1,2000}", url)):
        return None
    excerpt = result.get("content") or result.get("description")
    return Hit(_plain(result.get("title"), 200) or url, url, _plain(excerpt, 600))


def _plain(text: Json, longest: int) -> str:
    if not isinstance(text, str):
        return ""
    words = " ".join(html.unescape(_EMPHASIS.sub("", text[: longest * 10])).split())
    return words if len(words) <= longest else f"{words[: longest - 1]}…"
