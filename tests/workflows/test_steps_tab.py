"""The Steps tab and its form, with no JavaScript."""

import pytest

from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm, changed_lines

STEPS = "/agents/helper/steps"
EVERY_KEY = """
# Ask around first.
- id: facts
  first_of: [writer, researcher]   # whoever is awake
  message: |
    News on {input},
    in short.
  output: { topics: array, total?: number, mood: { type: string, enum: [up, down] } }
- {id: desk, needs: [], otherwise: writer, route: [{to: reviewer, keywords: tea, command: it}]}
- id: drafts
  needs: facts
  when: { "{facts.total}": {above: 1.5}, item: { not_one_of: [tea, 007] } }
  ask: writer
  for_each: facts.topics
  concurrency: 5
  message: "On {item}, of {facts.topics}; not {factsheet or facts."
  check: { by: reviewer, criteria: "True to {facts}", tries: 3 }
  output: { type: object, properties: { text: { type: string } } }
- id: send
  run: send_update
  with: { body: "{drafts}" }
"""


class Editor:
    def __init__(self, heddled):
        self.forms, self.heddled = Forms(heddled).sign_in(), heddled

    @property
    def file(self):
        return (self.heddled.root / "agents/helper.yaml").read_bytes()

    def save(self, step, **typed):
        form = FilledForm(self.forms, self.forms.get(f"{STEPS}/{step}"))
        return self._changed(lambda: form.send(do="save", **typed))

    def press(self, do, step):
        return self._changed(lambda: self.forms.submit(STEPS, do=do, step=step))

    def _changed(self, act):
        before = self.file
        self.said = words(act())
        return changed_lines(before, self.file)


@pytest.fixture
def editor(heddled, crew):
    crew.weekly()
    return Editor(heddled)


def test_a_form_changes_only_what_was_altered_in_it(editor, crew):
    crew.workflow(EVERY_KEY)
    for step in ("facts", "desk", "drafts", "send"):
        assert editor.save(step) == []
        assert "Nothing had changed." in editor.said
    assert editor.save("drafts", tries="2") == [
        '-   check: { by: reviewer, criteria: "True to {facts}", tries: 3 }',
        '+   check: { by: reviewer, criteria: "True to {facts}", tries: 2 }',
    ]
    assert editor.save("drafts", when_value=["2,5", "tea, 007", ""])[1].count("above: 2.5") == 1
    assert "total?: integer" in "".join(
        editor.save("facts", part_type=["array", "integer", "as_written", "string"])
    )
    assert b"enum: [up, down]" in editor.file
    editor.save("desk", way_to=["reviewer", "researcher"], way_keywords=["tea", "rice, beans"])
    assert b"keywords: tea, command: it}, {to: researcher, keywords: [rice, beans]}" in editor.file
    assert editor.save("desk", way_keywords=["tea", "rice", "soup"]) == []
    assert "Choose who each way leads to." in editor.said
    editor.save("desk", way_to=["-", "researcher", ""])
    assert b"route: [{to: researcher, keywords: [rice, beans]}]" in editor.file
    editor.save("send", conditional="yes", when_input="{input}", when_operator="is_not")
    assert b'is_not: ""' in editor.file


def test_references_follow_a_new_name(editor, crew):
    crew.workflow(EVERY_KEY)
    before = editor.file
    editor.save("facts", name="The news")
    wanted = before.replace(b"facts", b"the_news")
    assert editor.file == wanted.replace(b"the_newsheet or the_news", b"factsheet or facts")


def test_a_step_moves_with_its_comments_unless_that_breaks_a_reference(editor, crew):
    crew.workflow(EVERY_KEY)
    before = editor.file
    editor.press("down", "facts")
    assert sorted(editor.file.splitlines()) == sorted(before.splitlines())
    assert b"]}\n# Ask around first.\n- id: facts" in editor.file
    editor.press("up", "facts")
    assert editor.file == before
    assert editor.press("up", "send") == []
    assert "{drafts} is used before the step 'drafts' has surely run." in editor.said
    assert "'needs'" not in editor.said


def test_a_refusal_speaks_of_the_forms_boxes_and_not_of_the_files_keys(editor, crew):
    crew.workflow(EVERY_KEY)
    for step, typed, said in (
        ("drafts", {"tries": "99"}, "“Tries” must be between 1 and 10"),
        ("facts", {"message": "{item}"}, "Tick “Do it for each item of a list” first."),
        ("drafts", {"message": "{item} {facts.id}"}, "The answer of 'facts' has no 'id'."),
    ):
        assert editor.save(step, **typed) == []
        assert said in editor.said


def test_removing_a_step_loses_no_rule_and_breaks_no_reference(editor):
    assert editor.press("remove", "facts") == []
    assert "“Facts” cannot go while “Drafts” uses its result." in editor.said
    editor.press("remove", "send")
    assert b"run:" not in editor.file
    assert b"tools: [send_update]" in editor.file
    assert b"requires_approval: true" in editor.file


def test_a_step_is_added_and_changes_its_kind(editor):
    assert editor.save("new-step?kind=run", run="send_update") == []
    assert "'send_update' needs 'body'. Fill in that input." in editor.said
    assert "{facts.topics}" in editor.said
    added = editor.save("new-step?kind=run", run="send_update", with_name="body", with_value="007")
    assert [line.strip("+ ") for line in added][:2] == ["- id: send_update", "run: send_update"]
    editor.save(
        "send_update", kind="route", way_to="writer", way_keywords="", way_command="", way_about=""
    )
    assert editor.file.count(b"with:") == 1

    settings = FilledForm(editor.forms, editor.forms.get("/agents/helper/settings"))
    assert settings["model"] == "none"
    settings.send(model="mock/echo")
    assert b"model: mock/echo" in editor.file
    editor.press("remove", "send_update")
    assert b"model:" not in editor.file


def test_the_other_pages_speak_of_no_model(editor):
    for tab in ("", "/instructions", "/skills", "/memory"):
        assert editor.forms.get(f"/agents/helper{tab}").url.path == STEPS
    assert editor.forms.get("/agents/writer/steps").url.path == "/agents/writer/instructions"
    assert "Workflow of 3 steps" in words(editor.forms.get("/agents"))
    assert "Remove Send update" not in words(editor.forms.get("/agents/helper/actions"))
    page = editor.forms.get("/agents/helper/settings")
    assert "Summarise" not in words(page)
    assert "Saved." in words(FilledForm(editor.forms, page).send(mcp="yes"))
    assert b"memory" not in editor.file
