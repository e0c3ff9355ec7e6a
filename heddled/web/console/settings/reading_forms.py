"""The fields of the tab Reading."""

from heddled.tools.web_search import TITLES
from heddled.web.console.settings.fields import Field

SEARCH_FIELDS = (
    Field("search_service", "Search with", options=(("none", "Nothing yet"), *TITLES.items())),
    Field(
        "searxng_url",
        "SearXNG address",
        "A search engine that you host yourself. Its JSON format must be on.",
        "http://localhost:8888",
    ),
    Field("brave_key", "Brave key", "From a Search plan of the Brave Search API."),
    Field("tavily_key", "Tavily key", "From your account at Tavily.", "tvly-…"),
)
PICTURE_FIELDS = (
    Field(
        "picture_model",
        "Model that can see",
        "Left empty, each assistant uses its own. The cost counts against the assistant’s caps.",
        "Each assistant’s own",
    ),
)
