"""A dialogue as the text that the model reads and writes, rendered by the product's own code."""

import random
from collections.abc import Callable
from typing import NamedTuple

from react_agent.core.run import Step
from react_agent.core.tool import ReadyTool, Result
from react_agent.engines.closing.prompt import closing_request
from react_agent.engines.react.prompt import next_request
from react_agent.engines.setup import EngineSetup
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import Request
from react_agent.prompting import loading
from react_agent.schemas.walking import object_schema
from react_agent.support.secrets import Secrets
from scripts.training.dialogue_files import Dialogue, ToolSpec, World

END_OF_TURN = "<|im_end|>"


class Segment(NamedTuple):
    """A stretch of a dialogue's text. The model learns to write some, and only reads the others."""

    text: str
    is_learnt: bool


def choose_prompt_set(world: World, rng: random.Random) -> str:
    """Pick mostly the default set, and at times another, so that users' own templates work too."""
    # The 2023 template has no place for instructions, and lists no arguments under a tool.
    fits_2023 = not world.instructions and not any(tool.parameters for tool in world.tools)
    weights = {"tools-adapter@1": 5, "tools@3": 1, "legacy@1": 10 if fits_2023 else 0}
    return rng.choices(list(weights), list(weights.values()))[0]


def setup_of(world: World, prompt_set: str, tool_order: list[int]) -> EngineSetup:
    prompts = loading.load(prompt_set)
    listings = [prompts.listing(_ready_tool(world.tools[place])) for place in tool_order]
    return EngineSetup(prompts, listings, Secrets(), instructions=world.instructions)


def segments_of(
    dialogue: Dialogue, setup: EngineSetup, render: Callable[[Request], str]
) -> list[Segment]:
    """Return what the product would send at each step, and what the model should write then."""
    segments: list[Segment] = []

    def add(request: Request, completion: str, *, is_learnt: bool = True) -> None:
        so_far = "".join(segment.text for segment in segments)
        prompt = render(request)
        if not prompt.startswith(so_far):
            raise ValueError(f"The product would change a step of: {dialogue.question}")
        segments.append(Segment(prompt.removeprefix(so_far), is_learnt=False))
        segments.append(Segment(completion, is_learnt))

    transcript = Transcript(setup, dialogue.question)
    for call in dialogue.calls:
        # The last word is the stop sequence, which ends a step where no grammar does.
        step = f" {call.thought}\nAction: {call.tool}\nAction Input: {call.input}\nObservation"
        add(next_request(transcript), step, is_learnt=not call.is_slip)
        transcript.steps.append(
            Step("", step, call.tool, call.input, call.observation, thought=call.thought)
        )
    ending = f" {dialogue.thought}\nFinal Answer: {dialogue.answer}"
    add(next_request(transcript), ending + END_OF_TURN)
    transcript.steps.append(Step("", ending, thought=dialogue.thought))

    if dialogue.about:
        asked = setup.prompts.message("which_records", earlier={}, is_trained=True)
        add(closing_request(transcript, dialogue.answer, [asked]), dialogue.about + END_OF_TURN)
    if dialogue.typed:
        asked = setup.prompts.message("typed_result", schema=dialogue.schema)
        add(closing_request(transcript, dialogue.answer, [asked]), dialogue.typed + END_OF_TURN)
    return segments


def _ready_tool(tool: ToolSpec) -> ReadyTool:
    parameters = tool.parameters or object_schema(input="string")
    return ReadyTool(tool.name, lambda arguments: Result(), parameters, tool.description)
