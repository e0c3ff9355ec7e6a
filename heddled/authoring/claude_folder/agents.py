"""A subagent's Markdown file as an agent. It never gets an action that the original lacked."""

import posixpath
import re
from collections.abc import Collection

from heddled.authoring.claude_folder.drafts import Draft, LeftOut, clipped, read_marked
from heddled.authoring.claude_folder.finding import Found
from heddled.authoring.subjects import Subject
from heddled.definitions.agent_file import MAX_STEPS
from heddled.definitions.editing import write_document
from heddled.definitions.front_matter import Marked
from heddled.definitions.names import as_skill_name, name_fault
from heddled.definitions.problems import quoted
from heddled.policies.words import listed
from heddled.record.calls import Json

_STAND_IN = "mock/echo"
_MODELS = {"sonnet": "claude-sonnet-4-6", "haiku": "claude-haiku-5-5", "opus": "claude-opus-5-6"}
_BUILT_INS = {
    "WebFetch": "read_page",
    "WebSearch": "web_search",
    "AskUserQuestion": "ask_user",
    "TodoWrite": "plan",
}
_READING, _WRITING = {"Read", "Glob", "Grep", "LS"}, {"Write", "Edit", "MultiEdit"}
_CARRIED = ("name", "description", "model", "tools", "disallowedtools", "skills", "maxturns")
_ONLY_A_LOOK = ("color",)
_DESCRIPTION = 300
_EXAMPLES = re.compile(r"\\n|<example>|\bExamples?:")


def from_agent(found: Found, path: str, skills: Collection[str], model: str | None) -> Draft:
    """`skills` are those that it may be given. `model` takes the place of its own."""
    marked, _ = read_marked(found.source, path)
    words = marked.entries["name"].word if "name" in marked.entries else ""
    words = words or posixpath.basename(path)[: -len(".md")]
    name = as_skill_name(words) if name_fault(words) else words
    if fault := name_fault(name or words):
        raise LeftOut(" ".join(fault))
    draft = Draft(Subject("agent", name))
    document = {
        "name": name,
        "description": clipped(_EXAMPLES.split(marked.text("description"))[0], _DESCRIPTION),
        "model": model or _model(draft, marked),
        "instructions": f"./{name}.md",
        "max_steps": _steps(marked),
        "skills": _skills(draft, marked, skills),
        **_abilities(draft, marked),
    }
    draft.lose_keys(
        marked, (key for key in marked.entries if key not in (*_CARRIED, *_ONLY_A_LOOK))
    )
    draft.files[f"agents/{name}.md"] = f"{marked.body.strip()}\n".encode()
    draft.files[f"agents/{name}.yaml"] = write_document({k: v for k, v in document.items() if v})
    return draft


def _model(draft: Draft, marked: Marked) -> str:
    word = marked.entries["model"].word.lower() if "model" in marked.entries else ""
    if word in _MODELS or re.fullmatch(r"claude-[\w.-]+", word):
        return f"anthropic/{_MODELS.get(word, word)}"
    draft.losses.append("It names no model that Heddled knows, so it has the stand-in for now.")
    return _STAND_IN


def _steps(marked: Marked) -> int | None:
    digits = re.match(r"[0-9]{1,9}", marked.text("maxturns"))
    return min(int(digits[0]), MAX_STEPS) if digits else None


def _skills(draft: Draft, marked: Marked, known: Collection[str]) -> list[str]:
    wanted = list(dict.fromkeys(map(as_skill_name, _words(marked, "skills"))))
    if missing := [quoted(name) for name in wanted if name not in known]:
        draft.losses.append(f"It does without {listed(missing)}, which did not come with it.")
    return [name for name in wanted if name in known]


def _abilities(draft: Draft, marked: Marked) -> dict[str, Json]:
    refused = {word.partition("(")[0] for word in _words(marked, "disallowedtools")}
    tools = [word for word in _words(marked, "tools") if word not in refused]
    if "tools" not in marked.entries:
        draft.losses.append("It lists no tools, so it has no actions until you give it some.")
    if lost := [quoted(t) for t in tools if t not in (*_BUILT_INS, *_READING, *_WRITING, "Skill")]:
        draft.losses.append(f"It has no action in place of {listed(lost)}.")
    reads, writes = (not kind.isdisjoint(tools) for kind in (_READING, _WRITING))
    if reads or writes:
        draft.losses.append(f"It sees only work/{draft.subject.name}, not the project's files.")
    denied = ["write_file"] * (reads and not writes) + ["read_file"] * (writes and not reads)
    return {
        "workspace": reads or writes,
        "adapters": {
            "channels": ["webchat"],
            "tools": [ours for theirs, ours in _BUILT_INS.items() if theirs in tools],
        },
        "policies": [{"tool": tool, "deny": True} for tool in denied],
    }


def _words(marked: Marked, key: str) -> list[str]:
    """Between commas or spaces, apart from those in brackets, as in `Bash(git add, git log)`."""
    text = ", ".join(marked.entries[key].words) if key in marked.entries else ""
    return re.findall(r"[^\s,()\"']+(?:\([^)]{0,200}\))?", text)
