"""A notice in a Slack channel, through an incoming webhook."""

import html
import textwrap

import msgspec

from heddled.channels.notice import ApprovalNotice
from heddled.channels.posting import post
from heddled.definitions.settings import Settings
from heddled.net.outbound import Outbound
from heddled.record.calls import Json

# Slack's limit for a section is 3,000 characters.
_LONGEST_SECTION = 2900
_MOST_SECTIONS = 4


async def send(notice: ApprovalNotice, outbound: Outbound, settings: Settings) -> None:
    facts = "\n".join(f"{fact.label}: {' '.join(fact.value.split())}" for fact in notice.facts)
    blocks = [
        _section("mrkdwn", f"*{_escaped(notice.headline)}*"),
        # As plain text, so that a model's words can neither mention anyone nor become a link.
        _section("plain_text", _shortened(_escaped(facts))),
        # A link, since Slack marks a button as broken unless its app also takes clicks.
        _section("mrkdwn", f"<{_escaped(notice.url)}|{notice.invitation}>"),
    ]
    await post(outbound, settings, "slack_webhook_url", _body(notice.headline, blocks), {})


def message(headline: str, text: str) -> bytes:
    """All as plain text. What Slack would refuse as too long is left off, and it says so."""
    pieces = textwrap.wrap(_escaped(text), _LONGEST_SECTION, replace_whitespace=False)
    if len(pieces) > _MOST_SECTIONS:
        pieces[_MOST_SECTIONS:] = ["… The rest is in Heddled, under Activity."]
    sections = [_shortened(_escaped(headline)), *pieces]
    return _body(headline, [_section("plain_text", each) for each in sections])


def _body(headline: str, blocks: list[dict[str, Json]]) -> bytes:
    unfurling = {"unfurl_links": False, "unfurl_media": False}
    return msgspec.json.encode({"text": _escaped(headline), "blocks": blocks, **unfurling})


def _section(kind: str, text: str) -> dict[str, Json]:
    return {"type": "section", "text": {"type": kind, "text": text}}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SECTION else text[:_LONGEST_SECTION] + " …"
