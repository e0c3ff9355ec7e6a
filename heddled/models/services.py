"""The model services that Heddled knows, their quirks, and where a named model is to be asked."""

import difflib
import re
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct, structs

from heddled.definitions.settings import Settings
from heddled.models.protocol import ModelError

STAND_IN = "mock"
_AZURE_PATH = "/openai/v1"


class Service(Struct, frozen=True):
    """The defaults describe a service that is known only to speak chat completions."""

    base_url: str | None = None
    wire: Literal["chat", "responses", "messages"] = "chat"
    needs_key: bool = True
    # What an address without a path is completed with.
    path: str = ""
    # Its name in the price table.
    priced_as: str | None = None
    free: bool = False
    reports_cost: bool = False
    # For a model that the price table gives no window for.
    window: int = 32_000
    max_output: int = 8_192
    limit_field: str = "max_tokens"
    takes_stream_options: bool = True
    takes_user_after_result: bool = True
    wants_reasoning_content: bool = False
    wants_thought_signature: bool = False


COMPATIBLE = Service(needs_key=False, max_output=4_096)

SERVICES = {
    "anthropic": Service(
        "https://api.anthropic.com",
        "messages",
        priced_as="anthropic",
        window=200_000,
        max_output=16_384,
    ),
    "openai": Service(
        "https://api.openai.com/v1",
        "responses",
        path="/v1",
        priced_as="openai",
        window=128_000,
        max_output=16_384,
    ),
    "azure": Service(
        path=_AZURE_PATH,
        priced_as="azure",
        window=128_000,
        max_output=16_384,
        limit_field="max_completion_tokens",
    ),
    "gemini": Service(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        priced_as="google",
        window=128_000,
        wants_thought_signature=True,
    ),
    "deepseek": Service(
        "https://api.deepseek.com",
        priced_as="deepseek",
        window=128_000,
        wants_reasoning_content=True,
    ),
    "groq": Service(
        "https://api.groq.com/openai/v1", priced_as="groq", limit_field="max_completion_tokens"
    ),
    "mistral": Service(
        "https://api.mistral.ai/v1",
        priced_as="mistral",
        takes_stream_options=False,
        takes_user_after_result=False,
    ),
    "together": Service("https://api.together.ai/v1", priced_as="together"),
    "openrouter": Service(
        "https://openrouter.ai/api/v1", priced_as="openrouter", reports_cost=True
    ),
    "ollama": Service(
        "http://localhost:11434/v1", path="/v1", needs_key=False, free=True, window=4_096
    ),
    "vllm": Service(
        "http://localhost:8000/v1", path="/v1", needs_key=False, free=True, max_output=4_096
    ),
    STAND_IN: Service(needs_key=False, free=True, max_output=4_096),
}

# Whatever answers at another address under OpenAI's name may be any compatible server.
_OPENAI_ELSEWHERE = structs.replace(SERVICES["openai"], wire="chat", needs_key=False)
_MODEL = re.compile(r"([a-z0-9_-]+)/(\S+)")
_ENDPOINT = re.compile(r"/(chat/completions|responses|messages)$")


class Route(Struct, frozen=True):
    """One model at one address."""

    service_name: str
    name: str
    service: Service
    base_url: str
    key: str

    @property
    def model(self) -> str:
        return f"{self.service_name}/{self.name}"

    @property
    def host(self) -> str:
        """The part of the address that is safe to show."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def __repr__(self) -> str:
        return f"Route({self.model} at {self.host})"


def split_model(model: str) -> tuple[str, str]:
    """At the first slash only: the names of models may hold more."""
    if match := _MODEL.fullmatch(model):
        return match[1], match[2]
    raise ModelError(
        f"'{model}' does not name a model. Write it as service/model, "
        "like anthropic/claude-sonnet-4-6, or use mock/echo for the stand-in."
    )


def service_named(name: str) -> Service:
    return SERVICES.get(name, COMPATIBLE)


def find_route(model: str, settings: Settings) -> Route:
    service_name, name = split_model(model)
    service = service_named(service_name)
    if service_name == STAND_IN:
        return Route(service_name, name, service, "", "")
    base_url = _base_url(service_name, service, settings)
    if service_name == "openai" and urlsplit(base_url).hostname != "api.openai.com":
        service = _OPENAI_ELSEWHERE
    return Route(service_name, name, service, base_url, _key(service_name, service, settings))


def _base_url(name: str, service: Service, settings: Settings) -> str:
    if address := settings.get(f"{name}_base_url"):
        return _as_base(address, service.path, service.wire)
    if service.base_url:
        return service.base_url
    advice = f"under Settings → Models, or with: heddled setting set {name}_base_url ADDRESS"
    if name in SERVICES:
        raise ModelError(f"Heddled needs the address of your {name} service. Add it {advice}")
    close = difflib.get_close_matches(name, SERVICES, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"It knows {', '.join(SERVICES)}."
    raise ModelError(
        f"Heddled does not know a model service called '{name}'. {hint} "
        f"For any other, say where it answers {advice}"
    )


@lru_cache(maxsize=100)
def _as_base(address: str, usual_path: str, wire: str) -> str:
    """People paste the address of the endpoint, or of the bare server."""
    parts = urlsplit(address)
    if usual_path == _AZURE_PATH and (parts.hostname or "").endswith(".azure.com"):
        # Its portal shows a deployment's dated address, which does not take a key as a bearer.
        return parts._replace(path=_AZURE_PATH, query="").geturl()
    path = _ENDPOINT.sub("", parts.path.rstrip("/")) or usual_path
    return parts._replace(path=path.removesuffix("/v1") if wire == "messages" else path).geturl()


def _key(name: str, service: Service, settings: Settings) -> str:
    setting = f"{name}_api_key"
    key = (settings.get(setting) or "").strip()
    if not key and setting in settings.unreadable:
        raise ModelError(
            f"The key of {name} can no longer be read. Enter it again under Settings → Models, "
            f"or with: heddled setting set {setting} KEY"
        )
    if not key and service.needs_key:
        raise ModelError(
            f"There is no key for {name} yet. Add it under Settings → Models, "
            f"or with: heddled setting set {setting} KEY"
        )
    if not (key.isascii() and key.isprintable()):
        raise ModelError(
            f"The service {name} was given characters that no key has. "
            "Check its key under Settings → Models."
        )
    return key
