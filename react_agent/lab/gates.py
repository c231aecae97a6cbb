"""An experiment as a CI job: the gates that can fail it, and its JUnit file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from react_agent.lab.results import Results, shares
from react_agent.support.files import replacing
from react_agent.support.text import storable


class Gate(NamedTuple):
    name: str
    failure: str | None


def gates(
    summary: Mapping[str, Any], *, fail_if_worse: bool, min_accuracy: float | None
) -> Iterator[Gate]:
    against_saved = any("vs_saved" in variant for variant in summary["variants"])
    key, other = (
        ("vs_saved", "its saved runs") if against_saved else ("vs_baseline", "the baseline")
    )
    for variant in summary["variants"]:
        name, accuracy = variant["name"], variant["accuracy"] or 0
        if fail_if_worse and (found := variant.get(key)):
            failure = f"{name} is worse than {other}, by {-100 * found['diff']:.0f} points."
            yield Gate(
                f"{name} is no worse than {other}", failure if found["verdict"] == "worse" else None
            )
        if min_accuracy is not None:
            failure = f"{name} is {accuracy:.1%} right, which is below {min_accuracy:.1%}."
            yield Gate(
                f"{name} is at least {min_accuracy:.0%} right",
                failure if accuracy < min_accuracy - 1e-9 else None,
            )


def write_junit(path: Path, results: Results, checked: list[Gate]) -> None:
    """A suite for each variant, with a case for each question; and a suite for the gates."""
    root = Element("testsuites", name="react-agent")

    def add_suite(name: str, cases: list[tuple[str, str | None, str | None]]) -> None:
        suite = SubElement(root, "testsuite", name=storable(name))
        for title, kind, message in cases:
            case = SubElement(suite, "testcase", classname=storable(name), name=storable(title))
            if kind:
                SubElement(case, kind, message=storable(message or ""))

    for name, questions in results.by_variant.items():
        right, cases = shares(questions), list[tuple[str, str | None, str | None]]()
        for row, (question, label) in results.rows.items():
            if row not in right:
                cases.append((question, "error", "A service or the model was out."))
            else:
                cases.append(
                    (
                        question,
                        "failure" if right[row] < 1 else None,
                        f"{right[row]:.0%} right. Expected: {label}",
                    )
                )
        add_suite(name, cases)
    if checked:
        add_suite(
            "gates", [(gate.name, gate.failure and "failure", gate.failure) for gate in checked]
        )
    for part in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            part.set(count, str(len(part.findall(f".//{tag}"))))
    indent(root)
    with replacing(path) as file:
        file.write(tostring(root, "utf-8", xml_declaration=True))
