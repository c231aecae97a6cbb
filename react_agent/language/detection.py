"""Telling English from Japanese, in sentences that hold names and titles in the other one."""

import re

from react_agent.support.text import KANA, KANJI, QUOTED, normalise_width

ENGLISH_WORDS = (
    "who|whose|what|when|where|which|why|how|is|are|was|were|do|does|did|has|have|can|could|it|its"
    "|i|my|me|you|please|tell|give|need|want|wrote|written|by|for|or|about|both|not|no|yes|any"
    "|authors?|publishers?|published|price|pages?|year"
)
# A title has capitals, so a word counts in lower case or where it opens the sentence.
_ENGLISH = re.compile(rf"\b(?:{ENGLISH_WORDS})\b|(?i:^(?:{ENGLISH_WORDS})\b)", re.ASCII)
_JAPANESE = re.compile(
    "です|でし|ま[すせし]|ください|教えて|って|という|について|誰|いくら|いつ|どこ|ど[っち]|何"
    "|の(?:著者|作者|出版|値段)|[はかのね] ?\\?|[。、]"
    "|(?<=[A-Za-z0-9?])[のはをとが]| [のはをとが](?![ぁ-ゖ])"
)
_NAMED = {"English": "英語で|(?i:in english)", "Japanese": "日本語で|(?i:in japanese)"}
# A question asks for a fact, unless it is a polite request: "Can you…?", or 〜てもらえますか.
_ASKS_FOR_A_FACT = re.compile(
    r"(?i)^(?!.*(?:\b(?:can|could|would|will) you\b|please|語で\w{0,4}(?:て|願)))"
    r"(?:(?:is|are|was|do|does|has)\b|.*[?か]$)"
)


def language_of(text: str) -> str | None:
    """Return the language of a sentence's own grammar, or None if it shows none."""
    unquoted = normalise_width(QUOTED.sub(" ", text)).strip()
    english_signs = len(_ENGLISH.findall(unquoted))
    japanese_signs = len(_JAPANESE.findall(unquoted))
    leans_japanese = japanese_signs > 0 and japanese_signs >= english_signs
    if leans_japanese and re.search(f"[{KANA}]", unquoted):
        return "Japanese"
    return "English" if english_signs else None


def language_named(text: str) -> str | None:
    """Return the language that a text names with words such as "in English"."""
    for language, pattern in _NAMED.items():
        if re.search(pattern, text):
            return language
    return None


def language_requested(text: str) -> str | None:
    """Return the language that a text asks for. "Is Dune available in Japanese?" asks for none."""
    for clause in re.findall(r"[^.。!?\n]+\??", normalise_width(text)):
        clause = clause.strip()
        if _ASKS_FOR_A_FACT.search(clause):
            continue
        if language := language_named(clause):
            return language
    return None


def language_requested_or_used(question: str) -> str | None:
    """Return the language in which to answer, or None if the question does not show it."""
    if requested := language_requested(question):
        return requested
    if shown := language_of(question):
        return shown
    has_kana = re.search(f"[{KANA}]", question)
    is_a_few_kanji = re.fullmatch(rf"[{KANJI}\W]{{1,4}}", question)
    if has_kana or is_a_few_kanji:
        return "Japanese"
    if question.isascii() and re.search("[a-z]{2} [a-z]{2}", question):
        return "English"
    return None
