import json

import pytest
from click.testing import CliRunner

from heddled.cli import heddled as command_line
from tests.support import kit
from tests.support.heddled import Files


@pytest.fixture
def home(tmp_path):
    files = Files(tmp_path)

    def run(line, code=0):
        done = CliRunner().invoke(command_line, line, env={"HEDDLED_ROOT": str(tmp_path)})
        assert done.exit_code == code, done.output
        return done.output

    files.run = run
    return files


def places(home):
    return [row["published"] for row in json.loads(home.run("versions helper --json"))]


def test_publish_roll_back_and_unpublish(home, far):
    kit.ruled(home, far, {"requires_approval": True})
    assert "Nothing was published. helper has no saved tests" in home.run("publish helper prod", 1)
    assert "The tests were overruled." in home.run("publish helper prod --reason Soon")
    assert "is already in prod" in home.run("publish helper prod")
    assert "no earlier version" in home.run("rollback helper prod", 1)

    kit.ruled(home, far)
    assert "LOOSENED  A rule was removed." in home.run("publish helper prod --force")
    assert "overruled" not in home.run("publish helper staging")
    assert places(home) == [["staging", "prod"], []]
    home.run("rollback helper prod")
    assert places(home) == [["staging"], ["prod"]]
    home.run("unpublish helper prod")
    assert places(home) == [["staging"], []]
    assert "nothing published in prod" in home.run("unpublish helper prod", 1)
    assert "nobody" in home.run("versions nobody", 1)
