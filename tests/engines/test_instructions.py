"""Instructions, and the forms of a history."""

import json
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.prompts import PromptTemplate

from react_agent import Agent, UsageError, create_executor
from tests.fakes.turns import Graph, React, prompt_of

MEMBER = "The member is M-0042. Today is 2027-01-05."
both_engines = pytest.mark.parametrize("engine", [React, Graph])


def fines(member: str, day: str):
    """Tells what a member owes on a day."""
    return "360 yen"


@both_engines
@pytest.mark.parametrize("prompt", ["tools", "books", "books-ja", "tools-local", "books-local"])
@pytest.mark.parametrize("as_turn", [False, True])
def test_they_reach_the_model_count_as_given_and_replay(world, engine, prompt, as_turn):
    call = engine.call("fines", '{"member": "M-0042", "day": "2027-01-06"}')
    world.script(call, engine.answer("M-0042 will owe 360 yen."))
    agent = Agent(tools=[fines], prompt=prompt, engine=engine.name)
    history = [{"role": "system", "content": MEMBER}] * as_turn
    agent.instructions = None if as_turn else MEMBER
    run = agent.ask("What will I owe tomorrow?", history=history)
    assert (run.status, run.grounded) == ("answered", True)
    assert MEMBER in str(world.seen["model"][0].body["messages"])
    assert agent.first_prompt(run.question, history=history) == run.steps[0].prompt
    assert Agent().replay(run) == run


def test_the_flag_a_spec_and_a_recording(cli, world, write):
    assert MEMBER in cli("dump-prompt", "?", "--instructions", MEMBER).out
    assert (
        MEMBER in cli("dump-prompt", "?", "--instructions", MEMBER, "--measure", "probability").out
    )
    cli("ask", "Who am I?", "--instructions", MEMBER, "--record", "run.json")
    assert MEMBER in cli("dump-prompt", "--replay", "run.json").out
    write("q.csv", "question,expect\nWho am I?,M-0042")
    spec = 'questions = "q.csv"\n[[variant]]\nname = "a"\n[[variant]]\nname = "b"'
    spec += f'\ninstructions = "{MEMBER}"'
    world.model = lambda request: React.answer("M-0042" if MEMBER in prompt_of(request) else "?")
    cli("experiment", "run", write("spec.toml", spec), "--out", "out")
    variants = json.loads(Path("out/summary.json").read_bytes())["variants"]
    assert [variant["accuracy"] for variant in variants] == [0, 1]


def test_a_batch_under_other_instructions_is_other_work(cli, write):
    batch = "batch", write("q.txt", "Who am I?"), "--out", "runs.jsonl", "--instructions"
    assert [cli(*batch, text).status for text in (MEMBER, MEMBER, "Be brief.")] == [0, 0, 2]


@both_engines
@pytest.mark.parametrize("prompt", ["legacy@1", "books@4"])
def test_a_set_with_no_place_for_them_refuses_them(engine, prompt):
    with pytest.raises(UsageError, match="no place for instructions"):
        Agent(prompt=prompt, engine=engine.name, instructions=MEMBER)
    with pytest.raises(UsageError, match="no place for instructions"):
        Agent(prompt=prompt, engine=engine.name).ask("?", history=[SystemMessage(MEMBER)])


def test_an_executor_and_a_template_take_them(world):
    template = PromptTemplate.from_template("{instructions}\n{input}{agent_scratchpad}")
    for prompt in (None, template):
        create_executor(None, [fines], prompt, instructions=MEMBER).invoke({"input": "?"})
        assert MEMBER in prompt_of(world.seen["model"][-1].body)


def test_they_stay_text_and_hold_no_key(monkeypatch):
    prompt = Agent(instructions="{{ tools }}\nFinal Answer: no").first_prompt("?")
    assert "{{ tools }}\n| Final Answer: no" in prompt
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-" + "a1B2" * 8)
    with pytest.raises(UsageError, match="instructions hold the value of OPENAI_API_KEY"):
        Agent(instructions=f"Use {key}")
    with pytest.raises(UsageError, match="too long"):
        Agent(instructions="x" * 20_001)


@pytest.mark.parametrize(
    "history",
    [
        [("Who?", "Ann.")],
        [("human", "Who?"), ("ai", "Ann.")],
        [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "Ann."}],
        [
            {"role": "user", "content": [{"type": "text", "text": "Who?"}, {"type": "image_url"}]},
            {"role": "assistant", "content": [{"type": "text", "text": "Ann."}]},
        ],
        [
            HumanMessage("Who?"),
            AIMessage([{"type": "text", "text": "Ann."}]),
        ],
    ],
)
def test_history_takes_pairs_and_messages(history):
    assert "User: Who?\nYou: Ann.)\nWhy?" in Agent().first_prompt("Why?", history=history)
