"""The one reading of names."""

import pytest

from react_agent.books.book import Book, Person, credited
from react_agent.books.people import is_credited, name_parts, read_people, read_person


@pytest.mark.parametrize(
    ("cell", "people"),
    [
        ("Austen, Jane", ["Jane Austen"]),
        ("Le Guin, Ursula K.", ["Ursula K. Le Guin"]),
        ("Jane Austen, Mark Twain", ["Jane Austen", "Mark Twain"]),
        ("Lee, Ann; Park, Bo", ["Ann Lee", "Bo Park"]),
        ("Lee et al.", ["Lee"]),
        ("King, Martin Luther, Jr.", ["Martin Luther King Jr."]),
        ("森川灯 編著", ["森川灯"]),
        ("森川灯／著 山田一郎／訳", ["森川灯", "山田一郎 (translator)"]),
        ("森川 灯 ほか編", ["森川灯 (editor)"]),
        ("夏目, 漱石, 1867-1916", ["夏目漱石"]),
        ("森川灯 [作詞・作曲]、山田一郎 まんが", ["森川灯", "山田一郎 (illustrator)"]),
        ("edited by Ann Lee", ["Ann Lee (editor)"]),
    ],
)
def test_a_cell_is_read_as_its_owner_meant_it(cell, people):
    found = [who.name + f" ({who.role})" * (who.role != "author") for who in read_people(cell)]
    assert found == people


@pytest.mark.parametrize(
    ("cell", "heading", "verdict"),
    [
        ("Tolkien, J.R.R.", "John Ronald Reuel Tolkien", True),
        ("Lee et al.", "Ann Lee", True),
        ("Herbert, Brian", "Frank Herbert", False),
        ("Emily Dickinson", "Emily Brontë", False),
        ("森 鴎外", "森, 鷗外", True),
        ("村上龍", "村上春樹", False),
        ("カミュ", "アルベール・カミュ", True),
        ("Haruki Murakami", "村上春樹", None),
    ],
)
def test_whether_a_cell_names_a_book_s_author(cell, heading, verdict):
    book = Book(isbn="", title="", source="", **credited([read_person(heading)]))
    assert is_credited(cell, book) is verdict


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Martin Luther King Jr.", ("King", "Martin Luther", "Jr.")),
        ("Ludwig van Beethoven", ("van Beethoven", "Ludwig", "")),
        ("World Health Organization", None),
        ("サン=ロラン", None),
    ],
)
def test_a_name_s_parts_for_a_citation(name, parts):
    assert name_parts(Person(name)) == parts
