"""An answer or an alert, as a mail, a Slack message or a signed post."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

import msgspec

from heddled.channels import slack, webhook
from heddled.channels.notice import NotDelivered
from heddled.channels.posting import Address, post_to
from heddled.definitions.destinations import WHOLE_SECRET
from heddled.definitions.setting_values import split_addresses
from heddled.definitions.settings import Settings
from heddled.net.letters import Mail, reply_subject
from heddled.net.mail import send_mail
from heddled.net.oauth import Tokens
from heddled.net.outbound import Outbound
from heddled.record.chatting import APP_TITLES
from heddled.record.outgoing import Dispatch, Recipient
from heddled.record.sealing import Key

_SETTINGS = {"slack": "slack_webhook_url", "webhook": "approval_webhook_url"}


@dataclass(frozen=True)
class Enclosures:
    files: tuple[tuple[str, bytes], ...] = ()
    left_out: tuple[str, ...] = ()


def name_of(recipient: Recipient) -> str:
    """Fit for the record: never the path of a web address, which may be its password."""
    if recipient.chat:
        return APP_TITLES[recipient.chat.app]
    if recipient.way == "email":
        return recipient.to or "the addresses in Settings"
    host = urlsplit(recipient.to or "").hostname
    return (
        "Slack" if recipient.way == "slack" else f"the webhook at {host}" if host else "a webhook"
    )


async def mail(
    dispatch: Dispatch, enclosures: Enclosures, settings: Settings, tokens: Tokens
) -> None:
    to = dispatch.recipient.to or settings.get("alert_email") or settings.get("approval_email")
    if not to:
        raise NotDelivered("There is no address to mail. Name one in the trigger's deliver_to.")
    text = dispatch.text
    if enclosures.left_out:
        text += f"\n\nNot attached, being too large or gone: {', '.join(enclosures.left_out)}"
    thread = dispatch.recipient.thread
    letter = Mail(
        to=(to,) if thread else tuple(split_addresses(to)),
        subject=reply_subject(thread.subject) if thread else dispatch.subject,
        text=text,
        html=await asyncio.to_thread(_html, text) if dispatch.turn_id else None,
        attachments=enclosures.files,
        id=dispatch.id,
        answers=thread.references if thread else None,
    )
    await send_mail(settings, letter, tokens, account=thread.account if thread else None)


def _html(answer: str) -> str | None:
    from heddled.net.letters_html import as_html

    return as_html(answer)


async def post(
    dispatch: Dispatch, outbound: Outbound, settings: Settings, key: Key, now: datetime
) -> None:
    address = _address(dispatch.recipient, settings)
    if dispatch.recipient.way == "slack":
        await post_to(outbound, address, slack.message(dispatch.subject, dispatch.text), {})
    else:
        body = msgspec.json.encode(dispatch.data)
        await post_to(
            outbound, address, body, webhook.signed(dispatch.id, body, settings, key, now)
        )


def _address(recipient: Recipient, settings: Settings) -> Address:
    if not recipient.to:
        return Address.in_setting(settings, _SETTINGS[recipient.way])
    if secret := WHOLE_SECRET.fullmatch(recipient.to):
        return Address(settings.secret(secret[1]), f"The address in the secret {secret[1]}")
    return Address(recipient.to, f"The address of {name_of(recipient)}")
