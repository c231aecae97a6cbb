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
    if name.lower().endswith((".md", ".markdown")):
        return True
    if name.lower().endswith((".csv", ".tsv")):
        return False
    return bool(_MARKDOWN_LINE.search(text[:50_000]))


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
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(text)
    records: list[dict[str, str]] = []
    prose: list[str] = []
    for node in SyntaxTreeNode(tokens).walk():
        is_in_item = node.parent and node.parent.type == "list_item"
        if node.type == "table":
            records += _table_records(node, as_typed=as_typed)
        elif node.type == "paragraph" and not is_in_item:
            prose += _text(node, as_typed=as_typed).splitlines()
        elif node.type == "paragraph" and not node.previous_sibling:
            records.append(_item_record(node, heading, as_typed=as_typed))
    if not records:
        return [{heading: without_marker(line)} for line in prose]
    if prose:
        warn(f"{name}: {len(prose)} lines are in no list or table, such as: {clip(prose[0], 40)}")
    return records


def as_rows(records: list[dict[str, str]]) -> list[Row]:
    """Return a header and the rows. Headings that differ only in case or width are one."""
    headings: dict[str, str] = {}  # The first spelling of each, by its folded form.
    folded_records = []
    for record in records:
        spellings = {fold(key): key for key in record}
        for folded, key in spellings.items():
            headings.setdefault(folded, key)
        folded_records.append({fold(key): text for key, text in record.items()})
    rows = [list(headings.values())]
    for record in folded_records:
        rows.append([record.get(folded, "") for folded in headings])
    return rows


def _table_records(table: Any, *, as_typed: bool) -> list[dict[str, str]]:
    top, *rows = (node for node in table.walk() if node.type == "tr")
    header = [_plain(cell) for cell in top.children]
    records = []
    for row in rows:
        texts = [_text(cell, as_typed=as_typed) for cell in row.children]
        record = dict(zip(header, texts, strict=True))
        if not as_typed:
            record |= _links(row)
        records.append(record)
    return records


def _item_record(paragraph: Any, heading: str, *, as_typed: bool) -> dict[str, str]:
    if as_typed:
        text = _unwrapped(_source(paragraph))
        return {heading: _TASK_BOX.sub("", text)}
    return {heading: _item(paragraph)} | _links(paragraph)


def _text(node: Any, *, as_typed: bool) -> str:
    return _source(node) if as_typed else _plain(node)


def _source(node: Any) -> str:
    return "".join(child.content for child in node.children).strip()


def _unwrapped(text: str) -> str:
    """Join the lines of an item. Japanese has no space where a line was broken."""
    text = re.sub(r"(?<=[^\x00-\x7f])\n\s*(?=[^\x00-\x7f])", "", text)
    return re.sub(r"\s*\n\s*", " ", text)


def _links(node: Any) -> dict[str, str]:
    addresses = [str(part.attrs["href"]) for part in node.walk() if part.type == "link"]
    return {LINKS: " ".join(addresses)} if addresses else {}


def _item(paragraph: Any) -> str:
    """Return an item's first line. A link or an emphasis that opens it may be all of the title."""
    line = without_marker(_plain(paragraph).partition("\n")[0])
    marked = [node for node in paragraph.children[0].children if node.type in _MARKED]
    title = _plain(marked[0]) if marked else ""
    if not title or not line.startswith(title):
        return line
    tail = line.removeprefix(title)
    for remark in marked[1:]:  # What is marked later is a remark, or a shop.
        tail = tail.replace(_plain(remark), "", 1)
        tail = tail.removesuffix("()").rstrip()
    if len(tail) <= _LONGEST_TAIL:
        return title + tail
    first_part = re.split(r" [-–—] |[:：。.] ?(?=\S{2})", tail)[0]
    return (title + first_part[: 2 * _LONGEST_TAIL]).strip()


def _plain(node: Any) -> str:
    text = ""
    for part in node.walk():
        if part.type in ("text", "code_inline") and part.parent.type != "image":
            text += part.content
        elif part.type in ("softbreak", "hardbreak"):
            text += "\n"
    return text.strip()
