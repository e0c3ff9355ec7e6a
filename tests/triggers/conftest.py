import pytest

from tests.support.unattended import Unattended


@pytest.fixture
def night(timed):
    return Unattended(timed)
