import os
import re
import subprocess
import sys

from tests.support.far_end import FarEnd
from tests.support.heddled import Client
from tests.support.kit import MODEL, pay, ruled
from tests.support.model_server import Fail, Use

IBAN = "NL91ABNA0417164300"


def test_the_log_tells_what_happened_and_nothing_that_was_said(command, model, far):
    ruled(command, far, {"requires_approval": True, "redact": ["iban"]}, model=MODEL)
    command.agent("keyless", model="nowhere/one")
    command.write("agents/broken.yaml", "private: [")
    command.agent("watcher", triggers=[{"poll": "mailbox", "every": "5m", "on_new": "Read."}])
    far.answer(400, json={"error": "private result"})
    model.script(Use(pay(5, f"private input {IBAN}")), Fail(400, body="private prompt"))
    with FarEnd() as hook:
        command.environ["APPROVAL_WEBHOOK_URL"] = hook.url
        server, api = command.serve(command.add_admin())
        shop = Client(api.base_url, command("key", "add", "shop").stdout.split()[0])
        answer = shop.ask("private message")
        shop.close()
        hook.wait_for(2)  # the request, and the alert about the watcher
    [token] = set(re.findall(r"/approve/(\w+)", str([sent.body for sent in hook.requests])))
    api.get(f"/approve/{token}")
    api.decide(api.approvals()[0]).raise_for_status()
    api.finished(answer)
    server.terminate()
    server.wait(20)

    log = (command.root / "stderr.log").read_text()
    for told in ("waits for approval", "was approved", "pay failed", f"{MODEL} failed", "nowhere"):
        assert told in log
    assert "The files of broken have a mistake" in log
    assert "watcher: its mailbox watcher cannot run" in log
    assert f"heddled trace {answer['session_id']}" in log
    assert [kept for kept in ("private", IBAN, token) if kept in log] == []


CARELESS = """
import asyncio, logging, os, sys, threading, warnings
from heddled.cli.log import start_logging

def fail():
    raise ExceptionGroup(said, [ValueError(said)]) from KeyError(said)

async def forgotten():
    fail()

async def forget():
    asyncio.create_task(forgotten())
    await asyncio.sleep(0)

said, log = sys.argv[1], logging.getLogger("heddled.any")
start_logging()
log.warning("%s %s /approve/%s", os.environ["HEDDLED_DATABASE_URL"], os.environ["A_API_KEY"], said)
logging.getLogger("library").warning(f"Got {said}")
warnings.warn(said)
for _ in range(50):
    log.warning("The disk is full.")
asyncio.run(forget())
threading.Thread(target=fail).start()
fail()
"""


def test_nothing_gets_out_through_a_traceback_a_library_or_a_careless_line():
    environ = {
        **os.environ,
        "HEDDLED_DATABASE_URL": "postgresql://ann:private@pass/word@db/x?password=private",
        "A_API_KEY": "private-key",
    }
    line = [sys.executable, "-c", CARELESS, "private"]
    log = subprocess.run(line, env=environ, capture_output=True, text=True, timeout=30).stderr

    assert "private" not in log
    assert "Task exception was never retrieved" in log
    assert "ValueError at" in log
    assert "in fail" in log
    assert log.count("The disk is full.") == 1
