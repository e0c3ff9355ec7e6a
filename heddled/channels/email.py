"""A notice as a mail to one person."""

from html import escape

from heddled.channels.notice import ApprovalNotice, NotDelivered
from heddled.definitions.settings import Settings
from heddled.net.mail import Mail, send_mail
from heddled.net.oauth import Tokens

# Ground and ink are both stated, or a mail program in dark mode may change only one of them.
_CARD = (
    "max-width:520px;padding:24px;border:1px solid #e6e4df;border-radius:14px;"
    "background:#ffffff;color:#1c1c24;font:16px/1.5 system-ui,sans-serif"
)
_CELL = "padding:8px 0;border-top:1px solid #e6e4df;vertical-align:top"
_FAINT = "color:#5c5f70"
_BUTTON = (
    "display:inline-block;padding:12px 20px;border-radius:8px;"
    "background:#4146b5;color:#ffffff;text-decoration:none;font-weight:600"
)


async def send(
    notice: ApprovalNotice, address: str | None, settings: Settings, tokens: Tokens
) -> None:
    if not address:
        raise NotDelivered(
            "There is no address to mail. Give each approver one under People, "
            "or set approval_email under Settings → Where things go.",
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
        f'<tr><td style="{_CELL};width:34%;padding-right:16px;{_FAINT}">{escape(fact.label)}</td>'
        f'<td style="{_CELL};color:#1c1c24">{escape(fact.value)}</td></tr>'
        for fact in notice.facts
    )
    return (
        f'<div style="{_CARD}">'
        f'<h1 style="margin:0 0 16px;font-size:20px;line-height:1.3">{escape(notice.headline)}</h1>'
        f'<table style="width:100%;border-collapse:collapse;font-size:15px">{rows}</table>'
        f'<p><a href="{escape(notice.url)}" style="{_BUTTON}">{notice.invitation}</a></p>'
        f'<p style="margin:0;font-size:13px;{_FAINT}">{_footnote(notice)}</p></div>'
    )
