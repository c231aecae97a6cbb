"""The framework's own time for a question of two tool calls, on a model that takes no time.

pydantic-ai is measured too if it is installed: pip install pydantic-ai-slim
"""

import time
import warnings
from importlib.util import find_spec
from statistics import median

from langchain_classic.agents import initialize_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from react_agent import Agent, Tool, create_executor
from scripts.benchmarks.harness import stand_ins

QUESTION = "Is Kokoro in stock?"
ANSWER = "3 copies are in stock."
ROUNDS = 20
QUESTIONS_A_ROUND = 10


def find_code(title: str) -> str:
    """Gives the code of a book."""
    return "code K-17"


def count_copies(code: str) -> str:
    """Counts the copies in stock."""
    return "3 copies"


def next_call(conversation):
    if "3 copies" in conversation:
        return None
    if "code K-17" in conversation:
        return "count_copies", {"code": "K-17"}
    return "find_code", {"title": "Kokoro"}


class Scripted(BaseChatModel):
    calls_tools: bool = False
    _llm_type = "scripted"

    def bind_tools(self, tools):
        return self

    def _generate(self, messages, *_, **__):
        call = next_call(" ".join(message.text for message in messages))
        if not call:
            reply = AIMessage(ANSWER if self.calls_tools else f"Done.\nFinal Answer: {ANSWER}")
        elif self.calls_tools:
            reply = AIMessage("", tool_calls=[{"name": call[0], "args": call[1], "id": call[0]}])
        else:
            (text,) = call[1].values()
            reply = AIMessage(f"Look.\nAction: {call[0]}\nAction Input: {text}")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def pydantic_ai_asker():
    import pydantic_ai
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    async def reply(messages, _):
        call = next_call(str([getattr(part, "content", "") for part in messages[-1].parts]))
        return ModelResponse([ToolCallPart(*call) if call else TextPart(ANSWER)])

    agent = pydantic_ai.Agent(FunctionModel(reply), tools=[find_code, count_copies])
    return lambda: agent.run_sync(QUESTION).output


def askers():
    functions = [find_code, count_copies]
    ours = [Tool(function, effect="reads") for function in functions]
    stock = initialize_agent([tool(function) for function in functions], Scripted())
    executor = create_executor(Scripted(), ours)
    text = Agent(Scripted(), tools=ours)
    graph = Agent(Scripted(calls_tools=True), tools=ours, engine="graph")
    found = {
        "stock AgentExecutor": lambda: stock.invoke({"input": QUESTION})["output"],
        "create_executor": lambda: executor.invoke({"input": QUESTION})["output"],
        "Agent, react": lambda: text.ask(QUESTION).answer,
        "Agent, graph": lambda: graph.ask(QUESTION).answer,
    }
    if find_spec("pydantic_ai"):
        found["pydantic-ai"] = pydantic_ai_asker()
    return found


def main():
    warnings.simplefilter("ignore")
    every = askers()
    times = {name: [] for name in every}
    for _ in range(ROUNDS):  # They take turns, so that a busy machine slows them alike.
        for name, ask in every.items():
            for _ in range(QUESTIONS_A_ROUND):
                began = time.perf_counter()
                assert ask() == ANSWER
                times[name].append(time.perf_counter() - began)
    stock = median(times["stock AgentExecutor"])
    for name, seconds in times.items():
        print(f"{name}: {median(seconds) * 1000:.1f} ms, {median(seconds) / stock:.2f}x")


if __name__ == "__main__":
    with stand_ins():
        main()
