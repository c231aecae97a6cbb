import pytest
from openpyxl import Workbook

from react_agent import UsageError
from react_agent.batch.questions import read_questions

FIRST, SECOND = "『火花』の著者は誰ですか？", "Who wrote it, and when?"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", f"\n{FIRST}\r\n  \r\n{SECOND}"),
        ("q.csv", f"question\n{FIRST}\n{SECOND}\n"),
        ("q.csv", f'Questions\n\nid,Question\n1,{FIRST}\n,\n2,"{SECOND}"\n'),
        ("q.csv", f"```csv\nquestion\n{FIRST}\n{SECOND}\n```\n"),
        ("q.csv", f"番号;質問\n1;{FIRST}\n2;{SECOND}\n"),
        ("q.txt", f"QUESTION \tid\n{FIRST}\t1\n{SECOND}\t2\n"),
        ("q.jsonl", f'{{"question": "{FIRST}"}}\n\n{{"Question": "{SECOND}"}}\n'),
        ("q.json", f'[\n"{FIRST}",\n{{"question": "{SECOND}"}}]'),
    ],
)
def test_files_as_people_save_them(write, name, text, encoding):
    assert [q.text for q in read_questions(write(name, text, encoding))] == [FIRST, SECOND]


@pytest.mark.parametrize("line", ["Question, who sold it?", "Question; who sold the book"])
def test_a_question_is_not_taken_for_a_header(write, line):
    assert [q.text for q in read_questions(write("q.txt", f"{FIRST}\n{line}\n{SECOND}"))] == [
        FIRST,
        line,
        SECOND,
    ]


def test_a_workbook(tmp_path):
    workbook = Workbook()
    for row in (["問い合わせ"], ["order", "question"], [17, FIRST]):
        workbook.active.append(row)
    workbook.save(tmp_path / "q.xlsx")
    assert read_questions(tmp_path / "q.xlsx") == [(FIRST, {"order": "17"})]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.txt", "\n", "no questions"),
        ("q.csv", "id,text\n1,a\n", "no column called question"),
        ("q.jsonl", '{"question": "a"}\n{"question": ', "line 2: not valid JSON"),
        ("q.jsonl", '{"text": "a"}', 'needs a "question"'),
        ("q.jsonl", '{"question": "a", "b": ' + "[" * 60 + "]" * 60 + "}", "nested"),
    ],
)
def test_an_unusable_file_says_why(write, name, text, cause):
    with pytest.raises(UsageError, match=cause):
        read_questions(write(name, text))
