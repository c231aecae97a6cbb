"""Reading the JSON and YAML files that declare tools."""

import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from react_agent.files.reading import decode_utf8, read_bytes
from react_agent.support.errors import UsageError
from react_agent.support.text import one_line

MAX_DOCUMENT_BYTES = 20_000_000
_LONGEST_WITH_COMMENTS = 300_000  # The json5 parser is slow, and only configs have comments.
_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml")
# PyYAML follows YAML 1.1, in which NO is false, 1:30 is 90 and 010 is 8. OpenAPI uses YAML 1.2.
_YAML_1_2 = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)|0x[0-9a-fA-F]+",
    "float": r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class Document(NamedTuple):
    path: Path
    content: Any


def is_file(item: str) -> bool:
    return bool(re.search(r"(?i)\.(py(:[^:/\\]*)?|jsonc?|ya?ml)$", item))


def read_document(name: str | Path) -> Document | None:
    """Read the file, or return None if its name is not that of a JSON or YAML file."""
    path = Path(name).expanduser()
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        return None
    text = decode_utf8(read_bytes(path, MAX_DOCUMENT_BYTES), name)
    try:
        if "json" in suffix:
            return Document(path, _parse_json(text))
        return Document(path, _parse_yaml(text, path))
    except UsageError:
        raise
    except (ValueError, RecursionError) as error:
        cause = one_line(str(error))
        raise UsageError(f"{path} is not valid {suffix[1:].upper()}: {cause}.") from None


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        import json5

        if len(text) <= _LONGEST_WITH_COMMENTS:
            with suppress(ValueError):
                return json5.loads(text)
        raise


def _parse_yaml(text: str, path: Path) -> Any:
    import yaml

    try:
        return yaml.load(text, _yaml_loader())
    except yaml.MarkedYAMLError as error:  # Its own text quotes the line, which may hold a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise ValueError(error) from None


@cache
def _yaml_loader() -> Any:
    import yaml

    # The C parser is fast. The C composer would crash on deep nesting, where Python's raises.
    class Loader(yaml.composer.Composer, yaml.CSafeLoader):
        def __init__(self, text: str) -> None:
            yaml.CSafeLoader.__init__(self, text)
            yaml.composer.Composer.__init__(self)

    Loader.yaml_implicit_resolvers = {}
    for kind, pattern in _YAML_1_2.items():
        tag = f"tag:yaml.org,2002:{kind}"
        Loader.add_implicit_resolver(tag, re.compile(rf"(?:{pattern})\Z"), None)
    return Loader
