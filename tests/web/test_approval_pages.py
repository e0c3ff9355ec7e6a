import re

import pytest

from tests.support.asking import Asking
from tests.support.browser import Forms, words
from tests.support.clock import FakeClock
from tests.support.far_end import FarEnd
from tests.support.heddled import Heddled
from tests.support.kit import MODEL, pay, together
from tests.support.mail_server import MailServer
from tests.support.model_server import Use

APPROVE, REFUSE = {"decision": "approved"}, {"decision": "denied"}
TRY_IT = "/agents/helper/try"
IBAN = "NL91 ABNA 0417 1643 00"


@pytest.fixture
def heddled(tmp_path, model):
    with Heddled(tmp_path, {"SCRIPTED_BASE_URL": model.url}, FakeClock()) as heddled:
        yield heddled


@pytest.fixture
def hook():
    with FarEnd() as server:
        yield server


@pytest.fixture
def asking(heddled, model, far, hook):
    return Asking(heddled, model, far, hook, MODEL)


@pytest.fixture
def stranger(heddled):
    return heddled.client()


def signed_in(heddled, name, role="viewer"):
    heddled.person(name, role)
    return Forms(heddled).sign_in(name)


def decide(forms, notice, **fields):
    return forms.submit("/approvals", f"/approvals/{notice['approval_id']}", **fields)


def mailed_links(heddled, mail):
    for name, value in mail.settings.items():
        heddled.set(name, value)
    heddled.set("approval_email", "anna@example.com, bo@example.com")

    def links():
        received = sorted(mail.wait_for(2), key=lambda each: each.message["To"])
        return [re.findall(r"http://\S+", each.text) for each in received]

    return links


def test_opening_every_link_in_every_notice_decides_nothing(heddled, asking, stranger):
    with MailServer() as mail:
        links = mailed_links(heddled, mail)
        notice = asking.request()
        every = [notice["approve_url"], *(link for each in links() for link in each)]

    assert len(set(every)) == 3
    for link in every:
        for method in ("HEAD", "GET"):
            assert stranger.request(method, link, params=APPROVE).status_code == 200
        assert stranger.post(link, params=APPROVE).status_code == 400
    assert (asking.waiting(), asking.paid()) == ([notice["approval_id"]], [])


def test_the_link_page_tells_the_whole_request_and_nothing_else(heddled, asking, stranger):
    heddled.set("timezone", "Europe/Amsterdam")
    asking.rule(budget={"max_eur_per_day": 500}, approval_reason="Money leaves.")
    response = stranger.get(asking.request(pay(249.5), "It broke.")["approve_url"])

    for part in (
        "Helper wants to use Pay €249.50",
        "Invoice F-1 Amount €249.50",
        "Today €0.00 of €500.00 used This adds €249.50, which leaves €250.50.",
        "shop, through the webhook It broke.",
        "Money leaves.",
        "Friday 15 January at 10:00 CET",
    ):
        assert part in words(response)
    assert "<a " not in response.text
    assert "set-cookie" not in response.headers
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["referrer-policy"] == "no-referrer"
    assert "noindex" in response.headers["x-robots-tag"]


def test_the_record_names_the_recipient_whatever_the_request_claims(heddled, asking):
    notice = asking.request()
    fields = {**APPROVE, "by": "the-cfo", "note": "Fine."}
    response = (
        Forms(heddled).sign_in().http.post(f"{notice['approve_url']}?by=the-cfo", data=fields)
    )

    assert (response.status_code, "Approved Pay · €100.00" in words(response)) == (200, True)
    decision = asking.decision(notice)
    assert (decision["by"], decision["note"]) == ("the approval webhook", "Fine.")
    assert asking.paid() == [{"invoice": "F-1", "amount_eur": 100}]


@pytest.mark.parametrize(
    ("end", "why"),
    [
        ("approved", "already been approved, by owner"),
        ("denied", "already been refused, by owner"),
        ("expired", "has expired"),
        ("withdrawn", "was withdrawn"),
    ],
)
def test_a_dead_link_says_why_and_shows_no_details(heddled, asking, stranger, end, why):
    notice = asking.request()
    if end == "expired":
        heddled.clock.advance(8 * 86_400)
    elif end == "withdrawn":
        heddled.api.post(f"/api/sessions/{notice['session_id']}/cancel").raise_for_status()
        asking.decision(notice)
    else:
        heddled.api.post(f"/api/approvals/{notice['approval_id']}", json={"decision": end})

    opened = stranger.get(notice["approve_url"])
    posted = stranger.post(notice["approve_url"], data=APPROVE)
    assert (opened.status_code, posted.status_code) == (410, 409)
    for response in (opened, posted):
        assert why in words(response)
        assert not re.search("F-1|€|Pay|shop|Helper", words(response))


def test_an_unknown_link_is_404(asking, stranger):
    link = asking.request()["approve_url"][:-1]
    for method in ("HEAD", "GET", "POST"):
        assert stranger.request(method, link).status_code == 404
    assert "the whole of it" in words(stranger.get(link))


def test_twenty_posts_at_once_are_one_decision(heddled, asking):
    notice = asking.request()
    senders = [(heddled.client(), form) for form in (APPROVE, REFUSE) * 10]
    answers = together(lambda each: each[0].post(notice["approve_url"], data=each[1]), senders)

    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 19
    approved = asking.decision(notice)["decision"] == "approved"
    assert len(asking.paid()) == approved
    assert all(("Approved" in words(answer)) == approved for answer in answers)


def test_the_first_of_two_approvals_is_confirmed_also_when_sent_twice(heddled, asking, stranger):
    asking.rule(approvals_needed=2, approvers=["anna", "bo"])
    notice = asking.request_by_mail("anna", "bo")
    anna, bo = notice["links"]

    for _ in range(2):
        response = stranger.post(anna, data={**APPROVE, "seen": 0, "input-amount_eur": "40,50"})
        assert response.status_code == 200
        assert "anna so far. It needs 1 more approval, from bo." in words(response)
    assert 'value="approved"' not in stranger.get(anna).text

    stale = stranger.post(bo, data={**APPROVE, "seen": 0, "input-amount_eur": "100"})
    assert (stale.status_code, "Look again" in words(stale)) == (409, True)
    assert "has corrected “Amount”" in words(stale)
    assert 'value="40.5"' in stale.text

    stranger.post(bo, data={**APPROVE, "seen": 1}).raise_for_status()
    asking.decision(notice)
    assert asking.paid() == [{"invoice": "F-1", "amount_eur": 40.5}]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("1,250", "Write 1250 or 1,25."), ("", "cannot be left empty"), ("a lot", "not a number")],
)
def test_a_refused_correction_names_the_cause_and_keeps_what_was_typed(
    asking, stranger, typed, cause
):
    asking.rule(approvers=["anna"])
    notice = asking.request_by_mail("anna")
    [link] = notice["links"]
    fields = {"input-amount_eur": typed, "input-invoice": "F-2", "note": "Keep </textarea> this"}
    response = stranger.post(link, data={**APPROVE, **fields})

    assert (response.status_code, cause in words(response)) == (400, True)
    for kept in (f'value="{typed}"', 'value="F-2"', "Keep &lt;/textarea&gt; this</textarea>"):
        assert kept in response.text
    assert stranger.post(link, data={**REFUSE, **fields}).status_code == 200
    assert (asking.decision(notice)["arguments"], asking.paid()) == (None, [])


def test_the_card_says_when_approving_would_pass_the_cap(asking, stranger):
    asking.rule(budget={"max_eur_per_day": 500})
    first, second = asking.request(pay(300)), asking.request(pay(300))
    stranger.post(first["approve_url"], data=APPROVE)
    asking.decision(first)

    said = words(stranger.get(second["approve_url"]))
    assert "€300.00 of €500.00 used This would pass the cap by €100.00" in said


def test_a_viewer_and_a_shared_link_may_approve_but_not_correct(heddled, asking, stranger):
    api, notice = heddled.person("anna", "viewer"), asking.request()
    viewer, more = Forms(heddled).sign_in("anna"), {**APPROVE, "input-amount_eur": "900"}
    [request] = api.approvals()

    assert "Correct it first" in words(signed_in(heddled, "mia", "member").get("/approvals"))
    for shown in (viewer.get("/approvals"), stranger.get(notice["approve_url"])):
        assert "Correct it first" not in words(shown)
    for refused in (
        decide(viewer, notice, **more),
        stranger.post(notice["approve_url"], data=more),
        api.decide(request, arguments=pay(900)[1]),
    ):
        assert (refused.status_code, "can correct a request" in refused.text) == (403, True)
    api.decide(request, arguments=request["arguments"]).raise_for_status()
    assert (asking.decision(notice)["arguments"], asking.paid()) == (None, [pay()[1]])


def test_a_viewer_decides_in_the_list_and_has_a_way_back(heddled, asking, stranger):
    viewer = signed_in(heddled, "anna")
    assert "Nothing is waiting" in words(viewer.get("/approvals"))
    notice = asking.request()
    links = re.findall('<a [^>]*href="([^"]*)"', viewer.get("/approvals").text)
    assert links == ["/", "/approvals"]
    assert "Approvals 1 waiting" in words(viewer.get("/agents"))
    assert "Back to the console" in words(Forms(heddled).sign_in().get("/approvals"))
    assert stranger.get("/approvals").headers["location"] == "/login?next=%2Fapprovals"
    assert viewer.http.post(f"/approvals/{notice['approval_id']}", data=APPROVE).status_code == 403

    for _ in range(2):
        response = decide(viewer, notice, **APPROVE)
        assert (response.status_code, "Approved by anna." in words(response)) == (200, True)
    assert asking.decision(notice)["via"] == "console"
    late = decide(signed_in(heddled, "bo"), notice, **REFUSE)
    assert (late.status_code, "already been approved, by anna" in words(late)) == (409, True)


def test_only_a_named_approver_gets_buttons_and_real_values(heddled, asking):
    anna, bo = signed_in(heddled, "anna"), signed_in(heddled, "bo")
    asking.rule({"tool": "*", "redact": ["iban"]}, approvers=["anna"])
    notice = asking.request(pay(invoice=IBAN), f"Pay {IBAN}")

    theirs, others = anna.get("/approvals"), bo.get("/approvals")
    assert f"Invoice {IBAN}" in words(theirs)
    assert f"Pay {IBAN}" in words(theirs), "to compare the call with what was asked for"
    assert "Pay hidden IBAN" in words(others)
    assert "Only anna can approve this." in words(others)
    refused = decide(bo, notice, **APPROVE)
    assert refused.status_code == 403
    for response in (others, refused):
        assert IBAN not in response.text
        assert 'name="decision"' not in response.text


def test_the_meter_does_not_give_a_hidden_amount_away(heddled, asking):
    anna, bo = signed_in(heddled, "anna"), signed_in(heddled, "bo")
    asking.rule(approvers=["anna"], redact_fields=["amount_eur"], budget={"max_eur_per_day": 5000})
    asking.request(pay(4321))

    assert "This adds €4,321.00" in words(anna.get("/approvals"))
    assert "€" not in words(bo.get("/approvals"))


def test_a_notice_that_is_not_getting_through_shows_in_the_list_only(heddled, asking, hook):
    hook.answer(503)
    notice = asking.request()
    forms = Forms(heddled).sign_in()
    with forms.http.stream("GET", "/approvals/stream") as stream:
        assert any("has not reached the approval webhook" in line for line in stream.iter_lines())
    assert "503" in words(forms.get("/approvals"))
    assert "has not reached" not in words(forms.get(notice["approve_url"]))


def test_the_list_pages_past_twenty_and_can_bring_any_request_to_the_top(heddled, asking, model):
    model.script(Use(*(pay(amount) for amount in range(1, 12))))
    heddled.api.ask("Pay these.")
    model.script(Use(*(pay(amount) for amount in range(12, 23))))
    heddled.api.ask("And these.")
    ids, forms = asking.waiting(), Forms(heddled).sign_in()

    def shown(response):
        return re.findall(r'<article class="request" id="(\w+)"', response.text)

    first = forms.get("/approvals")
    assert "22 requests are waiting" in words(first)
    second = forms.get(re.search(r'href="(/approvals\?past=\w+)"', first.text)[1])
    assert (shown(first), shown(second)) == (ids[:20], ids[20:])
    assert shown(forms.get(f"/approvals?request={ids[-1]}"))[0] == ids[-1]
    assert "does not exist" in words(forms.get("/approvals?request=a_%00"))


def test_a_member_approves_their_own_request_only_in_its_own_try_it(heddled, asking, model):
    member, foreign = signed_in(heddled, "mo", "member"), asking.request()["approval_id"]
    model.script(Use(pay(40)))
    waiting = member.submit(TRY_IT, text="Pay 40.")
    [own], here = set(asking.waiting()) - {foreign}, waiting.url.path
    assert "This is your own request." in words(waiting)

    assert member.submit(here, f"/approvals/{own}", **APPROVE).status_code == 403
    assert member.submit(here, f"{here}/approvals/{foreign}", **APPROVE).status_code == 404
    owner = Forms(heddled).sign_in()
    assert owner.submit(TRY_IT, f"{here}/approvals/{own}", **APPROVE).status_code == 404
    unclear = member.submit(here, f"{here}/approvals/{own}", **APPROVE, **{"input-amount_eur": "x"})
    assert (unclear.status_code, 'value="x"' in unclear.text) == (400, True)

    done = member.submit(here, f"{here}/approvals/{own}", **APPROVE)
    assert "mo approved “Pay” in Try it. It was their own request." in words(done)
    assert "That is settled." in words(done)
    assert asking.paid() == [{"invoice": "F-1", "amount_eur": 40}]


def test_stop_sent_twice_withdraws_the_request_and_spares_the_next_message(heddled, asking, model):
    forms = Forms(heddled).sign_in()
    model.script(Use(pay(1)), Use(pay(2)))
    here = forms.submit(TRY_IT, text="One.").url.path
    assert "Queued until the wait above is over" in words(forms.submit(here, text="Two."))
    form, session_id = forms.hidden(here), here.rpartition("/")[2]

    forms.http.post(f"{here}/stop", data=form)
    heddled.api.wait_for(session_id, "approval.requested", 2)
    forms.http.post(f"{here}/stop", data=form)
    assert len(heddled.api.events(session_id, "cancel.requested")) == len(asking.waiting()) == 1


def test_the_overview_says_each_rule_as_a_sentence(heddled, asking):
    asking.rule({"tool": "*", "redact": ["iban"]}, when={"amount_eur": {"above": 100}})
    said = words(Forms(heddled).sign_in().get("/agents/helper"))
    assert "“Pay” waits for approval when the amount is above €100." in said
    assert "Kept out of the record: IBANs." in said
