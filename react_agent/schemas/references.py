"""Following `$ref` within a document and to the files beside it. A URL is never fetched."""

import re
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from react_agent.files.documents import read_document
from react_agent.support.errors import UsageError

_LONGEST_CHAIN = 50


class RemoteReference(UsageError):
    """A `$ref` names a URL."""


class Located(NamedTuple):
    """A part of a document, with the file to which its own references are relative."""

    content: Any
    file: Path | None


class References:
    """With no `file`, the root came from a server, and may refer only to itself."""

    def __init__(self, root: Any, file: Path | None = None) -> None:
        self.file = file and file.resolve()
        self._documents = {self.file: root}
        self._targets: dict[tuple[str, Path | None], Located] = {}

    def follow(self, link: str, file: Path | None) -> Located:
        if (link, file) not in self._targets:
            self._targets[link, file] = self._find(link, file)
        return self._targets[link, file]

    def resolve(self, content: Any, file: Path | None) -> Located:
        """Follow references until the part is no longer one."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(link := content.get("$ref"), str):
                return Located(content, file)
            siblings = {key: value for key, value in content.items() if key != "$ref"}
            target, file = self.follow(link, file)
            content = target | siblings
        raise UsageError("its references lead round in a circle.")

    def _find(self, link: str, file: Path | None) -> Located:
        name, _, pointer = link.partition("#")
        if re.match(r"[a-zA-Z][\w+.-]+:|//", name):
            raise RemoteReference(
                f"the reference {link} is a URL, which is never fetched. Save that file beside "
                "this one, and refer to it by its path."
            )
        nothing = UsageError(f"the reference {link} leads to nothing.")
        if name and not file:
            raise nothing
        file = (file.parent / unquote(name)).resolve() if name and file else file
        if file not in self._documents:
            if not (document := file and read_document(file)):
                raise UsageError(f"the reference {link} is not to a JSON or YAML file.")
            self._documents[file] = document.content
        try:
            target = reduce(_child, pointer_keys(pointer), self._documents[file])
            return Located({} if target is True else dict(target), file)
        except (LookupError, TypeError, ValueError):
            raise nothing from None


def pointer_keys(pointer: str) -> tuple[str, ...]:
    """Split a JSON Pointer such as `/components/schemas/Pet` into its keys."""
    keys = map(unquote, pointer.split("/")[1:])
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in keys)


def _child(parent: Any, key: str) -> Any:
    return parent[int(key) if isinstance(parent, list) or key not in parent else key]
