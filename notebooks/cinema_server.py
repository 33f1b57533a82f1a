"""The cinema's programme, as an MCP server. Lesson 15 starts it."""

from fastmcp import FastMCP

PROGRAMME = {"friday": "18:00 and 21:00", "saturday": "15:00"}

server = FastMCP("cinema")


@server.tool
def showings(day: str) -> str:
    """The times at which the film is shown on one day of the week."""
    return f"Showings on {day}: {PROGRAMME.get(day.lower(), 'none')}."


if __name__ == "__main__":
    server.run(show_banner=False, log_level="CRITICAL")
