"""An experiment as JUnit XML: a suite for each variant, and one for the gates."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from react_agent.files.output import Output
from react_agent.lab.scoring.figures import GateResult
from react_agent.lab.scoring.results import Results
from react_agent.support.text import storable


def write_junit(output: Output, results: Results, gates: list[GateResult]) -> None:
    root = Element("testsuites", name="react-agent")
    for variant in results.manifest.variants:
        suite = SubElement(root, "testsuite", name=storable(results.manifest.title(variant)))
        right = results.scores(variant, lambda score: score.right)
        for row in results.rows.values():
            if (share := right.get(row.id)) is None:
                _add_case(suite, row.question, "A service or the model was out.", "error")
            else:
                failure = f"{share:.0%} right. Expected: {row.expected}"
                _add_case(suite, row.question, failure if share < 1 else None)
    if gates:
        suite = SubElement(root, "testsuite", name="gates")
        for gate in gates:
            on_model = f" on {gate.model}" if results.manifest.models else ""
            _add_case(suite, gate.name + on_model, gate.failure)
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
