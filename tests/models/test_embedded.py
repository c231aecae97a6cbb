import json

import pytest

from react_agent import Agent, UsageError
from react_agent.models import embedded, runtime, weights
from react_agent.models.model import Choice, Completion, Request
from react_agent.support.threads import Deadline
from tests.fakes.facts import NEKO

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_model_writes_only_what_tells_the_options_apart(monkeypatch, tmp_path):
    asked = []

    class Runtime:
        context, is_spent = None, False

        def __init__(self, folder):
            pass

        def generate(self, deadline, **request):
            asked.append((request["prompt"], request["grammar"]))
            return Completion(" publisher")

    def grammar():
        yield Choice([" I want the publisher 左右社.", " I want the publication date."])
        yield Choice([" Done."])

    monkeypatch.setattr(embedded, "Runtime", Runtime)
    request = Request("Thought:", Deadline(60), grammar=grammar())
    written = embedded.EmbeddedModel(tmp_path).complete(request).text
    assert written == " I want the publisher 左右社. Done."
    assert asked == [("Thought: I want the", "(\\x{20}publication|\\x{20}publisher)\t")]


def test_a_failed_quantisation_leaves_nothing_behind(tmp_path):
    source, models = tmp_path / "empty", tmp_path / "models"
    source.mkdir()
    folder = weights.folder_for(str(source), models)
    folder.with_name(f"{folder.name}.draft1").mkdir(parents=True)  # from a killed run
    with pytest.raises(UsageError, match="Cannot quantise"):
        weights.quantised_folder(str(source), models)
    assert not [path for path in models.iterdir() if path.is_dir()]


def test_a_damaged_cache_is_named(cli, tmp_path):
    folder = weights.folder_for("", tmp_path / "models")
    folder.mkdir(parents=True)
    status, _, err = cli("ask", "Who?", "--model", "local")
    assert status == 2 and f"delete {folder}" in err


@pytest.mark.real_model
def test_a_real_model_follows_the_grammar_and_survives_a_restart(cli, monkeypatch):
    monkeypatch.setattr(runtime, "_MAX_BLOCKS", 1)
    question = f"ISBN {NEKO['isbn']} の著者は？"
    status, out, _ = cli("ask", question, "--model", SMALL, "--json", "--timeout", 1800)
    run = json.loads(out)
    assert (status, run["error"], run["books"][0]["title"]) == (0, None, NEKO["title"])
    assert run["usage"]["output_tokens"] and not any(step["error"] for step in run["steps"])

    assert Agent(SMALL, guide=False, timeout=0.2).ask(question).status == "timeout"
    assert Agent(SMALL, timeout=1800).ask(question).answer == run["answer"]
