import pytest

from heddled.turns import operating
from tests.support.crew import Crew


@pytest.fixture
def crew(heddled, model, far):
    return Crew(heddled, model, far)


@pytest.fixture
def retry(heddled, owner):
    def retry(answer):
        turn = owner.do(operating.retry, answer["session_id"], answer["turn_id"], "owner")
        return heddled.api.finished({"session_id": turn.session_id, "turn_id": turn.id})

    return retry
