"""Against a real model behind any endpoint that speaks chat completions.

HEDDLED_TEST_MODEL_URL=http://127.0.0.1:8080/v1 HEDDLED_TEST_MODEL=NAME scripts/test tests/live
"""

import json
import os

import pytest

from tests.support.heddled import Heddled


@pytest.mark.timeout(600)
def test_a_real_model_looks_an_invoice_up_and_streams_its_answer(tmp_path):
    environ = {
        "LIVE_BASE_URL": os.environ["HEDDLED_TEST_MODEL_URL"],
        "LIVE_API_KEY": os.environ.get("HEDDLED_TEST_MODEL_KEY", ""),
    }
    with Heddled(tmp_path, environ) as heddled:
        heddled.tool(
            "lookup_invoice",
            description="Look up an invoice by its number.",
            type="lookup",
            input={"invoice_number": "string"},
            config={"table": {"F-2231": {"status": "unpaid", "amount_eur": 249}}},
        )
        model = "live/" + os.environ.get("HEDDLED_TEST_MODEL", "default")
        heddled.agent(model=model, tools=["lookup_invoice"], instructions="You help with invoices.")
        heddled.api.timeout = 300
        sent = heddled.api.send_message("Is invoice F-2231 paid?")

        shown = heddled.api.words_shown(sent["session_id"], on_first=lambda: None)

        answer = heddled.api.finished(sent)
        print(json.dumps(heddled.api.payloads(sent["session_id"], "model.responded"), indent=1))
        called = heddled.api.payloads(sent["session_id"], "tool.called")
        assert called[0]["arguments"] == {"invoice_number": "F-2231"}
        assert answer["status"] == "completed"
        assert shown.strip() == answer["reply"].strip()
        # Something that only the lookup could have told it.
        assert any(fact in answer["reply"].lower() for fact in ("unpaid", "not paid", "249"))
