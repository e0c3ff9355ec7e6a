"""Keeps a small home as this version leaves it: `python -m tests.releases.make_home`.

Run it once for a release that changes a stored format. A kept home is never made again or edited.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from heddled.triggers.roster import bring_up_to_date
from tests.support.backups import back_up
from tests.support.clock import FakeClock
from tests.support.heddled import Command, Heddled
from tests.support.kit import order
from tests.support.releasing import Owner

HOMES = Path(__file__).parent / "homes"
SECRET, IBAN = "an example of a bank's key", "NL91ABNA0417164300"

PAY = """\
import hmac


def handle(args, ctx):
    signature = hmac.digest(ctx.secret("bank_key").encode(), args["iban"].encode(), "sha256")
    return {"signed": signature.hex()[:16]}
"""
RULES = [
    {"tool": "pay", "when": {"amount_eur": {"above": 100}}, "requires_approval": True},
    {"tool": "pay", "budget": {"max_eur_per_day": 500}, "once_per": ["invoice"]},
    {"tool": "*", "redact": ["iban"]},
]


def payment(invoice, amount):
    return order(("pay", {"invoice": invoice, "amount_eur": amount, "iban": IBAN}))


def write_files(heddled, instructions):
    heddled.write("tools/find_supplier/suppliers.csv", "name,terms\nExample Paper,30 days\n")
    lookup = {"key": "name", "file": "suppliers.csv", "column": "name"}
    heddled.tool("find_supplier", type="lookup", input={"name": "string"}, config=lookup)
    heddled.tool("pay", PAY, input={"invoice": "string", "amount_eur": "number", "iban": "string"})
    heddled.write("agents/payables.md", instructions)
    heddled.write("work/payables/notes.txt", "Pay on Fridays.\n")
    heddled.agent(
        "payables",
        tools=["find_supplier", "pay"],
        instructions="./payables.md",
        workspace=True,
        policies=RULES,
        triggers=[{"schedule": "0 8 * * 1", "message": "What is due?"}],
    )


def live_in(heddled, kept):
    owner = Owner(heddled)
    heddled.set("timezone", "Europe/Amsterdam")
    heddled.secret("bank_key", SECRET)
    heddled.person("approver", "viewer")
    write_files(heddled, "You pay invoices.\n")
    asked = heddled.api.ask(order(("find_supplier", {"name": "Example Paper"})), "payables")
    owner.save(asked, "Finds a supplier")
    assert owner.failure("payables") is None
    owner.publish("payables", reason="")
    heddled.run(bring_up_to_date(heddled.services.engine))
    write_files(heddled, "You pay invoices, and this is not published yet.\n")
    key = heddled.run(heddled.services.accounts.add_key("shop", "prod"))
    (kept / "shop.key").write_text(key)
    shop = heddled.client(key)
    assert shop.ask(payment("F-1", 80), "payables")["status"] == "completed"
    assert shop.ask(payment("F-2", 400), "payables")["status"] == "waiting-approval"
    shutil.copy(back_up(heddled), kept / "backup.tar.gz")


def main():
    kept = HOMES / version("heddled")
    kept.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with Heddled(root, clock=FakeClock()) as heddled:
            live_in(heddled, kept)
        Command(root)("export", "payables", "--output", kept / "payables.heddled.zip")
        with closing(sqlite3.connect(root / "data/heddled.db")) as database:
            database.execute("VACUUM")
        scratch = shutil.ignore_patterns("var", "backups", "__pycache__", "*.lock")
        shutil.copytree(root, kept / "home", ignore=scratch)
    print(f"Kept in {kept}")


if __name__ == "__main__":
    main()
