"""A notice as JSON, signed the way Standard Webhooks describes."""

import base64
from datetime import UTC, datetime

import msgspec

from heddled.channels.notice import ApprovalNotice
from heddled.channels.posting import post
from heddled.definitions.settings import Settings
from heddled.net.outbound import Outbound
from heddled.record.sealing import Key


def signing_secret(settings: Settings, key: Key) -> str:
    """The owner's, or else one made from the home's key, so that no notice goes out unsigned."""
    own = base64.b64encode(key.hash("webhook signing").encode()).decode()
    return settings.get_unless_lost("approval_webhook_secret") or f"whsec_{own}"


async def send(
    notice: ApprovalNotice, outbound: Outbound, settings: Settings, key: Key, now: datetime
) -> None:
    body = msgspec.json.encode(
        {
            "type": "approval.reminder" if notice.reminder else "approval.requested",
            "approval_id": notice.approval_id,
            "session_id": notice.session_id,
            "agent": notice.agent,
            "tool": notice.tool,
            "arguments": notice.arguments,
            "reason": notice.reason,
            "asked_by": notice.asked_by,
            "expires_at": notice.expires.astimezone(UTC),
            "approve_url": notice.url,
        }
    )
    await post_signed(notice.id, body, outbound, settings, key, now)


async def post_signed(
    notice_id: str, body: bytes, outbound: Outbound, settings: Settings, key: Key, now: datetime
) -> None:
    headers = signed(notice_id, body, settings, key, now)
    await post(outbound, settings, "approval_webhook_url", body, headers)


def signed(
    notice_id: str, body: bytes, settings: Settings, key: Key, now: datetime
) -> dict[str, str]:
    return signed_with(signing_secret(settings, key), notice_id, body, now)


def signed_with(secret: str, notice_id: str, body: bytes, now: datetime) -> dict[str, str]:
    from standardwebhooks import Webhook

    return {
        "webhook-id": notice_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(notice_id, now, body),
    }
