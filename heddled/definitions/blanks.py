"""The files of a new agent, tool or skill, which work as they stand."""

from heddled.definitions.layout import SKILL_FILE, SKILLS
from heddled.definitions.names import check_name, check_skill_name, check_tool_name

__all__ = ["blank_agent", "blank_skill", "blank_tool", "blank_workflow", "check_name"]

_AGENT = """\
name: {name}
description: Say in one line what this assistant is for.
model: mock/echo  # the stand-in; a real one looks like anthropic/claude-sonnet-4-6
instructions: ./{name}.md

adapters:
  channels: [webchat, webhook]
  tools: []  # names of folders in tools/

# policies:
#   - tool: "*"
#     requires_approval: true
"""

_WORKFLOW = """\
name: {name}
description: Say in one line what this workflow is for.

adapters:
  channels: [webchat, webhook]

# Each step asks an assistant or runs an action. The last one's result is the reply.
steps:
  - id: first
    ask: "{asks}"
    message: "{{input}}"  # what was sent. A later step reads this one's result as {{first}}
"""

_INSTRUCTIONS = """\
You help colleagues with their questions.

Use your actions to find things out, and say so when you do not know. Keep answers short.
"""

_TOOL = """\
name: {name}
# An assistant chooses an action by its description: say which question this one answers.
description: Counts the words in a text.
input:
  text: string
read_only: false  # true if it changes nothing, so that it is safe to run twice
handler: ./handler.py
"""

_HANDLER = """\
def handle(args, ctx):
    # The assistant reads what you return, or the message of any exception that you raise.
    ctx.log("counting words")
    return {"words": len(args["text"].split())}
"""

_SKILL = """\
---
name: {name}
# An assistant chooses a skill by its description: say what it does, and when to use it.
description: Sums up a text. Use when someone asks for a summary.
argument-hint: "[the text]"
---
Sum up the text in three points or fewer, and end with what has to be done next, by whom.
"""


def blank_skill(name: str) -> dict[str, bytes]:
    check_skill_name(name)
    return {f"{SKILLS}/{name}/{SKILL_FILE}": _SKILL.format(name=name).encode()}


def blank_agent(name: str) -> dict[str, bytes]:
    """Content by path in the home. Raises `BadInput` for a name that cannot be used."""
    check_name(name)
    return {
        f"agents/{name}.md": _INSTRUCTIONS.encode(),
        f"agents/{name}.yaml": _AGENT.format(name=name).encode(),
    }


def blank_workflow(name: str, asks: str) -> dict[str, bytes]:
    check_name(name)
    check_name(asks)
    return {f"agents/{name}.yaml": _WORKFLOW.format(name=name, asks=asks).encode()}


def blank_tool(name: str) -> dict[str, bytes]:
    check_tool_name(name)
    return {
        f"tools/{name}/handler.py": _HANDLER.encode(),
        f"tools/{name}/tool.yaml": _TOOL.format(name=name).encode(),
    }
