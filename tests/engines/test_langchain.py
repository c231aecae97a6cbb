"""The executor, the tools and the agent as LangChain's users use them."""

import asyncio
import threading
import time

import pytest
from langchain_classic.agents import AgentExecutor, ZeroShotAgent
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

from react_agent import Agent, UsageError, create_executor, langchain_tools
from tests.fakes.facts import NEKO, PESTE
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React, librarian, prompt_of

both_engines = pytest.mark.parametrize("engine", [React, Graph])


class Events(BaseCallbackHandler):
    def __init__(self):
        self.seen, self.chains = [], []

    def on_chain_start(self, serialized, inputs, name=None, **_):
        self.chains.append(name)

    def on_chat_model_start(self, *_, **__):
        self.seen.append("model")

    def on_agent_action(self, action, **_):
        self.seen.append(f"action {action.tool} {action.tool_input}")

    def on_tool_start(self, serialized, text, **_):
        self.seen.append(f"tool {serialized['name']}")


@pytest.fixture
def llm():
    return ChatOpenAI(model="stand-in", api_key="stand-in", max_retries=0)


def prompts(world):
    return [prompt_of(seen.body) for seen in world.seen.pop("model")]


def test_the_agent_runs_on_langchain_s_executor(world):
    world.model, events = librarian, Events()
    run = Agent().as_runnable().invoke(QUESTION, {"callbacks": [events]})
    assert run.answer == ANSWER
    assert "AgentExecutor" in events.chains
    assert events.seen == ["model", f"action book {LOOK_UP[1]}", "tool book", "model"]


def test_the_executor_sends_the_same_bytes_as_the_agent(world, llm):
    turns = "No format.", React.call(*LOOK_UP), React.call(*LOOK_UP), React.answer(ANSWER)
    world.script(*turns)
    Agent(llm).ask(QUESTION)
    sent_by_agent = prompts(world)
    world.script(*turns)
    executor = create_executor(llm, ["search", "book"])
    assert type(executor) is AgentExecutor
    assert executor.invoke({"input": QUESTION})["output"] == ANSWER
    assert prompts(world) == sent_by_agent


def test_the_2023_chain_has_the_prompt_of_2023(world):
    isbn = f'{{"isbn": "{PESTE["isbn"]}"}}'
    steps = React.call("Google Search", "ペスト"), React.call("get book information", isbn)
    world.script(*steps, React.answer("カミュ"))
    executor = create_executor(prompt="legacy@1", return_intermediate_steps=True)
    (_, hits), (_, record) = executor.invoke({"input": "ペストの著者は？"})["intermediate_steps"]
    assert PESTE["isbn"] in hits
    assert "新潮社" in record
    lines = "\n".join(f"{each.name}: {each.description}" for each in executor.tools)
    theirs = ZeroShotAgent.create_prompt(executor.tools).template.split("\n\n")
    theirs[1] = "{tools}"
    expected = "\n\n".join(theirs).format(
        tools=lines, input="ペストの著者は？", agent_scratchpad=""
    )
    assert prompts(world)[0] == expected


def test_the_planner_goes_by_the_question_and_steps_that_it_is_given(world):
    world.model = librarian
    executor = create_executor(prompt="books@3")
    action = executor.agent.plan([], input=QUESTION)
    assert (
        executor.agent.plan([(action, "夏目漱石")], input=QUESTION).return_values["output"]
        == ANSWER
    )


def test_stream_batch_and_ainvoke(world):
    world.model, asked = librarian, {"input": QUESTION}
    executor = create_executor()
    assert [next(iter(chunk)) for chunk in executor.stream(asked)] == ["actions", "steps", "output"]
    assert [result["output"] for result in executor.batch([asked] * 3)] == [ANSWER] * 3
    assert asyncio.run(executor.ainvoke(asked, {"callbacks": [Events()]}))["output"] == ANSWER


def test_the_executor_s_own_limits_hold(world):
    world.script(React.call(*LOOK_UP), React.answer(ANSWER))
    executor = create_executor(max_iterations=1, early_stopping_method="generate")
    assert executor.invoke({"input": QUESTION})["output"] == ANSWER
    assert "no steps left" in prompts(world)[1]


def test_a_prompt_template_with_a_variable_of_its_own(world):
    text = "{persona}\n{tools}\n[{tool_names}]\nQuestion: {input}\nThought:{agent_scratchpad}"
    executor = create_executor(None, "math", PromptTemplate.from_template(text))
    executor.invoke({"input": "{x}", "persona": "Be brief."})
    assert prompts(world)[0].startswith("Be brief.\nmath: Does exact")


def test_our_tools_work_in_anyone_s_agent():
    search, book = langchain_tools("search,book")
    assert PESTE["isbn"] in search.run("ペスト")
    assert book.invoke(LOOK_UP[1]) == book.invoke({"isbn": NEKO["isbn"]})
    assert book.is_single_input


@both_engines
@pytest.mark.parametrize("wrapping", ["bind", "with_retry", "with_fallbacks"])
def test_a_wrapped_model_runs_and_is_left_as_it_was(world, llm, engine, wrapping):
    world.script(engine.answer("ok"))
    wrapped = {
        "bind": llm.bind(seed=1),
        "with_retry": llm.with_retry(wait_exponential_jitter=False),
        "with_fallbacks": llm.with_fallbacks([llm]),
    }[wrapping]
    if wrapping != "bind":
        world.next["model"].append(Raw(418))
    assert Agent(wrapped, engine=engine.name).ask("?").answer == "ok"
    assert world.seen["model"][-1].body.get("seed") == (1 if wrapping == "bind" else None)
    assert type(llm) is ChatOpenAI


@both_engines
def test_inside_a_chain_events_arrive_once_and_tokens_are_counted(world, engine):
    @tool
    def shelf(title: str):
        """Shelves."""
        return "3F"

    world.script(engine.call("shelf", "猫"), engine.answer("3F"))
    agent, events = Agent(tools=[shelf], engine=engine.name), Events()
    with get_usage_metadata_callback() as usage:
        run = RunnableLambda(lambda text: agent.ask(text)).invoke("猫?", {"callbacks": [events]})
    assert [name for name in events.seen if "action" not in name] == [
        "model",
        "tool shelf",
        "model",
    ]
    assert (
        sum(each["input_tokens"] for each in usage.usage_metadata.values())
        == run.usage.input_tokens
    )


@both_engines
def test_return_direct_and_on_step_on_the_caller_s_thread(world, engine):
    @tool(return_direct=True)
    def shelf(title: str):
        """Shelves."""
        return "3F"

    world.script(engine.call("shelf", "猫"))
    threads, agent = [], Agent(tools=[shelf], engine=engine.name)
    run = agent.ask("猫?", on_step=lambda step: threads.append(threading.current_thread()))
    assert run.answer == "3F"
    assert threads == [threading.current_thread()] * 2
    assert Agent(engine=engine.name).replay(run) == run


def test_a_write_and_then_a_read_run_in_that_order(world):
    notes = []

    def save(text: str):
        """Saves."""
        time.sleep(0.1)
        notes.append(text)

    def read():
        """Reads."""
        return notes

    world.script([("save", {"text": "a"}), ("read", {})], "ok")
    assert Agent(tools=[save, read], engine="graph").ask("a").steps[1].observation == '["a"]'


@pytest.mark.parametrize(
    ("written", "received"),
    [
        ("Dear Bob,\n\nIt is off.\nInput: none\n", "Dear Bob,\n\nIt is off.\nInput: none"),
        ("```python\nx = 1\n\nprint(x)\n```", "x = 1\n\nprint(x)"),
        ('{"text": "a"}\n\nI will wait.', "a"),
    ],
)
def test_a_user_s_tool_gets_the_text_up_to_the_next_keyword(world, written, received):
    def send(text: str):
        """Sends."""
        return text

    world.script(React.call("send", written), React.answer("ok"))
    assert Agent(tools=[send], prompt="tools@1").ask("?").steps[0].observation == received


def test_an_answer_on_the_line_of_its_thought(world):
    world.script("Thought: I now know the final answer Final Answer: 左右社")
    assert Agent().ask("?").answer == "左右社"


def test_a_changed_option_takes_effect(world):
    world.script(React.call(*LOOK_UP), React.answer(ANSWER))
    agent = Agent()
    agent.max_steps = 1
    assert agent.ask(QUESTION).status == "step_limit"


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Agent(verbose=True),
        lambda: setattr(Agent(), "max_iterations", 1),
        lambda: setattr(Agent(), "max_steps", 0),
        lambda: Agent().ask("?", history=["hi"]),
        lambda: create_executor(max_iteration=1),
        lambda: create_executor(prompt=PromptTemplate.from_template("{input}")),
    ],
)
def test_misuse_is_a_usage_error(misuse):
    with pytest.raises(UsageError):
        misuse()
