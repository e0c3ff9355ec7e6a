"""SearXNG, Brave and Tavily for a `FarEnd`, with their demands and their error replies."""

from urllib.parse import parse_qsl, urlsplit

from tests.support.far_end import Answer

KEY = "search-key-0123456789"
FOUND = [
    ("VAT &amp; you", "https://tax.example/vat", "The rate is <strong>21%</strong> in Liège."),
    ("Not a page", "javascript:alert(1)", ""),
    ("Rates", "https://tax.example/rates", None),
]


def _results(excerpt):
    return [{"title": title, "url": url, excerpt: words} for title, url, words in FOUND]


def _asked(request, method, path):
    address = urlsplit(request.path)
    if (request.method, address.path) == (method, path):
        return request.json or dict(parse_qsl(address.query))
    return None


def searxng(request, formats=("html", "json")):
    if (asked := _asked(request, "GET", "/search")) is None:
        return Answer(404, body="<h1>Page not found</h1>")
    if asked.get("format", "html") not in formats:
        return Answer(403, body="<title>403 Forbidden</title>")
    if not asked.get("q"):
        return Answer(400, {"error": "No query"})
    if "!!" in asked["q"]:
        return Answer(302, headers={"Location": "/elsewhere"})
    return Answer(json={"results": _results("content"), "unresponsive_engines": []})


def brave(request):
    def refusal(code):
        return Answer(422, {"type": "ErrorResponse", "error": {"status": 422, "code": code}})

    if (asked := _asked(request, "GET", "/res/v1/web/search")) is None:
        return Answer(404)
    if request.headers["X-Subscription-Token"] != KEY:
        return refusal("SUBSCRIPTION_TOKEN_INVALID")
    words = asked.get("q", "")
    fits = 0 < len(words) <= 400 and len(words.split()) <= 50 and int(asked["count"]) <= 20
    if not fits or request.headers["Accept"] != "application/json":
        return refusal("VALIDATION")
    return Answer(json={"type": "search", "web": {"results": _results("description")}})


def tavily(request):
    if (asked := _asked(request, "POST", "/search")) is None:
        return Answer(404)
    if request.headers["Authorization"] != f"Bearer {KEY}":
        return Answer(401, {"detail": {"error": "Unauthorized: missing or invalid API key."}})
    if not (0 < len(asked.get("query", "")) <= 400 and asked["max_results"] <= 20):
        return Answer(400, {"detail": {"error": "Invalid query."}})
    return Answer(json={"query": asked["query"], "results": _results("content")})


SERVICES = {"searxng": searxng, "brave": brave, "tavily": tavily}
