"""Small definitions that many tests start from."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

MODEL = "scripted/one"


def shop(files, far, **agent):
    """`helper`, with `look` (a GET) and `pay` (a POST), both at the far end."""
    files.tool("look", type="http", input={"id": "string"}, config={"url": far.url + "/look/{id}"})
    files.tool(
        "pay",
        type="http",
        input={"invoice": "string", "amount_eur": "number"},
        config={"method": "POST", "url": far.url + "/pay"},
    )
    files.agent(**{"model": MODEL, "tools": ["look", "pay"], **agent})


def pay(amount=100, invoice="F-1"):
    return "pay", {"invoice": invoice, "amount_eur": amount}


def look(id="7"):
    return "look", {"id": id}


def payments(far):
    return [request.json for request in far.requests if request.method == "POST"]


def texts(request, role=None):
    """What a chat completions request holds, without the system prompt."""
    roles = (role,) if role else ("user", "assistant", "tool")
    return [m.get("content") or "" for m in request["messages"] if m["role"] in roles]


def together(action, items):
    """Does `action` for every item at the same moment."""
    items = list(items)
    barrier = Barrier(len(items))

    def go(item):
        barrier.wait()
        return action(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(go, items))


def order(*calls):
    """A message that makes the stand-in model ask for exactly these calls."""
    return "\n".join(f"/tool {tool} {json.dumps(arguments)}" for tool, arguments in calls)


def ruled(files, far, *rules, **agent):
    """The shop on the stand-in model. A rule is about `pay` unless it says otherwise."""
    policies = [{"tool": "pay", **rule} for rule in rules]
    shop(files, far, **{"model": "mock/echo", "policies": policies, **agent})


def amounts(far):
    return [payment["amount_eur"] for payment in payments(far)]
