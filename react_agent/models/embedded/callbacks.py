"""Reporting the embedded model's calls to LangChain's callbacks."""

from collections.abc import Callable

from react_agent.models.messages import Reply
from react_agent.models.protocol import Request


def report_call(name: str, request: Request, generate: Callable[[], Reply]) -> Reply:
    """Generate a reply, and report the call to LangChain's callbacks as a chat model does."""
    if request.callbacks is None:
        return generate()
    from langchain_core.callbacks import CallbackManager
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.outputs import ChatGeneration, LLMResult

    manager = CallbackManager.configure(request.callbacks)
    prompt = HumanMessage(request.prompt)
    (run,) = manager.on_chat_model_start({"name": name}, [[prompt]])
    try:
        reply = generate()
    except BaseException as error:
        run.on_llm_error(error)
        raise
    usage = {
        "input_tokens": reply.usage.input_tokens,
        "output_tokens": reply.usage.output_tokens,
        "total_tokens": reply.usage.total_tokens,
    }
    message = AIMessage(reply.text, usage_metadata=usage, response_metadata={"model_name": name})
    generation = ChatGeneration(message=message)
    run.on_llm_end(LLMResult(generations=[[generation]]))
    return reply
