"""Blocks as a PDF, laid out by Typst with document.typ."""

import re
import unicodedata
from typing import Any

import msgspec

from heddled.workspace.writing import look
from heddled.workspace.writing.blocks import (
    Block,
    Code,
    Heading,
    Listing,
    Paragraph,
    Quote,
    Span,
    Table,
    title,
    words,
)
from heddled.workspace.writing.characters import runs_right_to_left
from heddled.workspace.writing.typesetter import typeset

# Letters that do not join, and that give a line nowhere to break by themselves.
_UNBROKEN = "[!-~\xa1-\u052f\u1e00-\u1fff]"
_LONGEST_WORD = 45
_INDENT = 20
_SCRIPTS = ("Arabic", "Hebrew", "Devanagari", "Thai", "Armenian", "Georgian", "Lao")
_COLOURS = {"ink": look.INK, "muted": look.MUTED, "accent": look.ACCENT}
_COLOURS |= {"link": look.LINK, "line": look.LINE, "tint": look.TINT}


def write(blocks: list[Block], notes: list[str]) -> bytes:
    landscape = look.needs_landscape(blocks)
    document = {
        "title": title(blocks),
        "landscape": landscape,
        "margin": look.MARGIN,
        "padding": look.CELL_PADDING,
        "colours": _COLOURS,
        "blocks": _blocks(blocks, look.text_width(landscape)),
    }
    pdf, missing = typeset(msgspec.json.encode(document).decode(), _fonts(words(*blocks)))
    if missing:
        notes.append(_not_shown(missing))
    return pdf


def _fonts(text: str) -> list[str]:
    """In order of preference. Chinese, Japanese and Korean draw the same character differently."""
    region = "SC"
    if re.search("[\u3040-\u30ff]", text):
        region = "JP"
    elif re.search("[\uac00-\ud7af]", text):
        region = "KR"
    elif re.search("[們這為與對說會體發關]", text):
        region = "TC"
    scripts = (f"Noto Sans {script}" for script in (*_SCRIPTS, f"CJK {region}", "Symbols"))
    return ["Noto Sans", *scripts, "DejaVu Sans Mono", "Noto Emoji"]


def _blocks(blocks: list[Block], room: float, rtl: bool | None = None) -> list[dict[str, Any]]:
    """What is inside a list runs the same way as the list."""
    made = []
    for block in blocks:
        way = runs_right_to_left(words(block)) if rtl is None else rtl
        made.append({"rtl": way} | _block(block, room, way))
    return made


def _block(block: Block, room: float, rtl: bool) -> dict[str, Any]:
    match block:
        case Heading(level=level, spans=spans):
            return {"kind": "heading", "level": level, "spans": _spans(spans, 30)}
        case Paragraph(spans=spans):
            return {"kind": "paragraph", "spans": _spans(spans)}
        case Code(text=text):
            return {"kind": "code", "rtl": False, "spans": _spans((Span(text),))}
        case Quote(blocks=inner):
            return {"kind": "quote", "blocks": _blocks(inner, room - _INDENT)}
        case Listing(items=items, start=start):
            listed = [_blocks(item, room - _INDENT, rtl) for item in items]
            return {"kind": "list", "start": start, "items": listed}
        case Table():
            return _table(block, room)
    return {"kind": "rule"}


def _table(table: Table, room: float) -> dict[str, Any]:
    fit = look.fit(table, room)
    letters = fit.letters
    rows = [
        {
            "cells": [
                {"spans": _spans(cell.spans, most), "figure": look.is_figure(cell.text)}
                for cell, most in zip(row, letters, strict=True)
            ],
            "tall": fit.is_tall(row),
        }
        for row in table.rows
    ]
    return {"kind": "table", "rows": rows, **msgspec.to_builtins(fit)}


def _spans(spans: tuple[Span, ...], longest: int = _LONGEST_WORD) -> list[dict[str, Any]]:
    """Every second piece is too long for a line, and may be broken anywhere."""
    too_long = re.compile(f"({_UNBROKEN}{{{longest + 1},}})")
    return [
        msgspec.to_builtins(span) | {"pieces": too_long.split(span.text.expandtabs(4))}
        for span in spans
    ]


def _not_shown(characters: str) -> str:
    named = ", ".join(f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in characters[:5])
    more = f" and {len(characters) - 5} more" if len(characters) > 5 else ""
    return (
        f"No font on this machine can show {named}{more}. The PDF has the code in brackets in "
        "place of each. A .docx file keeps them."
    )
