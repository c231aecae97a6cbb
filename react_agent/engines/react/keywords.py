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
    # These are ordinary words too, so the parser trusts them only in the right place.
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
_LOOP_KINDS = ("input", "action", "final", "observation", "thought", "question")


class Keyword(NamedTuple):
    """A word such as `Action:` that opens a line of a completion."""

    kind: str
    start: int  # This is where its line begins.
    end: int  # This is where its value begins.
    is_bold_line: bool  # as in **Action: search**


def scan(text: str) -> Iterator[Keyword]:
    for match in _LINE.finditer(text):
        lead, end = match["lead"], match.end()
        if not match["colon"] and not match["close"] and "#" not in lead:
            continue  # without a colon, only a heading counts
        emphasis = lead[len(lead.rstrip("*_`")) :]
        if emphasis and not match["close"] and text.startswith(emphasis, end):
            end += len(emphasis)
        kind = next(kind for kind in _SPELLINGS if match[kind])
        yield Keyword(kind, match.start(), end, text.count("**", match.start(), end) == 1)


def split_inline_input(line: str) -> tuple[str, int | None]:
    """Split `Search Action Input: x` into the name and the place where the input begins."""
    match = _INLINE_INPUT.search(line)
    return (line[: match.start()], match.end()) if match else (line, None)


def break_before_keywords(text: str, is_tool: Callable[[str], object]) -> str:
    """Put keywords that stand in the middle of a line on lines of their own."""

    def if_it_names_a_tool(gap: re.Match[str]) -> str:
        name = split_inline_input(gap.string[gap.end() : gap.end() + 120].partition(":")[2])[0]
        said_before = gap.string[max(gap.start() - 40, 0) : gap.start()]
        return "\n" if is_tool(name) and not _MERE_MENTION.search(said_before) else gap[0]

    def if_it_is_meant(gap: re.Match[str]) -> str:
        said_before = gap.string[max(gap.start() - 40, 0) : gap.start()]
        is_noun = re.search(r"(?i)\b(an?|the|my|with|write|as|of|no)\Z", said_before)
        return gap[0] if is_noun or _MERE_MENTION.search(said_before) else "\n"

    text = _ACTION_IN_LINE.sub(if_it_names_a_tool, _AFTER_SENTENCE.sub("\n", text))
    return _ANSWER_IN_LINE.sub(if_it_is_meant, text)


def before_inline_observation(line: str) -> str:
    """Cut off an observation that the model invented on the same line, unless it is quoted."""
    if _TITLE_CASE.fullmatch(line.partition("\n")[0].strip()):  # Participant Observation: A Guide
        return line
    for found in islice(_INLINE_OBSERVATION.finditer(line), 20):
        before = line[: found.start()]
        open_brackets = sum(map(before.count, "『「")) - sum(map(before.count, "』」"))
        if before.count('"') % 2 == 0 and open_brackets <= 0:
            return before
    return line


def plain_line_breaks(text: str) -> str:
    return _OTHER_LINE_BREAKS.sub("\n", text)


def escape_keywords(text: str) -> str:
    """Escape outside text, so that no line of it can pass for a keyword or end a turn."""
    lines = plain_line_breaks(text).replace("<|", "< |").split("\n")
    return "\n".join(f"| {line}" if _opens_loop_line(line) else line for line in lines)


def _opens_loop_line(line: str) -> bool:
    return any(keyword.kind in _LOOP_KINDS for keyword in scan(line.strip()))
