"""The books that the stand-in services hold in every test. None is in the built-in sample."""

from stdnum import ean

NEKO = {
    "isbn": "9784003101018",
    "title": "吾輩は猫である",
    "authors": ["夏目, 漱石, 1867-1916"],
    "publisher": "岩波書店",
    "published": "1990-04-16",
    "price": 700,
}
PESTE = {
    "isbn": "9784102114032",
    "title": "ペスト",
    "authors": ["Camus, Albert, 1913-1960"],
    "by": "カミュ",
    "publisher": "新潮社",
    "published": "2004-01",
}
DUNE = {
    "isbn": "9780441172719",
    "title": "Dune",
    "authors": ["Frank Herbert"],
    "publisher": "Ace",
    "published": "1990",
}
READABLE = {  # The date and the price are those of openBD's recorded reply.
    "isbn": "9784873115658",
    "title": "リーダブルコード",
    "authors": ["Boswell, Dustin"],
    "publisher": "オライリー・ジャパン",
    "published": "2012-06",
    "price": 2400,
}
SAMPLE_ISBN = "9784865283501"


def stock(world):
    for service, book in (("openbd", NEKO), ("ndl", PESTE), ("openlibrary", DUNE)):
        world.books[service][book["isbn"]] = book


def made_up_isbn(number):
    body = f"978499{number:06}"
    return body + ean.calc_check_digit(body)


def made_up_book(number, **changes):
    return NEKO | {"isbn": made_up_isbn(number), "title": f"試験の本 第{number}集"} | changes
