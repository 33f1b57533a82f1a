"""Loads the tools of an agent's `mcp_servers`. A server is started once, and ends with this process."""

import asyncio
import atexit
import json
import os
import re
import sys
import warnings
from contextlib import ExitStack
from functools import cache
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from langchain_core.tools import BaseTool
from pydantic import TypeAdapter

from studio.agent import Agent
from studio.config import settings
from studio.errors import ConfigError
from studio.text import first_words, redacted

START_LIMIT = 60  # seconds. A server run by npx or uvx may first have to be downloaded.


def tools_of_servers(agent: Agent) -> list[BaseTool]:
    """Start an agent's MCP servers, and return all their tools."""
    tools = []
    for name, server in agent.mcp_servers.get("mcpServers", agent.mcp_servers).items():
        try:
            if isinstance(server, dict) and is_off(server):
                continue
            if not isinstance(server, dict) or not server.keys() & {"command", "url"}:
                raise ValueError("it has neither a `command` nor a `url`")
            if "command" in server and agent.folder:
                server = {**server, "cwd": str(agent.folder / server.get("cwd", ""))}
            tools += connect(re.sub(r"\$\{(\w+)\}", setting_as_json, json.dumps(server)), os.getpid())
        except Exception as error:
            cause = first_words(redacted(str(error) or type(error).__name__), 200).rstrip(".")
            message = (
                f"the MCP server {name!r} cannot be used ({cause}). Check its entry, and try it by hand."
            )
            raise ConfigError(message, agent=agent.name, key="mcp_servers") from None
    return tools


def is_off(server: dict[str, Any]) -> bool:
    """Say whether a server is switched off. Clients spell that in two ways, and YAML gives it as text."""
    as_bool = TypeAdapter(bool).validate_python
    return as_bool(server.get("disabled", False)) or not as_bool(server.get("enabled", True))


def setting_as_json(reference: re.Match[str]) -> str:
    """Return what `${NAME}` stands for, so that no key has to be written in the YAML."""
    value = settings.get(reference[1])
    if value is None:
        raise ValueError(f"{reference[1]} is not set, so add it to .env")
    return json.dumps(value)[1:-1]


@cache
def mcp_loop(process: int) -> tuple[BlockingPortal, ExitStack]:
    """Start an event loop that outlives any run, because a session belongs to the loop that opened it."""
    stack = ExitStack()
    atexit.register(lambda: stack.close() if os.getpid() == process else None)
    return stack.enter_context(start_blocking_portal()), stack


@cache
def connect(server: str, process: int) -> list[BaseTool]:
    """Return the tools of the server with this JSON entry, which is started once in each process."""
    try:
        with warnings.catch_warnings(action="ignore"):  # that it is in beta
            from fastmcp import Client
            from fastmcp.mcp_config import MCPConfig
            from langchain.mcp import MCPAdapter
    except ImportError:
        raise ValueError('MCP is not installed. In a clone, run: pip install ".[mcp]"') from None
    portal, stack = mcp_loop(process)
    transport: Any = MCPConfig.from_dict({"only": json.loads(server)}).mcpServers["only"].to_transport()
    transport.log_file = sys.__stderr__  # a notebook's `sys.stderr` is no file that a process can be given
    # Each call opens a session. The transport keeps the server between them, and starts it again if it died.
    adapter = MCPAdapter(Client(transport, init_timeout=START_LIMIT))
    stack.callback(portal.call, transport.close)

    def on_its_loop(tool: Any) -> BaseTool:
        async def call(**arguments: Any) -> Any:
            return await asyncio.wrap_future(portal.start_task_soon(lambda: tool.coroutine(**arguments)))

        return tool.model_copy(update={"coroutine": call})

    return [on_its_loop(tool) for tool in portal.call(adapter.list_tools)]
