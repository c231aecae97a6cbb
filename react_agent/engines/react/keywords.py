"""The lines of the loop, in every spelling that models give them."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

# Longer keywords first. Every repetition is bounded, which keeps a scan linear.
_SPELLINGS = {
    "input": r"(?:action|tool)[ _-]?\d{0,3}[ _-]?input"
    r"|(?:アクション|行動|ツール)(?:への|の| )?(?:入力|インプット)|(?:行动|动作|操作|工具)输入"
    r"|(?:행동|액션) ?입력|entrada de (?:la )?(?:acción|ação)|aktionseingabe|entrée de l'action",
    "action": r"action(?: name)?|アクション|行動|行动|动作|操作|행동|액션|acción|ação|aktion",
    "final": r"final[ _-]?(?:answer|response)|最終(?:的な|の)?(?:回答|解答|答え|答案)"
    r"|最终(?:答案|回答)|최종 ?답변|respuesta final|resposta final|réponse finale"
    r"|endgültige antwort",
    "observation": r"observation|観[察測](?:結果)?|观察(?:结果)?|관찰"
    r"|observación|observação|beobachtung",
    "thought": r"thought|思考|考え|想法|생각|pensamiento|pensamento|pensée|gedanke",
    "question": r"question|質問|问题|질문",
    # A "bare" keyword is a short form, such as `Input:` for `Action Input:`. These are ordinary
    # words too, so the parser trusts them only in the right place.
    "bare_input": r"input|arguments|入力|输入",
    "bare_action": r"tool|ツール|工具",
    "bare_final": r"answer|回答|答え|答案",
}
_ANY = "|".join(f"(?P<{kind}>{spelling})" for kind, spelling in _SPELLINGS.items())
_LINE = re.compile(
    rf"^(?P<lead>[ \t\u3000>#*_`•・【\[-]{{0,12}}(?:(?:step )?\d{{1,3}}[.):] [*_]{{0,2}})?)"
    rf"(?:{_ANY})"
    r"[ ]?#?\d{0,3}(?P<close>[*_`】\]]{0,3})[ ]?(?P<colon>[:：]|(?<=】)|$)",
    re.IGNORECASE | re.MULTILINE,
)
_INLINE_INPUT = re.compile(
    rf"[*_]{{0,2}}(?:{_SPELLINGS['input']}) ?\d{{0,3}}[*_]{{0,2}} ?[:：][*_]{{0,2}}", re.IGNORECASE
)
_AFTER_SENTENCE = re.compile(
    r"(?<=[.!?。！？]) {0,3}(?=\**(?:Final Answer|Action|最終回答)\**[:：])"
)
# An action and its input on the line of a thought. Both keywords must be there, unquoted.
_ACTION_IN_LINE = re.compile(
    r"(?<=[^\s`'\"“‘]) {1,3}(?=Action ?\d{0,3}: [^\n`'\"“‘]{1,80}? Action Input ?\d{0,3}: ?[^\s`])"
)
_ANSWER_IN_LINE = re.compile(r"(?<=[^\s`'\"“‘]) {1,3}(?=Final Answer: ?[^\s`'\"<\[.])")
_MERE_MENTION = re.compile(
    r"(?i)(\bnot|n't|\bnever|\bif|format|example|e\.g\.|such as|\blike|\bcould|\bwould)\b[^.\n]*\Z"
)
_TITLE_CASE = re.compile(r"(?:(?:[A-Z][a-z]*|an?|and|for|in|of|on|the|to):?(?: |\Z)){3,20}")
_INLINE_OBSERVATION = re.compile(r"(?<=\S)[ \u3000]{1,3}\**Observation ?\d{0,3}\**[:：]")
_OTHER_LINE_BREAKS = re.compile("\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_BEFORE_A_NOUN = re.compile(r"(?i)\b(an?|the|my|with|write|as|of|no)\Z")
_LOOP_KINDS = ("input", "action", "final", "observation", "thought", "question")


class Keyword(NamedTuple):
    """A word such as `Action:` that opens a line of a completion."""

    kind: str
    start: int  # Where its line begins.
    end: int  # Where its value begins.
    is_bold_line: bool  # As in **Action: search**


def scan(text: str) -> Iterator[Keyword]:
    """Yield each keyword that opens a line."""
    for match in _LINE.finditer(text):
        lead = match["lead"]
        is_heading = match["close"] or "#" in lead
        if not match["colon"] and not is_heading:  # `## Action` and `**Action**` need no colon.
            continue
        start, end = match.span()
        emphasis = lead.removeprefix(lead.rstrip("*_`"))  # The `**` of `- **Action:**`.
        # In **Action:** the emphasis closes after the colon, and is no part of the value.
        if emphasis and not match["close"] and text.startswith(emphasis, end):
            end += len(emphasis)
        kind = next(kind for kind in _SPELLINGS if match[kind])
        is_bold_line = text.count("**", start, end) == 1
        yield Keyword(kind, start, end, is_bold_line)


def split_inline_input(line: str) -> tuple[str, int | None]:
    """Split `Search Action Input: x` into the name and the place where the input begins.

    The place is None if the line has no input keyword.
    """
    match = _INLINE_INPUT.search(line)
    if not match:
        return line, None
    return line[: match.start()], match.end()


def break_before_keywords(text: str, is_tool: Callable[[str], object]) -> str:
    """Put keywords that stand in the middle of a line on lines of their own."""

    def break_if_it_names_a_tool(gap: re.Match[str]) -> str:
        following = gap.string[gap.end() : gap.end() + 120]
        after_colon = following.partition(":")[2]
        name, _input_start = split_inline_input(after_colon)
        if is_tool(name) and not _MERE_MENTION.search(_text_before(gap)):
            return "\n"
        return gap[0]

    def break_unless_only_mentioned(gap: re.Match[str]) -> str:
        before = _text_before(gap)
        if _BEFORE_A_NOUN.search(before) or _MERE_MENTION.search(before):
            return gap[0]
        return "\n"

    text = _AFTER_SENTENCE.sub("\n", text)
    text = _ACTION_IN_LINE.sub(break_if_it_names_a_tool, text)
    return _ANSWER_IN_LINE.sub(break_unless_only_mentioned, text)


def _text_before(gap: re.Match[str]) -> str:
    """Return the few words before a keyword, which show whether it is only mentioned."""
    start = max(gap.start() - 40, 0)
    return gap.string[start : gap.start()]


def before_inline_observation(line: str) -> str:
    """Cut off an observation that the model invented on the same line, unless it is quoted."""
    first_line = line.partition("\n")[0].strip()
    if _TITLE_CASE.fullmatch(first_line):  # Participant Observation: A Guide
        return line
    for found in islice(_INLINE_OBSERVATION.finditer(line), 20):
        before = line[: found.start()]
        if not _ends_inside_quotes(before):
            return before
    return line


def _ends_inside_quotes(text: str) -> bool:
    opened = text.count("『") + text.count("「")
    closed = text.count("』") + text.count("」")
    return opened > closed or text.count('"') % 2 == 1


def plain_line_breaks(text: str) -> str:
    return _OTHER_LINE_BREAKS.sub("\n", text)


def escape_keywords(text: str) -> str:
    """Escape outside text, so that no line of it can pass for a keyword or end a turn.

    A line `Action: x` becomes `| Action: x`, and the token `<|im_end|>` becomes `< |im_end|>`.
    """
    text = plain_line_breaks(text).replace("<|", "< |")
    lines = []
    for line in text.split("\n"):
        if _opens_loop_line(line):
            line = f"| {line}"
        lines.append(line)
    return "\n".join(lines)


def _opens_loop_line(line: str) -> bool:
    return any(keyword.kind in _LOOP_KINDS for keyword in scan(line.strip()))
