import json
import subprocess
import sys

import pytest

from react_agent.support.env_vars import EnvVars
from react_agent.toolsets.memory.toolset import memory_tools
from tests.fakes.calling import with_text
from tests.fakes.server import Raw

WRITER = """
import sys
from react_agent.support.env_vars import EnvVars
from react_agent.toolsets.memory.toolset import memory_tools
manage, _ = memory_tools("ann", EnvVars.load())
for number in range(int(sys.argv[2])):
    manage.run({"content": f"{sys.argv[1]} {number}"})
    print(number, flush=True)
"""


def tools(name="ann"):
    return [with_text(tool) for tool in memory_tools(name, EnvVars.load())]


@pytest.fixture
def listed(cli):
    return lambda name="ann": json.loads(cli("memory", "list", name, "--json").out)


def test_create_update_delete(listed):
    manage, _ = tools()
    manage('{"action": "create", "content": "好きな作家は宮沢賢治"}')
    (note,) = listed()
    manage(json.dumps({"action": "update", "id": note["id"], "content": "好きな作家は漱石"}))
    assert listed() == [{"id": note["id"], "content": "好きな作家は漱石"}]
    manage(json.dumps({"action": "delete", "id": note["id"]}))
    assert listed() == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"action": "delete", "id": "none"}', "not_found"),
        ('{"action": "update", "content": "x"}', "not_found"),
        ('{"action": "create"}', "invalid_input"),
        ("x" * 2001, "invalid_input"),
    ],
)
def test_a_wrong_change_is_refused(text, code):
    assert tools()[0](text).code == code


@pytest.mark.parametrize(
    ("question", "note"),
    [
        ("好きな作家は誰？", "好きな作家は宮沢賢治"),
        ("猫", "飼っている猫の名前はタマ"),
        ("Which authors are my favourites?", "Favorite author is Le Guin"),
    ],
)
def test_a_question_finds_its_note(question, note):
    manage, search = tools()
    for text in ("好きな色は青", note, "My sister lives in Leeds", "作業は朝にする"):
        manage(text)
    assert json.loads(search(question).text)[0]["content"] == note


@pytest.mark.parametrize("other", ["Ann", "an", "ann.b", "ann%", "アン"])
def test_names_are_kept_apart(listed, other):
    tools("ann")[0]("mine")
    tools(other)[0]("theirs")
    assert [note["content"] for note in listed("ann") + listed(other)] == ["mine", "theirs"]


def test_the_same_note_made_twice_is_one(listed):
    said = [tools()[0](text).text for text in ("Likes Le Guin", "likes  Le Guin.")]
    assert said[0] == said[1]
    assert [note["content"] for note in listed()] == ["Likes Le Guin"]


def test_two_writers_and_a_kill_lose_nothing(listed):
    steady, killed = (
        subprocess.Popen([sys.executable, "-c", WRITER, *arguments], stdout=subprocess.PIPE)
        for arguments in (("steady", "40"), ("killed", "100000"))
    )
    with killed, steady:
        confirmed = [int(killed.stdout.readline()) for _ in range(20)]
        killed.kill()
        steady.stdout.read()
    expected = {f"steady {n}" for n in range(40)} | {f"killed {n}" for n in confirmed}
    assert expected <= {note["content"] for note in listed()}


def test_search_and_forget_commands(cli, listed):
    tools()[0]("好きな作家は宮沢賢治")
    note_id, content = cli("memory", "search", "ann", "作家").out.split()
    assert content == "好きな作家は宮沢賢治"
    assert cli("memory", "forget", "bob", note_id).status == 2
    assert cli("memory", "forget", "ann", note_id).status == 0
    assert listed() == []


def test_embeddings_add_search_by_meaning(world, monkeypatch):
    def embed(request):
        vectors = [[1, 0] if text in ("pet", "猫を飼う") else [0, 1] for text in request["input"]]
        return Raw(body={"data": [{"embedding": v, "index": at} for at, v in enumerate(vectors)]})

    for text in ("猫を飼う", "朝は走る"):
        tools()[0](text)
    assert tools()[1]("pet").outcome == "empty"
    world.model = embed
    monkeypatch.setenv("REACT_AGENT_EMBEDDINGS", "openai:stand-in")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert json.loads(tools()[1]("pet").text)[0]["content"] == "猫を飼う"
