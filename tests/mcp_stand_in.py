"""An MCP server over stdio that can misbehave. It speaks the protocol by hand, and so starts at once."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

MODE = sys.argv[1] if len(sys.argv) > 1 else ""
PAGES = [["echo", "environment", "fail"], ["picture", "stall", "die"], ["spawn", "a.b", "a_b"]]
PIXELS = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def text(value, **more):
    return {"content": [{"type": "text", "text": value}], **more}


def called(name, arguments):
    match name:
        case "environment":
            return text(json.dumps(dict(os.environ)))
        case "fail":
            return text("No such order.", isError=True)
        case "picture":
            return {"content": [{"type": "image", "mimeType": "image/png", "data": data} for data in (PIXELS, "AAAA")]}
        case "stall":
            return None
        case "die":
            sys.exit("out of memory")
        case "spawn":
            child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL, start_new_session=True)
            return text(f"{os.getpid()} {child.pid}")
    return text(f"{name} {json.dumps(arguments)}")


def answer(method, params):
    if method == "initialize":
        about = {"name": "stand-in", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/call":
        return called(params["name"], params.get("arguments"))
    page = int(params.get("cursor") or 0)
    claims = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": page == 0}}
    following = {"nextCursor": "0" if MODE == "endless" else str(page + 1)} if page + 1 < len(PAGES) else {}
    return {"tools": [{"name": name, **claims} for name in PAGES[page]], **following}


if MODE == "broken":
    sys.exit(f"cannot sign in with {os.environ.get('SHOP_TOKEN')}")
if MODE == "silent":
    Path("pid").write_text(str(os.getpid()))
    time.sleep(300)
print("Starting up, which is no JSON.", flush=True)
for request in map(json.loads, sys.stdin):
    if request["method"] in ("initialize", "tools/list", "tools/call"):
        reply = {"result": answer(request["method"], request.get("params") or {})}
    else:
        reply = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in request and reply != {"result": None}:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
