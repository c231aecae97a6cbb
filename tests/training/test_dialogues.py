"""The dialogues that the adapter learns, and the text that they become."""

import csv
import re
import tomllib

import pytest

from react_agent import Agent
from react_agent.books.catalogue import samples
from scripts.benchmarks import namesakes
from scripts.training.check import faults_of_file
from scripts.training.dialogue_files import FOLDER, in_pairs, read_worlds
from scripts.training.rendering import segments_of, setup_of
from tests.fakes.turns import React

WORLD = """=== shop
@ stock: Tells how many are left.
Its one argument:
  - item (string)
--- slip
Question: 林檎の在庫
Thought: [slip] Look.
Action: stock
Action Input: 林檎の
Observation: No results.
Thought: Only the name.
Action: stock
Action Input: 林檎
Observation: A-12: 3
Thought: Done.
Final Answer: 3個です。
About: A-12
"""


def flat(request):
    turns = "".join(f"[{turn.role}]{turn.content}<|im_end|>" for turn in request.messages)
    return f"{turns}[assistant]{request.prefill}"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_no_dialogue_has_a_fault(path):
    assert not list(faults_of_file(path))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Only the name.", "Only 蜜柑.", "nobody gave"),
        ("3個です。", "1234567890です。", "no source"),
        ("About: A-12", "About: A-13", "in no result"),
        ("stock\nAction Input: 林檎\n", "shelf\nAction Input: 林檎\n", "no tool"),
    ],
)
def test_the_check_finds_a_fault(write, old, new, fault):
    (found,) = faults_of_file(write("w.txt", WORLD.replace(old, new)))
    assert fault in found


def test_no_book_of_the_sample_or_of_a_benchmark_is_taught():
    with (namesakes.DATA / "catalogue.tsv").open(encoding="utf-8") as file:
        kept_out = {(row["isbn"], row["title"]) for row in csv.DictReader(file, delimiter="\t")}
    kept_out |= {(each.book.isbn, each.book.title) for each in samples().values()}
    text = "\n".join(path.read_text("utf-8") for path in FOLDER.glob("*.txt"))
    isbns = set(re.findall(r"97[89]\d{10}", text))
    titles = set(
        re.findall(r'(?m)^(?:Observation: |Result: )?(.+?); author |"title":"(.+?)"', text)
    )
    taught = isbns | {line or record for line, record in titles}
    assert len(taught) > 400
    assert not taught & {part for book in kept_out for part in book}


def test_the_recipe_draws_no_more_than_a_file_has():
    for plan in tomllib.loads(FOLDER.with_name("recipe.toml").read_text("utf-8"))["round"]:
        for name, count in plan["worlds"].items():
            assert count <= len(in_pairs(read_worlds(FOLDER / f"{name}.txt"))), name


def test_only_what_the_model_should_write_is_learnt(write):
    (world,) = read_worlds(write("w.txt", WORLD))
    segments = segments_of(world.dialogues[0], setup_of(world, "tools-adapter@1", [0]), flat)
    assert [segment.text for segment in segments if segment.is_learnt] == [
        " Only the name.\nAction: stock\nAction Input: 林檎\nObservation",
        " Done.\nFinal Answer: 3個です。<|im_end|>",
        "A-12<|im_end|>",
    ]


def test_a_dialogue_s_prompt_is_the_one_that_a_user_s_function_gets(world, write):
    def stock(item: str) -> str:
        """Tells how many are left."""
        return "A-12: 3"

    agent = Agent(tools=[stock], prompt="tools-adapter@1")
    (taught,) = read_worlds(write("w.txt", WORLD))
    first, *_ = segments_of(taught.dialogues[0], setup_of(taught, "tools-adapter@1", [0]), flat)
    assert first.text == f"[user]{agent.first_prompt('林檎の在庫')}".replace(
        "\nThought:", "<|im_end|>[assistant]Thought:"
    )
    # The files spell out earlier turns themselves, in this form.
    world.script(React.call("stock", "林檎"), React.answer("3個です。"))
    assert (
        "Question: (The conversation so far:\nUser: 林檎の在庫\n"
        "Result: stock was run with 林檎, and returned: A-12: 3\nYou: 3個です。)\n梨は？"
    ) in agent.first_prompt("梨は？", history=[agent.ask("林檎の在庫")])
