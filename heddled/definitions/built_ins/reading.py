"""The tools that read beyond the conversation: web pages, search results and pictures."""

from heddled.definitions.values import Builtin, Tool
from heddled.record.calls import Json

LONGEST_QUERY = 400  # which is the most that Brave and Tavily take


def _words(description: str, longest: int) -> dict[str, Json]:
    return {"type": "string", "description": description, "minLength": 1, "maxLength": longest}


def _reader(name: str, description: str, timeout_s: int, **inputs: Json) -> Tool:
    """Its first input is required. What it brings back is someone else's words."""
    schema = {"type": "object", "properties": inputs, "additionalProperties": False}
    schema["required"] = list(inputs)[:1]
    return Tool(
        name, description, Builtin(), schema, timeout_s=timeout_s, untrusted=True, read_only=True
    )


READ_PAGE = _reader(
    "read_page",
    "Read the text of a public web page. No JavaScript runs.",
    90,
    url=_words("Its address.", 2000),
)
WEB_SEARCH = _reader(
    "web_search",
    "Search the web. Each result has a title, an address and an excerpt.",
    45,
    query=_words("What to search for, in a few words.", LONGEST_QUERY),
)
READ_PICTURE = _reader(
    "read_picture",
    "Read a photo, a picture or a scanned PDF in your folder, or answer a question about it.",
    300,
    path=_words("Inside your folder, like attachments/receipt.jpg", 1000),
    question=_words("What you want to know. Leave it out for all that it says and shows.", 2000),
    page={"type": "integer", "minimum": 1, "description": "The page of a scan to start at."},
)
