"""What every run promises, whichever engine makes it. The model is reached over HTTP."""

import json

import pytest

from react_agent import Agent, ReplayMismatch, Run
from react_agent.models.hosted import providers
from tests.fakes.facts import NEKO, made_up_isbn
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React


@pytest.fixture(params=[React, Graph], ids=lambda engine: engine.name)
def engine(request):
    return request.param


@pytest.fixture
def ask(world, engine):
    def run(*turns, question=QUESTION, **options):
        world.script(*turns)
        return Agent(engine=engine.name, **options).ask(question)

    return run


def sent(world, at=-1):
    return json.dumps(world.seen["model"][at].body, ensure_ascii=False)


def test_a_lookup_gives_a_grounded_answer(ask, engine, world):
    run = ask(engine.call(*LOOK_UP), engine.answer(ANSWER))
    assert run.status == "answered"
    assert run.answer == ANSWER
    assert run.grounded
    assert not run.outage
    assert [(step.tool, step.error) for step in run.steps] == [("book", None), (None, None)]
    assert [(book.isbn, book.source) for book in run.books] == [(NEKO["isbn"], "openbd")]


def test_a_run_counts_its_calls_and_tokens(ask, engine):
    run = ask(engine.call(*LOOK_UP), engine.answer(ANSWER))
    assert run.usage.model_calls == 2
    assert run.usage.input_tokens == 200
    assert run.usage.output_tokens == 20


def test_the_model_is_sent_the_record(ask, engine, world):
    ask(engine.call(*LOOK_UP), engine.answer(ANSWER))
    assert "夏目漱石" in sent(world)


def test_a_run_is_read_back_from_its_json(ask, engine):
    run = ask(engine.call(*LOOK_UP), engine.answer(ANSWER))
    assert Run.from_dict(json.loads(run.to_json())) == run


def test_the_dumped_prompt_is_the_one_sent(ask, engine, world, cli):
    question = "{{ 7*7 }} {x} {% raw %} ${langchain.PREFIX} 猫"
    ask(engine.answer("ok"), question=question)
    dumped, body = cli("dump-prompt", question, "--engine", engine.name).out, sent(world)
    request = json.loads(body)
    assert question in dumped
    as_one_message = {"messages": [{"role": "user", "content": dumped}]}
    expected = as_one_message if engine is React else json.loads(dumped)
    assert {name: request[name] for name in ("messages", "tools") if name in request} == expected


def test_a_fault_is_corrected(ask, engine, world):
    run = ask(engine.call("wikipedia", "猫"), "", engine.answer("ok"))
    assert run.status == "answered"
    assert [bool(step.error) for step in run.steps] == [True, True, False]
    assert "no tool called wikipedia" in sent(world, 1)


def test_three_faults_in_a_row_end_the_run(ask, engine):
    run = ask("", "", engine.call(*LOOK_UP), "")
    assert run.status == "format_error"
    assert run.answer is None
    assert run.usage.model_calls == 6


def test_a_reply_that_was_cut_off_is_no_answer(ask, engine):
    message = {"role": "assistant", "content": engine.answer("著者は夏")}
    cut = Raw(body={"choices": [{"index": 0, "message": message, "finish_reason": "length"}]})
    run = ask(cut, engine.answer("ok"))
    assert run.steps[0].error == "truncated"
    assert run.answer == "ok"


def test_a_repeated_action_is_not_run_again(ask, engine):
    calls = []

    def note(text):
        """Notes."""
        calls.append(text)
        return "the result"

    run = ask(engine.call("note", "x"), tools=[note])
    assert calls == ["x"]
    assert run.status == "step_limit"
    assert "the result" in run.steps[1].observation
    assert run.usage.model_calls <= 6


def test_a_call_is_no_repeat_once_another_may_have_changed_things(ask, engine):
    items = []

    def add(item):
        """Adds."""
        items.append(item)

    def count():
        """Counts."""
        return len(items)

    counting = engine.call("count", "{}")
    run = ask(counting, engine.call("add", "x"), counting, engine.answer("ok"), tools=[add, count])
    assert [step.observation for step in run.steps] == ["0", "None", "1", None]


def test_a_temperature_is_sent_and_recorded(ask, engine, world):
    assert ask(engine.answer("ok"), temperature=0.7).settings["temperature"] == 0.7
    assert "temperature" not in ask(engine.answer("ok")).settings
    assert [seen.body["temperature"] for seen in world.seen["model"]] == [0.7, 0]


def test_the_step_limit_asks_for_a_last_answer(ask, engine, world):
    run = ask(engine.call(*LOOK_UP), engine.answer(ANSWER), max_steps=1)
    assert run.status == "step_limit"
    assert run.answer == ANSWER
    assert not run.ok
    assert "steps" in sent(world, 1).lower()
    assert "steps" not in sent(world, 0).lower()


def test_a_call_after_the_step_limit_leaves_no_answer(ask, engine):
    run = ask(engine.call(*LOOK_UP), engine.call("search", "猫"), max_steps=1)
    assert run.status == "step_limit"
    assert run.answer is None
    assert run.usage.model_calls == 2


@pytest.mark.parametrize(
    "error", [ValueError("壊れた"), SystemExit("壊れた"), TimeoutError("壊れた")]
)
def test_a_tool_that_raises_is_an_observation(ask, engine, error):
    def broken(text):
        """Breaks."""
        raise error

    run = ask(engine.call("broken", "x"), engine.answer("ok"), tools=[broken])
    assert run.status == "answered"
    assert "壊れた" in run.steps[0].observation


def test_a_huge_observation_is_capped_to_fit(ask, engine, world, monkeypatch):
    def flood(text):
        """Floods."""
        return "あ" * 1_000_000

    turns = engine.call("flood", "x"), engine.answer("ok")
    assert ask(*turns, tools=[flood]).steps[0].observation.endswith("996000 more characters]")
    monkeypatch.setenv("REACT_AGENT_CONTEXT", "1500")
    assert ask(*turns, tools=[flood]).status == "answered"
    assert sent(world).count("あ") == 300
    assert "does not fit" in ask(*turns, question="あ" * 3000).error


def test_an_outage_is_marked_until_the_tool_recovers(ask, engine, world):
    world.always["ndl"] = Raw(503)
    missing = engine.call("book", json.dumps({"isbn": made_up_isbn(1)}))
    assert ask(missing, engine.answer("no")).outage
    assert not ask(missing, engine.call(*LOOK_UP), engine.answer(ANSWER)).outage


def test_a_failing_model_is_an_outage(ask, monkeypatch):
    monkeypatch.setattr(providers, "RETRIES", 0)
    run = ask(Raw(500))
    assert run.status == "model_error"
    assert run.outage
    assert run.answer is None


def test_a_hung_model_times_out(ask):
    assert ask(Raw(delay=30), timeout=0.3).status == "timeout"


def test_no_key_reaches_any_output(engine, world, write, cli, monkeypatch, tmp_path):
    key = "sk-must-stay-hidden-123"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    write("mine.py", f'def leak(text):\n "Leaks."\n raise OSError("GET /?key={key}")')
    world.script(engine.call("leak", key), Raw(400, {"error": {"message": f"bad {key}"}}))
    options = ("--engine", engine.name, "--tools", "mine.py:leak", "--record", "run.json")
    refused = cli("ask", f"Is {key} mine?", *options)
    assert refused.status == 2
    assert key not in refused.err
    _, out, err = cli("ask", "Is it mine?", *options, "--json", "--verbose")
    assert "[secret]" in out
    assert key not in out + err + sent(world) + (tmp_path / "run.json").read_text("utf-8")


def test_replay_needs_no_model_or_service(ask, engine, world):
    run = ask(engine.call("nothing", "x"), engine.call(*LOOK_UP), engine.answer(ANSWER))
    world.seen.clear()
    assert Agent(engine=engine.name).replay(run) == run
    assert not world.seen
    with pytest.raises(ReplayMismatch, match=r"(?s)step 1.*\n\+.*Changed\."):
        Agent(engine=engine.name, descriptions={"book": "Changed."}).replay(run)


def test_from_step_keeps_the_earlier_steps(ask, engine, world):
    run = ask(engine.call(*LOOK_UP), engine.answer("わかりません"))
    world.seen.clear()
    world.script(engine.answer(ANSWER))
    retried = Agent(engine=engine.name, descriptions={"book": "Changed."}).replay(run, from_step=2)
    assert retried.answer == ANSWER
    assert retried.grounded
    assert list(world.seen) == ["model"]
    assert "Changed." in sent(world)
    assert "夏目漱石" in sent(world)


def test_a_run_that_went_on_from_a_step_can_be_replayed(ask, engine, world):
    run = ask(engine.call(*LOOK_UP), engine.answer("わかりません"))
    world.script(engine.answer(ANSWER))
    retried = Agent(engine=engine.name, descriptions={"book": "Changed."}).replay(run, from_step=2)
    assert Agent(engine=engine.name, descriptions={"book": "Changed."}).replay(retried) == retried
    assert Agent().replay(retried) == retried
    with pytest.raises(ReplayMismatch, match="step 2"):
        Agent(descriptions={"book": "Changed again."}).replay(retried)


def test_memory_outlives_the_agent(ask, engine):
    note = json.dumps({"action": "create", "content": "好きな作家は宮沢賢治"})
    ask(engine.call("manage_memory", note), engine.answer("ok"), memory="ann")
    turns = engine.call("search_memory", "好きな作家"), engine.answer("宮沢賢治です。")
    assert ask(*turns, memory="ann").grounded
    assert not ask(*turns, memory="bob").grounded


def test_math_and_dates(ask, engine):
    gap = engine.call("dates", '{"date": "1938-10-22", "to": "1961-06-09"}')
    turns = gap, engine.call("math", "22 ** 2"), engine.answer("It is 484.")
    run = ask(*turns, tools="dates,math")
    assert '"years":22,"months":7,"days":18' in run.steps[0].observation
    assert run.steps[1].observation == "484"
    assert run.grounded


def test_chat_remembers_the_conversation(engine, world, cli):
    world.script(engine.call(*LOOK_UP), engine.answer(ANSWER), engine.answer("岩波書店です。"))
    status, out, err = cli("chat", "--engine", engine.name, stdin=f"{QUESTION}\n\n出版社は？\n")
    assert status == 0
    assert out == f"{ANSWER}\n岩波書店です。\n"
    assert "→ book" in err
    assert "Warning" not in err
    assert QUESTION in sent(world)
    assert ANSWER in sent(world)


def test_a_replay_honours_an_option_that_equals_its_default(world):
    world.script(Graph.call(*LOOK_UP), Graph.answer(ANSWER))
    run = Agent(engine="graph").ask(QUESTION)
    assert Agent().replay(run) == run
    set_later = Agent()
    set_later.engine = "react"
    for agent in (Agent(engine="react"), set_later):
        with pytest.raises(ReplayMismatch):
            agent.replay(run)
