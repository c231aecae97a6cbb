"""A model's replies in each engine's protocol, so that one test serves both."""

import json
import time

from tests.fakes.facts import NEKO


class React:
    name = "react"

    @staticmethod
    def call(tool, text):
        return f" I will use it.\nAction: {tool}\nAction Input: {text}"

    @staticmethod
    def answer(text):
        return f" Done.\nFinal Answer: {text}"


class Graph:
    name = "graph"

    @staticmethod
    def call(tool, text):
        return [(tool, json.loads(text) if text.startswith("{") else {"input": text})]

    @staticmethod
    def answer(text):
        return text


LOOK_UP = ("book", json.dumps({"isbn": NEKO["isbn"]}))
QUESTION = f"ISBN {NEKO['isbn']} の著者は？"
ANSWER = "著者は夏目漱石です。"


def prompt_of(request):
    return request["messages"][-1]["content"]


def librarian(request):
    """A text model with no state, which looks up one book and names its author."""
    has_record = "夏目漱石" in prompt_of(request)
    return React.answer(ANSWER) if has_record else React.call(*LOOK_UP)


def wait_until(condition):
    """The limit only keeps a broken test from hanging."""
    give_up = time.monotonic() + 25
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)
