import pytest

from heddled.definitions.settings import Settings
from heddled.models.gateway import Models
from heddled.models.protocol import Prompt, ToolSpec, UserMessage
from tests.support.clock import FakeClock
from tests.support.model_server import Fail, ModelServer, Say

KEY = "sk-test-0123456789"
TOOLS = (
    ToolSpec("lookup", "Look it up.", {"type": "object", "properties": {"id": {"type": "string"}}}),
    ToolSpec("today", "Today's date.", {}),
)


class Screen:
    """What a person would see of an answer."""

    def __init__(self):
        self.pieces = []
        self.restarts = 0

    def add(self, text):
        self.pieces.append(text)

    def restart(self):
        self.pieces = []
        self.restarts += 1

    @property
    def text(self):
        return "".join(self.pieces)


class Rig:
    """A gateway whose chosen service is the scripted server."""

    def __init__(self, server):
        self.server = server
        self.clock = FakeClock()
        self.models = Models(self.clock)
        self.screen = Screen()
        self.stored = {}
        self.use("local/m")

    def use(self, model):
        service = model.partition("/")[0]
        self.model = model
        self.server.plays = service
        self.stored |= {f"{service}_base_url": self.server.url, f"{service}_api_key": KEY}

    async def speak(self, wire):
        self.use({"chat": "local/m", "responses": "openai/m", "messages": "anthropic/m"}[wire])
        if wire == "responses":
            # At any address but OpenAI's own, Responses is spoken once the server has asked for it.
            self.server.plays = None
            self.server.script(Fail(400, body="Use /v1/responses for this model."), Say("Ready."))
            await self.ask()
            for seen in (self.server.requests, self.server.paths, self.server.headers):
                seen.clear()

    async def restart(self):
        await self.models.aclose()
        self.models = Models(self.clock)

    @property
    def settings(self):
        return Settings(stored=self.stored)

    async def ask(self, *messages, system="Be brief.", tools=TOOLS, purpose="reply"):
        self.screen = Screen()
        prompt = Prompt(system, messages or (UserMessage("Hello"),), tools, purpose)
        return await self.models.answer(self.model, prompt, self.screen, self.settings)


@pytest.fixture
async def rig():
    with ModelServer() as server:
        rig = Rig(server)
        yield rig
        await rig.models.aclose()


@pytest.fixture(params=["chat", "responses", "messages"])
async def each_wire(request, rig):
    await rig.speak(request.param)
    return rig
