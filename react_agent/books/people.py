"""The one reading of people's names, for a sheet's cells, the sources' records and citations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from react_agent.books import tidy
from react_agent.books.book import Book, Person
from react_agent.books.titles import key
from react_agent.support.text import KANJI, has_japanese, narrow

# A catalogue adds life dates, a century or an era, to tell namesakes apart.
_QUALIFIER = re.compile(
    r"(?:pub\. |ca\. |[bd]\. |fl\. )?(?:\d{3,4}\??頃?-(?:\d{3,4}\??頃?)?|-\d{3,4}\??|\d{4})"
    r"|\d+(?:世紀.*|th cent.*)|生没年不詳"
    r"|(?:飛鳥|奈良|平安|鎌倉|南北朝|室町|戦国|江戸|明治)(?:時代|[初前中後末]?期)+"
)
_ROLES = {
    "translator": "訳|^やく|^tr",
    "supervisor": "監修",
    "illustrator": "^作画|^ill",
    "author": "著|原作|^作|^文|^さく|^ぶん|執筆|述|^author",
    "editor": "編|^ed",
}
_PICTURES = "イラスト|絵|画|まんが|マンガ|^え$"
_ROLE_WORD = (
    r"(?:(?:[ぁ-ヿ]*|[共英翻監原]|責任)(?:[著訳編作文絵画述]{1,2}|監修|編[集纂]|著者|訳者|イラスト|写真"
    r"|解説|原案|漫画|まんが|マンガ|シナリオ|脚本|校注|執筆|さく|ぶん|やく)|え)"
)
_ROLE = re.compile(
    rf" ?[\[(【〔]([^\[\]()【】〔〕]+)[\])】〕]$"
    rf"|[ /‖∥:](?:ほか|他)?({_ROLE_WORD}(?:・[^ ]+)?)$"
    rf"|(?<=[^ ]{{3}})(?<![編共監翻])([編共監翻]?[著訳]|編|監修|原作)$"
    r"|,? \b(eds?|editors?|trans|translator|illustrator)\b\.?$"
)
_AND_OTHERS = re.compile(r"(?i),? ?\[?(?:\bet\.? al\b\.?|\band others|ほか|他)\]?(?= |$|[著編訳])")
_CREDIT = re.compile(r"(?i)^(?:(edited|translated|illustrated|written) )?by ")
_BETWEEN_PEOPLE = re.compile(
    rf"[;、|\n]|/(?!{_ROLE_WORD}(?:[ ,;、・]|$))| (?:&|and|with) "
    rf"|(?<=[{KANJI}]{{2}})・(?=[{KANJI}]{{3}})|(?<=[著訳編\])]) (?=[^\x00-\x7f]{{3}})"
)
_SUFFIX = re.compile(r",? \b(Jr\.?|Sr\.?|II|III|IV|Ph\.? ?D\.?|M\.D\.)(?=,|$)")
_ORGANISATION = re.compile(
    r"(?i)\b(of|the|inc|ltd|llc|press|staff|team|group|company|society|association|institute"
    r"|university|committee|council|library|museum|foundation|project|publishing|editors"
    r"|organi[sz]ation|department|ministry|agency|bureau|cent(?:er|re)|commission|nations|bank)\b"
)
_BEFORE_FAMILY = re.compile(r"(?i) (?=(?:(?:van|von|de|der|den|du|del|di|da|le|la) )*[^ ]+$)")
_KATAKANA_NAME = re.compile("(?:[A-Z][.・])*[ァ-ヺー][ァ-ヺー・=＝ A-Z.]*")


class NameParts(NamedTuple):
    family: str
    given: str
    suffix: str


def read_people(cell: str) -> list[Person]:
    """Read a cell such as `Austen, Jane; Lee et al.` or `森川灯 編著、山田一郎 訳`."""
    text = _AND_OTHERS.sub(" ", narrow(cell[:2000]))
    people = []
    for credit in (part.strip(" ,") for part in _BETWEEN_PEOPLE.split(text)):
        names, label = split_role(credit)
        people += [read_person(name, role_of(label)) for name in _split_at_commas(names)]
    return [person for person in people if key(person.name)]


def read_person(heading: str, role: str = "author", reading: str | None = None) -> Person:
    """Read one name. `夏目, 漱石, 1867-1916` is 夏目漱石, and `Burke, Peter` is Peter Burke."""
    text, reading = tidy.text(heading) or "", reading and read_person(reading).name
    suffix = _SUFFIX.search(text)
    parts = [part.strip() for part in re.split("[,，]", _SUFFIX.sub("", text))]
    parts = [part for part in parts if part and not _QUALIFIER.fullmatch(part)]
    spaced, ending = " ".join(parts), [suffix[1]] if suffix else []
    if not has_japanese(spaced):
        if len(parts) < 2 or _ORGANISATION.search(spaced):
            return Person(" ".join([", ".join(parts), *ending]), role, reading=reading)
        name = " ".join([parts[1], parts[0], *parts[2:], *ending])
        return Person(name, role, parts[0], parts[1], reading)
    if is_katakana(spaced):  # It is a foreigner's name or a pen name, whose order cannot be told.
        return Person(spaced, role, reading=reading)
    family, given = halves if len(halves := spaced.split()) == 2 else (None, None)
    name = re.sub(r"(?<![A-Za-z.]) | (?![A-Za-z])", "", spaced)
    return Person(name, role, family, given, reading)


def split_role(credit: str) -> tuple[str, str]:
    """Split `森川灯 [作詞・作曲]` or `edited by Ann Lee` into the names and the role's words."""
    if lead := _CREDIT.match(credit):
        return credit[lead.end() :], (lead[1] or "").lower().replace("written", "")
    if not (label := _ROLE.search(credit, 1)):
        return credit, ""
    return _AND_OTHERS.sub("", credit[: label.start()]), label[label.lastindex or 0]


def role_of(label: str) -> str:
    """Return the role that a word such as 著 or 監訳 names. With no word, it is an author."""
    named = (role for role, words in _ROLES.items() if re.search(words, label.lower()))
    fallback = "illustrator" if re.search(_PICTURES, label) else "other" if label else "author"
    return next(named, fallback)


def is_katakana(name: str) -> bool:
    return bool(_KATAKANA_NAME.fullmatch(name))


def name_parts(person: Person) -> NameParts | None:
    """Split a Western name for a citation. A Japanese name or an organisation's stays whole."""
    suffix, name = _SUFFIX.search(person.name), _SUFFIX.sub("", person.name)
    if has_japanese(name):
        return None
    if person.family and person.given:
        return NameParts(person.family, person.given, suffix[1] if suffix else "")
    if _ORGANISATION.search(name) or " " not in name or re.search(",| and ", name):
        return None
    given, family = _BEFORE_FAMILY.split(name, maxsplit=1)
    return NameParts(family, given, suffix[1] if suffix else "")


def is_credited(cell: str, book: Book) -> bool | None:
    """Tell whether the cell names one of the book's people. None means that it cannot be told."""
    theirs = [*book.names, *(person.reading for person in book.people if person.reading)]
    pairs = [(person.name, name) for person in read_people(cell) for name in theirs]
    if any(_is_same(*pair) for pair in pairs) or any(key(cell) == key(name) for name in theirs):
        return True
    main = [(ours, name) for ours, name in pairs if name not in book.translators]
    return False if any(_script(ours) == _script(name) for ours, name in main) else None


def _split_at_commas(names: str) -> Iterator[str]:
    """Tell `Jane Austen, Mark Twain`, which is two people, from `Le Guin, Ursula K.`."""
    parts = [part.strip() for part in _SUFFIX.sub(r" \1", names).split(",")]
    parts = [part for part in parts if part and not _QUALIFIER.fullmatch(part)]
    while parts:
        first, second = parts[0], "".join(parts[1:2])
        if has_japanese(first):
            is_one_word = is_katakana(first) and "・" not in first
            is_one_name = len(first) <= 2 or len(second) <= 2 or is_one_word
        else:
            has_initial = bool(re.search(r" \w\.?$", second))
            is_one_name = " " not in first or " " not in second or has_initial
        yield ", ".join(parts[: 1 + is_one_name])
        parts = parts[1 + is_one_name :]


def _is_same(first: str, second: str) -> bool:
    ours, theirs = _words(first), _words(second)
    if key(first) == key(second) or sorted(ours) == sorted(theirs):
        return True
    if not (ours and theirs):
        return False
    if _script(first) == "kanji" or _script(second) == "kanji":
        # A Japanese name is stored whole, and its family name has two or three characters.
        return len(key(first)) == 2 and key(second).startswith(key(first))
    shorter, longer = sorted((ours, theirs), key=len)
    family = shorter[-1]
    # A name in katakana comes in either order.
    if len(family) < 2 or family not in longer[0 if has_japanese(family) else 1 :]:
        return False
    given = [[word for word in words if word != family] for words in (shorter, longer)]
    if not given[0] or has_japanese(family):  # A given name has many spellings in katakana.
        return True
    one, other = sorted((given[0][0], given[1][0]), key=len)
    return other.startswith(one) or one == "".join(word[0] for word in given[1]) or one in given[1]


def _words(name: str) -> list[str]:
    return [key(word) for word in re.split(r"[ ,.・=＝]+", _SUFFIX.sub("", name)) if key(word)]


def _script(name: str) -> str:
    return "kanji" if re.search(f"[{KANJI}]", name) else "kana" if has_japanese(name) else "latin"
