"""A notice in a Slack channel, through an incoming webhook."""

import html

import msgspec

from heddled.channels.notice import ApprovalNotice
from heddled.channels.posting import post
from heddled.definitions.settings import Settings
from heddled.net.outbound import Outbound
from heddled.record.calls import Json

# Slack's limit for a section is 3,000 characters.
_LONGEST_SECTION = 2900


async def send(notice: ApprovalNotice, outbound: Outbound, settings: Settings) -> None:
    facts = "\n".join(f"{fact.label}: {' '.join(fact.value.split())}" for fact in notice.facts)
    message = {
        "text": _escaped(notice.headline),
        "blocks": [
            _section("mrkdwn", f"*{_escaped(notice.headline)}*"),
            # As plain text, so that a model's words can neither mention anyone nor become a link.
            _section("plain_text", _shortened(_escaped(facts))),
            # A link, since Slack marks a button as broken unless its app also takes clicks.
            _section("mrkdwn", f"<{_escaped(notice.url)}|{notice.invitation}>"),
        ],
        "unfurl_links": False,
        "unfurl_media": False,
    }
    await post(outbound, settings, "slack_webhook_url", msgspec.json.encode(message), {})


def _section(kind: str, text: str) -> dict[str, Json]:
    return {"type": "section", "text": {"type": kind, "text": text}}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SECTION else text[:_LONGEST_SECTION] + " …"
