import pytest

from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm, changed_lines
from tests.support.kit import shop

HAND_WRITTEN = """\
# Ask finance before changing this.
description: 'Pays things.'   # shown in the list
model: "mock/echo"
instructions: |
  Be brief.
  Be kind.

adapters:
  channels: [webhook, webchat]  # two ways in
  tools:
    - look  # reads
    - pay

policies:
  - {tool: pay, requires_approval: yes}
  - tool: "*"
    redact: iban
"""
TABS = ("instructions", "actions", "rules", "settings", "raw")


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


@pytest.fixture
def file(heddled, far):
    shop(heddled, far)
    file = heddled.root / "agents/helper.yaml"
    file.write_bytes(HAND_WRITTEN.replace("\n", "\r\n").encode())
    return file


def form(forms, tab):
    return FilledForm(forms, forms.get(f"/agents/helper/{tab}"))


def agent(heddled, name="helper"):
    return heddled.services.catalogue.version(name).agent


def test_five_steps_make_an_assistant_that_asks_before_it_changes_things(heddled, forms, file):
    new = FilledForm(forms, forms.get("/agents/new?tool=pay"))
    landed = new.send(name="Zoë's Refund Desk", instructions="Pay: only once.")
    assert landed.url.path == "/agents/zoes_refund_desk/try"
    made = agent(heddled, "zoes_refund_desk")
    assert (made.tools, made.model, made.instructions) == (("pay",), "mock/echo", "Pay: only once.")
    assert [(rule.tool, rule.approval.always) for rule in made.policies] == [("pay", True)]


def test_an_action_that_is_not_ticked_gets_no_rule(heddled, forms, file):
    FilledForm(forms, forms.get("/agents/new")).send(name="talker")
    assert (agent(heddled, "talker").tools, agent(heddled, "talker").policies) == ((), ())


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"name": "Helper"}, "already an assistant called 'helper'"),
        ({"name": "../秘密"}, "cannot be a name"),
        ({"name": "x", "model": "", "other_model": "gpt"}, "a service and a model"),
        ({"name": "x", "model": ""}, "Choose a model"),
    ],
)
def test_a_refused_new_assistant_keeps_what_was_typed(heddled, forms, file, typed, cause):
    new = FilledForm(forms, forms.get("/agents/new"))
    refused = new.send(instructions="</textarea> mine", tools="look", **typed)
    assert refused.status_code in (400, 409)
    assert cause in words(refused)
    kept = FilledForm(forms, refused).fields
    assert (kept["instructions"], kept["tools"]) == (["</textarea> mine"], ["look"])
    assert [path.name for path in file.parent.iterdir()] == ["helper.yaml"]


def test_models_are_suggested_once_their_service_has_a_key(heddled, forms):
    assert "claude-haiku" not in forms.get("/agents/new").text
    heddled.set("anthropic_api_key", "a-made-up-key")
    offered = forms.get("/agents/new").text
    assert "anthropic/claude-haiku" in offered
    assert 'value="anthropic/claude-sonnet-4-6" checked' in offered


def test_an_assistant_may_be_called_new(heddled, forms):
    landed = FilledForm(forms, forms.get("/agents/new")).send(name="New")
    assert (landed.status_code, landed.url.path) == (200, "/agents/new/try")
    assert 'href="/agents/new/instructions"' in forms.get("/agents").text
    for tab in (*TABS, "rules/new"):
        assert "<h1>New</h1>" in forms.get(f"/agents/new/{tab}").text
    FilledForm(forms, forms.get("/agents/new/instructions")).send(instructions="Hello.")
    assert agent(heddled, "new").instructions == "Hello."


@pytest.mark.parametrize("tab", ["instructions", "settings"])
def test_an_untouched_form_saves_no_byte(forms, file, tab):
    before = file.read_bytes(), file.stat().st_mtime_ns
    assert "Nothing had changed" in words(form(forms, tab).send())
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before


@pytest.mark.parametrize(
    ("tab", "typed", "diff"),
    [
        (
            "instructions",
            {"description": "Pays."},
            [
                "- description: 'Pays things.'   # shown in the list",
                "+ description: 'Pays.'   # shown in the list",
            ],
        ),
        (
            "instructions",
            {"instructions": "Be brief.\nBe fair."},
            ["-   Be kind.", "+   Be fair."],
        ),
        ("settings", {"max_steps": "20"}, ["+ max_steps: 20"]),
        (
            "settings",
            {"model": "", "other_model": "ollama/small"},
            ['- model: "mock/echo"', '+ model: "ollama/small"'],
        ),
        (
            "settings",
            {"channels": ["chat", "webchat", "webhook"]},
            [
                "-   channels: [webhook, webchat]  # two ways in",
                "+   channels: [webhook, webchat, chat]  # two ways in",
            ],
        ),
    ],
)
def test_one_changed_field_is_one_changed_line(forms, file, tab, typed, diff):
    before = file.read_bytes()
    assert "Saved." in words(form(forms, tab).send(**typed))
    assert [line for line in changed_lines(before, file.read_bytes()) if line != "+ "] == diff


def test_instructions_are_saved_where_the_file_keeps_them(heddled, forms):
    heddled.write("agents/notes/how.md", "Old.\n")
    heddled.agent(instructions="./notes/how.md")
    before = (heddled.root / "agents/helper.yaml").read_bytes()
    form(forms, "instructions").send(instructions="New.")
    assert (heddled.root / "agents/notes/how.md").read_text() == "New.\n"
    assert (heddled.root / "agents/helper.yaml").read_bytes() == before


def test_instructions_that_read_as_a_path_are_refused(heddled, forms, file):
    heddled.write("agents/other.md", "Not these.")
    refused = form(forms, "instructions").send(instructions="./other.md")
    assert "read as the name of a file" in words(refused)


def test_every_setting_is_saved_and_can_be_undone(heddled, forms, file):
    heddled.person("anna", "viewer")
    before = agent(heddled)
    form(forms, "settings").send(
        fallback_models="ollama/b\nollama/a",
        summarise=[],
        channels="chat",
        only_named="yes",
        chat_people="anna",
    )
    now = agent(heddled)
    assert (now.fallback_models, now.summarise) == (("ollama/b", "ollama/a"), False)
    assert (now.channels, now.chat_people) == (("chat",), ("anna",))
    assert f"{heddled.url}/chat/helper" in forms.get("/agents/helper/settings").text
    form(forms, "settings").send(channels=[], fallback_models="", summarise="yes", only_named=[])
    assert agent(heddled).channels == ()
    form(forms, "settings").send(channels="webhook")
    form(forms, "settings").send(channels=["webchat", "webhook"])
    assert agent(heddled) == before


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"max_steps": "0"}, "between 1 and 1,000"),
        ({"max_steps": "many"}, "Steps: This is not a number"),
        ({"only_named": "yes"}, "Tick the people"),
    ],
)
def test_a_refused_setting_names_its_cause_and_is_kept(forms, file, typed, cause):
    before = file.read_bytes()
    refused = form(forms, "settings").send(**typed)
    assert cause in words(refused)
    assert all(FilledForm(forms, refused).fields[k] == [v] for k, v in typed.items())
    assert file.read_bytes() == before


def test_a_change_made_meanwhile_is_a_conflict_and_survives_the_second_save(heddled, forms, file):
    mine = form(forms, "instructions")
    file.write_bytes(theirs := file.read_bytes().replace(b"Be kind", b"Be quick"))
    conflict = mine.send(description="Mine.")
    assert (conflict.status_code, file.read_bytes()) == (409, theirs)
    assert "changed after you opened it" in words(conflict)
    assert "+description: 'Mine.'" in words(conflict)
    FilledForm(forms, conflict).send()
    now = agent(heddled)
    assert (now.description, now.instructions) == ("Mine.", "Be brief.\nBe quick.")


def test_a_refusal_for_another_cause_does_not_hide_a_conflict(forms, file):
    mine = form(forms, "settings")
    file.write_bytes(theirs := file.read_bytes() + b"max_steps: 3\r\n")
    again = FilledForm(forms, mine.send(max_steps="many")).send(max_steps="20")
    assert (again.status_code, file.read_bytes()) == (409, theirs)
    assert "-max_steps: 3 +max_steps: 20" in words(again)


def test_what_was_typed_survives_a_file_that_broke_meanwhile(forms, file):
    mine = form(forms, "instructions")
    file.write_text("modle: x")
    refused = mine.send(instructions="An hour's work.")
    assert (refused.status_code, file.read_text()) == (409, "modle: x")
    assert "An hour's work." in words(refused)


def test_a_broken_file_is_put_right_under_raw_file(heddled, forms):
    heddled.write("agents/helper.yaml", "modle: mock/echo\n")
    assert "Broken" in words(forms.get("/agents"))
    form(forms, "raw").send(**{"file:agents/helper.yaml": "model: mock/echo\n"})
    assert agent(heddled).model == "mock/echo"


def test_a_file_that_forms_cannot_edit_is_read_only(heddled, forms):
    heddled.write("agents/helper.yaml", "model: &m mock/echo\nfallback_models: [*m]\n")
    for tab in TABS[:-1]:
        shown = forms.get(f"/agents/helper/{tab}")
        assert "can only be changed as text" in words(shown)
        assert 'name="seen"' not in shown.text


def test_an_action_is_removed_with_its_rules_and_found_again_by_search(heddled, forms, file):
    page = forms.get("/agents/helper/actions")
    assert "These rules go with it “Pay” waits for approval." in words(page)
    assert "and its rule with it" in words(FilledForm(forms, page).send())
    assert (agent(heddled).tools, [r.tool for r in agent(heddled).policies]) == (("look",), ["*"])
    assert b"- look  # reads" in file.read_bytes()
    assert 'Does pay." hidden>' in forms.get("/agents/helper/actions?q=nothing").text
    assert 'Does pay.">' in forms.get("/agents/helper/actions?q=PAY").text
    adding = form(forms, "actions")
    adding.send(add="pay"), adding.send(add="pay")
    assert agent(heddled).tools == ("look", "pay")


def test_a_paused_assistant_says_so_on_every_tab_until_it_is_resumed(heddled, forms, file):
    forms.submit("/agents/helper/settings", "/agents/helper/pause")
    for path in ("", *(f"/helper/{tab}" for tab in (*TABS, "try"))):
        assert "paused" in words(forms.get(f"/agents{path}")).lower()
    assert heddled.api.post("/api/agents/helper/webhook", json={"text": "Hi"}).status_code == 409
    assert "Paused" not in words(forms.submit("/agents/helper/rules", "/agents/helper/resume"))
    assert heddled.api.ask("Hi")["status"] == "completed"


def test_a_viewer_reads_every_tab_and_is_offered_nothing_to_change(heddled, file):
    heddled.person("anna", "viewer")
    viewer = Forms(heddled).sign_in("anna")
    assert "Be brief." in words(viewer.get("/agents/helper"))
    for tab in TABS:
        shown = viewer.get(f"/agents/helper/{tab}")
        assert shown.status_code == 200
        assert not {"Save", "Remove", "Add", "Pause", "Delete"} & set(words(shown).split())
        assert viewer.submit("/agents", f"/agents/helper/{tab}").status_code == 403
