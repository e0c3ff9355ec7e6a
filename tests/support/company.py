"""A month in a small made-up company, for pages that need something on them."""

import json
import random

from heddled.authoring.create import STARTER_AGENT
from heddled.definitions.starter_files import starter
from heddled.people.key_changes import Change
from heddled.people.keys import change_key
from heddled.record.calls import Usage
from heddled.record.ids import new_id
from heddled.replay import library
from heddled.turns.servers import look_at
from tests.support.crm_server import CrmServer
from tests.support.far_end import Answer
from tests.support.kit import MODEL, texts
from tests.support.model_server import Fail, Say, Use
from tests.support.releasing import Owner

SUPPLIERS = ("Example Paper", "Sample Couriers", "Demo Cleaning")
RULES = [
    {"tool": "pay_supplier", "when": {"amount_eur": {"above": 400}}, "requires_approval": True},
    {"tool": "pay_supplier", "budget": {"max_eur_per_day": 1500}},
    {"tool": "*", "budget": {"max_eur_per_day": 5}, "redact": ["iban"]},
]
# Neither has anything to do yet, so that every conversation is one that is asked for below.
TRIGGERS = [
    {"schedule": "0 8 1 * *", "message": "List what is overdue.", "deliver_to": "jo@example.com"},
    {"poll": "folder", "every": "1h", "on_new": "Pay it.", "config": {"path": "work/invoices"}},
]


def _clerk(body):
    question = texts(body, "user")[-1]
    if "statement" in question:
        return Fail(400, body="The service could not read the request.")
    if body["messages"][-1]["role"] != "user":
        return Say("That is **done**.", Usage(input=1400, output=40))
    supplier, _, amount = question.removeprefix("Pay ").partition(" €")
    payment = {"supplier": supplier, "amount_eur": int(amount)}
    return Use(("pay_supplier", payment), usage=Usage(input=1200, output=60))


def _keep_tests(heddled, answer):
    """One that passes and one that is reported and fails, run and compared."""
    owner = Owner(heddled)
    owner.save(answer, "Looks an invoice up")
    note = "It should say when the invoice is due."
    owner.do(library.report, answer["session_id"], answer["turn_id"], note, "sam")
    owner.run(STARTER_AGENT, attempts=2, comparison=new_id("m"))


def _publish(heddled, file):
    """Twice, so that it can be rolled back, and then a stricter rule that is not live yet."""
    owner = Owner(heddled)
    owner.publish(STARTER_AGENT, reason="The reported answer can wait.")
    file.write_text(f"{file.read_text()}max_steps: 12\n")
    for env in ("staging", "prod"):
        owner.publish(STARTER_AGENT, env, "Only the number of steps changes.")
    asks = "    requires_approval: true\n"
    file.write_text(file.read_text().replace(asks, f"{asks}    once_per: [invoice_number]\n"))


def _connect(heddled, file):
    """An assistant to ask, and an MCP server that answered when last tried. Neither is live yet."""
    engine = heddled.services.engine
    heddled.secret("crm", "a-made-up-token")
    with CrmServer() as crm:
        mount = crm.mount(token="{{secret.crm}}", only=["find", "refund"])
        more = f"  tools:\n    - agent:payables\n    - {json.dumps(mount)}\n"
        file.write_text(file.read_text().replace("  tools:\n", more))
        (server,) = heddled.services.catalogue.version(STARTER_AGENT).agent.mcp_servers
        heddled.run(look_at(engine, server, Owner(heddled).read(engine.vault.load)))


def run_a_month(heddled, model, far, days=30):
    """Needs a `FakeClock`. Ends on a day with a request, a failure, an unknown and a near cap."""
    for path, content in starter().items():
        heddled.write(path, content.decode())
    starter_file = heddled.root / f"agents/{STARTER_AGENT}.yaml"
    starter_file.write_text(f"{starter_file.read_text()}workspace: true\n")
    heddled.write(f"work/{STARTER_AGENT}/suppliers.csv", "\n".join(("Supplier", *SUPPLIERS)))
    heddled.write(f"work/{STARTER_AGENT}/inbox/reminder.txt", "Invoice F-2231 is overdue.")
    heddled.set(f"price.{MODEL}", "input=3 output=15")
    heddled.tool(
        "pay_supplier",
        description="Pay a supplier an amount in euros.",
        type="http",
        input={"supplier": "string", "amount_eur": "number"},
        config={"method": "POST", "url": far.url},
        cost_eur=0.02,
    )
    ways_in, about = ("webchat", "webhook", "chat"), "Pays suppliers’ invoices."
    payables = {"model": MODEL, "policies": RULES, "description": about, "expose": {"mcp": True}}
    heddled.agent("payables", ["pay_supplier"], ways_in, **payables)
    far.answer(
        lambda request: Answer(
            504 if request.json["amount_eur"] == 77 else 200, json={"paid": True}
        )
    )
    model.respond(_clerk)
    shop, dice = heddled.key("bookkeeping"), random.Random(1)
    terms = Change(rate="500/day", signature="stripe", signing_secret="whsec_" + "made-up" * 4)
    services = heddled.services
    heddled.run(services.store.write(change_key, services.engine, "bookkeeping", terms, "owner"))
    for _ in range(days - 1):
        for _ in range(dice.randrange(4)):
            shop.ask(f"Pay {dice.choice(SUPPLIERS)} €{dice.randrange(80, 400)}", "payables")
        heddled.skip(86_400)
    heddled.agent("payables", ["pay_supplier"], ways_in, **payables, triggers=TRIGGERS)
    for amount in (390, 380, 77, 385):
        shop.ask(f"Pay {dice.choice(SUPPLIERS)} €{amount}", "payables")
    shop.ask("Send the statement for NL91 ABNA 0417 1643 00", "payables")
    _keep_tests(heddled, shop.ask("Is invoice F-2231 paid?", STARTER_AGENT))
    _publish(heddled, starter_file)
    _connect(heddled, starter_file)
    return shop.ask("Refund €40 on F-2231", STARTER_AGENT)
