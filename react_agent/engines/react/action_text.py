"""What follows a keyword: a tool's name, its input, or the answer."""

import re
from collections.abc import Sequence
from itertools import takewhile

from react_agent.support.text import fold, narrow

_NOTHING = re.compile(
    r"(none|na|null|nil|nothing|no(further|more)?(action|tool)s?|notapplicable|なし|無し|不要|无)"
    r"(is)?(needed|required|necessary)?|"
)
_POLITE_NAME = re.compile(
    r"(?:i(?:will|ll|should|needto))?(?:use|using|call|run|invoke)?(?:the|functions|tool)?"
    r"(.+?)(?:tool|function|action|ツール)?(?:を(?:使う|使います|使用|実行)(?:する|します)?)?"
)
_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "**": "**"}
_BRACKETS = {"{": "}", "[": "]", "(": ")"}
_JSON_TOKEN = re.compile(r"""\\.|["'{}\[\]()]""", re.DOTALL)
_KEYWORD_ARGUMENT = re.compile(r"""\w{1,30} ?= ?("[^"]*"|'[^']*'|[^,=]*)""")
_TABLE = re.compile(r"^ {0,3}\|.*\n {0,3}\|[ :]*-[-|: ]*(?:\n {0,3}\|.*)+", re.MULTILINE)
_PROSE = re.compile(r"[(（\[<].*|.*[.!。…:]|(?:I|Let|Now|Wait|Please|Note)\b.*|[-*_=`]{3,}")


def is_nothing(name: str) -> bool:
    return bool(_NOTHING.fullmatch(fold(re.split(r"[(（,\n]| - ", name.strip()[:200])[0])))


def is_final(name: str) -> bool:
    return fold(name[:100]) in ("finalanswer", "finish", "最終回答")


def finish_with(value: str) -> str | None:
    """Return the answer in the ReAct paper's `Finish[answer]`."""
    if not (opening := re.match(r"(?i)finish ?(?=\[)", value)):
        return None
    rest = value[opening.end() :]
    end = _closing(rest) or rest.partition("\n")[0].rfind("]") + 1
    return rest[1 : end - 1].strip() if end else None


def tool_named(name: str, tools: Sequence[str]) -> str | None:
    """Match a name whatever its case or decoration, but never guess at a similar one."""
    if name.strip() in tools:
        return name.strip()
    letters = fold(name[:200])
    polite = _POLITE_NAME.fullmatch(letters)
    for spelling in (letters, letters.removesuffix("tool"), polite and polite[1]):
        if len(matches := [tool for tool in tools if fold(tool) == spelling]) == 1:
            return matches[0]
    return None


def split_call(text: str, tools: Sequence[str]) -> tuple[str, str] | None:
    """Split `search("x")`, `search[x]` or `book {"isbn": "x"}` into the tool and the input."""
    opening = re.search(r"(?<=.)[(\[{]", text[:200])
    tool = tool_named(text[: opening.start()], tools) if opening else None
    if opening and not tool and fold(text[: opening.start()]) == "search" and opening[0] == "[":
        # This is the paper's Search[x], for Google Search.
        searches = [name for name in tools if fold(re.split("[ _.]", name)[-1]) == "search"]
        tool = searches[0] if len(searches) == 1 else None
    if not opening or not tool:
        return None
    rest = text[opening.start() :]
    end = _closing(rest)
    if end is None or opening[0] == "{":
        return tool, rest if opening[0] == "{" else ""
    inside = rest[1 : end - 1].strip()
    goes_on = re.match(r"(?i)\W*(or|and|then)\b", rest[end:] or inside)
    if goes_on and any(fold(other) in fold(rest[:400]) for other in tools if other != tool):
        return None
    if text[opening.start() - 1] == " " and not inside.startswith(("{", *_QUOTES)):
        return tool, ""  # "search (to find the ISBN)" is a remark, not an input
    named = _KEYWORD_ARGUMENT.fullmatch(inside)
    return tool, named[1] if named else inside


def read_input(value: str, *, all_paragraphs: bool = False) -> str | None:
    """Return the input without its wrapping or the chatter after it, or None if it breaks off."""
    text = _without_stop_fragment(value).strip()
    # A fence inside a long text belongs to it. One that wraps the input or the step does not.
    if not all_paragraphs or text.startswith("```") or text.count("```") % 2:
        text = unfence(text)
    if text.startswith(("{", "[")):
        if (end := _closing(text)) is None:
            return None
        # A query may begin with a bracket too, as in "[新版] 思考の整理学".
        if not text[end:].partition("\n")[0].strip() or (text[0] == "{" and ":" in text[:end]):
            return text[:end]
    first_line = text.partition("\n")[0].strip()
    if _unquote(first_line) != first_line and not all_paragraphs:
        text = first_line
    elif not all_paragraphs:
        more = text.partition("\n\n")[0].split("\n")[1:]
        kept = takewhile(lambda line: not _PROSE.fullmatch(line.strip()), more)
        text = "\n".join([first_line, *map(str.rstrip, kept)])
    if text.startswith(('"', "`")) and text.count(text[0]) == 1:
        return None
    if text.startswith(('"{', "'{")) and text.endswith(f"}}{text[0]}"):
        return text[1:-1].replace('\\"', '"')
    return _unquote(text)


def read_answer(value: str, before: str, is_bold_line: bool) -> str:
    text = _without_stop_fragment(value, shortest=5).strip()
    if before.count("```") % 2 and text.count("```") % 2:  # the whole step was in a fence
        text = text.rpartition("```")[0].strip()
    if text.count("```") == 1:
        text = text.removesuffix("```").strip()
    if is_bold_line:
        text = text.replace("**", "", 1).strip()
    return text


def with_tables_of(thought: str, answer: str) -> str:
    """Put the thought's Markdown tables before an answer that has none, and may point at them."""
    if not answer or _TABLE.search(answer):
        return answer
    return "\n\n".join([*(table.strip() for table in _TABLE.findall(thought)), answer])


def unfence(text: str) -> str:
    if not text.startswith("```"):
        return text.partition("\n```")[0]
    return re.sub(r"\A(?:\w{1,12}(?=\n)|json)", "", text[3:].partition("```")[0]).strip()


def _without_stop_fragment(text: str, shortest: int = 1) -> str:
    """Remove the first letters of `Observation:`, which some servers send as they stop."""
    body, _, last = text.rstrip().rpartition("\n")
    letters = narrow(last).strip(" \t*_-#")
    is_long_enough = len(letters) >= shortest or last.strip() == "**"
    return body if "Observation:".startswith(letters) and is_long_enough and body.strip() else text


def _unquote(text: str) -> str:
    for opening, closing in _QUOTES.items():
        inside = text[len(opening) : -len(closing)]
        wrapped = len(text) > len(opening) and text.startswith(opening) and text.endswith(closing)
        if wrapped and closing not in inside:
            return inside.strip()
    return text


def _closing(text: str) -> int | None:
    """Return the index just past the bracket that closes the first one."""
    opening, depth, quote = text[0], 0, None
    for token in _JSON_TOKEN.finditer(text):
        char = token[0]
        if quote:
            quote = None if char == quote else quote
        elif char == '"' or (char == "'" and not text[token.start() - 1].isalnum()):
            quote = char
        elif char in (opening, _BRACKETS[opening]):
            depth += 1 if char == opening else -1
            if not depth:
                return token.end()
    return None
