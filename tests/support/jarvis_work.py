"""Things of Jarvis's, made in real conversations with a scripted model."""

import yaml

from tests.support.kit import MODEL
from tests.support.model_server import Say, Use

CODE = "def handle(args, ctx):\n    return {'gross': round(args['net'] * 1.21, 2)}\n"
ADD_VAT = {"description": "Add VAT.", "input": {"net": "number"}, "handler": "./handler.py"}
NOTIFY = {
    "description": "Tell the bookkeeper.",
    "type": "webhook",
    "input": {"text": "string"},
    "config": {"url": "https://books.example.com/hook"},
}
DAILY = [{"schedule": "0 8 * * *", "message": "Check yesterday's invoices."}]


def switch_on(heddled):
    heddled.set("jarvis_enabled", "yes")
    heddled.set("jarvis_model", MODEL)
    heddled.set(f"price.{MODEL}", "input=3 output=15")


def tool(name, manifest, code=None):
    written = {"name": name, "manifest": yaml.safe_dump({"name": name, **manifest})}
    return "write_tool", written | ({"code": code} if code else {})


def agent(name, *tools, **keys):
    base = {"name": name, "model": MODEL, "instructions": "Check each invoice's VAT."}
    definition = {**base, "adapters": {"tools": list(tools)}, **keys}
    return "write_agent", {"name": name, "definition": yaml.safe_dump(definition)}


def note(name):
    return "write_note", {"name": name, "summary": "VAT is 21%.", "text": "On books it is 9%."}


def build(heddled, model, *calls):
    """Returns the id of the conversation."""
    model.script(Use(*calls), Say("It is built."))
    body = {"text": "Build a VAT checker", "sync": True}
    answer = heddled.api.post("/api/jarvis/messages", json=body).json()
    assert answer["reply"] == "It is built.", answer
    session_id = answer["session_id"]
    outcomes = heddled.api.outcomes(session_id)
    assert [each["status"] for each in outcomes] == ["ok"] * len(calls), outcomes
    return session_id


def build_a_checker(heddled, model):
    switch_on(heddled)
    parts = (tool("add_vat", ADD_VAT, CODE), tool("notify", NOTIFY))
    checker = agent("vat_checker", "add_vat", "notify", triggers=DAILY)
    return build(heddled, model, *parts, checker, note("rates"))
