"""Loads the tools of an agent's `mcp_servers`. A server is started once, and ends with this process."""

import asyncio
import atexit
import json
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from functools import cache
from typing import Any, Literal

from anyio.from_thread import BlockingPortal, start_blocking_portal
from langchain_core.tools import BaseTool, ToolException
from pydantic import TypeAdapter

from studio.agent import Agent, as_tuple
from studio.config import settings
from studio.errors import ConfigError, did_you_mean
from studio.text import as_text, digest, first_words, redacted

START_LIMIT = 60  # seconds. A server run by npx or uvx may first have to be downloaded.
CALL_LIMIT = 300  # seconds, for an agent that has no `tool_timeout`
OUR_KEYS = ("allowed_tools", "disabled", "enabled")
CLIENTS_KEYS = ("command", "args", "env", "cwd", "url", "headers", "auth", "type", "transport", "description")


def tools_of_servers(agent: Agent, taken: Collection[str]) -> list[BaseTool]:
    """Start an agent's MCP servers, and return their tools. `taken` are the names of its other tools."""
    found: list[tuple[str, BaseTool]] = []
    for name, server in agent.mcp_servers.get("mcpServers", agent.mcp_servers).items():
        try:
            found += [(name, tool) for tool in tools_of(server, agent)]
        except Exception as error:
            cause = first_words(redacted(str(error) or type(error).__name__), 400).rstrip(".")
            message = (
                f"the MCP server {name!r} cannot be used ({cause}). Check its entry, and try it by hand."
            )
            raise ConfigError(message, agent=agent.name, key="mcp_servers") from None
    names = usable_names([(server, tool.name) for server, tool in found], taken)
    limit = None if agent.tool_timeout else CALL_LIMIT
    keys = ("description", "args_schema", "metadata")
    return [
        ServersTool(name=name, original=tool, limit=limit, **{key: getattr(tool, key) for key in keys})
        for (_, tool), name in zip(found, names, strict=True)
    ]


def tools_of(server: Any, agent: Agent) -> list[BaseTool]:
    """Check one server's entry, and return the tools that it allows."""
    if isinstance(server, dict) and is_off(server):
        return []
    if not isinstance(server, dict) or not server.keys() & {"command", "url"}:
        raise ValueError("it has neither a `command` nor a `url`")
    for key in server:
        if key == "timeout":  # some clients read it as seconds, and others as milliseconds
            raise ValueError("in place of `timeout`, give the agent a `tool_timeout` in seconds")
        if key not in (*OUR_KEYS, *CLIENTS_KEYS):
            raise ValueError(f"unknown key {key!r}. {did_you_mean(key, [*CLIENTS_KEYS, *OUR_KEYS])}")
    entry = {key: value for key, value in server.items() if key in CLIENTS_KEYS}
    if "command" in entry and agent.folder:
        entry["cwd"] = str(agent.folder / entry.get("cwd", ""))
    offered = connect(re.sub(r"\$\{(\w+)\}", setting_as_json, json.dumps(entry)), os.getpid())

    names = [tool.name for tool in offered]
    listed = server.get("allowed_tools", names)
    allowed = listed.replace(",", " ").split() if isinstance(listed, str) else as_tuple(listed)
    for name in allowed:
        if name not in names:
            raise ValueError(f"it has no tool {name!r} to allow. {did_you_mean(str(name), names)}")
    return [tool for tool in offered if tool.name in allowed]


def usable_names(tools: list[tuple[str, str]], taken: Collection[str]) -> list[str]:
    """Name each (server, tool) so that providers accept it, and no two of an agent's tools share a name."""

    def valid(name: str) -> str:
        return re.sub(r"[^A-Za-z0-9_-]", "_", name)

    names = [valid(tool) for _, tool in tools]
    uses = Counter([*names, *taken])
    names = [
        name if uses[name] == 1 else valid(f"{server}_{name}")
        for (server, _), name in zip(tools, names, strict=True)
    ]
    uses = Counter([*names, *taken])
    return [
        name if uses[name] == 1 and 0 < len(name) <= 64 else f"{name[:55]}_{digest(repr(origin))}"
        for origin, name in zip(tools, names, strict=True)
    ]


class ServersTool(BaseTool):
    """Runs LangChain's form of a server's tool on the servers' loop. Its arguments may have any names."""

    original: Any
    limit: float | None
    response_format: Literal["content_and_artifact"] = "content_and_artifact"
    handle_tool_error: bool = True

    def _run(self, /, **arguments: Any) -> Any:
        raise NotImplementedError("The engine awaits its tools.")

    async def _arun(self, /, **arguments: Any) -> Any:
        work = mcp_loop(os.getpid())[0].start_task_soon(lambda: self.original.coroutine(**arguments))
        try:
            content, artifact = await asyncio.wait_for(asyncio.wrap_future(work), self.limit)
        except TimeoutError:
            raise ToolException(
                f"{self.name} did not finish in {self.limit} seconds. It may still do its work."
            ) from None
        except ToolException as error:
            # Of a JSON-RPC error, LangChain gives only the code.
            said = getattr(error.__cause__, "message", "")
            raise ToolException(redacted(f"{error} {said}".strip())) from None
        return content or as_text(artifact["structured_content"] if artifact else "(no content)"), artifact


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
    return portal.call(adapter.list_tools)
