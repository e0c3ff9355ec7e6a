"""Nothing in the manual leads nowhere, and nothing in it is out of reach."""

import re

from tests.support.manual import DOCS, PAGES, ROOT, blocks, code_spans, inline


def links(page):
    for token in inline(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and not address.startswith("https://"):
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    tokens = blocks(page)
    titles = (tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open")
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_link_anchor_and_picture_leads_to_one_place():
    broken = [
        f"{page.relative_to(ROOT)} -> {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchors(file).count(anchor) != 1)
    ]
    assert broken == []


def test_the_index_has_every_page_and_every_picture_is_shown():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {index} - {file for file, _ in links(index)} == set()
    assert set(DOCS.glob("images/*")) - {file for p in PAGES for file, _ in links(p)} == set()


def test_every_page_that_the_program_names_exists():
    sources = [*ROOT.glob("heddled/**/*.py"), *ROOT.glob("install.*"), *ROOT.glob("*.yml")]
    named = {
        path
        for file in sources
        for path in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))
    }
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_every_source_file_that_the_manual_names_exists():
    spans = code_spans("architecture.md", "architecture/extending.md", "performance.md")
    named = [span for span in spans if re.fullmatch(r"[\w/]+/\w+\.(py|html)", span)]
    folders = (ROOT, ROOT / "heddled", ROOT / "tests")
    missing = [path for path in named if not any((each / path).exists() for each in folders)]
    assert named and missing == []
