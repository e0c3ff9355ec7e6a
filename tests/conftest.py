import gc
import os
import signal
from contextlib import ExitStack

import pytest

from tests.support.clock import FakeClock
from tests.support.compiled_sql import compiled_once
from tests.support.far_end import FarEnd
from tests.support.heddled import Command, Heddled
from tests.support.model_server import ModelServer
from tests.support.postgres import SHARED, drop_database_for, postgres
from tests.support.releasing import Owner
from tests.support.tls import trusting_nobody

# Only a real model can answer these, so they are collected only when one is named.
collect_ignore = [] if os.environ.get("HEDDLED_TEST_MODEL_URL") else ["live"]


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite")


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(50_000, 10, 100)
    running = ExitStack()
    config.add_cleanup(running.close)
    running.enter_context(trusting_nobody())
    running.enter_context(compiled_once())
    if config.getoption("database") == "postgresql" and SHARED not in os.environ:
        os.environ[SHARED] = running.enter_context(postgres()).url


def pytest_collection_modifyitems(config, items):
    if config.getoption("database") == "postgresql":
        items[:] = [item for item in items if not item.get_closest_marker("sqlite_only")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    home = (item.funcargs or {}).get("tmp_path")
    yield
    if home:
        drop_database_for(home)


@pytest.fixture
def model():
    """The service behind the models `scripted/...`."""
    with ModelServer() as server:
        yield server


@pytest.fixture
def far():
    with FarEnd() as server:
        yield server


@pytest.fixture
def heddled(tmp_path, model):
    with Heddled(tmp_path, {"SCRIPTED_BASE_URL": model.url}) as running:
        yield running


@pytest.fixture
def owner(heddled):
    return Owner(heddled)


@pytest.fixture
def command(tmp_path, model):
    made = Command(tmp_path, SCRIPTED_BASE_URL=model.url)
    yield made
    made.close()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With HEDDLED_TEST_NO_SKIPS set, a test that lacks a system program fails."""
    report = yield
    if report.skipped and os.environ.get("HEDDLED_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skips are forbidden in this run. {report.longrepr[2]}"
    return report


@pytest.fixture
def timed(tmp_path, model):
    """A Heddled whose clock stands still until `skip` moves it."""
    environ = {"SCRIPTED_BASE_URL": model.url, "TIMEZONE": "Europe/Amsterdam"}
    with Heddled(tmp_path, environ, FakeClock()) as running:
        yield running
