"""The hosted client against llama.cpp's server and Ollama, with a real small model."""

import shutil
import socket
import subprocess
from contextlib import suppress

import pytest
import requests

from react_agent import Agent
from tests.fakes.turns import QUESTION, wait_until


@pytest.fixture(scope="module")
def server(small):
    """llama.cpp's own server, as a user would start it."""
    if not (program := shutil.which("llama-server")):
        pytest.skip("needs llama-server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_ready():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health").ok

    command = [
        program,
        "-m",
        small,
        "--port",
        str(port),
        "--jinja",
        "-n",
        "40",
        "-c",
        "2048",
        "-t",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            child.kill()


@pytest.mark.real_model
@pytest.mark.timeout(1200)
@pytest.mark.parametrize(
    ("model", "engine"), [("openai", "react"), ("openai", "graph"), ("completion", "react")]
)
def test_a_real_server(server, monkeypatch, model, engine):
    monkeypatch.setenv("OPENAI_BASE_URL", server)
    agent = Agent(f"{model}:small", engine=engine, first_call=True, timeout=1800)
    run = agent.ask("Who wrote Dune?")
    assert not run.outage, run.error
    assert run.usage.input_tokens > 100
    assert run.usage.output_tokens
    assert agent.replay(run).steps == run.steps


@pytest.mark.real_model
@pytest.mark.timeout(900)
def test_ollama_takes_the_examples_and_a_model_that_never_stops_is_cut_off(
    small, write, monkeypatch
):
    if not (program := shutil.which("ollama")):
        pytest.skip("needs ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    folder = write("Modelfile", f'FROM {small}\nTEMPLATE "{{{{ .Prompt }}}}"').parent
    for name, value in {"OLLAMA_HOST": host, "HOME": str(folder), "OLLAMA_NO_CLOUD": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{host}/v1")

    def is_ready():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://{host}").ok

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "serve"], **quiet) as child:
        try:
            wait_until(is_ready)
            subprocess.run([program, "create", "small"], check=True, **quiet)
            agent = Agent("openai:small", prompt="books-local", first_call=True, timeout=800)
            run = agent.ask(QUESTION)
        finally:
            child.terminate()
    assert not run.outage, run.error
    assert run.usage.input_tokens > 1000
    # It is given one more try, with a higher limit, and both tries are counted.
    assert 0 < run.usage.output_tokens <= 300 + 4096
