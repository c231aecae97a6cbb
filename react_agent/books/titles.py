"""The parts of a title as catalogues and people write it: subtitle, volume and edition."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from react_agent.language.numbers import KANJI_NUMBER, ORDINALS, kanji_value
from react_agent.support.text import normalise_width

_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Catalogues spell a reading as it is said.
_AS_SAID = str.maketrans("はへをづぢ", "わえおずじ")
_NOT_IN_KEY = re.compile(r"[^\w+#]|_|(?<![a-z+])[+#]")
_OLD_KANJI = str.maketrans(
    "髙﨑鷗澤邊邉國學藝龍嶋齋齊濱廣惠櫻", "高崎鴎沢辺辺国学芸竜島斎斉浜広恵桜"
)
_ROMAN = "I II III IV V VI VII VIII IX X XI XII".split()
_ROMAN_VOLUME = re.compile(
    r"(?:(?<=[^\x00-\x7f])|(?<=.[ (<〈]))[IVX]{1,4}(?=[)>〉]?(?: ?[:=(]|$| [^\x00-\x7f]))"
)
_KANJI_VOLUME = re.compile(r"(?<=.[ (〈])[一二三四五六七八九十]{1,3}(?=[)〉]?(?: ?[:=(]|$))")
# A shop's tag comes before a title, and a series or a format after it.
_TAG = re.compile(r"【[^】]*】|^(?:\[[^\]]*\]|《[^》]*》|[★☆■◆●])+")
_NOTE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$")
_PRINTING_NOTE = re.compile(
    r"(?i)\W*(?:第?[\d上中下前後IVX]{1,4}[巻編]?|vol\w*\.? ?\d+|.*版|.* ed(?:ition)?)\W*"
)

ARTICLE = re.compile("(?i)^(?:the|an?) ")
_NUMBER = rf"\d{{1,3}}|{KANJI_NUMBER}"
_PART = "[上中下]|[前後]編"
# VOLUME and EDITION match in a key, which has no spaces or punctuation.
VOLUME = re.compile(
    rf"第?({_NUMBER})[巻集部]|(?:volume|vol|book|part|no|巻|その)({_NUMBER})"
    rf"|({_PART})巻?|(?<!\d)(\d{{1,3}})(?!\d)"
)
EDITION = re.compile(
    rf"(?:改訂|増補)?第?({_NUMBER})版|(\d{{1,2}})(?:st|nd|rd|th)?(?:edition|ed(?![a-z]))"
    rf"|({'|'.join(ORDINALS)})edition|((?:新装|愛蔵|完全|改訂|増補|決定|特装|普及|新)+版)"
)
_SEPARATOR = re.compile(r" ?[:=] | : |[~〜―—]+|\. (?=\d|第|vol)", re.IGNORECASE)
_VOLUME_IN_TITLE = re.compile(
    rf"[ ,.]*(?:[(〈<\[](?P<a>\d{{1,3}}|{_PART})[)〉>\]]|第(?P<b>{_NUMBER})巻"
    r"|(?<![~\d])(?P<c>\d{1,3})巻(?!~)"
    rf"|(?:\bvol(?:ume)?\.? ?|巻|\. )(?P<d>\d{{1,3}})\b| (?P<e>{_PART})巻?(?= |$)"
    r"|(?: |(?<=[^\x00-\x7f]))(?P<bare>\d{1,3})(?= [^\d]|$))",
    re.IGNORECASE,
)
_EDITION_IN_TITLE = re.compile(
    rf"[ ,]*[(\[【]?((?:改訂|増補)?第(?:{_NUMBER})版"
    r"|(?:新装|愛蔵|完全|改訂|増補|決定|特装|普及|新)+版"
    rf"|\b(?:\d{{1,2}}(?:st|nd|rd|th)|{'|'.join(ORDINALS)}) ed(?:ition\b|\.))[)\]】]?",
    re.IGNORECASE,
)


class Title(NamedTuple):
    main: str
    others: tuple[str, ...]  # subtitles and parallel titles
    parallel: str | None
    volume: str | None
    edition: str | None
    volume_is_marked: bool  # A bare number may be part of the title, as in Fahrenheit 451.


@lru_cache(maxsize=4096)
def split(title: str) -> Title:
    """Split a title into its main part, its other titles, its volume and its edition."""
    text = with_arabic_volume(title)

    edition = None
    if match := _EDITION_IN_TITLE.search(text):
        edition = match[1]
        without_edition = text[: match.start()] + " " + text[match.end() :]
        text = without_edition.strip() or text

    volume = None
    volume_is_marked = False
    if match := _VOLUME_IN_TITLE.search(text, pos=1):
        volume = match[str(match.lastgroup)]
        volume_is_marked = not match["bare"]
        text = text[: match.start()] + " : " + text[match.end() :]

    parallel = None
    if match := re.search(r" = (.+?)(?: : |$)", text):
        parallel = match[1]

    parts = [part.strip(" .") for part in _SEPARATOR.split(text) if key(part)]
    main, *others = parts or [text]
    return Title(
        main=main,
        others=tuple(others),
        parallel=parallel,
        volume=volume,
        edition=edition,
        volume_is_marked=volume_is_marked,
    )


def with_arabic_volume(title: str) -> str:
    """Rewrite a numeral that ends a title, so that 物理学 II, 物理学 二 and 物理学 2 are one."""

    def from_roman(match: re.Match[str]) -> str:
        numeral = match[0]
        if numeral not in _ROMAN:
            return numeral
        return str(_ROMAN.index(numeral) + 1)

    text = _ROMAN_VOLUME.sub(from_roman, normalise_width(title))
    return _KANJI_VOLUME.sub(lambda match: str(kanji_value(match[0])), text)


def without_notes(title: str) -> str:
    """Remove what people add to a title, such as 【中古】, (新潮文庫) or (Dune, #1)."""

    def keep_only_an_edition(match: re.Match[str]) -> str:
        tag = match[0]
        if "版" in tag and match.start() > 0:
            return f" {tag[1:-1]} "
        return " "

    text = _TAG.sub(keep_only_an_edition, normalise_width(title))
    while note := _NOTE.search(text, pos=1):
        if _PRINTING_NOTE.fullmatch(note[0]):
            break
        text = text[: note.start()]
    text = re.sub(r"(?i)^(.+), (the|an?)$", r"\2 \1", text.strip())  # As in "Hobbit, The".
    is_quoted = text[:1] in "『「" and text[-1:] in "』」"
    if is_quoted:
        return text.strip("『』「」")
    return text or title


def with_parts(title: str, volume: str, edition: str) -> str:
    """Add a volume and an edition to a title, unless it has them."""
    if not (volume or edition):
        return title
    title = without_notes(title)
    parts = split(title)
    if value(VOLUME, parts.volume) == volume:
        volume = ""
    if volume.isdecimal():
        volume = f"第{volume}巻"
    if parts.edition:
        edition = ""
    return " ".join(part for part in (title, volume, edition) if part)


def volume_of(title: str) -> str | None:
    """Return the volume if it is marked as one, or stands apart after a Japanese title."""
    parts = split(title)
    is_apart = not parts.main.isascii() and f" {parts.volume}" in normalise_width(title)
    if parts.volume_is_marked or is_apart:
        return parts.volume
    return None


def key(text: str) -> str:
    """Normalise width, case, spacing, punctuation, accents and kana. C++ stays apart from C."""
    letters = normalise_width(text).casefold().replace("&", "and")
    if not letters.isascii():
        letters = letters.translate(_TO_HIRAGANA | _OLD_KANJI)
        decomposed = unicodedata.normalize("NFD", letters)
        without_accents = re.sub("[\u0300-\u036f]", "", decomposed)
        without_repeat_marks = re.sub("(.)[ゝヽ々]", r"\1\1", without_accents)
        letters = unicodedata.normalize("NFC", without_repeat_marks)
    return _NOT_IN_KEY.sub("", letters)


def phonetic(title_key: str) -> str:
    """Spell the kana of a key as they are said."""
    return title_key.translate(_AS_SAID)


def value(pattern: re.Pattern[str], text: str | None) -> str | None:
    """Return a volume or an edition in one spelling: 第五巻 and Vol. 5 are both 5."""
    if not text:
        return None
    # A numeral is rewritten only after a title, so 巻 stands in for one.
    arabic = with_arabic_volume(f"巻{text}")[1:]
    word = key(arabic)
    if not word:
        return None
    if match := pattern.search(word):
        word = match[match.lastindex or 0]
    if word in ORDINALS:
        return str(ORDINALS.index(word) + 1)
    if re.fullmatch(_NUMBER, word):
        return str(kanji_value(word))
    return word
