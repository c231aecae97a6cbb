import re

import pytest

from react_agent import Agent
from react_agent.core.calls import MAX_INPUT
from react_agent.prompting.loading import load, locked_hashes
from react_agent.schemas.references import MAX_NESTING
from tests.fakes.turns import React


def test_a_landed_version_never_changes(root):
    files = {f"{path.parent.name}@{path.stem[1:]}" for path in root.glob("prompts/*/v*.toml")}
    assert {ref: load(ref).sha256 for ref in files} == locked_hashes()


def test_a_bare_name_is_its_highest_version():
    assert load("books-ja").ref == "books-ja@6"


def test_legacy_lists_tools_as_in_2023():
    prompt = Agent(prompt="legacy@1").first_prompt("猫")
    assert "\nGoogle Search: " in prompt
    assert "\nget book information: " in prompt
    assert "[Google Search, get book information]" in prompt
    assert prompt.endswith("Question: 猫\nThought:")


@pytest.mark.parametrize("source", list(locked_hashes()))
def test_a_new_set_is_an_exact_copy(cli, source):
    assert cli("prompts", "new", "mine", "--from", source).out == "mine.toml\n"
    assert load("mine.toml").sha256 == load(source).sha256
    assert cli("prompts", "new", "mine").status == 2


def test_a_set_of_the_first_release_loads_and_gains_later_messages(write):
    old = "extends = 'books-ja@1'\n[guide]\nknows = 'x'\n[guide.fields.shelf]\ncalled = ['shelf']"

    def double(n: int):
        """Doubles."""

    assert "\n  - n (integer)" in Agent(prompt=write("old.toml", old), tools=[double]).first_prompt(
        "?"
    )


def test_the_embedded_model_s_examples_name_no_real_tool():
    prompt = Agent("local:mine.gguf").first_prompt("?")
    named = set(re.findall("^Action: (.*)", prompt, re.MULTILINE))
    assert named
    assert named.isdisjoint(load("books").content["tools"])
    assert "Observation: 浮雲" not in Agent().first_prompt("?")


def test_list_and_diff(cli, write):
    assert "books@1" in cli("prompts", "list").out
    text = "extends = 'books'\n[tools.book]\ndescription = '{{ 本 }} {\"a\": 1}'"
    path = write("mine.toml", text.replace("\n", "\r\n"), "utf-8-sig")
    assert '+description = "{{ 本 }}' in cli("prompts", "diff", "books", path).out
    assert 'book: {{ 本 }} {"a": 1}\n' in cli("dump-prompt", "?", "--prompt", path).out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("template = ", "not valid TOML"),
        ("template = '{{ question }}{{ scratchpad }}'", "tools: it is missing"),
        ("extends = 'bookz'", "extends: Unknown prompt set"),
        ("extends = 'mine.toml'", "circle"),
        ("format = 2", "format 2"),
        (
            "extends = 'books'\ntemplate = '{{ question }}'",
            "template: it must hold {{ scratchpad }}",
        ),
        ("extends = 'books'\ntemplate = '{{ qestion }}'", "Did you mean 'question'"),
        ("extends = 'books'\ntemplate = '{% if'", "template: line 1"),
        ("extends = 'books'\ntools.book.descripton = ''", "tools.book.descripton"),
        ("extends = 'books'\ntools.book.name = 'search'", "two tools are called"),
        ("extends = 'books'\nmessages.empty = 3", "messages.empty: it must be text"),
        ("extends = 'books'\ntemplate = '{{ question.__class__ }}{{ scratchpad }}'", "unsafe"),
    ],
)
def test_a_broken_set_gives_the_file_the_key_and_the_cause(cli, write, text, cause):
    write("mine.toml", text)
    status, _, err = cli("dump-prompt", "?", "--prompt", "mine.toml")
    assert status == 2
    assert "mine.toml" in err
    assert cause in err


def test_the_list_has_the_current_sets_first_and_in_order(cli):
    refs = [line.split()[0] for line in cli("prompts", "list").out.splitlines()]
    current = sorted({ref.partition("@")[0] for ref in refs})
    assert refs[: len(current)] == [load(name).ref for name in current]


def lend(member: str, book: str):
    """Lends a book."""


@pytest.mark.parametrize(
    ("key", "tool", "sent"),
    [
        ("input_too_large", "lend", "[" * 51 + "]" * 51),
        ("key_given_twice", "lend", '{"book": "a", "book": "b"}'),
        ("object_needed", "lend", "猫"),
        ("query_needed", "search", '{"query": ""}'),
        ("title_needed", "find", "{}"),
    ],
)
def test_a_set_words_the_faults_that_we_find(world, write, key, tool, sent):
    world.script(React.call(tool, sent), React.answer("無理でした。"))
    mine = write("mine.toml", f"extends = 'books@6'\nmessages.{key} = '入力が違います。'")
    run = Agent(prompt=mine, tools=["search", "find", lend]).ask("猫")
    assert "入力が違います。" in run.steps[0].observation


def test_the_limits_that_the_model_is_told_are_the_real_ones():
    told = load("books").message("input_too_large")
    assert re.findall(r"[\d,]+", told) == [f"{MAX_INPUT:,}", str(MAX_NESTING)]
