"""LangChain's own wording of the 2023 prompt, which `legacy@1` borrows and does not copy."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_VARIABLES = {
    "tool_names": "{{ tool_names }}",
    "input": "{{ question }}",
    "agent_scratchpad": "{{ scratchpad }}",
}


def fill_in(template: str) -> str:
    if "${langchain." in template:
        for name, text in _wording().items():
            template = template.replace(f"${{langchain.{name}}}", text)
    return template


@cache
def _wording() -> dict[str, str]:
    # Importing this file would import the whole package; running it alone takes no time.
    package = find_spec("langchain_classic")
    assert package and package.origin
    constants = runpy.run_path(str(Path(package.origin).parent / "agents/mrkl/prompt.py"))
    names = ("PREFIX", "FORMAT_INSTRUCTIONS", "SUFFIX")
    return {name: constants[name].format(**_VARIABLES) for name in names}
