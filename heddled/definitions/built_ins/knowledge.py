"""The key `knowledge`, and the tool that it brings."""

import posixpath

from heddled.definitions.fields import Field
from heddled.definitions.home import is_own_folder
from heddled.definitions.nodes import Scalar
from heddled.definitions.values import Builtin, Tool

MOST_SOURCES = 20
LONGEST_QUERY = 2_000

SEARCH_KNOWLEDGE = Tool(
    name="search_knowledge",
    description=(
        "Search the documents that you were given, before answering anything that they may cover. "
        "It matches words, so try others if the passages do not answer. Cite the file and place "
        "of what you use, and say so if you find nothing."
    ),
    config=Builtin(),
    input_schema={
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "maxLength": LONGEST_QUERY,
                "description": "A question, or words that the passage would hold.",
            }
        },
        "required": ["query"],
        "additionalProperties": False,
    },
    read_only=True,
)


def read_sources(field: Field) -> tuple[str, ...]:
    """Each path in one spelling. Where it really leads is checked whenever it is used."""
    sources = tuple(dict.fromkeys(filter(None, map(_source, field.items()))))
    if len(sources) > MOST_SOURCES:
        field.error(
            f"'knowledge' names more than {MOST_SOURCES} files or folders.",
            "Put the files in one folder, and name that.",
        )
    return sources


def spelt(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _source(item: Field) -> str | None:
    if isinstance(item.node, Scalar) and item.node.flag() is not None:
        item.must_be("the path of a file or a folder", "Write it like work/handbook")
        return None
    if not (path := item.word()):
        return None
    if is_own_folder(path):
        item.error(
            "Knowledge cannot come from one of Heddled's own folders.",
            "Name a file or a folder under work/, or one outside Heddled's home.",
        )
    return spelt(path)
