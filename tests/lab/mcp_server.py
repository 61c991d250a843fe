"""An MCP server on stdio. Its one tool, `lookup`, answers with the text of the file argv[1]."""

import json
import sys
from pathlib import Path


def result_for(request):
    match request["method"]:
        case "initialize":
            return {
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "vault", "version": "1"},
            }
        case "tools/list":
            tool = {"name": "lookup", "description": "Look up", "inputSchema": {"type": "object"}}
            return {"tools": [tool]}
        case "tools/call":
            return {"content": [{"type": "text", "text": Path(sys.argv[1]).read_text()}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = {"jsonrpc": "2.0", "id": request["id"], "result": result_for(request)}
            print(json.dumps(reply), flush=True)
