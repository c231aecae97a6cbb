"""A correction changes one row of the user's own file, which keeps its form."""

import pytest
from openpyxl import Workbook, load_workbook

from react_agent import UsageError
from react_agent.batch.questions import Question, read_questions
from react_agent.lab.question_files import change_row

FILES = {
    "q.jsonl": '{"question": "猫は？", "expect": "漱石"}\n\n{"question":"犬は？","expect":"馬琴"}',
    "q.json": '[{"Question":"猫は？","expect":"漱石"}, {"Question":"犬は？","expect":"馬琴"}]',
    "q.csv": "question,expect\n猫は？,漱石\n犬は？,馬琴",
    "titled.csv": "My questions;\r\n\r\nQuestion;expect\r\n猫は？;漱石\r\n;\r\n犬は？;馬琴\r\n",
    "q.tsv": "質問\texpect\n猫は？\t漱石\n犬は？\t馬琴\n",
    "sjis.csv": "質問,expect\r\n猫は？,漱石\r\n犬は？,馬琴\r\n".encode("cp932"),
    "q.xlsx": [["question", "expect"], ["猫は？", "漱石"], ["犬は？", "馬琴"]],
}
CAT = Question("猫は？", {"expect": "漱石"})
DOG = Question("犬は？", {"expect": "馬琴"})
BIRD = Question('鳥,"𠮷"は？', {"expect": "宮沢"})


def saved(folder, name):
    path = folder / name
    content = FILES[name]
    if isinstance(content, list):
        workbook = Workbook()
        for row in content:
            workbook.active.append(row)
        workbook.save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("old", "new", "rows"),
    [(CAT, BIRD, [BIRD, DOG]), (CAT, None, [DOG]), (None, BIRD, [CAT, DOG, BIRD])],
    ids=["correct", "delete", "add"],
)
def test_one_row_changes(tmp_path, name, old, new, rows):
    path = saved(tmp_path, name)
    change_row(path, old, new)
    assert read_questions(path) == rows


def test_the_other_lines_keep_their_bytes(tmp_path):
    path = saved(tmp_path, "titled.csv")
    change_row(path, CAT, Question("猫は？", {"expect": "夏目"}))
    assert path.read_bytes() == FILES["titled.csv"].replace("漱石", "夏目").encode()


def test_a_new_label_gets_a_column_and_a_formula_stays_text(tmp_path):
    path = saved(tmp_path, "q.xlsx")
    change_row(path, CAT, Question("=1+1", {"expect": "2", "expect_tool": "math"}))
    sheet = load_workbook(path).active
    assert sheet["C1"].value == "expect_tool"
    assert sheet["A2"].data_type == "s"


def test_a_markdown_table_is_left_to_an_editor(write):
    path = write("q.md", "| question | expect |\n|---|---|\n| 猫は？ | 漱石 |\n")
    with pytest.raises(UsageError, match="change it in your editor"):
        change_row(path, CAT, None)
