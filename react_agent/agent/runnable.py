"""An agent as a Runnable, which takes what LangChain and LangGraph hand to one."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.utils import convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from react_agent.core.run import Run
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.errors import UsageError
from react_agent.support.text import digest

_HISTORY_KEYS = ("history", "chat_history", "messages")


def as_runnable(
    ask: Callable[..., Run], aask: Callable[..., Awaitable[Run]], prompts: PromptSet
) -> Runnable[Any, Any]:
    def invoke(given: Any, config: RunnableConfig) -> Any:
        question, history = _read(given)
        run = ask(question, history=history, config=config)
        return _result(given, run, prompts)

    async def ainvoke(given: Any, config: RunnableConfig) -> Any:
        question, history = _read(given)
        run = await aask(question, history=history, config=config)
        return _result(given, run, prompts)

    return RunnableLambda(invoke, ainvoke, name="Agent")


def _read(given: Any) -> tuple[str, list[Any]]:
    """Return the question, and the earlier turns."""
    if isinstance(given, str):
        return given, []
    if isinstance(given, Mapping) and "input" in given:
        question, history = _read(given["input"])
        earlier: list[Any] = []
        for key in _HISTORY_KEYS:
            earlier += given.get(key) or ()
        return question, earlier + history
    if _is_state(given):
        messages = given["messages"] if isinstance(given, Mapping) else given.messages
        return _read(messages)
    if isinstance(given, BaseMessage):
        return _read([given])
    if isinstance(given, PromptValue | list | tuple):
        return _split(convert_to_messages(given))
    raise UsageError('Give a question, messages, {"input": question} or {"messages": messages}.')


def _split(messages: list[BaseMessage]) -> tuple[str, list[Any]]:
    """Take the user's last message as the question. What follows it stays in the history."""
    asked = [message for message in messages if isinstance(message, HumanMessage)]
    if not asked:
        raise UsageError("None of the messages is the user's, so there is no question.")
    question = asked[-1]
    history = messages[:-1] if messages[-1] is question else messages
    return str(question.text), list(history)


def _is_state(given: Any) -> bool:
    """Tell whether this is a graph's state with messages, which wants an update in return."""
    if isinstance(given, Mapping):
        return "messages" in given and "input" not in given
    return hasattr(given, "messages") and not isinstance(given, PromptValue)


def _result(given: Any, run: Run, prompts: PromptSet) -> Run | dict[str, list[BaseMessage]]:
    """Return the Run or, if a graph's state was given, the new messages as an update to it."""
    if not _is_state(given):
        return run
    return {"messages": [*_tool_messages(run, prompts), _last_message(run)]}


def _tool_messages(run: Run, prompts: PromptSet) -> Iterator[BaseMessage]:
    """Yield each call and its result, so that the graph's next turn knows what was done."""
    for place, step in enumerate(run.steps):
        was_started = step.outcome or step.may_write  # A write may have begun and given no result.
        if not was_started:
            continue
        call_id = digest([run.id, place])[:9]  # Mistral takes only nine letters and digits.
        call = {"name": step.tool, "args": step.arguments or {}, "id": call_id}
        yield AIMessage("", tool_calls=[call])
        yield ToolMessage(
            step.observation or prompts.message("no_result"),
            name=step.tool,
            tool_call_id=call_id,
            status="success" if step.outcome in ("ok", "empty") else "error",
        )


def _last_message(run: Run) -> AIMessage:
    """Return the answer as a message, with the run's status and tokens."""
    usage = UsageMetadata(
        input_tokens=run.usage.input_tokens,
        output_tokens=run.usage.output_tokens,
        total_tokens=run.usage.total_tokens,
    )
    about: dict[str, Any] = {"run_id": run.id, "status": run.status.value, "grounded": run.grounded}
    if run.pending:  # `resume` needs it. Otherwise its prompts stay out of the graph's state.
        about["run"] = run.to_dict()
    return AIMessage(run.answer or run.error or "", usage_metadata=usage, response_metadata=about)
