"""Assistants on the scripted model, each with a function for a mind, and workflows over them."""

import json
import textwrap
from collections import defaultdict

from tests.support import kit
from tests.support.model_server import Say

WEEKLY = """
- id: facts
  ask: researcher
  message: "Find this week's news on {input}"
  output: { topics: array }
- id: drafts
  ask: writer
  for_each: "{facts.topics}"
  message: "Write a paragraph on {item}"
  check: { by: reviewer, tries: 3 }
- id: send
  run: send_update
  with: { body: "{drafts}" }
"""
ASK_FIRST = "policies: [{ tool: send_update, requires_approval: true }]"


def verdict(accepted, reasons=""):
    return json.dumps({"accepted": accepted, "reasons": reasons})


class Crew:
    def __init__(self, files, model, far):
        self.files, self.model, self.far = files, model, far
        self.heard = defaultdict(list)  # by assistant: the last message of each request
        self._minds = {}
        model.respond(self._respond)
        post = {"method": "POST", "url": far.url + "/send"}
        files.tool("send_update", type="http", input={"body": "string"}, config=post)

    def hire(self, name, mind, **keys):
        """`mind` gets the texts so far, and gives words or any scripted answer."""
        self._minds[name] = mind if callable(mind) else lambda _: mind
        self.files.agent(name, **{"model": kit.MODEL, "instructions": name, "channels": [], **keys})

    def workflow(self, steps, rest="", name="helper"):
        head = f"name: {name}\nadapters: {{ channels: [webchat, webhook, chat] }}\nsteps:\n"
        steps = textwrap.dedent(steps).strip("\n")
        self.files.write(f"agents/{name}.yaml", f"{head}{steps}\n{textwrap.dedent(rest)}\n")

    def weekly(self, rest=ASK_FIRST):
        """The writer's first paragraph on tea is sent back once."""
        self.hire("researcher", '```json\n{"topics": ["tea", "rice"]}\n```')
        self.hire(
            "writer", lambda said: f"{said[0].split()[-1]} {'rose' if said[1:] else 'is up'}."
        )
        self.hire("reviewer", lambda said: verdict("tea is up" not in said[0], "Past tense."))
        self.workflow(WEEKLY, rest)

    def sent(self):
        return [each["body"] for each in kit.payments(self.far)]

    def _respond(self, body):
        name, said = body["messages"][0]["content"].split()[0], kit.texts(body)
        self.heard[name].append(said[-1])
        answer = self._minds[name](said)
        return Say(answer) if isinstance(answer, str) else answer


def ends(api, answer):
    """How each step of the turn ended."""
    events = api.events(answer["session_id"], "step.ended")
    return {
        event["payload"]["step"]: event["payload"]["status"]
        for event in events
        if event["turn_id"] == answer["turn_id"] and event["payload"].get("item") is None
    }
