"""An MCP server on stdio, run as a program."""

import os

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server, notes = MCPServer("notes"), []
reading = server.tool(annotations=ToolAnnotations(read_only_hint=True))


@server.tool()
def add(text: str) -> str:
    """Add a note."""
    notes.append(text)
    return "added"


@reading
def read() -> str:
    return " ".join([os.environ.get("GREETING", ""), *notes])


@reading
def pid() -> int:
    return os.getpid()


@reading
async def misbehave(how: str) -> str:
    if how == "hang":
        await anyio.sleep_forever()
    if how == "crash":
        os._exit(1)
    raise ToolError("There is no such note")


server.run()
