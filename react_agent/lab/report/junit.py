"""An experiment as JUnit XML: a suite for each variant, and one for the gates."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from react_agent.lab.scoring.results import Results
from react_agent.support.output import Output
from react_agent.support.text import storable


def write_junit(output: Output, results: Results, gates: Sequence[Mapping[str, Any]]) -> None:
    root = Element("testsuites", name="react-agent")
    for variant in results.by_variant:
        suite = SubElement(root, "testsuite", name=storable(variant))
        right = results.scores(variant, lambda score: score.right)
        for row, (question, label) in results.rows.items():
            if row not in right:
                _add_case(suite, question, "A service or the model was out.", "error")
            else:
                failure = f"{right[row]:.0%} right. Expected: {label}"
                _add_case(suite, question, failure if right[row] < 1 else None)
    if gates:
        suite = SubElement(root, "testsuite", name="gates")
        for gate in gates:
            _add_case(suite, gate["name"], gate["failure"])
    for part in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            part.set(count, str(len(part.findall(f".//{tag}"))))
    indent(root)
    with output.open() as file:
        file.write(tostring(root, "utf-8", xml_declaration=True))


def _add_case(suite: Element, title: str, problem: str | None, kind: str = "failure") -> None:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=storable(title))
    if problem:
        SubElement(case, kind, message=storable(problem))
