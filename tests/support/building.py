"""Has the scripted model play Jarvis."""

import yaml

from tests.support.model_server import Say, Use


class Jarvis:
    """One conversation with it, over the API."""

    def __init__(self, heddled, model):
        self.heddled, self.model, self.session_id = heddled, model, None
        self.root = heddled.root / "jarvis"
        heddled.set("jarvis_enabled", "yes")
        heddled.set("jarvis_model", "scripted/builder")
        heddled.set("jarvis_steps", "40")
        for name in ("builder", "made"):
            heddled.set(f"price.scripted/{name}", "input=0 output=0")

    def say(self, text="Go on."):
        body = {"text": text, "sync": True, "session_id": self.session_id}
        response = self.heddled.api.post("/api/jarvis/messages", json=body)
        assert response.status_code == 200, response.text
        self.session_id = response.json()["session_id"]
        return response.json()

    def does(self, *steps):
        """A call `(tool, arguments)` for each step, or a model's answer. Gives the outcomes."""
        before = len(self.outcomes())
        answers = (Use(step) if isinstance(step, tuple) else step for step in steps)
        self.model.script(*answers, Say("Done."))
        answer = self.say()
        assert (answer["status"], answer["reply"]) == ("completed", "Done."), answer
        return self.outcomes()[before:]

    def outcomes(self):
        return self.heddled.api.outcomes(self.session_id) if self.session_id else []

    def put(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)


def write_tool(name, code=None, file=None, **keys):
    manifest = yaml.safe_dump({"description": f"Does {name}.", **keys}, sort_keys=False)
    return "write_tool", {"name": name, "manifest": manifest, "code": code, "file": file}


def write_agent(name, tools=(), **keys):
    agent = {"model": "scripted/made", "adapters": {"tools": list(tools)}, **keys}
    return "write_agent", {"name": name, "definition": yaml.safe_dump(agent, sort_keys=False)}
