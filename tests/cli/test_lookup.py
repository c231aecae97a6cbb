import csv
import io
import json

import bibtexparser
import citeproc
import pytest
import rispy
from citeproc.source.json import CiteProcJSON

from tests.fakes.facts import DUNE, NEKO, made_up_book

HOSTILE = made_up_book(1, title="=SUM(A1) 100% {a & b_\\ [red]\x1b[2J", authors=["Smith and Sons"])


@pytest.fixture
def export(cli, world):
    world.books["openbd"][HOSTILE["isbn"]] = HOSTILE
    inputs = (NEKO["isbn"], "@bad{", HOSTILE["isbn"], NEKO["isbn"])
    return lambda format: cli("lookup", *inputs, "--format", format).out


def test_json_lines(cli):
    status, out, _ = cli("lookup", "--format", "jsonl", stdin=f"{NEKO['isbn']}\n9.78487E+12\n")
    found, bad = map(json.loads, out.splitlines())
    assert status == 1
    assert "夏目漱石" in out
    assert list(found) == ["input", "status", "book", "message"]
    assert bad["status"] == "invalid"
    assert bad["book"] is None
    assert "spreadsheet" in bad["message"]


def test_a_table_credits_its_sources(cli, write):
    path = write("本.csv", f"ISBN\n{NEKO['isbn']}\n{DUNE['isbn']}", "cp932")
    status, out, err = cli("lookup", "--file", path)
    assert status == 0
    assert err == ""
    assert "吾輩は猫である" in out
    assert "Data from openBD, Open Library." in out


def test_a_table_obeys_no_markup(export):
    table = export("table")
    assert "[red]" in table
    assert "\x1b" not in table


def test_csv_suits_excel(export):
    text = export("csv")
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert text[0] == "\ufeff"
    assert [row["status"] for row in rows] == ["found", "invalid", "found", "found"]
    assert rows[1]["input"] == "'@bad{"
    assert rows[2]["title"][:5] == "'=SUM"


def test_csv_can_be_looked_up_again(cli, write):
    first = cli("lookup", NEKO["isbn"], DUNE["isbn"], "--format", "csv").out
    assert cli("lookup", "--file", write("out.csv", first), "--format", "csv").out == first


def test_bibtex_parses(export):
    library = bibtexparser.parse_string(export("bibtex"))
    assert not library.failed_blocks
    assert len({entry.key for entry in library.entries}) == 3
    assert r"100\% \textbraceleft{}a \& b\_" in library.entries[1]["title"]


def test_a_blank_row_keeps_its_place_in_csv_only(cli, write):
    path = write("in.csv", f"ISBN\n{NEKO['isbn']}\n\n{DUNE['isbn']}\n\n")
    status, out, _ = cli("lookup", "--file", path, "--format", "csv")
    assert status == 0
    assert [row["title"] for row in csv.DictReader(io.StringIO(out))] == [NEKO["title"], "", "Dune"]
    assert cli("lookup", "--file", path, "--format", "jsonl").out.count("\n") == 2


@pytest.fixture
def translated(cli, world):
    book = made_up_book(
        2,
        title="TOEICとC&C",
        authors=["Boswell, Dustin", "村上, 春樹"],
        translators=["角, 征典"],
        edition="第2版",
        volume="3",
    )
    world.books["openbd"][book["isbn"]] = book
    return lambda format: cli("lookup", book["isbn"], "--format", format).out


def test_bibtex_reads_back(translated):
    (entry,) = bibtexparser.parse_string(translated("bibtex")).entries
    assert [entry[name] for name in ("title", "author", "translator", "edition", "volume")] == [
        *(r"{TOEIC}と{C}\&{C}", "Boswell, Dustin and 村上春樹", "角征典", "第2版", "3")
    ]


def test_ris_reads_back(translated, export):
    (entry,) = rispy.loads(translated("ris"))
    assert entry["authors"] == ["Boswell, Dustin", "村上春樹"]
    assert entry["subsidiary_authors"] == ["角征典"]
    assert entry["title"] == "TOEICとC&C"
    assert entry["edition"] == "第2版"
    assert entry["year"] == "1990"
    assert len(rispy.loads(export("ris"))) == 3


@pytest.mark.filterwarnings("ignore")
def test_csl_is_cited_by_a_real_processor(translated):
    items = json.loads(translated("csl"))
    style = citeproc.CitationStylesStyle("harvard-cite-them-right", validate=False)
    bibliography = citeproc.CitationStylesBibliography(
        style, CiteProcJSON(items), citeproc.formatter.plain
    )
    bibliography.register(citeproc.Citation([citeproc.CitationItem(items[0]["id"])]))
    cited = str(bibliography.bibliography()[0])
    assert cited.startswith("Boswell, D. and 村上春樹 (1990) TOEICとC&C")
    assert "Translated by 角征典" in cited


def test_csl_has_no_entry_for_a_missing_book(export):
    items = json.loads(export("csl"))
    assert len({item["id"] for item in items}) == 3
    assert items[0]["issued"] == {"date-parts": [[1990, 4, 16]]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "No ISBNs"),
        (("--file", "missing.csv"), "Cannot read missing.csv"),
        (("1", "--format", "bibtext"), "Did you mean 'bibtex'"),
        (("1", "--sources", "amazon"), "Unknown source"),
        (("--file", "list.txt", "--encoding", "nonsense"), "nonsense"),
    ],
)
def test_wrong_usage(cli, write, arguments, cause):
    write("list.txt", NEKO["isbn"])
    status, out, err = cli("lookup", *arguments)
    assert status == 2
    assert out == ""
    assert cause in err
