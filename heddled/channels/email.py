"""A notice as a mail to one person."""

from html import escape

from heddled.channels.notice import ApprovalNotice, NotDelivered
from heddled.definitions.settings import Settings
from heddled.net.mail import Mail, send_mail
from heddled.net.oauth import Tokens

_BUTTON = (
    "display:inline-block;padding:12px 20px;border-radius:8px;"
    "background:#4146b5;color:#ffffff;text-decoration:none;font-weight:600"
)


async def send(
    notice: ApprovalNotice, address: str | None, settings: Settings, tokens: Tokens
) -> None:
    if not address:
        raise NotDelivered(
            "There is no address to mail. Set approval_email, or give each approver one: "
            "heddled user email NAME ADDRESS",
            final=True,
        )
    await send_mail(
        settings, Mail((address,), notice.headline, _text(notice), _html(notice)), tokens
    )


def _footnote(notice: ApprovalNotice) -> str:
    if notice.needs_account:
        return "Nothing happens until someone decides."
    return "Do not forward this mail: a decision made with its link is recorded as yours."


def _text(notice: ApprovalNotice) -> str:
    facts = "\n".join(f"{fact.label}: {' '.join(fact.value.split())}" for fact in notice.facts)
    link = f"{notice.invitation}:\n{notice.url}"
    return "\n\n".join([f"{notice.headline}.", facts, link, _footnote(notice)]) + "\n"


def _html(notice: ApprovalNotice) -> str:
    rows = "".join(
        f'<tr><td style="padding:4px 16px 4px 0;color:#5c5f70">{escape(fact.label)}</td>'
        f"<td>{escape(fact.value)}</td></tr>"
        for fact in notice.facts
    )
    return (
        '<div style="font:16px/1.5 system-ui,sans-serif;max-width:560px">'
        f'<h1 style="font-size:20px">{escape(notice.headline)}</h1><table>{rows}</table>'
        f'<p><a href="{escape(notice.url)}" style="{_BUTTON}">{notice.invitation}</a></p>'
        f'<p style="font-size:14px;color:#5c5f70">{_footnote(notice)}</p></div>'
    )
