"""What follows a keyword: a tool's name, its input, or the answer."""

import re
from collections.abc import Sequence

from react_agent.support.text import fold, normalise_width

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
    """Tell whether an action's name says that there is none, as `None (I know it)` does."""
    start = name.strip()[:200]
    before_remark = re.split(r"[(（,\n]| - ", start)[0]
    return bool(_NOTHING.fullmatch(fold(before_remark)))


def is_final(name: str) -> bool:
    """Tell whether an action's name is a word for the final answer."""
    return fold(name[:100]) in ("finalanswer", "finish", "最終回答")


def finish_with(value: str) -> str | None:
    """Return the answer in the ReAct paper's `Finish[answer]`."""
    opening = re.match(r"(?i)finish ?(?=\[)", value)
    if not opening:
        return None
    bracketed = value[opening.end() :]
    end = _end_of_brackets(bracketed)
    if end is None:
        first_line = bracketed.partition("\n")[0]
        if "]" not in first_line:
            return None
        end = first_line.rindex("]") + 1
    return bracketed[1 : end - 1].strip()


def tool_named(name: str, tools: Sequence[str]) -> str | None:
    """Match a name whatever its case or decoration, but never guess at a similar one."""
    if name.strip() in tools:
        return name.strip()
    letters = fold(name[:200])
    spellings = [letters, letters.removesuffix("tool")]
    if polite := _POLITE_NAME.fullmatch(letters):
        spellings.append(polite[1])
    for spelling in spellings:
        matches = [tool for tool in tools if fold(tool) == spelling]
        if len(matches) == 1:
            return matches[0]
    return None


def split_call(text: str, tools: Sequence[str]) -> tuple[str, str] | None:
    """Split `search("x")`, `search[x]` or `book {"isbn": "x"}` into the tool and the input.

    Return None if it is not a call to one known tool. The input is empty if it has none.
    """
    opening = re.search(r"(?<=.)[(\[{]", text[:200])
    if not opening:
        return None
    bracket = opening[0]
    name = text[: opening.start()]
    rest = text[opening.start() :]

    tool = tool_named(name, tools)
    if not tool and bracket == "[" and fold(name) == "search":
        tool = _only_search_tool(tools)  # The paper's Search[x] stands for Google Search.
    if not tool:
        return None

    if bracket == "{":
        return tool, rest
    end = _end_of_brackets(rest)
    if end is None:  # The bracket never closes, so the input counts as missing.
        return tool, ""
    inside = rest[1 : end - 1].strip()
    goes_on = re.match(r"(?i)\W*(or|and|then)\b", rest[end:] or inside)
    if goes_on and _names_another_tool(rest, tool, tools):
        return None  # `search(x) or book(y)` does not say which to call.
    if name.endswith(" ") and not inside.startswith(("{", *_QUOTES)):
        return tool, ""  # "search (to find the ISBN)" is a remark, not an input.
    if keyword_argument := _KEYWORD_ARGUMENT.fullmatch(inside):
        return tool, keyword_argument[1]  # The value in `search(query="x")`.
    return tool, inside


def _only_search_tool(tools: Sequence[str]) -> str | None:
    """Return the tool whose name ends in the word "search", if there is just one."""
    searches = []
    for tool in tools:
        last_word = re.split("[ _.]", tool)[-1]
        if fold(last_word) == "search":
            searches.append(tool)
    return searches[0] if len(searches) == 1 else None


def _names_another_tool(text: str, tool: str, tools: Sequence[str]) -> bool:
    letters = fold(text[:400])
    return any(fold(other) in letters for other in tools if other != tool)


def read_input(value: str, *, all_paragraphs: bool = False) -> str | None:
    """Return the input without its wrapping or the chatter after it, or None if it breaks off.

    With `all_paragraphs`, as for the body of an email, later lines are input and not chatter.
    """
    text = _without_stop_fragment(value).strip()
    # A fence inside a long text belongs to it. One that wraps the input or the step does not.
    if not all_paragraphs or text.startswith("```") or _has_open_fence(text):
        text = unfence(text)

    if text.startswith(("{", "[")):
        end = _end_of_brackets(text)
        if end is None:
            return None
        bracketed = text[:end]
        rest_of_line = text[end:].partition("\n")[0].strip()
        is_object = bracketed.startswith("{") and ":" in bracketed
        # A query may begin with a bracket too, as in "[新版] 思考の整理学".
        if is_object or not rest_of_line:
            return bracketed

    if not all_paragraphs:
        text = _without_chatter(text)
    has_open_quote = text.startswith(('"', "`")) and text.count(text[0]) == 1
    if has_open_quote:
        return None
    is_quoted_object = text.startswith(('"{', "'{")) and text.endswith("}" + text[0])
    if is_quoted_object:
        return text[1:-1].replace('\\"', '"')
    return _unquote(text)


def _without_chatter(text: str) -> str:
    """Keep a quoted first line alone, or else the first paragraph up to a line of prose."""
    paragraph = text.partition("\n\n")[0]
    first_line, *other_lines = paragraph.split("\n")
    first_line = first_line.strip()
    is_quoted = _unquote(first_line) != first_line
    if is_quoted:
        return first_line
    kept = [first_line]
    for line in other_lines:
        if _PROSE.fullmatch(line.strip()):
            break
        kept.append(line.rstrip())
    return "\n".join(kept)


def read_answer(value: str, before: str, *, is_bold_line: bool) -> str:
    """Return the answer without the markup around it. `before` is the text that precedes it."""
    text = _without_stop_fragment(value, shortest=5).strip()
    if _has_open_fence(before) and _has_open_fence(text):  # The whole step was in a fence.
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
    tables = [table.strip() for table in _TABLE.findall(thought)]
    return "\n\n".join([*tables, answer])


def unfence(text: str) -> str:
    """Return what is inside the code fence that opens the text, or else what precedes a fence."""
    if not text.startswith("```"):
        return text.partition("\n```")[0]
    inside = text.removeprefix("```").partition("```")[0]
    without_language = re.sub(r"\A(?:\w{1,12}(?=\n)|json)", "", inside)
    return without_language.strip()


def _has_open_fence(text: str) -> bool:
    return text.count("```") % 2 == 1


def _without_stop_fragment(text: str, shortest: int = 1) -> str:
    """Remove the first letters of `Observation:`, which some servers send as they stop.

    `shortest` is the fewest letters that count, since an answer's last line may really be "O".
    """
    body, _, last_line = text.rstrip().rpartition("\n")
    letters = normalise_width(last_line).strip(" \t*_-#")
    is_long_enough = len(letters) >= shortest or last_line.strip() == "**"
    is_fragment = is_long_enough and "Observation:".startswith(letters)
    if is_fragment and body.strip():
        return body
    return text


def _unquote(text: str) -> str:
    """Remove the quotes around a text, if the whole of it is one quotation."""
    for opening, closing in _QUOTES.items():
        is_wrapped = text.startswith(opening) and text.endswith(closing)
        if not is_wrapped or text == opening:
            continue
        inside = text[len(opening) : -len(closing)]
        if closing not in inside:
            return inside.strip()
    return text


def _end_of_brackets(text: str) -> int | None:
    """Return the index just past the bracket that closes the first one."""
    opening = text[0]
    closing = _BRACKETS[opening]
    depth = 0
    open_quote = None
    for token in _JSON_TOKEN.finditer(text):
        char = token[0]
        if open_quote:
            if char == open_quote:
                open_quote = None
        elif char == '"':
            open_quote = char
        elif char == "'":
            is_apostrophe = text[token.start() - 1].isalnum()
            if not is_apostrophe:
                open_quote = char
        elif char == opening:
            depth += 1
        elif char == closing:
            depth -= 1
            if depth == 0:
                return token.end()
    return None
