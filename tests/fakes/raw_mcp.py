"""An MCP server with no SDK, for the replies that an SDK would never send.

As a script it speaks over stdio, and `reply_to` also serves a stand-in over HTTP.
"""

import json
import os
import sys

READ_ONLY = {"readOnlyHint": True}
ARGUMENTS = {
    "region": {"type": "string", "description": "The region to look in."},
    "filter": {
        "type": "object",
        "properties": {"size": {"type": "integer", "description": "In cm."}},
    },
    "note": {"type": ["string", "null"]},
}
PAGES = {
    None: ([("search", {"region": ARGUMENTS["region"]}, READ_ONLY)], "empty"),
    "empty": ([], "last"),
    "last": (
        [
            ("echo", ARGUMENTS, READ_ONLY),
            ("status", {}, READ_ONLY),
            ("crash", {}, READ_ONLY),
            ("write_file", {}, {}),
            ("broken", {"x": {"$ref": "#/nowhere"}}, READ_ONLY),
        ],
        None,
    ),
}
calls = []


def reply_to(message):
    parameters = message.get("params") or {}
    reply = {"jsonrpc": "2.0", "id": message["id"]}
    if message["method"] == "initialize":
        about = {"serverInfo": {"name": "raw", "version": "1"}, "instructions": "Search first."}
        return reply | {
            "result": about | {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
        }
    if message["method"] == "tools/list":
        tools, cursor = PAGES[parameters.get("cursor")]
        listed = [
            {
                "name": name,
                "description": f"Does {name}.",
                "inputSchema": {"type": "object", "properties": fields},
                "annotations": hints,
            }
            for name, fields, hints in tools
        ]
        return reply | {"result": {"tools": listed} | ({"nextCursor": cursor} if cursor else {})}
    if message["method"] != "tools/call":
        return reply | {"error": {"code": -32601, "message": "Method not found"}}
    calls.append(parameters["name"])
    if parameters["name"] == "crash":
        return reply | {"error": {"code": -32603, "message": f"It broke: {sys.argv[1:]}"}}
    data = {"given": parameters.get("arguments"), "calls": min(len(calls), 2)}
    data |= {name: os.environ.get(name) for name in ("REGION", "HTTPS_PROXY", "OPENAI_API_KEY")}
    return reply | {
        "result": {"content": [{"type": "text", "text": "Done."}], "structuredContent": data}
    }


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps(reply_to(request)), flush=True)
