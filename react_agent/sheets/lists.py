"""Lists as people keep them: Markdown, or plain text with numbers and bullets."""

import re
from typing import Any

from react_agent.sheets.tables import Row
from react_agent.support.errors import UsageError, warn
from react_agent.support.text import clip, fold

MAX_MARKDOWN = 5_000_000  # In characters.
# A number must be set apart, since 1984 and 2.43 may begin a title.
_MARKER = re.compile(
    r"\s*(?:[-*+]\s+|[・•●○■□☐☑✓]\s*|[①-⑳]\s*|[(（]\d{1,3}[)）]\s*|\d{1,4}(?:[.．](?![\d.])|[)）、])\s*)?"
    r"(?:\[[ xX]\]\s+)?"
)
_MARKDOWN_LINE = re.compile(
    r"(?m)^(?:#{1,6} |[ |:]*-{3,}[ :]*\||\s*(?:[-*+]|\d+\.) .*(?:\]\(|\*\*))"
)
LINKS = "\0links"  # No heading of a table can be this.
_TASK_BOX = re.compile(r"^\[[ xX]\]\s+")
_MARKED = ("link", "strong", "em")
_LONGEST_TAIL = 30  # After a link, a few words may be its author. More are a remark.


def without_marker(line: str) -> str:
    """Take a list's number, bullet or task box off a line."""
    return (_MARKER.sub("", line, count=1) or line).strip()


def is_markdown(text: str, name: str) -> bool:
    is_table = name.lower().endswith((".csv", ".tsv"))
    has_markup = not is_table and _MARKDOWN_LINE.search(text[:50_000])
    return name.lower().endswith((".md", ".markdown")) or bool(has_markup)


def markdown_records(
    text: str, name: str, heading: str, *, as_typed: bool = False
) -> list[dict[str, str]]:
    """Return each table row by its headings, and each list item under the given heading.

    With `as_typed`, a text keeps its markup. Otherwise a record has its links' addresses as LINKS.
    """
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    if len(text) > MAX_MARKDOWN:
        raise UsageError(f"{name} is longer than the limit of {MAX_MARKDOWN:,} characters.")
    text = re.sub(r"(?s)\A---\r?\n.*?\n---\r?\n", "", text)  # Front matter lists no books.
    records, prose = list[dict[str, str]](), list[str]()
    read = _source if as_typed else _plain
    for node in SyntaxTreeNode(MarkdownIt("gfm-like", {"linkify": False}).parse(text)).walk():
        if node.type == "table":
            top, *lines = (row for row in node.walk() if row.type == "tr")
            header = list(map(_plain, top.children))
            for line in lines:
                record = dict(zip(header, map(read, line.children), strict=True))
                records.append(record if as_typed else record | _links(line))
        elif node.type == "paragraph" and node.parent and node.parent.type == "list_item":
            if node.previous_sibling:
                continue
            if as_typed:
                records.append({heading: _TASK_BOX.sub("", _unwrapped(_source(node)))})
            else:
                records.append({heading: _item(node)} | _links(node))
        elif node.type == "paragraph":
            prose += read(node).splitlines()
    if not records:
        return [{heading: without_marker(line)} for line in prose]
    if prose:
        warn(f"{name}: {len(prose)} lines are in no list or table, such as: {clip(prose[0], 40)}")
    return records


def as_rows(records: list[dict[str, str]]) -> list[Row]:
    """Return a header and the rows. Headings that differ only in case or width are one."""
    headings = {fold(key): key for record in records[::-1] for key in record}
    order = list(dict.fromkeys(fold(key) for record in records for key in record))
    by_key = ({fold(key): text for key, text in record.items()} for record in records)
    header = [headings[key] for key in order]
    return [header, *([row.get(key, "") for key in order] for row in by_key)]


def _source(node: Any) -> str:
    return "".join(child.content for child in node.children).strip()


def _unwrapped(text: str) -> str:
    """Join the lines of an item. Japanese has no space where a line was broken."""
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[^\x00-\x7f])\n\s*(?=[^\x00-\x7f])", "", text))


def _links(node: Any) -> dict[str, str]:
    addresses = [str(part.attrs["href"]) for part in node.walk() if part.type == "link"]
    return {LINKS: " ".join(addresses)} if addresses else {}


def _item(paragraph: Any) -> str:
    """Return an item's first line. A link or an emphasis that opens it may be all of the title."""
    line = without_marker(_plain(paragraph).partition("\n")[0])
    marked = [node for node in paragraph.children[0].children if node.type in _MARKED]
    title = _plain(marked[0]) if marked else ""
    if title and line.startswith(title):
        for remark in map(_plain, marked[1:]):  # What is marked later is a remark, or a shop.
            line = (
                title + line.removeprefix(title).replace(remark, "", 1).removesuffix("()").rstrip()
            )
    if not (title and line.startswith(title)) or len(line) - len(title) <= _LONGEST_TAIL:
        return line
    tail = re.split(r" [-–—] |[:：。.] ?(?=\S{2})", line.removeprefix(title))
    return f"{title}{tail[0][: _LONGEST_TAIL * 2]}".strip()


def _plain(node: Any) -> str:
    text = ""
    for part in node.walk():
        if part.type in ("text", "code_inline") and part.parent.type != "image":
            text += part.content
        elif part.type in ("softbreak", "hardbreak"):
            text += "\n"
    return text.strip()
