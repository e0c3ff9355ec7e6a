import pytest

from tests.support.asking import Asking
from tests.support.browser import chromium, window
from tests.support.far_end import FarEnd
from tests.support.heddled import Heddled
from tests.support.model_server import ModelServer


# Playwright keeps an event loop running on this thread, so it must be gone before async tests run.
@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def heddled(tmp_path, model):
    with Heddled(tmp_path, {"VLLM_BASE_URL": model.url}) as heddled:
        heddled.agent(model="vllm/scripted")
        yield heddled


@pytest.fixture
def page(browser, heddled):
    with window(browser, heddled) as page:
        yield page


@pytest.fixture
def asking(heddled, model, far):
    with FarEnd() as hook:
        yield Asking(heddled, model, far, hook, "vllm/scripted")
