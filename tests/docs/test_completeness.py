"""Whatever a user can type is in the manual, on the page where they would look it up."""

import ast
import importlib
import re

import click

from heddled.cli import heddled as command_line
from heddled.definitions import skill_file, tool_kinds
from heddled.definitions.known_settings import SETTINGS
from heddled.record.events import PAYLOADS
from heddled.web.site import make_site
from tests.support.manual import ROOT, code_spans, commands_under, names_in

# The first that fits a reader's path says where its keys are explained.
KEYS_EXPLAINED_IN = {
    "replay/": ["reference/test-file.md"],
    "workflows/": ["workflows.md"],
    "tool_": ["reference/tool-file.md"],
    "sign_ins": ["reference/tool-file.md"],
    "policy_": ["rules.md"],
    "trigger_": ["files-and-triggers.md", "files-and-triggers/mail.md"],
    "destinations": ["files-and-triggers.md"],
    "mounts": ["reference/agent-file.md", "other-systems/mcp.md"],
    "": ["reference/agent-file.md"],
}


def sources(*patterns):
    return {file: file.read_text("utf-8") for each in patterns for file in ROOT.glob(each)}


def test_every_setting_is_documented():
    assert {setting.name for setting in SETTINGS} - {*code_spans("reference/settings.md")} == set()


def test_every_environment_variable_is_documented():
    code = "\n".join(sources("heddled/**/*.py", "install.*", "docker-compose.yml").values())
    used = set(re.findall(r"\bHEDDLED_[A-Z_]+|(?<=environ\.get\(\")[A-Z_]+(?=\")", code))
    not_ours = {"PATH", "PYTHONPATH", "HEDDLED_AUTH"}  # the last is in a set-up for MCP clients
    documented = {name.upper() for name in names_in("reference/settings.md")}
    assert "HEDDLED_ROOT" in used and used - not_ours - documented == set()


def test_every_event_is_documented():
    assert set(PAYLOADS) - set(code_spans("reference/routes.md")) == set()


def test_every_command_and_option_is_documented():
    spans, missing = code_spans("reference.md"), []
    for name, command in commands_under(command_line):
        shown = [span for span in spans if f"{span} ".startswith(f"{name} ")]
        if not shown:
            missing.append(name)
        words = re.findall(r"--[\w-]+", " ".join(shown + [s for s in spans if s.startswith("--")]))
        options = (max(p.opts, key=len) for p in command.params if isinstance(p, click.Option))
        missing += [f"{name} {option}" for option in options if option not in words]
    assert missing == []


def test_every_route_is_documented_and_no_other():
    """The console's own pages count by the first word of their address."""
    spans = code_spans("reference/routes.md")
    listed = {span for span in spans if re.match(r"[A-Z]+ /", span)}
    sections = {span.split("/")[1] for span in spans if span.startswith("/")}
    served, wanted = set(), set()
    for route in make_site().routes:
        for handler in route.route_handlers:
            these = {f"{method} {route.path_format}" for method in handler.http_methods}
            served |= these
            access = handler.opt.get("access")
            inside = ".console." in handler.fn.__module__ and access and access.roles
            if not (inside and route.path_format.split("/")[1] in sections):
                wanted |= {each for each in these if not each.startswith(("OPTIONS", "HEAD"))}
    assert wanted - listed == set()
    assert listed - served == set()


def keys_in(node, module, tree):
    """What an expression in a reader can hold: by its value, or else by its parts."""
    try:
        return list(eval(ast.unparse(node), vars(module)))
    except NameError:
        pass
    match node:
        case ast.Tuple(parts):
            plain = [part.value for part in parts if isinstance(part, ast.Constant)]
            spread = (part.value for part in parts if isinstance(part, ast.Starred))
            return plain + [key for part in spread for key in keys_in(part, module, tree)]
        case ast.Subscript(ast.Name(table)):
            return [key for keys in vars(module)[table].values() for key in keys]
        case ast.Name(name):
            (given,) = (
                each.value
                for each in ast.walk(tree)
                if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == name
            )
            return keys_in(given, module, tree)
    raise AssertionError(f"Cannot tell the keys in {module.__name__}: {ast.unparse(node)}")


def keys_read_by(file, source):
    """A reader accepts a key only by passing it to `Field.section`."""
    module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "section":
            yield from keys_in(node.args[0], module, tree)


def test_every_key_of_every_file_is_documented():
    read, missing = set(), []
    for file, source in sources("heddled/definitions/**/*.py", "heddled/replay/*.py").items():
        if ".section(" in source:
            path = file.relative_to(ROOT).as_posix()
            pages = next(pages for part, pages in KEYS_EXPLAINED_IN.items() if part in path)
            keys = set(keys_read_by(file, source))
            read |= keys
            missing += [f"{key} in {pages[0]}" for key in sorted(keys - names_in(*pages))]
    assert {"model", "per_seconds", "settle", "audience", "tries", "hides"} <= read
    assert missing == []


def test_every_kind_of_action_and_key_of_a_skill_is_documented():
    assert set(tool_kinds.KINDS) - names_in("reference/tool-file.md") == set()
    assert {*skill_file.KEYS, *skill_file.LABELS} - names_in("actions/skills.md") == set()
