"""Choosing the engine that runs a question, or that renders its next prompt."""

from collections.abc import Callable
from typing import Any

from react_agent.engines import probability
from react_agent.engines.graph import prompt as graph_prompt
from react_agent.engines.react import prompt as react_prompt
from react_agent.engines.session import Session
from react_agent.engines.setup import EngineSetup
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import Request
from react_agent.support.errors import ModelFailure, UsageError


def load_engine(setup: EngineSetup) -> Callable[[Session, Any], None]:
    """Return the engine's `run`. The imports wait until now, since LangChain takes seconds."""
    if setup.engine == "react":
        from react_agent.engines.react import loop as text_loop

        return text_loop.run
    if setup.engine == "graph":
        from react_agent.engines.graph import loop as graph_loop

        return graph_loop.run
    return probability.run


def next_request(transcript: Transcript) -> Request:
    """Render what the model would get next, with no model and no LangChain."""
    try:
        if transcript.setup.engine == "react":
            return react_prompt.next_request(transcript)
        if transcript.setup.engine == "graph":
            return graph_prompt.next_request(transcript)
        return probability.next_request(transcript)  # The lab scores a choice of tool with it.
    except ModelFailure as error:  # The prompt does not fit the context window.
        raise UsageError(str(error)) from None
