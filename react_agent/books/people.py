"""The one reading of people's names, for a sheet's cells, the sources' records and citations."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from react_agent.books import tidy
from react_agent.books.book import Book, Person
from react_agent.books.titles import key
from react_agent.support.text import KANJI, has_japanese, normalise_width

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
    text = _AND_OTHERS.sub(" ", normalise_width(cell[:2000]))
    people = []
    for credit in _BETWEEN_PEOPLE.split(text):
        names, label = split_role(credit.strip(" ,"))
        role = role_of(label)
        people += [read_person(name, role) for name in _split_at_commas(names)]
    return [person for person in people if key(person.name)]


def read_person(heading: str, role: str = "author", reading: str | None = None) -> Person:
    """Read one name. `夏目, 漱石, 1867-1916` is 夏目漱石, and `Burke, Peter` is Peter Burke."""
    text = tidy.text(heading) or ""
    if reading:
        reading = read_person(reading).name
    text, suffix = _split_suffix(text)
    parts = _without_qualifiers(re.split("[,，]", text))
    spaced = " ".join(parts)
    if not has_japanese(spaced):
        return _western_person(parts, suffix, role, reading)
    if is_katakana(spaced):  # It is a foreigner's name or a pen name, whose order cannot be told.
        return Person(spaced, role, reading=reading)

    name = re.sub(r"(?<![A-Za-z.]) | (?![A-Za-z])", "", spaced)
    words = spaced.split()
    if len(words) != 2:
        return Person(name, role, reading=reading)
    family, given = words
    return Person(name, role, family=family, given=given, reading=reading)


def split_role(credit: str) -> tuple[str, str]:
    """Split `森川灯 [作詞・作曲]` or `edited by Ann Lee` into the names and the role's words."""
    if lead := _CREDIT.match(credit):
        verb = (lead[1] or "").lower()
        return credit[lead.end() :], verb.replace("written", "")
    match = _ROLE.search(credit, pos=1)
    if not match:
        return credit, ""
    names = _AND_OTHERS.sub("", credit[: match.start()])
    label = match[match.lastindex or 0]
    return names, label


def role_of(label: str) -> str:
    """Return the role that a word such as 著 or 監訳 names. With no word, it is an author."""
    if not label:
        return "author"
    for role, pattern in _ROLES.items():
        if re.search(pattern, label.lower()):
            return role
    if re.search(_PICTURES, label):
        return "illustrator"
    return "other"


def is_katakana(name: str) -> bool:
    return bool(_KATAKANA_NAME.fullmatch(name))


def name_parts(person: Person) -> NameParts | None:
    """Split a Western name for a citation. A Japanese name or an organisation's stays whole."""
    name, suffix = _split_suffix(person.name)
    if has_japanese(name):
        return None
    if person.family and person.given:
        return NameParts(person.family, person.given, suffix)
    if _ORGANISATION.search(name) or " " not in name or re.search(",| and ", name):
        return None
    given, family = _BEFORE_FAMILY.split(name, maxsplit=1)
    return NameParts(family, given, suffix)


def is_credited(cell: str, book: Book) -> bool | None:
    """Tell whether the cell names one of the book's people. None means that it cannot be told."""
    cell_names = [person.name for person in read_people(cell)]
    readings = [person.reading for person in book.people if person.reading]
    book_names = [*book.names, *readings]
    if any(_is_same_person(ours, theirs) for ours, theirs in product(cell_names, book_names)):
        return True
    if any(key(cell) == key(name) for name in book_names):
        return True

    # Only names in the same script can be seen to differ.
    cell_scripts = {_script(name) for name in cell_names}
    book_scripts = {_script(name) for name in book_names if name not in book.translators}
    if cell_scripts & book_scripts:
        return False
    return None


def _split_suffix(name: str) -> tuple[str, str]:
    """Return a name without a suffix such as Jr., and that suffix, which may be empty."""
    match = _SUFFIX.search(name)
    if not match:
        return name, ""
    return _SUFFIX.sub("", name), match[1]


def _without_qualifiers(parts: list[str]) -> list[str]:
    """Strip the parts of a name, and drop those that are empty or only give dates."""
    stripped = [part.strip() for part in parts]
    return [part for part in stripped if part and not _QUALIFIER.fullmatch(part)]


def _western_person(parts: list[str], suffix: str, role: str, reading: str | None) -> Person:
    """Make a Person of the parts of `Family, Given`. An organisation's name keeps its order."""
    ending = f" {suffix}" if suffix else ""
    if len(parts) < 2 or _ORGANISATION.search(" ".join(parts)):
        return Person(", ".join(parts) + ending, role, reading=reading)
    family, given, *rest = parts
    name = " ".join([given, family, *rest]) + ending
    return Person(name, role, family=family, given=given, reading=reading)


def _split_at_commas(names: str) -> Iterator[str]:
    """Tell `Jane Austen, Mark Twain`, which is two people, from `Le Guin, Ursula K.`."""
    with_suffixes_joined = _SUFFIX.sub(r" \1", names)
    parts = _without_qualifiers(with_suffixes_joined.split(","))
    while parts:
        name = parts.pop(0)
        if parts and _are_one_name(name, parts[0]):
            name = f"{name}, {parts.pop(0)}"
        yield name


def _are_one_name(first: str, second: str) -> bool:
    """Tell whether the texts around a comma are one person's family name and given name."""
    if has_japanese(first):
        is_one_word = is_katakana(first) and "・" not in first
        return len(first) <= 2 or len(second) <= 2 or is_one_word
    has_initial = bool(re.search(r" \w\.?$", second))
    return " " not in first or " " not in second or has_initial


def _is_same_person(first: str, second: str) -> bool:
    first_words = _words(first)
    second_words = _words(second)
    if key(first) == key(second) or sorted(first_words) == sorted(second_words):
        return True
    if not (first_words and second_words):
        return False
    if _script(first) == "kanji" or _script(second) == "kanji":
        # A Japanese name is stored whole, and its family name has two or three characters.
        return len(key(first)) == 2 and key(second).startswith(key(first))
    shorter, longer = sorted((first_words, second_words), key=len)
    return _is_short_form(shorter, longer)


def _is_short_form(shorter: list[str], longer: list[str]) -> bool:
    """Tell whether the words of one name can be short for another's, as with initials."""
    family = shorter[-1]
    if len(family) < 2:
        return False
    if has_japanese(family):
        # A name in katakana comes in either order, and its given name has many spellings.
        return family in longer
    if family not in longer[1:]:
        return False

    short_given = [word for word in shorter if word != family]
    long_given = [word for word in longer if word != family]
    if not short_given:
        return True
    abbreviated, full = sorted((short_given[0], long_given[0]), key=len)
    initials = "".join(word[0] for word in long_given)
    return full.startswith(abbreviated) or abbreviated == initials or abbreviated in long_given


def _words(name: str) -> list[str]:
    """Return the key of each word of a name, without its suffix."""
    words = re.split(r"[ ,.・=＝]+", _SUFFIX.sub("", name))
    return [key(word) for word in words if key(word)]


def _script(name: str) -> str:
    if re.search(f"[{KANJI}]", name):
        return "kanji"
    if has_japanese(name):
        return "kana"
    return "latin"
