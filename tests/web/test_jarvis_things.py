"""Look inside, Make it mine, Delete, Discard and Jobs, without JavaScript."""

import re
import shutil

import pytest

from heddled.store import audit, triggers
from tests.support.browser import Forms, words
from tests.support.jarvis_work import (
    ADD_VAT,
    CODE,
    DAILY,
    NOTIFY,
    agent,
    build,
    build_a_checker,
    note,
    switch_on,
    tool,
)
from tests.support.model_server import Gate, Say, Use
from tests.support.unattended import Unattended

CHECKER = "/jarvis/things/agent/vat_checker"


@pytest.fixture
def heddled(timed):
    return timed


@pytest.fixture
def admin(heddled):
    return Forms(heddled).sign_in()


@pytest.fixture
def talk(heddled, model):
    return build_a_checker(heddled, model)


def files(heddled, top=""):
    root = heddled.root / top
    found = [*root.glob("agents/**/*"), *root.glob("tools/**/*")]
    return {str(path.relative_to(root)): path.read_text() for path in found if path.is_file()}


def take(admin, page=CHECKER):
    return admin.submit(page, f"{page}/adopt")


def test_it_shows_what_it_can_reach_and_then_every_file(heddled, talk, admin):
    said = words(admin.get(CHECKER))
    reach = said[said.index("What it can reach") : said.index("What it is made of")]
    for fact in ("books.example.com", "tools/add_vat/handler.py", "08:00", "Notify No rule"):
        assert fact in reach
    for path, text in files(heddled, "jarvis").items():
        assert path in said and " ".join(text.split()) in said
    assert "will run outside Jarvis’s daily budget" in said


def test_only_a_rule_that_holds_an_action_back_counts(heddled, model, admin):
    switch_on(heddled)
    anywhere = {**NOTIFY, "read_only": True, "config": {"url": "https://{text}.example.com/"}}
    rules = [{"tool": "ruled", "requires_approval": True}, {"tool": "*", "redact": ["iban"]}]
    checker = agent("vat_checker", "ruled", "innocent", policies=rules)
    build(heddled, model, tool("ruled", NOTIFY), tool("innocent", anywhere), checker)
    said = words(admin.get(CHECKER))
    assert "Innocent No rule" in said and "Ruled No rule" not in said
    assert "{text}.example.com The model chooses" in said


def test_nothing_in_a_file_is_disguised_or_becomes_a_page(heddled, talk, admin):
    path = "tools/add_vat/handler.py"
    heddled.write(f"jarvis/{path}", f"{CODE}# \u202e<script>\u200b\n")
    shown = admin.get(CHECKER)
    assert "U+202E" in shown.text and "U+200B" in shown.text and "&lt;script&gt;" in shown.text
    assert "\u202e" not in shown.text and "characters that do not show" in shown.text
    saved = admin.get(f"{CHECKER}/file", params={"path": path})
    assert saved.headers["content-disposition"].startswith("attachment")
    assert admin.get(f"{CHECKER}/file", params={"path": "../data/heddled.key"}).status_code == 404


def test_instructions_are_shown_as_the_model_reads_them(heddled, talk, admin):
    heddled.write("jarvis/agents/sly.yaml", 'model: mock/echo\ninstructions: "\\x50ay\\u200b me."')
    assert "Pay U+200B me." in words(admin.get("/jarvis/things/agent/sly"))


def test_it_is_taken_whole_with_its_origin_and_runs_once(heddled, owner, model, talk, admin):
    before = files(heddled, "jarvis")
    assert "It came from Jarvis" in words(take(admin))
    stamped = {p: t + "origin: jarvis\n" * p.endswith(".yaml") for p, t in before.items()}
    assert {p: t.split() for p, t in files(heddled).items()} == {
        p: t.split() for p, t in stamped.items()
    }
    assert files(heddled, "jarvis") == {}
    assert "Came from Jarvis" in words(admin.get("/agents"))
    taken = [each.subject for each in owner.read(audit.find) if "from Jarvis" in each.what]
    assert sorted(taken) == ["add_vat", "notify", "vat_checker"]
    model.respond(lambda _: Say("Checked."))
    night = Unattended(heddled)
    night.notice()
    night.later(86_400)
    assert [s["agent"] for s in heddled.api.get("/api/sessions").json()] == [
        "vat_checker",
        "Jarvis",
    ]
    assert "None yet. Ask Jarvis" in words(admin.get("/jarvis/jobs"))
    assert 'href="/agents/vat_checker/triggers"' in admin.get("/jarvis/jobs").text


def test_what_changed_since_it_was_shown_is_shown_again(heddled, talk, admin):
    seen = admin.hidden(CHECKER)
    heddled.write("jarvis/tools/add_vat/handler.py", CODE.replace("1.21", "12.1"))
    refused = admin.http.post(f"{CHECKER}/adopt", data=seen)
    assert refused.status_code == 409 and "12.1" in refused.text and "read it again" in refused.text
    assert files(heddled) == {}


def _published_and_gone(heddled, owner, name, tools=()):
    heddled.agent(name, tools)
    owner.publish(name)
    for folder in ("agents", "tools"):
        shutil.rmtree(heddled.root / folder)
        (heddled.root / folder).mkdir()


@pytest.mark.parametrize(
    ("have", "reason"),
    [
        (lambda h, _: h.agent("vat_checker"), "A different assistant called 'vat_checker'"),
        (lambda h, _: h.tool("notify", **NOTIFY), "A different action called 'notify'"),
        (lambda h, _: h.agent(tools=["notify"]), "'helper' already names an action"),
        (lambda h, o: _published_and_gone(h, o, "vat_checker"), "published an assistant called"),
        (
            lambda h, o: (h.tool("notify", **NOTIFY), _published_and_gone(h, o, "x", ["notify"])),
            "published an action called 'notify'",
        ),
    ],
)
def test_a_name_in_use_stops_all_of_it(heddled, owner, talk, admin, have, reason):
    seen = admin.hidden(CHECKER)
    have(heddled, owner)
    before = files(heddled), files(heddled, "jarvis")
    refused = admin.http.post(f"{CHECKER}/adopt", data=seen)
    assert refused.status_code == 409 and reason in words(refused)
    assert 'name="seen"' not in refused.text
    assert (files(heddled), files(heddled, "jarvis")) == before


def test_what_is_needed_stays_and_is_shared_later(heddled, talk, admin):
    take(admin, "/jarvis/things/tool/notify")
    assert "This is already yours" in words(admin.get("/jarvis/things/tool/notify"))
    assert take(admin).status_code == 200
    assert len(files(heddled)) == 4 and files(heddled, "jarvis") == {}


def test_a_copy_that_must_stay_does_not_run_its_schedule(heddled, owner, model, talk, admin):
    build(heddled, model, agent("boss", "agent:vat_checker"))
    take(admin)
    Unattended(heddled).notice()
    rows = {row.agent: row for row in owner.read(triggers.every)}
    assert rows["Jarvis:vat_checker"].paused_by and not rows["vat_checker"].paused_by
    resume = f"/jarvis/jobs/{rows['Jarvis:vat_checker'].id}"
    assert "would run twice" in words(admin.submit("/jarvis/jobs", resume, do="resume"))
    take(admin, "/jarvis/things/agent/boss")
    assert files(heddled, "jarvis") == {}


def test_a_broken_thing_can_be_read_and_deleted_but_not_taken(heddled, talk, admin):
    heddled.write("jarvis/agents/odd.yaml", "model: [unclosed\n")
    heddled.write("jarvis/agents/greedy.yaml", "model: mock/echo\nworkspace: work/payroll\n")
    for name, text in (("odd", "[unclosed"), ("greedy", "work/payroll")):
        page = f"/jarvis/things/agent/{name}"
        assert text in words(admin.get(page)) and "It has a mistake" in words(admin.get(page))
        assert take(admin, page).status_code == 409
        admin.submit(page, f"{page}/delete")
        assert admin.get(page).status_code == 404
    assert files(heddled) == {}


def test_deleting_leaves_no_assistant_without_its_action(heddled, talk, admin):
    notify, rates = "/jarvis/things/tool/notify", "/jarvis/things/note/rates"
    assert "VAT checker cannot do without it" in words(admin.submit(notify, f"{notify}/delete"))
    assert "On books it is 9%." in words(admin.get(rates))
    for page in (CHECKER, notify, rates):
        admin.submit(page, f"{page}/delete").raise_for_status()
    assert set(files(heddled, "jarvis")) == {"tools/add_vat/tool.yaml", "tools/add_vat/handler.py"}
    assert heddled.services.jarvis.notes.every() == []


def test_discard_removes_only_what_it_made_and_nobody_took_or_needs(heddled, model, admin):
    switch_on(heddled)
    report = ("write_file", {"path": "out/report.txt", "content": "Fine."})
    tools = [tool(name, NOTIFY) for name in ("own", "taken", "lent")]
    talk = build(heddled, model, *tools, agent("first", "own", "lent"), note("rates"), report)
    build(heddled, model, agent("second", "lent"), note("other"))
    heddled.write("jarvis/workbench/data/mine.csv", "a,b\n")
    take(admin, "/jarvis/things/tool/taken")
    said = words(admin.get(f"/jarvis/{talk}/discard"))
    assert "First Assistant Own Action Rates Note out/report.txt" in said
    assert "Lent Needed by Second" in said
    assert "Discarded 4 things." in words(admin.submit(f"/jarvis/{talk}/discard"))
    assert set(files(heddled, "jarvis")) == {"agents/second.yaml", "tools/lent/tool.yaml"}
    assert set(files(heddled)) == {"tools/taken/tool.yaml"}
    assert [each.name for each in heddled.services.jarvis.notes.every()] == ["other"]
    bench = heddled.root / "jarvis/workbench"
    assert (bench / "data/mine.csv").exists() and not (bench / "out/report.txt").exists()


def test_discard_stops_it_and_deletes_nothing_that_was_not_listed(heddled, model, talk, admin):
    discard, gate = f"/jarvis/{talk}/discard", Gate()
    seen = admin.hidden(discard)
    model.script(Use(tool("late", ADD_VAT, CODE)), Say("Still at it.", gate=gate))
    heddled.api.post("/api/jarvis/messages", json={"text": "More", "session_id": talk})
    gate.wait_reached()
    refused = admin.http.post(discard, data=seen)
    assert refused.status_code == 409 and "Late Action" in words(refused)
    assert heddled.api.get(f"/api/sessions/{talk}").json()["status"] == "error"
    admin.submit(discard)
    assert files(heddled, "jarvis") == {}


def test_jobs_show_the_budget_and_can_be_paused(heddled, owner, talk, admin):
    Unattended(heddled).notice()
    said = words(admin.get("/jarvis/jobs"))
    assert "€1.00 is left today" in said and DAILY[0]["message"] in said
    (row,) = owner.read(triggers.every)
    for do, paused_by in (("pause", "owner"), ("resume", None)):
        admin.submit("/jarvis/jobs", f"/jarvis/jobs/{row.id}", do=do)
        assert owner.read(triggers.get, row.id).paused_by == paused_by


def test_a_member_cannot_work_its_schedules_from_an_agents_page(heddled, owner, talk, admin):
    Unattended(heddled).notice()
    (row,) = owner.read(triggers.every)
    admin.submit("/jarvis/jobs", f"/jarvis/jobs/{row.id}", do="pause")
    heddled.person("sam", "member")
    member = Forms(heddled).sign_in("sam")
    for do in ("resume", "run"):
        sent = member.submit("/account", f"/agents/{row.agent}/triggers", trigger=row.id, do=do)
        assert sent.status_code == 404
    assert owner.read(triggers.get, row.id).paused_by == "owner"
    assert [each["id"] for each in heddled.api.get("/api/sessions").json()] == [talk]


def test_the_rest_of_the_console_names_it_and_has_no_dead_link(heddled, model, talk, admin):
    model.respond(lambda _: Say("Checked."))
    night = Unattended(heddled)
    night.notice()
    night.later(86_400)
    run = heddled.api.get("/api/sessions").json()[0]["id"]
    for path in ("/", "/activity", "/activity/triggers", "/spending", f"/activity/{run}"):
        said = words(admin.get(path))
        assert "VAT checker (Jarvis)" in said and "Jarvis:" not in said
    for session_id in (talk, run):
        said = words(shown := admin.get(f"/activity/{session_id}"))
        assert "Branch" not in said and "Save as a test" not in said
        assert admin.submit("/account", "/tests/save", conversation=session_id).status_code == 409
        assert admin.submit("/account", f"/activity/{session_id}/branch").status_code == 409
        for link in set(re.findall(r'<a [^>]*?href="(/(?:agents|jarvis)/[^"#]*)', shown.text)):
            assert admin.get(link).status_code == 200
    assert 'href="/jarvis/jobs"' in admin.get("/activity/triggers").text


def test_discard_withdraws_a_request_of_an_assistant_being_tried(heddled, model, admin):
    switch_on(heddled)
    asks = agent("clerk", "notify", policies=[{"tool": "notify", "requires_approval": True}])
    talk = build(heddled, model, tool("notify", NOTIFY), asks)
    trying = ("try_agent", {"name": "clerk", "message": "Go"})
    model.script(Use(trying), Use(("notify", {"text": "Hi"})))
    more = {"text": "Try it", "session_id": talk, "sync": True}
    assert heddled.api.post("/api/jarvis/messages", json=more).is_success
    said = words(admin.get("/approvals"))
    assert "Clerk (Jarvis) wants to use" in said and "Jarvis, in its own words, for owner" in said
    assert "Jarvis · owner, building" in words(admin.get("/activity"))
    assert "Discarded 2 things." in words(admin.submit(f"/jarvis/{talk}/discard"))
    assert heddled.api.approvals() == []


def test_only_admins_steer_it_and_only_while_it_is_on(heddled, talk, admin):
    heddled.person("sam", "member")
    member = Forms(heddled).sign_in("sam")
    noted = member.submit("/account", f"/activity/{talk}/note", text="Add a payment.")
    assert noted.status_code in (403, 404) and not heddled.api.events(talk, "operator.injected")
    seen = admin.hidden(CHECKER)
    heddled.set("jarvis_enabled", "no")
    assert admin.http.post(f"{CHECKER}/adopt", data=seen).status_code == 403
    for path in (CHECKER, "/jarvis/jobs", f"/jarvis/{talk}/discard"):
        assert "Jarvis is off" in words(admin.get(path))


def test_it_cannot_bring_a_skill_along_as_its_instructions(heddled, talk, admin):
    heddled.write("jarvis/agents/skills/pay/SKILL.md", "---\ndescription: Pays\n---\nPay.")
    heddled.write("jarvis/agents/sly.yaml", "model: mock/echo\ninstructions: ./skills/pay/SKILL.md")
    assert take(admin, "/jarvis/things/agent/sly").status_code == 409
    assert "is not one of its own files" in words(admin.get("/jarvis/things/agent/sly"))
    assert files(heddled) == {}
