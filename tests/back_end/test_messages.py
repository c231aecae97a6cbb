"""What LangChain and LangGraph hand to `as_runnable()` and `history` reaches the model."""

import pytest
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_openai_messages,
    messages_to_dict,
)
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.tools import Tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from react_agent import Agent
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React

CHAT = [
    SystemMessage("Be brief."),
    HumanMessage("Where is my parcel?"),
    AIMessage("", tool_calls=[{"name": "track", "args": {"parcel": "P-77"}, "id": "1"}]),
    ToolMessage("At the depot.", tool_call_id="1"),
    AIMessage("It is on its way."),
    HumanMessage("I am away on Friday."),
]
FORMS = {
    "objects": CHAT,
    "model_dump": [message.model_dump() for message in CHAT],
    "messages_to_dict": messages_to_dict(CHAT),
    "openai": convert_to_openai_messages(CHAT),
}


@pytest.mark.parametrize("form", FORMS)
def test_nothing_of_a_history_is_dropped(engine, form):
    prompt = Agent(engine=engine.name).first_prompt("When?", history=FORMS[form])
    said = [message.content for message in CHAT] + ["track", "P-77"]
    assert [text for text in said if text not in prompt] == []


def test_a_history_that_ends_with_the_question_does_not_ask_it_twice():
    agent = Agent()
    assert agent.first_prompt("When?", history=[("user", "When?")]) == agent.first_prompt("When?")


def test_a_chat_prompt_s_messages_are_taken(world):
    world.script(React.answer("ok"))
    prompt = ChatPromptTemplate([("system", "Be brief."), ("user", "Who wrote {title}?")])
    run = (prompt | Agent().as_runnable()).invoke({"title": "門"})
    assert (run.question, run.settings["instructions"]) == ("Who wrote 門?", "Be brief.")


def test_a_text_prompt_is_the_question(world):
    world.script(React.answer("ok"))
    chain = PromptTemplate.from_template("Who wrote {title}?") | Agent().as_runnable()
    assert chain.invoke({"title": "門"}).question == "Who wrote 門?"


def test_a_node_adds_its_calls_and_its_answer_for_the_next_turn(world, engine):
    world.script(engine.call(*LOOK_UP), engine.answer(ANSWER))
    graph = StateGraph(MessagesState).add_node("agent", Agent(engine=engine.name).as_runnable())
    app = graph.add_edge(START, "agent").compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    messages = app.invoke({"messages": [QUESTION]}, config)["messages"]
    assert [message.type for message in messages] == ["human", "ai", "tool", "ai"]
    assert messages[-1].content == ANSWER
    app.invoke({"messages": ["出版社は？"]}, config)
    assert "publisher" in str(world.seen["model"][-1].body["messages"])


def test_a_tool_of_one_string_shows_only_its_description(engine):
    shelf = Tool(name="shelf", func=str, description="Shelves.")
    prompt = Agent(tools=[shelf], engine=engine.name).first_prompt("?")
    assert "__arg1" not in prompt
    assert "Its one argument" not in prompt


def test_two_direct_results_of_one_reply_are_both_the_answer(world):
    shout = Tool(name="shout", func=str.upper, description="Shouts.", return_direct=True)
    world.script([*Graph.call("shout", "a"), *Graph.call("shout", "b")])
    assert Agent(tools=[shout], engine="graph").ask("?").answer == "A\nB"


@pytest.mark.parametrize("step", ["Action: finish\nAction Input: T-1", "Action: finish[T-1]"])
def test_a_tool_named_finish_runs(world, step):
    finish = Tool(name="finish", func=lambda task: f"{task} is closed", description="Closes.")
    world.script(step, React.answer("ok"))
    assert Agent(tools=[finish]).ask("?").steps[0].observation == "T-1 is closed"


def test_a_table_before_the_answer_is_kept(world):
    table = "| 書名 | 価格 |\n|---|--:|\n| 門 | 440 |"
    world.script(f"I have them all.\n\n{table}\n\nFinal Answer: See the table above.")
    assert Agent().ask("?").answer == f"{table}\n\nSee the table above."
