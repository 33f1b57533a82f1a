"""A real MCP server over stdio, for the tests."""

import os

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image

server = FastMCP("harbour")


@server.tool
def tide(port: str) -> str:
    """High water in a port."""
    if port == "Bern":
        raise ToolError("Bern has no tide.")
    return f'"High" at six\nin {port}{os.environ.get("SUFFIX", "")}'


@server.tool
def chart() -> Image:
    """A picture."""
    return Image(data=b"\x89PNG" + bytes(60_000), format="png")


@server.tool
def process() -> int:
    """This server's process id."""
    return os.getpid()


@server.tool
def crash() -> None:
    """End the server."""
    os._exit(1)


if __name__ == "__main__":
    server.run(show_banner=False, log_level="CRITICAL")
