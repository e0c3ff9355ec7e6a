"""The Audit tab: who changed which file, rule, setting or account."""

import asyncio

from litestar import get

from heddled.definitions.known_settings import MAILBOX_SETTING
from heddled.net.mailboxes import DEFAULT
from heddled.record.clock import as_iso
from heddled.record.errors import BadInput
from heddled.record.labels import in_words
from heddled.store import audit
from heddled.web.access import ADMINS
from heddled.web.console.settings.backup_forms import BACKUP_FORMS
from heddled.web.console.settings.jarvis_forms import JARVIS_FORMS
from heddled.web.console.settings.mailbox_forms import fields_of, title_of
from heddled.web.console.settings.sections import SECTIONS
from heddled.web.console.settings.sign_on_forms import SIGN_ON_FORMS
from heddled.web.rendering import Page, page
from heddled.web.spreadsheets import csv_download
from heddled.web.visit import Visit

_PER_PAGE = 50
_ALL_OF_THEM = 2**31 - 1
_KINDS = {
    "agent": "Assistants",
    "tool": "Actions",
    "skill": "Skills",
    "rule": "Rules",
    "setting": "Settings",
    "secret": "Secrets",
    "account": "People",
    "key": "Keys",
    "session": "Erasures",
}
_BOXES = {f.name: (part.title, f.label) for part in SECTIONS.values() for f in part.fields}
_BOXES |= {f.name: ("Jarvis", f.label) for fields in JARVIS_FORMS.values() for f in fields}
_BOXES |= {f.name: ("Backups", f.label) for fields in BACKUP_FORMS.values() for f in fields}
_BOXES |= {f.name: ("Sign-on", f.label) for fields in SIGN_ON_FORMS.values() for f in fields}


@get("/settings/audit", access=ADMINS)
async def show_audit(request: Visit) -> Page:
    kind, before = _kind(request), request.number("before", 0)
    entries = await request.services.store.read(audit.find, kind, before, _PER_PAGE + 1)
    return await page(
        request,
        "settings/audit.html",
        entries=[(entry, *_in_words(entry)) for entry in entries[:_PER_PAGE]],
        kinds=_KINDS,
        kind=kind,
        before=before,
        older=entries[_PER_PAGE - 1].id if len(entries) > _PER_PAGE else None,
    )


@get("/settings/audit.csv", access=ADMINS)
async def download_audit(request: Visit) -> Page:
    entries = await request.services.store.read(audit.find, _kind(request), None, _ALL_OF_THEM)
    rows = ((as_iso(e.at), e.by, e.kind, e.subject, e.what) for e in entries)
    headings = ("When (UTC)", "Who", "Kind", "Name", "What")
    return await asyncio.to_thread(csv_download, "audit", headings, rows)


def _in_words(entry: audit.Entry) -> tuple[str, str]:
    """What changed and where, with a setting named as its box is."""
    where = _KINDS.get(entry.kind, entry.kind)
    if entry.kind in ("agent", "tool", "skill", "rule"):
        return entry.what, f"{where} · {in_words(entry.subject)}"
    if entry.kind == "setting" and entry.subject in _BOXES:
        section, label = _BOXES[entry.subject]
        return entry.what.replace(entry.subject, f"“{label}”", 1), f"{where} · {section}"
    if entry.kind == "setting" and (box := _mailbox_box(entry.subject)):
        return entry.what.replace(entry.subject, f"“{box[1]}”", 1), f"{where} · {box[0]}"
    return entry.what, where


def _mailbox_box(setting: str) -> tuple[str, str] | None:
    mailbox = named["mailbox"] if (named := MAILBOX_SETTING.fullmatch(setting)) else DEFAULT
    labels = {field.name: field.label for field in fields_of(mailbox)}
    return (title_of(mailbox), labels[setting]) if setting in labels else None


def _kind(request: Visit) -> str | None:
    kind: str = request.query_params.get("kind", "")
    if kind and kind not in _KINDS:
        raise BadInput(f"'kind' must be one of {', '.join(_KINDS)}.")
    return kind or None


ROUTES = [show_audit, download_audit]
