"""`sideclaw mcp`."""

from sideclaw.daemon.cli.output import Json
from sideclaw.ipc import Client


def mcp(json: Json = False) -> None:
    """Serve the daemon to an outside agent, as an MCP server on stdin and stdout."""
    from sideclaw.daemon.cli.bridge import Bridge

    Bridge(Client()).server().run()
