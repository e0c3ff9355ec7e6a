import pytest

from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.rules import Approval, Budget, Policy
from heddled.definitions.values import Agent, McpServer, Schedule, Watcher
from heddled.record.errors import NotFound

MODEL = "model: mock/echo\n"
FULL = """\
name: x
description: Invoices.
model: anthropic/claude-sonnet-4-6
instructions: ./x.md   # beside this file

adapters:
  channels: [webchat, webhook]
  tools:
    - lookup_invoice
    - issue_refund
    - agent:office_helper   # an assistant

triggers:
  - schedule: "0 8 * * 1-5"
    message: "List what is late."

policies:
  - tool: issue_refund
    requires_approval: true
    budget: { max_eur_per_day: 500 }
  - tool: "*"
    redact: [iban, creditcard]

memory:
  session: auto

expose:
  mcp: true
"""


def test_a_full_file_loads(home):
    home.write_all({"agents/x.md": "Be kind.\n", "agents/office_helper.yaml": MODEL})
    assert home.agent(FULL) == Agent(
        name="x",
        model="anthropic/claude-sonnet-4-6",
        description="Invoices.",
        instructions="Be kind.",
        channels=("webchat", "webhook"),
        tools=("lookup_invoice", "issue_refund"),
        agents=("office_helper",),
        triggers=(Schedule("0 8 * * 1-5", "List what is late."),),
        policies=(
            Policy(
                "issue_refund",
                approval=Approval(),
                budget=Budget(per_day=500_000_000, amount="amount_eur"),
            ),
            Policy("*", redact=("iban", "creditcard")),
        ),
        expose_mcp=True,
    )
    assert home.catalogue.check() == []


def test_a_model_is_all_that_an_agent_needs(home):
    assert home.agent(MODEL) == Agent(name="x", model="mock/echo", channels=("webchat",))
    assert home.agent(MODEL + "adapters: {channels: []}").channels == ()
    assert home.agent(MODEL + "policies:\ntriggers:\nadapters:\n  tools:\n").policies == ()


def test_the_remaining_keys(home):
    agent = home.agent("""\
        model: our_gateway/meta/llama:8b
        fallback_models: [openai/gpt-5, mock/echo]
        max_steps: 30
        workspace: yes
        memory: {session: none, notes: true}
        adapters:
          tools:
            - ask_user
            - agent: billing_support
            - mcp: {name: crm, url: "https://crm.example/mcp", only: [find], read_only: find}
            - mcp: {name: local, command: python "my server.py"}
        triggers:
          - {schedule: "0 9 * * 7", message: Hi, timezone: Europe/Amsterdam}
          - {poll: mailbox, every: 5m, on_new: Read it.}
          - {poll: mailbox, every: 1h, on_new: File it., config: {source: folder, path: in}}
        """)
    assert agent.fallback_models == ("openai/gpt-5", "mock/echo")
    assert (agent.max_steps, agent.workspace) == (30, "work/x")
    assert (agent.summarise, agent.notes) == (False, True)
    assert (agent.built_ins, agent.agents) == (("ask_user",), ("billing_support",))
    assert agent.mcp_servers == (
        McpServer("crm", url="https://crm.example/mcp", only=("find",), read_only=("find",)),
        McpServer("local", command=("python", "my server.py")),
    )
    assert agent.triggers == (
        Schedule("0 9 * * 7", "Hi", "Europe/Amsterdam"),
        Watcher("mailbox", 300, "Read it."),
        Watcher("folder", 3600, "File it.", {"path": "in"}, settle_s=5),
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("name: y", "differs from its file's, 'x'"),
        ("descripton: Hi", "Did you mean 'description'?"),
        ("tools: [lookup_invoice]", "under 'adapters:'"),
        ("requires_approval: true", "under 'policies:'"),
        ("steps: 5", "write 'max_steps'"),
        ("max_steps: 0", "between 1 and 1,000"),
        ("max_steps: 2.5", "whole number"),
        ("max_steps: many", "must be a number"),
        ("fallback_models: [gpt-5]", "a service and a model"),
        ("workspace: ./data", "Heddled's own folders"),
        ("memory: {session: always}", "auto, none"),
        ("expose: true", "keys with values"),
        ("instructions: ./biling_support.md", "Did you mean 'billing_support.md'?"),
        ("instructions: notes.md", "does not exist"),
        ("adapters: {channels: [webhok]}", "Did you mean 'webhook'?"),
        ("adapters: {channels: [mcp]}", "expose"),
        ("adapters: {tools: [lookup_invoices]}", "Did you mean 'lookup_invoice'?"),
        ("adapters: {tools: [billing_support]}", "write agent:billing_support"),
        ("adapters: {tools: ['agent:nobody']}", "no assistant called 'nobody'"),
        ("adapters: {tools: [issue_refund, issue_refund]}", "already has"),
        ("adapters: {tools: [read_file]}", "workspace: true"),
        ("adapters: {tools: [{issue_refund: {requires_approval: true}}]}", "under 'policies:'"),
        ("adapters: {tools: [{mcp: {name: crm}}]}", "either a 'url' or a 'command'"),
        ("triggers: [{schedule: 0 25 * * *, message: Hi}]", "hour cannot be '25'. Use 0 to 23"),
        ("triggers: [{schedule: 0 8 * *, message: Hi}]", "five parts"),
        ("triggers: [{schedule: 0 0 8 * * *, message: Hi}]", "five parts"),
        ("triggers: [{schedule: 0 0 31 2 *, message: Hi}]", "never comes"),
        ("triggers: [{schedule: 0 8 * * *}]", "'message' is missing"),
        ("triggers: [{schedule: 0 8 * * *, message: Hi, timezone: Europe}]", "time zone"),
        ("triggers: [{shedule: 0 8 * * *, message: Hi}]", "Did you mean 'schedule'?"),
        ("triggers: [{poll: folder, every: 5m, on_new: Hi}]", "'path' is missing"),
        ("triggers: [{poll: mailbox, every: 60, on_new: Hi}]", "like 30s, 5m"),
    ],
)
def test_a_mistake_is_one_error_with_its_line_and_fix(home, line, said):
    refusal = home.refusal(home.agent, MODEL + line)
    assert refusal.startswith("agents/x.yaml:2: ")
    assert said in refusal


def test_a_missing_model(home):
    assert "'model' is missing" in home.refusal(home.agent, "description: Hi")
    assert "Did you mean 'model'?" in home.refusal(home.agent, "modle: mock/echo")


@pytest.mark.parametrize("text", ["See notes.md", "/help shows what you can do.", "yes", "12:30"])
def test_instructions_that_only_resemble_something_else_are_text(home, text):
    assert home.agent(f"{MODEL}instructions: {text}").instructions == text


@pytest.mark.parametrize("name", ["../agents/billing_support", "", ".", "a\0b", "x" * 100_000])
def test_a_name_from_a_url_is_never_a_path(home, name):
    for find in (home.catalogue.version, home.catalogue.tool):
        with pytest.raises(NotFound) as raised:
            find(name)
        assert len(str(raised.value)) < 200


def test_an_unknown_name_gets_a_suggestion(home):
    with pytest.raises(NotFound, match=r"Did you mean 'billing_support'\?"):
        home.catalogue.version("biling_support")


def test_a_chat_page_is_for_everyone_or_for_the_people_named(home):
    assert home.agent(MODEL).chat_people is None
    assert home.agent(MODEL + "chat: {people: [Jo, sam]}").chat_people == ("jo", "sam")
    assert home.agent(MODEL + "chat: {people: []}").chat_people == ()
    with pytest.raises(InvalidDefinition, match="'people' has no value"):
        home.agent(MODEL + "chat:\n  people:\n")
