"""What an agent or a tool may be called."""

import re
import unicodedata

from heddled.definitions.problems import quoted
from heddled.record.errors import BadInput

# Model services take 64 characters in a tool's name, and a mounted agent gains `ask_`.
MAX_NAME_LENGTH = 60
MAX_SKILL_NAME_LENGTH = 64
OWN_COMMANDS = ("new", "status", "stop", "help", "steer", "start", "link", "tool")
WORKSPACE_TOOLS = ("list_files", "read_file", "write_file")
RESERVED_TOOL_NAMES = frozenset({"read_result", "find_tools", "ask_user", *WORKSPACE_TOOLS})

_NAME = re.compile(rf"[a-z][a-z0-9_-]{{0,{MAX_NAME_LENGTH - 1}}}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")


def name_fault(name: str) -> tuple[str, str] | None:
    """Why this cannot be a name, and the fix."""
    if _WINDOWS_DEVICE.fullmatch(name):
        return f"Windows allows no file called {quoted(name)}.", "Choose another name."
    if _NAME.fullmatch(name):
        return None
    return (
        f"{quoted(name)} cannot be a name.",
        f"Start with a letter and use at most {MAX_NAME_LENGTH} lowercase letters, digits, "
        f"'_' and '-', such as '{_tidied(name)}'.",
    )


def tool_name_fault(name: str) -> tuple[str, str] | None:
    if name in RESERVED_TOOL_NAMES:
        return f"'{name}' is one of Heddled's own actions.", "Choose another name."
    return name_fault(name)


def skill_name_fault(name: str) -> tuple[str, str] | None:
    if name in OWN_COMMANDS:
        return f"/{name} is one of Heddled's own commands.", "Choose another name."
    if _WINDOWS_DEVICE.fullmatch(name):
        return name_fault(name)
    if name and name == as_skill_name(name):
        return None
    return (
        f"{quoted(name)} cannot be a skill's name.",
        f"Use at most {MAX_SKILL_NAME_LENGTH} lowercase letters and digits, with single hyphens "
        f"between words, such as '{as_skill_name(name) or 'weekly-report'}'.",
    )


def as_skill_name(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words[:200]).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:MAX_SKILL_NAME_LENGTH].rstrip("-")


def check_skill_name(name: str) -> None:
    if fault := skill_name_fault(name):
        raise BadInput(" ".join(fault))


def check_name(name: str) -> None:
    if fault := name_fault(name):
        raise BadInput(" ".join(fault))


def check_tool_name(name: str) -> None:
    if fault := tool_name_fault(name):
        raise BadInput(" ".join(fault))


def _tidied(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name[:200]).encode("ascii", "ignore").decode().lower()
    joined = "_".join(re.findall(r"[a-z0-9]+", plain)).lstrip("0123456789_")
    return joined[:MAX_NAME_LENGTH] or "billing_support"


def is_model_name(name: str) -> bool:
    return re.fullmatch(r"[a-z0-9][a-z0-9_-]*/\S+", name) is not None and name.isprintable()
