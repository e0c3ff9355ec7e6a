import pytest

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from tests.support.heddled import Files

A = "- {id: a, ask: writer, message: Hi}\n"
DATA = "- {id: a, ask: writer, message: Hi, output: {total: number, topics: array}}\n"
B = "- id: b\n  ask: writer\n"


@pytest.fixture
def problems(tmp_path):
    files = Files(tmp_path)
    files.agent("writer")
    files.tool("send", type="text", input={"body": "string", "to": "string?"}, config={"text": "x"})
    files.tool("pay", type="text", input={"amount": "number"}, config={"text": "x"})

    def problems(steps):
        files.write("agents/flow.yaml", f"name: flow\nsteps:\n{steps}\n")
        return [(p.line, f"{p.message} {p.fix}") for p in Catalogue(Home(tmp_path)).check()]

    return problems


@pytest.mark.parametrize(
    ("steps", "line", "words"),
    [
        (A + "- {id: b, ask: writr, message: Hi}", 4, "no assistant called 'writr'. Did you mean"),
        (A + "- {id: b, run: sned}", 4, "no action called 'sned'. Did you mean 'send'?"),
        (A + "- {id: b, run: send}", 4, "'send' needs 'body'."),
        (A + "- {id: b, run: send, with: {body: x, too: y}}", 4, "no input called 'too'"),
        (A + A, 4, "Two steps are called 'a'."),
        (A + "- {id: b, ask: writer, message: Hi, needs: [c]}", 4, "no step called 'c'"),
        ("- {id: b, ask: writer, message: Hi, needs: [a]}\n" + A, 3, "each other: b → a → b."),
        ("- {id: b, ask: writer, message: Hi, needs: [b]}", 3, "each other: b → b."),
        ('- {id: b, ask: writer, message: "{a}"}\n' + A, 3, "{a} is used before the step 'a'"),
        (A + '- {id: b, ask: writer, message: "{a}", needs: []}', 4, "add a to its 'needs'"),
        (A + '- id: b\n  ask: writer\n  message: "{inptu}"', 6, "Did you mean 'input'?"),
        (A + '- {id: b, ask: writer, message: "{a.total}"}', 4, "Give that step an 'output'"),
        (A + '- {id: b, ask: writer, message: "{item}"}', 4, "for a step that has 'for_each'"),
        (A + "- {id: b, ask: writer, message: Hi, when: {c.x: {is: 1}}}", 4, "not a step's result"),
        (A + '- {id: b, run: send, with: {body: "{{secret.key}}"}}', 4, "cannot use a secret"),
        (A + "- {id: b, ask: writer, run: send}", 4, "A step must do one thing."),
        (A + "- {id: b, run: send, with: {body: x}, check: {by: writer}}", 4, "takes no 'check'"),
        (A + "- {id: b, ask: writer, message: Hi, if: x}", 4, "Did you mean 'when'?"),
        (A + "- {id: b, ask: writer, message: {input}}", 4, "quotes"),
        ("- {id: input, ask: writer, message: Hi}", 3, "already means something else"),
        ("- {id: a, ask: flow, message: Hi}", 3, "cannot ask itself"),
        ("- {id: a, first_of: [writer], message: Hi}", 3, "takes 2 to 30 assistants"),
        ("- {id: a, route: [{to: writer}, {to: writer}]}", 3, "twice"),
        (A + "instructions: Be nice.", 4, "steps in place of 'instructions'"),
        (A + "model: mock/echo", 4, "steps in place of 'model'"),
        ("  12", 2, "write 'max_steps'"),
        ("  []", 2, "lists no step"),
        (A + B + '  message: "{item}"\n  for_each: [tea, rice]', 7, "one earlier result that is"),
        (A + B + '  message: "{item}"\n  for_each: []', 7, "one earlier result that is a list"),
        (A + B + '  message: "{item}"\n  for_each: {a.topics}', 7, "needs quotes"),
        (DATA + B + '  message: Hi\n  for_each: "{a.total}"', 7, "{a.total} is not a list."),
        (DATA + B + "  message: Hi\n  when: a.total > 100", 7, "{facts.total: {above: 100}}"),
        (A + B + '  message: Hi\n  when: {a: {is_not: "{input}"}}', 7, "with a fixed value"),
        (A + B + '  message: Hi\n  when: {a: {one_of: [x, "{input}"]}}', 7, "with a fixed value"),
        (DATA + B + '  message: "On {a.topics[0]}"', 6, "Write {a.topics.0}"),
        (A + B + '  message: "On {{ input }}, not { css }"', 6, "Write {input}"),
        (A + B + '  message: "{b}"', 6, "this step's own result"),
        (A + B + '  message: " "', 6, "'message' is empty."),
        (A + B + "  message: Hi\n  check: writer", 7, "check: {by: reviewer}"),
        (A + "- {id: b, run: writer}", 4, "To ask an assistant, write 'ask'."),
        (A + "- {id: b, run: pay, with: {amount: many}}", 4, "must be a number, not 'many'"),
        (A + "- {id: b, run: pay, with: {amount: 1.500}}", 4, "thousands or decimals"),
        (
            "- {id: a, ask: writer, message: Hi, output: {total: number}}\n"
            '- {id: b, ask: writer, message: "{a.totl}"}',
            4,
            "has no 'totl'. Did you mean 'total'?",
        ),
    ],
)
def test_a_fault_is_named_once_with_its_line(problems, steps, line, words):
    ((at, said),) = problems(steps)
    assert (at, words in said) == (line, True), said


def test_rules_know_what_the_steps_use(problems):
    steps = A + "- {id: b, run: send, with: {body: 007}}\n"
    assert (
        problems(steps + "policies: [{tool: send, deny: true}, {tool: ask_writer, deny: true}]")
        == []
    )
