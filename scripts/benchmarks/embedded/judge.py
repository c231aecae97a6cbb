"""Whether an answer is right. Of two books that are compared, the first named is its verdict."""

import re

from react_agent.lab.matching import holds

_YES = re.compile(r"(?i)\W*(yes\b|はい)")
_NO = re.compile(r"(?i)\W*(no\b[,.]|no$|いいえ)")
_STATES = re.compile(r"は.+です|\b(is|was|wrote|have)\b")
_DENIES = re.compile(r"(?i)\bnot\b|n't|different|ありません|ません|異な|違")
_UNKNOWN = re.compile(
    r"(?i)(\bnot|n't|\bno) (\w+ ){0,2}"
    r"(find|found|given|know|available|information|record|result|book)"
    r"|見つか(りません|らな)|不明|[分わ]かりません|(記載|記録|情報).{0,6}(ありません|いません)"
)


def is_right(row, answer):
    match row["expect"]:
        case _ if not answer:
            return False
        case ["UNKNOWN"]:
            return bool(_UNKNOWN.search(answer))
        case _ if _UNKNOWN.search(answer):
            return False
        case ["YES"]:
            affirms = _YES.match(answer) or _STATES.search(answer)
            return bool(affirms) and not (_NO.match(answer) or _DENIES.search(answer))
        case ["NO"]:
            return not _YES.match(answer) and bool(_NO.match(answer) or _DENIES.search(answer))
    if not all(holds(answer, text) for text in row["expect"]):
        return False
    first = answer.find(row["expect"][0])
    return not any(0 <= answer.find(rival) < first for rival in row.get("reject", ()))


def is_japanese(text):
    return bool(re.search("です|ます|ません|ました|[はをの].*[？。]|教えて", text))
