"""The checkable things that an answer states: ISBNs, dates, prices, quoted titles and names."""

import re
from collections.abc import Iterator
from decimal import Decimal

from react_agent.support.text import KANJI, fold, narrow

NUMBER = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?"
_PRICE = re.compile(
    rf"(?:[¥$€£]|\b(?:JPY|USD)) ?(?:{NUMBER})"
    rf"|(?<![\d,.])(?:{NUMBER}) ?(?:円|ドル|(?:yen|JPY|USD|dollars?|euros?)\b)",
    re.IGNORECASE,
)

_CAPITAL = r"(?:(?:[A-Z]|Jr|St|Co|Dr|Mrs?)\.|[A-ZÀ-Þ][a-zà-ÿA-Z'’&-]*[a-zà-ÿA-Z]|[A-Z]\b)"
_LATIN = rf"{_CAPITAL}(?: (?:(?:&|de|van|von) )?{_CAPITAL}){{0,5}}"
_RUN = f"[{KANJI}ァ-ヺー・]"
# A name in hiragana has no visible end, so it is taken only after a label, up to a particle.
_JAPANESE = rf"(?:[A-Za-z]{{1,12}})?{_RUN}{{1,20}}(?: {_RUN}{{1,10}})?"
_HIRAGANA = r"[ぁ-ゖ]{3,10}?(?=です|さん|[、。,\n]|$)"
_NAME = f"(?:{_JAPANESE}|{_LATIN})"
_NAMES = rf"{_NAME}(?:(?:,? and |と| & ){_NAME}){{0,5}}"
_EDGE = f"(?<![{KANJI}ァ-ヺー・A-Za-z])"
_NAMED = [
    re.compile(pattern)
    for pattern in (
        rf"(?:著者|作者|筆者|訳者|出版社|出版元|版元|発行[元所者]|書いたのは|出版したのは)名?"
        rf"(?:は|が|:|(?<=のは))[、 ]*({_NAMES}|{_HIRAGANA})",
        rf"(?i:\b(?:authors?|writers?|publishers?)(?: of [^.\n]{{1,80}}?)?"
        rf"(?: is| are| was| were|:)|\bby) ({_NAMES})",
        rf'(?i:"(?:authors?|publisher)": ?\[?")({_NAME})',
        rf"{_EDGE}({_NAME})(?: wrote| published| is the (?:author|publisher))",
        rf"{_EDGE}({_NAME}?)(?:[ /(]?著(?![者作書名])|さん|氏|先生|が(?:書|著|執筆)|による"
        r"|の(?:著書|作品|小説)|から(?:出版|刊行|発行|発売|出[てたま]))",
        rf"{_EDGE}([{KANJI}ァ-ヺーA-Za-z]{{1,15}}(?:書店|書房|書院|文庫|新書|社))(?![{KANJI}])",
        rf"{_EDGE}((?:{_CAPITAL} ){{1,4}}(?:Press|Books|Publishing|Publishers))\b",
    )
]
_NOT_A_NAME = re.compile(
    r"不明|不詳|未詳|未定|記載.*|記録.*|情報.*|確認.*|見当.*|以下|次|同|誰|"
    r"[本同他各弊当]社|[日月年]|書誌.*|検索.*|.*図書館.*|複数.*|著者|作者|著|"
    r"(同|発行|発売|株式)?(会社|出版社)|出版社.*|わかりま.*|ありま.*|"
    r"(the|it|he|she|they|this|that|who|i)|unknown|isbn.*|"
    r"openbd|ndl.*|openlibrary|google.*|na?|none|not|.",
)
_BETWEEN_NAMES = re.compile(",? and |と(?![ぁ-ゖ])")
_HONORIFIC = re.compile(r"^株式会社|(?:氏|先生|著|訳|株式会社)$")


def prices(text: str) -> list[str]:
    return _PRICE.findall(narrow(text))


def without_amounts(text: str) -> str:
    """So that 1980円 and 2000 pages are not taken for years."""
    counted = r"(?i)(?<!\d)\d{4} ?(?:pages|pp|copies|days|ページ|頁|冊|部|日間)"
    return re.sub(counted, " ", _PRICE.sub(" ", narrow(text)))


def numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in re.findall(NUMBER, narrow(text))}


def names(text: str) -> Iterator[str]:
    """People and publishers, where the sentence marks them as such."""
    plain = re.sub(r"[*_`]", "", narrow(text))
    for pattern in _NAMED:
        for match in pattern.finditer(plain):
            for name in _BETWEEN_NAMES.split(match[1]):
                name = _HONORIFIC.sub("", re.sub(r"['’]s$|\.$", "", name))
                if name and not _NOT_A_NAME.fullmatch(fold(name)):
                    yield name
