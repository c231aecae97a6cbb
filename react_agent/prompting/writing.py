"""A prompt set as a file to edit."""

from collections.abc import Mapping
from typing import Any

import tomli_w

from react_agent.prompting.checking import FORMAT
from react_agent.prompting.prompt_set import PromptSet

_HEADER = """\
# Edit freely, and pass this file to --prompt. What you delete is taken from `extends`.
# The template and the messages are Jinja; descriptions are plain text.
"""


def to_toml(content: Mapping[str, Any]) -> str:
    return tomli_w.dumps(content, multiline_strings=True)


def editable_copy(source: PromptSet) -> str:
    extends = {"extends": source.shipped} if source.shipped else {}
    return _HEADER + to_toml({"format": FORMAT, **extends, **source.content})
