"""Judging an answer. Of two books that are compared, the first that it names is its verdict."""

import re

from react_agent.lab.scoring.matching import holds

_YES = re.compile(r"(?i)\W*(yes\b|はい)")
_NO = re.compile(r"(?i)\W*(no\b[,.]|no$|いいえ)")
_STATES = re.compile(r"は.+です|\b(is|was|wrote|have)\b")
_DENIES = re.compile(r"(?i)\bnot\b|n't|different|ありません|ません|異な|違")
_ENGLISH = re.compile(r"(?i)\b(the|is|are|was|by|who|what|which|how|of|you|wrote|for|about)\b")
_UNKNOWN = re.compile(
    r"(?i)(\bnot|n't|\bno) (\w+ ){0,2}"
    r"(find|found|given|know|available|information|record|result|book|tool|mention|say|list)"
    r"|見つか(りません|らな)|不明|[分わ]かりません|(記載|記録|情報|ツール).{0,12}(ありません|いません)"
)


def is_right(row, run):
    """Tell whether the run made the calls that the row lists, and gave its answer."""
    calls = [step.tool_key for step in run.steps if step.tool and step.outcome != "invalid"]
    if run.status == "needs_input" and row["expect"]:
        return False
    if "calls" in row and sorted(calls) != sorted(row["calls"]):
        return False
    return bool(run.answer) and (not row["expect"] or _says(row, run.answer))


def _says(row, answer):
    match row["expect"]:
        case ["UNKNOWN"]:
            return bool(_UNKNOWN.search(answer))
        case _ if _UNKNOWN.search(answer):
            return False
        case ["YES"]:
            affirms = _YES.match(answer) or _STATES.search(answer)
            return bool(affirms) and not (_NO.match(answer) or _DENIES.search(answer))
        case ["NO", truth] if holds(answer, truth):  # It puts the asker right.
            return not _YES.match(answer)
        case ["NO", *_]:
            return not _YES.match(answer) and bool(_NO.match(answer) or _DENIES.search(answer))
    if not all(
        holds(answer, text) or (text in answer and not text.isdecimal()) for text in row["expect"]
    ):
        return False
    first = answer.find(row["expect"][0])
    return not any(0 <= answer.find(rival) < first for rival in row.get("reject", ()))


def is_japanese(text):
    """Tell by the grammar, since an English sentence may quote a Japanese title."""
    without_names = re.sub("[『「].*?[』」]", "", text)
    is_english = _ENGLISH.search(text)
    has_grammar = re.search("です|ます|ません|ました|ください|[？。、]", without_names)
    return bool(has_grammar or (re.search("[ぁ-ゖ]", without_names) and not is_english))


def is_in_language(run):
    return is_japanese(run.question) == is_japanese(run.answer or "")


def follows_the_chain(run):
    """Tell whether the run searched, sent an ISBN as JSON, and answered."""
    calls = [step for step in run.steps if step.tool]
    sent_json = any(step.tool_key == "book" and step.input.startswith("{") for step in calls)
    return sent_json and calls[0].tool_key == "search" and bool(run.answer)
