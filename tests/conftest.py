import os

import pytest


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
