"""An experiment as JUnit XML: a suite for each variant, and one for the gates."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from react_agent.files.output import Output
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.figures import GateResult
from react_agent.lab.scoring.results import Results
from react_agent.support.text import storable


def write_junit(output: Output, results: Results, gates: list[GateResult]) -> None:
    root = Element("testsuites", name="react-agent")
    for variant in results.manifest.variants:
        _add_variant(root, results, variant)
    if gates:
        suite = SubElement(root, "testsuite", name="gates")
        for gate in gates:
            on_model = f" on {gate.model}" if results.manifest.models else ""
            _add_case(suite, gate.name + on_model, gate.failure)
    for element in (root, *root):
        _set_counts(element)
    indent(root)
    with output.open() as file:
        file.write(tostring(root, "utf-8", xml_declaration=True))


def _add_variant(root: Element, results: Results, variant: StoredVariant) -> None:
    """Add a suite with a case for each question. A case passes only if all its runs are right."""
    title = storable(results.manifest.title(variant))
    suite = SubElement(root, "testsuite", name=title)
    shares_right = results.scores(variant, of=lambda score: score.right)
    for row in results.rows.values():
        share = shares_right.get(row.id)
        if share is None:
            _add_case(suite, row.question, "A service or the model was out.", kind="error")
        elif share < 1:
            _add_case(suite, row.question, f"{share:.0%} right. Expected: {row.expected}")
        else:
            _add_case(suite, row.question, problem=None)


def _set_counts(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    for attribute, tag in tags.items():
        count = len(element.findall(f".//{tag}"))
        element.set(attribute, str(count))


def _add_case(suite: Element, title: str, problem: str | None, kind: str = "failure") -> None:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=storable(title))
    if problem:
        SubElement(case, kind, message=storable(problem))
