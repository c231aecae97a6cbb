"""Each of OpenAPI's ways to spell a request, against a stand-in server."""

import json

import pytest

from react_agent import Agent
from tests.fakes.calling import load
from tests.fakes.server import Raw

LIST, OBJECT = ["a,b", "猫"], {"size": 3, "on": True}
CAT = "%E7%8C%AB"


@pytest.fixture
def operation(world, write):
    """Return the one tool of a document with these parts."""
    world.always["api"] = Raw(body="ok")

    def build(declared, path="/x", method="get", item=None, **top):
        paths = {path: {method: {"operationId": "go", **declared}, **(item or {})}}
        document = {"openapi": "3.0.3", "servers": [{"url": f"{world.url}/api"}], "paths": paths}
        return load([write("shop.json", json.dumps(document | top))], allow_writes=True)["go"]

    return build


@pytest.mark.parametrize(
    ("spelling", "value", "sent"),
    [
        ({}, LIST, f"?f=a%2Cb&f={CAT}"),
        ({}, OBJECT, "?size=3&on=true"),
        ({"explode": False}, LIST, f"?f=a%2Cb,{CAT}"),
        ({"explode": False}, OBJECT, "?f=size,3,on,true"),
        ({"style": "spaceDelimited"}, [1, 2], "?f=1%202"),
        ({"style": "pipeDelimited"}, [1, 2], "?f=1%7C2"),
        ({"style": "deepObject"}, OBJECT, "?f%5Bsize%5D=3&f%5Bon%5D=true"),
        ({"content": {"application/json": {}}}, [1], "?f=%5B1%5D"),
        ({"in": "path"}, [1, 2], "/1,2"),
        ({"in": "path", "explode": True}, OBJECT, "/size=3,on=true"),
        ({"in": "path", "style": "label", "explode": True}, [1, 2], "/.1.2"),
        ({"in": "path", "style": "matrix"}, [1, 2], "/;f=1,2"),
        ({"in": "path", "style": "matrix", "explode": True}, [1, 2], "/;f=1;f=2"),
    ],
)
def test_a_parameter_s_style(operation, world, spelling, value, sent):
    path = "/x/{f}" if spelling.get("in") else "/x"
    operation({"parameters": [{"name": "f", "in": "query"} | spelling]}, path).run({"f": value})
    assert world.seen["api"][0].target == f"/api/x{sent}"


@pytest.mark.parametrize(
    ("media_type", "sent"),
    [
        ("application/merge-patch+json", '{"on": true, "note": null}'),
        ("application/x-www-form-urlencoded", "on=true&note="),
        ("multipart/form-data", 'name="on"\r\n\r\ntrue'),
    ],
)
def test_a_body_has_its_declared_type_and_no_read_only_field(operation, world, media_type, sent):
    fields = {
        "id": {"type": "integer", "readOnly": True},
        "on": {"type": "boolean"},
        "note": {"type": "string", "nullable": True},
    }
    body = {"content": {media_type: {"schema": {"properties": fields, "required": ["id", "on"]}}}}
    tool = operation({"requestBody": body}, method="patch")
    assert list(tool.parameters["properties"]) == ["on", "note"]
    tool.run({"on": True, "note": None})
    assert world.seen["api"][0].headers["Content-Type"].startswith(media_type)
    assert sent in world.seen["api"][0].data


def test_a_path_s_server_and_an_overridden_parameter(operation, world):
    item = {
        "servers": [{"url": f"{world.url}/api/v2"}],
        "parameters": [{"name": "n", "in": "query", "required": True}],
    }
    operation({"parameters": [{"name": "n", "in": "query"}]}, item=item).run({})
    assert world.seen["api"][0].target == "/api/v2/x"


def test_a_key_comes_from_a_setting(operation, world, monkeypatch):
    monkeypatch.setenv("REACT_AGENT_SHOP_KEY", "0123456789")
    schemes = {"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "appid"}}}
    operation({}, components=schemes, security=[{"key": []}]).run({})
    assert world.seen["api"][0].query == {"appid": "0123456789"}


def test_cookies_go_in_one_header(operation, world):
    declared = [{"name": name, "in": "cookie"} for name in ("shop", "pet")]
    operation({"parameters": declared}).run({"shop": "a;b", "pet": "猫"})
    assert world.seen["api"][0].headers["Cookie"] == f"shop=a%3Bb; pet={CAT}"


def test_a_default_that_looks_like_a_schema_is_copied_as_it_is(operation):
    data = {"title": "Dune", "$ref": "#/nowhere"}
    tool = operation({"parameters": [{"name": "f", "in": "query", "schema": {"default": data}}]})
    assert tool.parameters["properties"]["f"] == {"default": data}


def test_a_reply_s_charset_is_read(operation, world):
    tool = operation({})
    world.always["api"] = Raw(
        200, "猫①".encode("cp932"), {"Content-Type": "text/plain; charset=Windows-31J"}
    )
    assert tool.run({}).text == "猫①"


def test_operations_in_other_files_and_yaml_1_2(write):
    write("ops/common.yaml", "country: {name: country, in: query, schema: {enum: [NO, on, 1:30]}}")
    write("ops/list.yaml", "summary: Lists.\nparameters: [$ref: 'common.yaml#/country']")
    (tool,) = load(
        [write("api.yaml", "openapi: 3.0.0\npaths: {/a: {get: {$ref: ops/list.yaml}}}")]
    ).values()
    assert tool.description == "Lists."
    assert tool.parameters["properties"] == {"country": {"enum": ["NO", "on", "1:30"]}}


def test_schemas_that_refer_to_each_other_give_a_prompt_of_ordinary_size(operation):
    links = {f"s{n}": {"$ref": f"#/components/schemas/s{n}"} for n in range(8)}
    schemas = {name: {"type": "object", "properties": links} for name in links}
    body = {"content": {"application/json": {"schema": links["s0"]}}}
    tool = operation({"requestBody": body}, method="post", components={"schemas": schemas})
    assert len(Agent(tools=[tool]).first_prompt("?")) < 5000


def test_a_new_description_as_an_overlay(operation):
    schemas = {"Order": {"properties": {"sku": {"type": "string"}}}}
    body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}}
    declared = {
        "summary": "Old.",
        "requestBody": body,
        "parameters": [{"name": "n", "in": "query"}],
    }
    tool = operation(declared, method="post", components={"schemas": schemas})
    assert tool.overlay_actions("", "New.") == [
        {"target": "$['paths']['/x']['post']", "update": {"description": "New."}},
        {"target": "$['paths']['/x']['post']['summary']", "remove": True},
    ]
    assert tool.overlay_actions("n", "")[0]["target"] == "$['paths']['/x']['post']['parameters'][0]"
    sku = "$['components']['schemas']['Order']['properties']['sku']"
    assert tool.overlay_actions("sku", "")[0]["target"] == sku


@pytest.mark.parametrize(
    ("arguments", "outcome"), [({}, "ok"), ({"why": "late"}, "ok"), ({"note": "x"}, "invalid")]
)
def test_an_optional_body_may_be_left_out_as_a_whole(operation, arguments, outcome):
    schema = {"properties": {"why": {}, "note": {}}, "required": ["why"]}
    body = {"content": {"application/json": {"schema": schema}}}
    assert operation({"requestBody": body}, method="post").run(arguments).outcome == outcome
