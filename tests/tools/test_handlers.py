import textwrap

import msgspec
import pytest

from heddled.definitions.values import Python

pytestmark = pytest.mark.anyio


@pytest.fixture
def handler(pin):
    def handler(source, folder="tools/t", **modules):
        siblings = tuple(pin(f"{folder}/{name}.py", text) for name, text in modules.items())
        return Python(pin(f"{folder}/handler.py", textwrap.dedent(source)), siblings)

    return handler


def doing(line):
    return f"import os, sys\ndef handle(args, ctx):\n    {line}\n"


@pytest.mark.parametrize("keyword", ["def", "async def"])
async def test_a_handler_gets_its_arguments_and_context(run, handler, keyword):
    source = f"""
        {keyword} handle(args, ctx):
            ctx.log("key is " + ctx.secret("key"))
            return [args, ctx.idempotency_key, ctx.session_id, ctx.agent, ctx.channel, ctx.caller]
    """
    outcome = await run(handler(source), {"a": "é"}, secrets={"key": "line one\nline two"})
    assert outcome.result == [{"a": "é"}, "key-1", "ses_1", "billing", "webhook", "alex"]
    assert outcome.logs == ("key is [secret key]",)


async def test_state_stays_warm_until_the_code_changes(run, handler):
    source = "import tally\ndef handle(args, ctx):\n    tally.n += 1\n    return tally.n"
    first, edited = handler(source, tally="n = 0"), handler(source, tally="n = 10")
    other = handler(source, "tools/other", tally="n = 0")
    results = [(await run(config)).result for config in (first, first, edited, other, first)]
    assert results == [1, 2, 11, 1, 3]


async def test_the_pinned_code_runs_in_its_real_place(run, handler, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ".")
    (tmp_path / "tools/t").mkdir(parents=True)
    for name in ("tools/t/handler.py", "tools/t/rates.py", "json.py"):
        (tmp_path / name).write_text("raise SystemExit('edited since')")
    source = """
        import os, sys
        sys.path.insert(0, os.path.dirname(__file__))
        import rates
        def handle(args, ctx):
            here = os.getcwd()
            os.chdir("tools")
            return [__file__, here, rates.VAT]
    """
    for _ in range(2):
        outcome = await run(handler(source, rates="VAT = 21".encode("utf-16")))
        assert outcome.result == [str(tmp_path / "tools/t/handler.py"), str(tmp_path), 21]


async def test_python_values_become_json(run, handler):
    source = """
        import dataclasses, datetime, decimal, enum, uuid
        @dataclasses.dataclass
        class Line:
            eur: decimal.Decimal
        class State(enum.StrEnum):
            PAID = "paid"
        def handle(args, ctx):
            return {
                1: Line(decimal.Decimal("19.90")), datetime.date(2027, 1, 8): {10, 9},
                "odd": (float("nan"), "\\ud83d", b"text", b"\\xff", State.PAID, uuid.UUID(int=0)),
                "exact": decimal.Decimal("0.12345678901234567890"),
            }
    """
    assert (await run(handler(source))).result == {
        "1": {"eur": 19.9},
        "2027-01-08": [9, 10],
        "odd": [
            None,
            "\ufffd",
            "text",
            {"base64": "/w=="},
            "paid",
            "00000000-0000-0000-0000-000000000000",
        ],
        "exact": "0.12345678901234567890",
    }


@pytest.mark.parametrize("line", ["return object()", "args['me'] = args; return args"])
async def test_a_result_without_a_json_form_does_not_undo_a_change(run, handler, line):
    read = await run(handler(doing(line)), read_only=True)
    assert read.status == "failed" and "result cannot be used" in read.error
    write = await run(handler(doing(line)))
    assert write.status == "ok" and "was carried out" in write.result["note"]


async def test_an_exception_gives_its_message_and_its_line(run, handler):
    outcome = await run(handler(doing("raise ValueError('No such invoice')")))
    assert (outcome.status, outcome.error) == ("failed", "No such invoice")
    assert not outcome.surely_not_done
    assert outcome.logs == (
        "handler.py, line 3: raise ValueError('No such invoice')",
        "ValueError: No such invoice",
    )


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("def handle(:", "line 1"),
        ("import no_such_library", "no_such_library"),
        ("x = 1", "no function handle(args, ctx)"),
        ("import os; os._exit(3)", "code 3"),
    ],
)
async def test_a_handler_that_does_not_load_did_nothing(run, handler, source, error):
    outcome = await run(handler(source))
    assert (outcome.status, outcome.surely_not_done) == ("failed", True)
    assert error in outcome.error


@pytest.mark.parametrize(
    ("line", "status", "error"),
    [
        ("sys.exit(2)", "failed", "sys.exit(2)"),
        ("input()", "failed", "EOF"),
        ("args['id']", "failed", "KeyError: 'id'"),
        ("ctx.secret('key')", "failed", "'key' is not set"),
        ("handle(args, ctx)", "failed", "recursion"),
        ("os._exit(7)", "unknown", "code 7"),
        ("import faulthandler; faulthandler._sigsegv()", "unknown", "process"),
    ],
)
async def test_a_handler_that_goes_wrong_works_the_next_time(run, handler, line, status, error):
    config = handler(doing(f"if not args: return 'fine'\n    {line}"))
    outcome = await run(config, {"go": "wrong"})
    assert outcome.status == status and error in outcome.error
    assert (await run(config)).result == "fine"


async def test_all_output_goes_to_the_logs_in_order(run, handler):
    line = "print('a'); os.write(1, b'b\\n'); ctx.log('c'); print('é', file=sys.stderr, end='')"
    for _ in range(20):
        assert (await run(handler(doing(line)))).logs == ("a", "b", "c", "é")


async def test_a_home_that_has_gone_fails_the_call_and_no_more(run, handler, tmp_path):
    tmp_path.rmdir()
    outcome = await run(handler(doing("return 1")))
    assert outcome.surely_not_done and "No process could be started" in outcome.error
    tmp_path.mkdir()
    assert (await run(handler(doing("return 1")))).result == 1


async def test_a_timeout_keeps_the_logs(run, handler):
    config = handler(doing("ctx.log('begun')\n    while args: pass"))
    await run(config)
    outcome = await run(config, {"loop": True}, timeout_s=0.5)
    assert (outcome.status, outcome.logs) == ("unknown", ("begun",))
    assert "0.5 s" in outcome.error


@pytest.mark.parametrize("value", ["'é' * 20_000_000", "[{'a': 'x' * 100}] * 200_000"])
async def test_a_huge_result_is_cut_short(run, handler, value):
    outcome = await run(handler(doing(f"return {value}")))
    assert outcome.status == "ok" and outcome.result["cut_short"]
    assert 900_000 < len(msgspec.json.encode(outcome.result)) <= 1_000_000


async def test_logs_are_bounded_without_halving_a_secret(run, handler):
    config = handler(doing("for _ in range(300): print(ctx.secret('k') * 700)"))
    outcome = await run(config, secrets={"k": "hunter2-" * 9})
    assert outcome.logs[-1] == "The rest of the log is left out."
    assert len(str(outcome.logs)) < 200_000 and "hunt" not in str(outcome.logs)


async def test_a_handler_is_not_handed_heddleds_keys_or_libraries(run, handler, monkeypatch):
    private = {"HEDDLED_KEY", "OPENAI_API_KEY", "HEDDLED_DATABASE_URL", "SALES_IMAP_PASSWORD"}
    private |= {"APPROVAL_WEBHOOK_SECRET", "SLACK_WEBHOOK_URL", "OTEL_EXPORTER_OTLP_HEADERS"}
    for name in (*private, "ERP_HOST"):
        monkeypatch.setenv(name, "some value")
    names = set((await run(handler(doing("return [*os.environ, *sys.modules]")))).result)
    assert "ERP_HOST" in names
    assert not names & {*private, "msgspec", "asyncio"}
