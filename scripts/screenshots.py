"""Takes the manual's pictures: a real browser, a real Heddled, and a made-up company."""

import io
import re
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from heddled.record.calls import Usage
from tests.support.browser import chromium, sign_in, window
from tests.support.clock import FakeClock
from tests.support.company import run_a_month
from tests.support.far_end import FarEnd
from tests.support.heddled import PASSWORD, Heddled
from tests.support.model_server import ModelServer, Say, Use

DOCS = Path(__file__).parent.parent / "docs"
WIDTH = 1280
SCREEN = {"viewport": {"width": WIDTH, "height": 1100}, "device_scale_factor": 1.25}
USAGE = Usage(input=1300, output=50)


def snap(page, file, height):
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    page.mouse.move(0, 0)
    taken = Image.open(io.BytesIO(page.screenshot(animations="disabled")))
    taken.save(file.with_suffix(".webp"), quality=85, method=6)


def fill(page, **fields):
    for label, text in fields.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(text)


def press(page, role, name):
    page.get_by_role(role, name=name).last.click()


def say(page, message, until):
    fill(page, Message=message)
    press(page, "button", "Send")
    expect(until).to_be_visible()


def first_steps(page, folder):
    """Does what docs/first-steps.md says, on the stand-in model, with the rows that it gives."""
    rows = re.search(r"```csv\n(.*?)```", (DOCS / "first-steps.md").read_text("utf-8"), re.S)[1]
    page.goto("/")
    fill(page, Username="alex", Password=PASSWORD)
    press(page, "button", "Claim")

    press(page, "link", "New tool")
    press(page, "link", "Look something up")
    fill(page, Name="Look up order", Paste_it_from_a_spreadsheet=rows)
    page.get_by_label("What it does").fill("Finds an order by its number, with status and amount.")
    expect(page.get_by_role("cell", name="Demo Logistics")).to_be_visible()
    snap(page, folder / "new-action", 1100)
    press(page, "button", "Create and test")

    page.goto("/tools/new")
    press(page, "link", "Write a sentence")
    fill(page, Name="Refund order", Sentence="Refunded €{amount_eur} on order {order}.")
    page.get_by_label("What it does").fill("Refunds an amount in euros on an order.")
    press(page, "button", "Create and test")

    press(page, "link", "Make an assistant with it")
    fill(page, Name="Order desk", Instructions="Answer questions about orders. Look them up first.")
    page.get_by_role("checkbox", name=re.compile("^Look up order")).check()
    page.get_by_label("Ask me before “Refund order”").check()
    snap(page, folder / "new-assistant", 1200)
    press(page, "button", "Create and try it")

    done = page.locator(".exchange[data-state=done]")
    say(page, "What is the status of order A-1002?", done)
    say(page, "Refund €40 on order A-1002", page.get_by_role("button", name="Approve"))
    snap(page, folder / "try-it", 1180)
    press(page, "button", "Approve")
    expect(done).to_have_count(2)

    page.goto("/activity")
    press(page, "link", "What is the status of order A-1002?")
    expect(page.get_by_text("alex approved")).to_be_visible()
    snap(page, folder / "activity", 1180)


def a_company(page, model, folder):
    sign_in(page, "/agents/payables/rules")
    fill(page, Supplier="Example Paper")
    page.get_by_label("Amount").fill("640")
    press(page, "button", "Check this call")
    page.wait_for_load_state()
    snap(page, folder / "rules", 900)

    model.script(
        Use(("pay_supplier", {"supplier": "Demo Cleaning", "amount_eur": 85}), usage=USAGE),
        Say("I paid Demo Cleaning **€85**.", USAGE),
        Use(("pay_supplier", {"supplier": "Example Paper", "amount_eur": 640}), usage=USAGE),
    )
    page.goto("/agents/payables/try")
    say(page, "Pay Demo Cleaning €85 for January.", page.locator(".exchange[data-state=done]"))
    say(page, "And Example Paper's €640, please.", page.get_by_role("button", name="Approve"))
    snap(page, folder / "approval", 1030)


@contextmanager
def console(browser, **options):
    with (
        tempfile.TemporaryDirectory() as root,
        Heddled(Path(root), **options) as heddled,
        window(browser, heddled, reduced_motion="reduce", **SCREEN) as page,
    ):
        yield heddled, page


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with chromium() as browser, ModelServer() as model, FarEnd() as far:
        with console(browser, claimed=False) as (_, page):
            first_steps(page, folder)
        environ = {"SCRIPTED_BASE_URL": model.url}
        with console(browser, environ=environ, clock=FakeClock()) as (heddled, page):
            run_a_month(heddled, model, far, days=3)
            heddled.skip(86_400)  # the day before ends near its cap
            a_company(page, model, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DOCS / "images")
