"""Runs as JUnit XML, which every CI service shows."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from heddled.replay.tally import Tally

_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_junit(runs: Sequence[Tally], refusals: Mapping[str, str]) -> bytes:
    """`refusals` says, by agent, why its tests could not start."""
    root = Element("testsuites", name="heddled")
    for run in runs:
        _add_suite(root, run)
    for agent, reason in refusals.items():
        suite = SubElement(root, "testsuite", name=agent)
        case = SubElement(suite, "testcase", classname=agent, name="Its tests can start")
        SubElement(case, "error", message=reason).text = reason
    for group in (root, *root):
        for figure, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(figure, str(len(list(group.iter(tag)))))
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _add_suite(root: Element, run: Tally) -> None:
    seconds = sum(line.duration_ms for line in run.results) / 1000
    suite = SubElement(root, "testsuite", name=run.agent, time=f"{seconds:.3f}")
    suite.set("timestamp", run.started_at[:19])
    properties = SubElement(suite, "properties")
    for name, value in (("version", run.version), ("model", run.model)):
        if value:
            SubElement(properties, "property", name=name, value=value)
    seen: dict[str, int] = {}
    for line in run.results:
        # CI services merge cases of one name, and a pass could then hide a failure.
        seen[line.name] = count = seen.get(line.name, 0) + 1
        name = line.name if count == 1 else f"{line.name} ({count})"
        case = SubElement(suite, "testcase", classname=run.agent, name=name)
        case.set("time", f"{line.duration_ms / 1000:.3f}")
        if not line.passed:
            why = line.difference or "The run was stopped before this test."
            SubElement(case, "failure" if line.difference else "error", message=why).text = why
