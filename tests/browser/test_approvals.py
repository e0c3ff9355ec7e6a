import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_fit_for_everyone, sign_in, window
from tests.support.heddled import ADMIN, PASSWORD
from tests.support.kit import pay

MARKUP = '<img src=x onerror="document.title=1"></textarea><script>document.title=1</script>'
AWKWARD = {
    "to": "boss@example.com\u202emoc.live",
    "body": "\r\nDear all,\r\n\rmixed\nends\r\n" + "word " * 200 + "THE END",
    "wide": "w" * 200,
    "rate": 1.125,
    "code": "007",
    "urgent": False,
    "size": "large",
    "lines": [{"sku": f"S-{number}", "price_eur": number} for number in range(10)],
    MARKUP: MARKUP,
    "copies": 2,
}
SCHEMA = {
    "type": "object",
    "properties": {
        "rate": {"type": "number"},
        "urgent": {"type": "boolean"},
        "size": {"enum": ["small", "large"]},
        "lines": {"type": "array"},
        "copies": {"type": "integer", "maximum": 5},
        "remark": {"type": "string"},
    },
}


def button(within, name):
    return within.get_by_role("button", name=name)


def card_of(page, notice):
    return page.locator(f"#{notice['approval_id']}")


def decide_elsewhere(client, notice, decision="approved", **more):
    address = f"/api/approvals/{notice['approval_id']}"
    client.post(address, json={"decision": decision, **more}).raise_for_status()


@pytest.fixture
def awkward(heddled, asking, far):
    heddled.tool("send", type="http", input=SCHEMA, config={"method": "POST", "url": far.url})
    rule = {"tool": "send", "requires_approval": True, "approvers": ["anna", ADMIN]}
    heddled.agent(model="vllm/scripted", tools=["send"], policies=[rule])
    return asking.request_by_mail("anna", call=("send", AWKWARD), text=MARKUP)


def test_a_link_that_is_opened_and_left_alone_still_waits(page, asking):
    asking.rule(approvers=["anna"])
    notice, methods = asking.request_by_mail("anna"), set()
    page.on("request", lambda request: methods.add(request.method))
    page.clock.install()
    page.goto(f"{notice['links'][0]}?decision=approved")
    page.get_by_text("Correct it first").click()
    page.get_by_label("Amount").press("Enter")
    page.clock.run_for("30:00")

    expect(button(page, "Approve")).to_be_visible()
    assert (methods, asking.waiting()) == ({"GET"}, [notice["approval_id"]])


@pytest.mark.parametrize("script", [True, False])
def test_correcting_and_approving_on_a_phone(browser, heddled, asking, script):
    asking.rule(approvers=["anna"])
    notice = asking.request_by_mail("anna")
    phone = {"viewport": PHONE, "has_touch": True, "is_mobile": True}
    with window(browser, heddled, java_script_enabled=script, **phone) as page:
        page.goto(notice["links"][0])
        expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
        page.get_by_text("Correct it first").tap()
        page.get_by_label("Amount").fill("1,250")
        page.get_by_label("Note").fill("Only the broken part.")
        button(page, "Approve").tap()
        expect(page.get_by_text("Write 1250 or 1,25.")).to_be_in_viewport()
        page.get_by_label("Amount").fill("40,50")
        button(page, "Approve changes" if script else "Approve").tap()
        expect(page.get_by_role("heading")).to_have_text("Approved")
        expect(page.get_by_text("Pay · €40.50")).to_be_visible()

    assert asking.decision(notice)["note"] == "Only the broken part."
    assert asking.paid() == [{"invoice": "F-1", "amount_eur": 40.5}]


def test_every_argument_is_within_reach_and_stays_text(page, awkward):
    page.goto(awkward["links"][0])
    values = page.locator(".values")
    expect(values).to_contain_text("boss@example.comU+202Emoc.live")
    expect(values.get_by_text(MARKUP, exact=True).last).to_be_visible()
    expect(page.locator(".request__quote")).to_have_text(MARKUP)
    for summary in page.locator("summary").all():
        summary.click()
    expect(values.get_by_text("THE END")).to_be_visible()
    expect(values.get_by_text("€9.00")).to_be_visible()
    expect(page.locator("main :is(img, script)")).to_have_count(0)
    assert_fit_for_everyone(page)

    button(page, "Refuse").dblclick()
    expect(page.get_by_role("heading")).to_have_text("Refused")
    assert_fit_for_everyone(page)


@pytest.mark.parametrize("where", ["link", "list"])
def test_a_correction_changes_only_the_fields_that_were_touched(page, asking, awkward, where):
    page.goto(awkward["links"][0]) if where == "link" else sign_in(page, "/approvals")
    page.get_by_text("Correct it first").click()
    expect(button(page, "Approve")).to_have_text("Approve")
    page.get_by_label("Copies").fill("9")
    page.get_by_label("Urgent").select_option("Yes")
    page.get_by_label("Code").fill("")
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("'copies' must be at most 5")
    page.get_by_label("Copies").fill("3")
    button(page, "Approve changes").click()

    asking.decision(awkward)
    kept = {name: value for name, value in AWKWARD.items() if name != "code"}
    assert asking.paid() == [{**kept, "copies": 3, "urgent": True}]


def test_the_list_is_live_for_a_viewer_and_keeps_what_is_being_typed(page, heddled, asking):
    heddled.person("anna", "viewer")
    asking.rule(budget={"max_eur_per_day": 500}, approvers=["anna", "owner"])
    sign_in(page, "/approvals", "anna")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    expect(page.get_by_role("link")).to_have_text(["Back to the console"])
    assert_fit_for_everyone(page)

    first, second = asking.request(pay(300)), asking.request(pay(250, "F-2"))
    card = card_of(page, second)
    card.get_by_text("Correct it first").click()
    card.get_by_label("Amount").fill("200")
    card.get_by_label("Note").press_sequentially("Half a ")
    decide_elsewhere(heddled.api, first)
    expect(card_of(page, first)).to_contain_text("Approved by owner.")
    expect(card).to_contain_text("would pass the cap by €50.00")
    page.keyboard.type("note")
    expect(card.get_by_label("Amount")).to_be_visible()
    expect(page).to_have_title("(1) Approvals · Heddled")
    assert_fit_for_everyone(page)

    button(card, "Approve changes").click()
    expect(card).to_have_text("Pay · €200.00 Approved by anna.")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert asking.decision(second)["note"] == "Half a note"
    button(page, "Sign out").click()
    page.wait_for_url("/login")


def test_a_double_click_decides_once_and_never_the_next_request(page, asking):
    first, second = asking.request(), asking.request()
    sign_in(page, "/approvals")
    # The second click comes as late as can be: on the next card, the moment it has moved up.
    page.evaluate(
        """(id) => new MutationObserver((_, observer) => {
            if (!document.getElementById(id).matches(".request--settled")) return;
            observer.disconnect();
            document.querySelector("button[value=approved]").click();
        }).observe(document.getElementById("requests"), {childList: true})""",
        first["approval_id"],
    )
    button(card_of(page, first), "Approve").dblclick()

    expect(card_of(page, first)).to_contain_text("Approved by owner.")
    expect(button(card_of(page, second), "Approve")).to_be_enabled()
    expect(page.get_by_role("alert")).to_have_count(0)
    asking.decision(first)
    assert (len(asking.paid()), asking.waiting()) == (1, [second["approval_id"]])


def test_a_correction_by_someone_else_is_pointed_out(page, heddled, asking):
    asking.rule(approvals_needed=2)
    notice = asking.request()
    sign_in(page, "/approvals")
    changed = {"invoice": "F-1", "amount_eur": 900}
    decide_elsewhere(heddled.person("anna", "member"), notice, arguments=changed, note="More.")

    expect(page.get_by_role("alert")).to_contain_text("Someone changed this request")
    expect(card_of(page, notice)).to_contain_text("Approved by anna so far")
    expect(page.get_by_role("heading", level=2)).to_have_text("Pay €900.00")
    assert_fit_for_everyone(page)


def test_a_lost_connection_keeps_the_note(page, asking):
    notice = asking.request()
    sign_in(page, "/approvals")
    page.route(f"**/approvals/{notice['approval_id']}", lambda route: route.abort(), times=1)
    page.get_by_label("Note").fill("Not this one.")
    button(page, "Refuse").click()
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    button(page, "Refuse").click()
    assert asking.decision(notice)["note"] == "Not this one."


def test_a_notice_points_out_its_request_in_the_list(page, asking):
    *_, notice = (asking.request() for _ in range(3))
    sign_in(page, "/approvals")
    page.goto("/agents")
    page.goto(f"/approvals#{notice['approval_id']}")
    expect(card_of(page, asking.request())).to_be_attached()
    expect(page.locator(":target")).to_have_id(notice["approval_id"])
    expect(page.locator(":target")).to_be_in_viewport()


def test_a_notice_leads_through_signing_in_to_its_request_even_once_decided(page, heddled, asking):
    notice = asking.request()
    decide_elsewhere(heddled.api, notice, "denied")
    page.goto(f"/approvals#{notice['approval_id']}")
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.locator(":target")).to_contain_text("Refused by owner.")
