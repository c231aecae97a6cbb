"""LangChain's own wording of the 2023 prompt, which `legacy@1` borrows and does not copy."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def with_langchains_wording(template: str) -> str:
    """Fill in LangChain's own words of 2023, which `legacy@1` borrows and does not copy."""
    if "${langchain." not in template:
        return template
    # Importing this file would import the whole package; running it alone takes no time.
    package = find_spec("langchain_classic")
    assert package and package.origin
    constants = runpy.run_path(str(Path(package.origin).parent / "agents/mrkl/prompt.py"))
    ours = {"tool_names": "tool_names", "input": "question", "agent_scratchpad": "scratchpad"}
    variables = {theirs: f"{{{{ {own} }}}}" for theirs, own in ours.items()}
    for name in ("PREFIX", "FORMAT_INSTRUCTIONS", "SUFFIX"):
        template = template.replace(f"${{langchain.{name}}}", constants[name].format(**variables))
    return template
