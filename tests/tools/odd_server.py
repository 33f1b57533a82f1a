"""An MCP server over stdio, written from the protocol with no library. All that it does is legal."""

import json
import sys

NAMES = ["search", "charts.find", "charts/find", "rows", "broken", "hang", "x" * 100]
# LangChain has its own use for these names, and the type of one refers to itself.
ARGUMENTS = {
    name: {"type": "string"} for name in ("config", "self", "run_manager", "callbacks", "args", "title")
}
TREE = {"type": "object", "properties": {"below": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}}
ECHO = {
    "type": "object",
    "properties": ARGUMENTS | {"tree": {"$ref": "#/$defs/Tree"}},
    "$defs": {"Tree": TREE},
}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "odd", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        schemas = {name: {"type": "object"} for name in NAMES} | {"echo": ECHO}
        return {"result": {"tools": [{"name": name, "inputSchema": it} for name, it in schemas.items()]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    if params["name"] == "broken":
        return {"error": {"code": -32602, "message": "There is no such chart."}}
    if params["name"] == "echo":
        return {"result": {"content": [{"type": "text", "text": json.dumps(params["arguments"])}]}}
    if params["name"] == "rows":
        return {"result": {"content": [], "structuredContent": {"depth": 12}}}
    said = {"type": "text", "text": f"{sys.argv[1]} ran {params['name']}"}
    return None if params["name"] == "hang" else {"result": {"content": [said]}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request and (reply := answer(request["method"], request.get("params"))):
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
