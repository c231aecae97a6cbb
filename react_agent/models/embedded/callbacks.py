"""Reporting the embedded model's calls to LangChain's callbacks, as a chat model does."""

from collections.abc import Callable

from react_agent.models.messages import Reply
from react_agent.models.protocol import Request


def report_call(name: str, request: Request, generate: Callable[[], Reply]) -> Reply:
    if request.callbacks is None:
        return generate()
    from langchain_core.callbacks import CallbackManager
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.outputs import ChatGeneration, LLMResult

    manager = CallbackManager.configure(request.callbacks)
    (run,) = manager.on_chat_model_start({"name": name}, [[HumanMessage(request.prompt)]])
    try:
        reply = generate()
    except BaseException as error:
        run.on_llm_error(error)
        raise
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    usage["total_tokens"] = sum(usage.values())
    message = AIMessage(reply.text, usage_metadata=usage, response_metadata={"model_name": name})
    run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))
    return reply
