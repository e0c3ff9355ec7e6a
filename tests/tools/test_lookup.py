import asyncio

import pytest

from heddled.definitions.values import Lookup
from heddled.tools.lookup import check_file

pytestmark = pytest.mark.anyio

CUSTOMERS = Lookup("name", {"Acme": 1, "Acme Logistics": 2, "ING": 3, "Jörg Lind": 4, "7": 5})
CSV = "id;name;amount\n007;Jörg Lind;1.234,50\n7;Ann;2\n"
JORG = {"found": True, "value": {"id": "007", "name": "Jörg Lind", "amount": "1.234,50"}}


@pytest.mark.parametrize(
    ("name", "suggestions"),
    [
        ("Boeing", []),
        ("Acme Logistics BV", ["Acme Logistics", "Acme"]),
        ("", []),
        ("Jorg Lind", ["Jörg Lind"]),
        ("007", []),
    ],
)
async def test_a_miss_never_guesses(run, name, suggestions):
    outcome = await run(CUSTOMERS, {"name": name})
    assert outcome.result == {"found": False, "value": None, "suggestions": suggestions}


@pytest.mark.parametrize(
    ("name", "value"), [(" acme ", 1), ("ACME\u00a0logistics", 2), ("Jo\u0308rg Lind", 4), (7.0, 5)]
)
async def test_case_spacing_and_unicode_form_do_not_count(run, name, value):
    assert (await run(CUSTOMERS, {"name": name})).result == {"found": True, "value": value}


async def test_a_default_is_not_called_found(run):
    outcome = await run(Lookup("k", {"a": 1}, default="unknown"), {"k": "b"})
    assert (outcome.result["found"], outcome.result["value"]) == (False, "unknown")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
async def test_a_file_gives_the_whole_row(run, pin, encoding):
    config = Lookup("code", file=pin("tools/t/list.csv", CSV.encode(encoding)))
    assert (await run(config, {"code": "007"})).result == JORG


@pytest.mark.parametrize(("key", "column"), [("Name", None), ("who", "name")])
async def test_the_column_is_the_named_one_or_the_keys(run, pin, key, column):
    config = Lookup(key, file=pin("list.csv", CSV), column=column)
    assert (await run(config, {key: "jörg lind"})).result == JORG


async def test_duplicates_are_all_shown(run, pin):
    outcome = await run(Lookup("id", file=pin("l.csv", "id,n\na,1\nA,2\n")), {"id": "a"})
    assert [row["n"] for row in outcome.result["value"]] == ["1", "2"]
    assert outcome.result["matches"] == 2


async def test_an_edited_file_is_read_again(run, pin):
    for n in "12":
        outcome = await run(Lookup("id", file=pin("l.csv", f"id,n\na,{n}\n")), {"id": "a"})
        assert outcome.result["value"]["n"] == n


async def test_a_file_that_cannot_be_used_says_why(run, pin):
    config = Lookup("id", file=pin("l.csv", CSV), column="code")
    why = "l.csv has no column 'code'. Its columns are: id, name, amount."
    assert (await run(config, {"id": "7"})).error == check_file(config) == why
    assert check_file(Lookup("id", file=pin("l.csv", CSV))) is None


async def test_many_calls_on_a_long_file(run, pin):
    rows = "".join(f"INV-{n:06},Customer {n}\n" for n in range(100_000))
    config = Lookup("id", file=pin("l.csv", f"id,name\n{rows}"))
    asked = ["inv-099999", "INV 054321", *["INV-000001"] * 20]
    last, missed, *_ = await asyncio.gather(*(run(config, {"id": key}) for key in asked))
    assert last.result["value"]["name"] == "Customer 99999"
    assert missed.result["suggestions"][0] == "INV-054321"
