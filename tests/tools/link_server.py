"""An MCP server whose one tool answers with a link to a file."""

from fastmcp import FastMCP
from mcp.types import ResourceLink

server = FastMCP("charts")


@server.tool
def fetch() -> ResourceLink:
    """Fetch the chart."""
    return ResourceLink(type="resource_link", name="chart", uri="https://example.com/chart.pdf")


server.run(show_banner=False)
