import pytest
import yaml
from msgspec import structs

from heddled.authoring.comparing import compare
from heddled.authoring.file_diffs import file_diffs
from heddled.definitions.sources import pin
from heddled.definitions.versions import load_version

DAILY = {"schedule": "0 8 * * *", "message": "Go."}
TOOL = {"description": "Looks.", "type": "text", "config": {"text": "Found."}}


def version(channels=("webchat",), tool=(), **keys):
    adapters = {"channels": list(channels), "tools": ["look"]}
    agent = {"model": "mock/echo", "instructions": "Help out.", "adapters": adapters, **keys}
    files = {"agents/helper.yaml": agent, "tools/look/tool.yaml": {**TOOL, **dict(tool)}}
    return load_version("helper", [pin(p, yaml.dump(keys).encode()) for p, keys in files.items()])


@pytest.mark.parametrize(
    ("old", "new", "words", "effect"),
    [
        ({}, {"triggers": [DAILY]}, "A trigger was added.", "neither"),
        ({"triggers": [DAILY]}, {}, "A trigger was removed.", "neither"),
        (
            {"triggers": [DAILY]},
            {"triggers": [{**DAILY, "message": "Stop."}]},
            "After: ",
            "neither",
        ),
        ({}, {"channels": ["webchat", "webhook"]}, "It can now be reached from", "loosened"),
        ({"channels": ["webchat", "chat"]}, {}, "It can no longer be reached from", "stricter"),
        ({"chat": {"people": ["sam"]}}, {}, "Before: sam. After: everyone", "loosened"),
        ({"tool": {"read_only": False}}, {"tool": {"read_only": True}}, "only reading", "loosened"),
        ({"tool": {"read_only": True}}, {"tool": {"read_only": False}}, "holds it", "loosened"),
        ({"tool": {"untrusted": True}}, {}, "no longer counts as outside words", "loosened"),
        ({}, {"tool": {"untrusted": True}}, "now counts as outside words", "stricter"),
    ],
)
def test_a_change_in_words(old, new, words, effect):
    first = compare(version(**old), version(**new))[0]
    assert (words in str(first), first.effect) == (True, effect), first


def test_a_file_that_is_not_text_is_only_named():
    old, new = (
        structs.replace(version(), files=(pin("a.xlsx", b"PK\0" + n),)) for n in (b"1", b"2")
    )
    (diff,) = file_diffs(old, new)
    assert (diff.path, diff.how, diff.lines) == ("a.xlsx", "changed", [])
    assert "not a text file" in diff.note
