"""A stand-in for the embedded model that goes by the words which a question shares with a tool."""

import json
import re

from react_agent.models.messages import Reply
from react_agent.models.protocol import Model

TOOLS = {
    "get_forecast": "Tells whether it will rain.",
    "count_stock": "Tells how many boxes remain.",
    "send_mail": "Writes to a colleague.",
}
QUESTIONS = {
    "get_forecast": ["Any rain in Oslo?", "Is rain due on Friday?"],
    "count_stock": ["Are boxes of tea left?", "Do we have 40 boxes?"],
    "send_mail": ["Ping my colleague Ana.", "Let a colleague know I am late."],
    "book_taxi": ["Get me a cab.", "Order us a ride home."],
}


def schemas(**changed):
    return json.dumps(
        [{"name": name, "description": text} for name, text in (TOOLS | changed).items()]
    )


class Chooser(Model):
    def __init__(self):
        self.prompts = []

    def chances(self, request, options):
        self.prompts.append(request.prompt)
        asked = set(re.findall(r"\w{4,}", re.findall("Request:(.*)", request.prompt)[-1]))
        described = dict(re.findall(r"^(\w+): (.*)", request.prompt, re.MULTILINE))
        weights = [
            2
            if name == "none"
            else 0.1 + 50 * len(asked & set(re.findall(r"[a-z]+", f"{name} {described[name]}")))
            for name in options
        ]
        return [weight / sum(weights) for weight in weights], 100

    def complete(self, request):
        self.prompts.append(request.prompt)
        if "other functions" in request.prompt:
            return Reply("1. send_mail\n2. send_mail_as_scheduled_draft\n3. book_taxi")
        if "Improve the description" in request.prompt:
            return Reply(TOOLS[re.search(r"`(\w+)`", request.prompt)[1]])
        if "Users sent these requests" in request.prompt:
            ways = (
                "Count the boxes.",
                "What boxes came in today?",
                "List unsold boxes",
                "Any boxes?",
            )
            return Reply("\n".join(ways))
        name = re.findall(r"Function: (\w+)", request.prompt)[-1]
        cut_off = ("Could you find A, " + "and then B, " * 20)[:183]
        unusable = [
            f"Use {name} for me.",
            "Here are some requests:",
            cut_off,
            *QUESTIONS.get(name, [])[:1],
        ]
        return Reply("\n".join(f"- {line}" for line in [*unusable, *QUESTIONS.get(name, [])]))
