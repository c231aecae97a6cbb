"""Two tools, and a scripted model that takes the right one only under a clear description."""

import json
import re
from pathlib import Path

from tests.fakes.turns import React, prompt_of

TOOLS = '''
def alpha(sku: str, unit: str = "box"):
    """A tool.

    Args:
        sku: The article. Never empty.
    """
    raise SystemExit("it ran")

def beta(city: str):
    """Tells the weather."""
'''
SPEC = """questions = "q.jsonl"
first_call = true
base.tools = ["t.py"]
[[variant]]
name = "as-is"
"""
TWO_MODELS = SPEC.replace("[[", 'base.model = ["openai:keen", "openai:dull"]\n[[')
CLEAR = '[[variant]]\nname = "clear"\ndescriptions.alpha = "Counts stock."\n'


def steered(request):
    """Takes alpha for a question of stock only when its description says so. Also the rewriter."""
    prompt = prompt_of(request)
    if "Improve the description of `alpha`" in prompt:
        return "Here it is:\n```text\nCounts stock.\n```"
    if "Improve the description" in prompt:
        return "Tells the weather."
    question = re.findall("Question: (.*)", prompt)[-1]
    if "stock" in question and "alpha: Counts stock" in prompt:
        return React.call("alpha", json.dumps({"sku": question.split()[-1].upper()}))
    return React.call("beta", "Kyoto")


def only_when_keen(request):
    """The model `dull` takes beta whatever it reads."""
    is_rewriting = "Improve the" in prompt_of(request)
    is_steered = request["model"] == "keen" or is_rewriting
    return steered(request) if is_steered else React.call("beta", "Kyoto")


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_bytes())
