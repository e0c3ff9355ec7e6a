"""The manual as a reader's Markdown viewer sees it."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([ROOT / "README.md", *ROOT.glob("[!.]*/README.md"), *DOCS.rglob("*.md")])


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def inline(page):
    return [token for block in blocks(page) for token in block.children or ()]


def code_spans(*pages):
    """Of these pages under docs/, or of the whole manual."""
    chosen = [DOCS / page for page in pages] or PAGES
    return [
        token.content for page in chosen for token in inline(page) if token.type == "code_inline"
    ]


def names_in(*pages):
    return {name for span in code_spans(*pages) for name in re.findall(r"[\w-]+", span)}


def examples(language, page=None):
    return [
        Example(each, block.map[0] + 1, block.content)
        for each in ([DOCS / page] if page else PAGES)
        for block in blocks(each)
        if block.type == "fence" and block.info == language
    ]


def calls_of(program, script):
    """The arguments of each call of `program` in a shell example, also through Docker."""
    for line in script.replace("\\\n", " ").splitlines():
        for part in re.sub(r"^\w+=\$\((.*)\)$", r"\1", line).split(" && "):
            words = shlex.split(re.sub(r"^docker compose (exec|run) .*?heddled ", "", part), True)
            if words[:1] == [program]:
                yield words[1:]


def commands_under(command, name="heddled"):
    """Each command by its full name, the groups included."""
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from commands_under(command.get_command(context, word), f"{name} {word}")
