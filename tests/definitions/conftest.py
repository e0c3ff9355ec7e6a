import textwrap

import pytest

from heddled.definitions.catalogue import Catalogue
from heddled.definitions.home import Home
from heddled.definitions.problems import InvalidDefinition
from heddled.definitions.starter_files import starter

MOUNTS_STARTER_TOOLS = "model: mock/echo\nadapters: {tools: [lookup_invoice, issue_refund]}\n"


class Folder:
    """A home on disk that holds the starter, with a catalogue whose clock the test moves."""

    def __init__(self, root):
        self.root = root
        self.now = 0.0
        self.catalogue = Catalogue(Home(root), monotonic=lambda: self.now)
        self.write_all(starter())

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return file

    def write_all(self, files):
        for path, content in files.items():
            self.write(path, content)

    def agent(self, content):
        self.write("agents/x.yaml", content)
        return self.catalogue.version("x").agent

    def tool(self, content):
        self.write("tools/x/tool.yaml", content)
        return self.catalogue.tool("x")

    def policy(self, rule):
        """The rule, which is on line 3, of an agent that has the starter's tools."""
        return self.agent(f"{MOUNTS_STARTER_TOOLS}policies: [{{{rule}}}]\n").policies[0]

    def refusal(self, read, content):
        """The one error for which `read` refuses this content, as `check` prints it."""
        with pytest.raises(InvalidDefinition) as raised:
            read(content)
        problems = raised.value.problems
        assert len(problems) == 1, "\n".join(map(str, problems))
        assert problems[0].fix
        assert problems[0] in self.catalogue.check()
        return str(problems[0])


@pytest.fixture
def home(tmp_path):
    return Folder(tmp_path)
