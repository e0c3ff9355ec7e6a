import subprocess
import sys
from decimal import Decimal

import pytest

from heddled.definitions.settings import Settings
from heddled.models.gateway import Models
from heddled.models.protocol import Prompt, UserMessage
from heddled.models.tokens import most_input_tokens
from heddled.record.calls import Usage
from tests.support.clock import FakeClock
from tests.support.model_server import Say

pytestmark = pytest.mark.anyio

PRICE = "input=2 cache_read=0.20 cache_write=2.50 output=8"
REPORTS = {
    "chat": {
        "prompt_tokens": 10_000,
        "prompt_tokens_details": {"cached_tokens": 8_000},
        "completion_tokens": 500,
    },
    "responses": {
        "input_tokens": 10_000,
        "input_tokens_details": {"cached_tokens": 8_000},
        "output_tokens": 500,
    },
    "messages": {
        "input_tokens": 2_000,
        "cache_read_input_tokens": 8_000,
        "cache_creation_input_tokens": 1_000,
        "output_tokens": 500,
    },
}


@pytest.fixture
def models():
    return Models(FakeClock())


@pytest.mark.parametrize(
    ("wire", "micros"), [("chat", 9_600), ("responses", 9_600), ("messages", 12_100)]
)
async def test_cached_tokens_are_priced_once(rig, wire, micros):
    await rig.speak(wire)
    rig.stored[f"price.{rig.model}"] = PRICE
    rig.server.script(Say("Yes.", REPORTS[wire]))
    assert (await rig.ask()).cost == micros


@pytest.mark.parametrize(
    ("extra", "usage"),
    [
        ({"prompt_cache_hit_tokens": 60}, Usage(input=40, cache_read=60, output=5)),
        ({"total_tokens": 150}, Usage(input=100, output=50)),
        ({"prompt_tokens_details": {"cached_tokens": 999}}, Usage(cache_read=100, output=5)),
    ],
)
async def test_other_ways_to_report_usage(rig, extra, usage):
    rig.server.script(Say("Yes.", {"prompt_tokens": 100, "completion_tokens": 5, **extra}))
    assert (await rig.ask()).usage == usage


async def test_the_table_is_in_dollars_at_the_owners_rate(rig):
    rig.use("anthropic/claude-sonnet-4-6")
    rig.stored["eur_per_usd"] = "0.5"
    rig.server.script(Say("Yes.", Usage(input=1_000, output=100)))
    assert (await rig.ask()).cost == (1_000 * 3 + 100 * 15) / 2


async def test_openrouters_own_figure_is_used_unless_the_owner_set_a_price(rig):
    rig.use("openrouter/maker/m")
    report = {"prompt_tokens": 10, "completion_tokens": 1, "cost": 0.01}
    rig.server.respond(lambda body: Say("Yes.", report))
    assert (await rig.ask()).cost == 9_200
    rig.stored["price.openrouter/maker/m"] = PRICE
    assert (await rig.ask()).cost == 28


def test_unknown_is_not_free(models):
    for model in ("local/gpt-4o", "openai/unheard-of"):
        assert models.price(model, Settings()) is None
    for model in ("ollama/m", "vllm/m", "mock/echo"):
        assert models.price(model, Settings()).most(1000, 1000) == 0
        assert models.price(model, Settings({f"price.{model}": "input=1 output=2"})).cache_read == 1


def test_a_long_prompt_is_priced_at_its_tier(models):
    price = models.price("anthropic/claude-sonnet-4-5", Settings({"eur_per_usd": "1"}))
    assert (price.input, price.source) == (Decimal(3), "table")
    assert price.cost(Usage(input=200_000)) == 600_000
    assert price.cost(Usage(input=200_000, cache_read=1)) == 1_200_001


@pytest.mark.parametrize("text", ["", "😀" * 100, "x" * 300_000], ids=["empty", "emoji", "long"])
def test_upper_bounds_hold_at_a_token_a_byte(models, text):
    model, settings = "anthropic/claude-sonnet-4-5", Settings()
    prompt = Prompt("Be brief.", (UserMessage(text),))
    written = models.max_output_tokens(model, settings)
    worst = Usage(cache_write=len(text.encode()) + 500, output=written)
    price = models.price(model, settings)
    assert most_input_tokens(prompt) + written >= worst.total
    assert price.most(most_input_tokens(prompt), written) >= price.cost(worst)


@pytest.mark.parametrize(
    ("model", "stored", "window", "longest"),
    [
        ("openai/gpt-4o", {}, 128_000, 16_384),
        ("ollama/m", {}, 4_096, 1_024),
        ("local/m", {}, 32_000, 4_096),
        ("openai/gpt-4o", {"openai_context_tokens": "8000"}, 8_000, 2_000),
        ("local/m", {"local_max_output_tokens": "9000"}, 32_000, 9_000),
    ],
)
def test_windows_and_longest_answers(models, model, stored, window, longest):
    assert models.window(model, Settings(stored)) == window
    assert models.max_output_tokens(model, Settings(stored)) == longest


async def test_the_longest_answer_is_sent_as_the_limit(each_wire):
    each_wire.stored[f"{each_wire.model.partition('/')[0]}_max_output_tokens"] = "77"
    each_wire.server.script(Say("Yes."))
    await each_wire.ask()
    (request,) = each_wire.server.requests
    assert request.get("max_tokens", request.get("max_output_tokens")) == 77


def test_nothing_slow_is_imported_before_it_is_needed():
    script = """
import asyncio, sys
from heddled.definitions.settings import Settings
from heddled.models.gateway import Models

def loaded():
    return sorted({"openai", "anthropic", "genai_prices", "aiohttp"} & sys.modules.keys())

async def main():
    models = Models(None)
    await models.prepare("mock/echo", Settings())
    print(loaded())
    await models.prepare("vllm/m", Settings())
    print(loaded())
    await models.aclose()

asyncio.run(main())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines() == ["[]", "['aiohttp']"]
