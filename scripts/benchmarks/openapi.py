"""Listing the tools of a document with 1,000 operations whose schemas refer to each other."""

import json
from pathlib import Path

import yaml

from scripts.benchmarks.harness import measure, stand_ins

OPERATIONS, SCHEMAS = 1000, 300


def link(number):
    return {"$ref": f"#/components/schemas/Thing{number % SCHEMAS}"}


def schema(number):
    fields = {f"text{n}": {"type": "string", "description": "Some text."} for n in range(6)}
    fields |= {f"link{n}": link(number * 7 + n) for n in range(4)}
    return {"type": "object", "properties": fields}


def operation(number):
    return {
        "operationId": f"change_{number}",
        "summary": f"Changes thing {number}.",
        "parameters": [{"name": "id", "in": "path", "schema": {"type": "string"}}],
        "requestBody": {"content": {"application/json": {"schema": link(number)}}},
    }


if __name__ == "__main__":
    document = {
        "openapi": "3.1.0",
        "paths": {f"/things{n}/{{id}}": {"post": operation(n)} for n in range(OPERATIONS)},
        "components": {"schemas": {f"Thing{n}": schema(n) for n in range(SCHEMAS)}},
    }
    with stand_ins():
        for name, dump in (("api.json", json.dumps), ("api.yaml", yaml.safe_dump)):
            Path(name).write_text(dump(document))
            cost = measure("tools", name, "--allow-writes")
            print(f"{name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
