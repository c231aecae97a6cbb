"""What programs may rely on: what the manual shows.

A name leaves these lists only with an upgrade step in CHANGELOG.md. The shipped prompt sets, and
the prompts that they render, are held by prompting/test_sets.py and test_stored.py.
"""

import inspect
import subprocess
import sys

import pytest

import react_agent
from react_agent import Agent, Tool, find, lookup, run_experiment

AGENT_FLAGS = (
    "--model --prompt --engine --tools --search --guide --no-guide --parser --memory --max-steps "
    "--timeout --offline --env-file --temperature --allow-writes --read-only --only --skip "
    "--instructions"
)


def test_every_public_name_loads():
    released = "Agent Book Evidence Lookup ReplayMismatch Run Status Step Tool UsageError lookup"
    released += " find run_experiment create_executor langchain_tools"
    assert set(released.split()) <= {getattr(react_agent, n).__name__ for n in react_agent.__all__}


@pytest.mark.parametrize(
    ("function", "parameters"),
    [
        (
            Agent,
            "model prompt engine tools descriptions search guide parser memory max_steps timeout "
            "offline env_file temperature allow_writes tool_order first_call",
        ),
        (Agent.ask, "self question history on_step config"),
        (Agent.ask_many, "self questions concurrency"),
        (Agent.first_prompt, "self question"),
        (Agent.replay, "self recording from_step"),
        (Tool, "function inputs values"),
        (find, "words author limit sources offline env_file"),
        (
            run_experiment,
            "spec out questions variants base scorer first_call repeats concurrency fresh",
        ),
        (lookup, "isbns sources offline env_file"),
    ],
)
def test_parameters_keep_their_names_and_places(function, parameters):
    released = parameters.split()
    assert list(inspect.signature(function).parameters)[: len(released)] == released


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("ask", f"--json --verbose --record --replay --from-step {AGENT_FLAGS}"),
        ("batch", f"--out --concurrency --fresh --encoding {AGENT_FLAGS}"),
        ("chat", f"--verbose {AGENT_FLAGS}"),
        ("dump-prompt", "--replay --from-step --mermaid --model --prompt --engine --tools"),
        ("doctor", "--model --engine --search --offline --env-file"),
        ("lookup", "--file --format --sources --column --encoding --offline --env-file"),
        ("prompts new", "--from"),
        (
            "experiment run",
            "--out --dry-run --fail-if-worse --baseline --min-accuracy --junit --fresh",
        ),
        ("experiment optimize", "--out --budget --rewriter"),
        ("find", "--author --limit --format --sources --offline"),
        ("fill", "--out --fields --sheet --column"),
        ("tools", "--json --only --skip --read-only"),
        ("audit", "--out --questions --each --writer --baseline --max-drop --junit --only --model"),
        ("workbench", f"--port --no-browser {AGENT_FLAGS}"),
        ("mcp", "--prompt --search --offline --env-file"),
        ("", "--version"),
        ("experiment report", "--fail-if-worse"),
        ("memory list", "--json --env-file"),
    ],
)
def test_flags_stay(cli, command, flags):
    assert set(flags.split()) <= set(cli(*command.split(), "--help").out.split())


def test_dumping_a_prompt_loads_no_langchain():
    program = (
        "import sys, react_agent; react_agent.Agent(prompt='legacy@1').first_prompt('x');"
        "print([name for name in sys.modules if name.startswith('lang')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
