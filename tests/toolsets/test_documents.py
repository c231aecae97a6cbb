"""OpenAPI files and bare schemas."""

import json

import pytest

from react_agent import Agent
from tests.fakes.server import Raw
from tests.fakes.turns import Graph, React

API = """
openapi: 3.0.3
servers:
  - url: "{root}/shop/{version}"
    variables: {root: {default: "ROOT"}, version: {default: v1}}
paths:
  /items/{sku}:
    parameters:
      - $ref: "#/components/parameters/sku"
    get:
      operationId: get item
      summary: Gives an item.
      parameters:
        - {name: tags, in: query, schema: {type: array, items: {type: string}}}
        - {name: since, in: query, schema: {type: string, default: 2020-01-01}}
        - {name: count, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
    post:
      operationId: order
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
components:
  parameters:
    sku: {name: sku, in: path, description: Its number., schema: {type: string}}
  schemas:
    Order:
      required: [count]
      properties: {count: {type: integer}, next: {$ref: "#/components/schemas/Order"}}
"""
KEY = "key-1234567890"


@pytest.fixture
def ask(world, write, monkeypatch):
    monkeypatch.setenv("REACT_AGENT_MY_SHOP_HEADERS", f"X-Key: {KEY}")
    world.always["shop"] = Raw(body={"名前": "猫", "key": KEY})
    path = write("my-shop.yaml", API.replace("ROOT", world.url))

    def run(name, arguments, **options):
        world.script(React.call(name, json.dumps(arguments)), React.answer("ok"))
        return Agent(tools=[path], **options).ask(json.dumps(arguments))

    return run


@pytest.mark.parametrize(("engine", "name"), [(React, "get item"), (Graph, "get_item")])
def test_an_operation_through_the_command(ask, world, spawn, engine, name):
    world.script(
        engine.call(name, '{"sku": "../a?b 猫", "tags": ["x&y"], "count": "1"}'),
        engine.answer("ok"),
    )
    out, _ = spawn(
        "ask", "../a?b 猫", "--tools", "my-shop.yaml", "--engine", engine.name, "--json"
    ).communicate()
    (seen,) = world.seen["shop"]
    assert seen.path == "/shop/v1/items/..%2Fa%3Fb%20%E7%8C%AB"
    assert seen.query == {"tags": "x&y", "count": "1"}
    assert seen.headers["X-Key"] == KEY
    assert json.loads(out)["steps"][0]["observation"] == '{"名前": "猫", "key": "[secret]"}'


def test_only_get_is_offered_unless_the_user_opts_in(ask, world):
    assert ask("order", {"sku": "a", "count": 2}).steps[0].error == "unknown_tool"
    assert not world.seen["shop"]
    assert ask("order", {"sku": "a", "count": 2}, allow_writes=True).steps[0].outcome == "ok"
    assert world.seen["shop"][0].method == "POST"
    assert world.seen["shop"][0].body == {"count": 2}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [({"sku": ".."}, "sku"), ({"count": 1}, "'sku'"), ({"sku": "a", "count": "x"}, "count")],
)
def test_a_wrong_argument_sends_nothing(ask, world, arguments, named):
    step = ask("get item", arguments).steps[0]
    assert step.outcome == "invalid"
    assert world.seen["shop"] == []
    assert named in step.observation


@pytest.mark.parametrize(
    ("status", "outcome"),
    [(404, "failed"), (302, "failed"), (503, "unavailable"), (0, "unavailable")],
)
def test_a_failure_of_the_server(ask, world, status, outcome):
    world.always["shop"] = Raw(status, "no", {"Location": "/elsewhere"})
    assert ask("get item", {"sku": "a"}).steps[0].outcome == outcome
    assert len(world.seen["shop"]) == 1


def test_bare_schemas_in_each_form_are_shown_but_not_run(cli, write, world):
    shape = {"type": "object", "properties": {"title": {"type": "integer", "title": "T"}}}
    schemas = [
        {"name": "a", "description": "A.", "parameters": shape},
        {"type": "function", "function": {"name": "b", "description": "B.", "parameters": shape}},
        {"name": "c", "description": "C.", "inputSchema": shape},
    ]
    write("tools.json", json.dumps(schemas))
    assert (
        cli("dump-prompt", "?", "--tools", "tools.json").out.count("  - title (integer, optional)")
        == 3
    )
    status, _, err = cli("ask", "?", "--tools", "tools.json")
    assert status == 2
    assert "first_call" in err
    assert dict(world.seen) == {}


BOMB = (
    "- {name: x, a0: &a0 {type: string}, "
    + ", ".join(f"a{n}: &a{n} {{anyOf: [{', '.join([f'*a{n - 1}'] * 9)}]}}" for n in range(1, 10))
    + ", parameters: {properties: {x: *a9}}}"
)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.json", '{"swagger": "2.0"}', "Swagger 2"),
        ("t.json", '{"a": 1}', "no known kind"),
        ("t.json", "{", "not valid JSON"),
        ("t.yaml", "a: [", "not valid YAML"),
        ("t.txt", "", "Unknown tool"),
        ("t.json", '[{"name": "a"}, {"name": "a"}]', "given twice"),
        ("t.json", '[{"description": "a"}]', "tool 1: name"),
        ("t.json", '[{"name": "a", "parameters": {"$ref": "other.json"}}]', "leads to nothing"),
        ("t.yaml", "openapi: 3.1.0\npaths: {/a: {$ref: 'https://x.test/a'}}", "never fetched"),
        ("t.yaml", "[" * 5000, "not valid YAML"),
        ("t.yaml", BOMB, "50,000 parts"),
        ("t.yaml", "openapi: 3.1.0\npaths: {/a: {get: {}}}", "REACT_AGENT_T_URL"),
    ],
)
def test_a_wrong_file_says_why_before_any_model_call(cli, write, world, name, text, cause):
    status, _, err = cli("ask", "?", "--tools", write(name, text))
    assert status == 2
    assert dict(world.seen) == {}
    assert cause in err
