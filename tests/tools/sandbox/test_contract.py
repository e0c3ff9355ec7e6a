"""A handler from Jarvis is written like any other."""

import tempfile

import openpyxl
import pytest

pytestmark = pytest.mark.anyio


async def test_a_handler_has_its_context_its_modules_and_a_log(code):
    source = """
        import asyncio, datetime, rates
        async def handle(args, ctx):
            await asyncio.sleep(0.001)
            print("printed é")
            ctx.log("logged", 2)
            return [args["net"] * rates.VAT, datetime.date(2030, 1, 2), ctx.agent, ctx.caller]
    """
    outcome = await code(source, {"net": 10}, {"rates": "VAT = 2"})
    assert outcome.result == [20, "2030-01-02", "billing", "alex"]
    assert outcome.logs == ("printed é", "logged 2")


async def test_an_error_names_its_line_and_one_at_loading_means_nothing_was_done(code):
    failed = await code("def handle(args, ctx):\n    return 1 / 0")
    assert (failed.status, failed.error) == ("failed", "division by zero")
    assert failed.logs[0] == "handler.py, line 2: return 1 / 0"
    assert not failed.surely_not_done
    unloaded = await code("import heddled.app")
    assert "the standard library, openpyxl and python-docx" in unloaded.error
    assert unloaded.surely_not_done


async def test_it_works_with_spreadsheets_documents_and_databases_in_its_folder(code, bench):
    book = openpyxl.Workbook()
    book.active["A1"] = 21
    book.save(bench / "in.xlsx")
    source = """
        import hashlib, os, pathlib, shutil, sqlite3, uuid, zoneinfo, docx, openpyxl
        def handle(args, ctx):
            os.makedirs("out/deep")
            book = openpyxl.load_workbook("in.xlsx")
            book.active["A1"] = book.active["A1"].value * 2
            book.save("draft.xlsx")
            shutil.copy("draft.xlsx", "copy.xlsx")
            os.rename("copy.xlsx", "out/doubled.xlsx")
            os.remove("draft.xlsx")
            shutil.rmtree("out/deep")
            pathlib.Path("out/done").touch()
            docx.Document().save("out/letter.docx")
            with sqlite3.connect("out/own.db") as own:
                own.execute("create table t (n)")
            return str(zoneinfo.ZoneInfo("Europe/Oslo")), len(uuid.uuid4().hex)
    """
    outcome = await code(source)
    assert outcome.result == ["Europe/Oslo", 32], outcome
    assert openpyxl.load_workbook(bench / "out/doubled.xlsx").active["A1"].value == 42
    made = {path.name for path in bench.rglob("*")}
    assert made == {"in.xlsx", "out", "doubled.xlsx", "done", "letter.docx", "own.db"}


@pytest.mark.parametrize("bench", [None])
async def test_once_adopted_it_has_a_folder_that_lasts_for_one_call(
    code, home, tmp_path, monkeypatch
):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    (home.workbench / "left.txt").write_text("Jarvis's")
    source = """
        import os
        def handle(args, ctx):
            before = os.listdir()
            open("note.txt", "w").close()
            try:
                return open(args["path"]).read()
            except OSError:
                return before
    """
    for _ in range(2):
        assert (await code(source, {"path": str(home.workbench / "left.txt")})).result == []
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("way", ["landlock"])
@pytest.mark.parametrize("reply", ["[1]", '{"trace": 5}', "{", '{"secret": "key"}\n{}'])
async def test_a_reply_that_is_not_one_is_a_plain_failure(code, reply):
    source = """
        import os
        def handle(args, ctx):
            os.write(ctx._wire._out.fileno(), args["reply"].encode())
            os._exit(0)
    """
    outcome = await code(source, {"reply": reply}, read_only=True)
    assert outcome.error == "The handler's process ended with code 0 before it answered."
