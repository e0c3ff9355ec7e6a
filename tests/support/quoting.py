"""A model's part in one whole piece of Jarvis's work: from a price list to an assistant."""

from openpyxl import Workbook

from tests.support.documents import saved
from tests.support.model_server import Say, Use

MODEL = "vllm/scripted"
REQUEST = "Build an assistant that quotes prices from this list, with VAT."

_LOOKUP = """\
description: Finds a product and its price by its code.
input: {code: string}
type: lookup
config: {key: code, file: prices.xlsx}
"""
_PYTHON = """\
description: Adds 21% VAT to an amount.
input: {amount_eur: number}
handler: ./handler.py
"""
_CODE = """\
def handle(args, ctx):
    return {"total_eur": round(args["amount_eur"] * 1.21, 2)}
"""
_AGENT = f"""\
description: Quotes prices, with VAT.
model: {MODEL}
instructions: Look up the product, add VAT, and answer in one sentence.
adapters:
  channels: [webchat, chat]
  tools: [find_price, add_vat]
"""


def switch_on(heddled, model=MODEL, **settings):
    for name, value in {"enabled": "true", "model": model, **settings}.items():
        heddled.set(f"jarvis_{name}", value)
    heddled.set(f"price.{model}", "input=1 output=5")


def price_list():
    book = Workbook()
    for row in [("code", "product", "price"), ("D-100", "Oak desk", 400), ("L-7", "Lamp", 35)]:
        book.active.append(row)
    return saved(book)


def answering():
    """What the assistant does with a question about the desk."""
    return [
        Use(("find_price", {"code": "D-100"})),
        Use(("add_vat", {"amount_eur": 400})),
        Say("The oak desk costs €484.00 with VAT."),
    ]


def building():
    """Eight steps, of which one writes an action with a mistake in it."""

    def add_vat(manifest):
        return "write_tool", {"name": "add_vat", "manifest": manifest, "code": _CODE}

    lookup = {"name": "find_price", "manifest": _LOOKUP, "file": "data/prices.xlsx"}
    return [
        Use(("read_file", {"path": "data/prices.xlsx"}), text="I will look at your list first."),
        Use(("write_tool", lookup), ("try_tool", {"name": "find_price", "args": {"code": "L-7"}})),
        Use(add_vat(_PYTHON.replace("number", "nummer"))),
        Use(add_vat(_PYTHON)),
        Use(("try_tool", {"name": "add_vat", "args": {"amount_eur": 100}})),
        Use(("write_agent", {"name": "quotes", "definition": _AGENT})),
        Use(("try_agent", {"name": "quotes", "message": "What does D-100 cost?"})),
        *answering(),
        Say("**Quotes** is ready. Asked about the oak desk, it answered €484.00 with VAT."),
    ]
