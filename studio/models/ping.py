"""`studio check --ping`: whether a model answers, calls a tool, and takes the tool's result."""

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage

from studio.agent import Agent
from studio.config import settings
from studio.config.roles import make_role
from studio.models.repair import repair
from studio.models.requests import Model
from studio.storage.event_loop import block_on


def pong() -> str:
    """Answer a ping."""
    return "pong"


def ping(agent: Agent, position: int = 0) -> bool:
    """Whether this one of the agent's models called the tool, as asked. Raises RunFailed if it fails."""
    kept = {key: getattr(agent, key) for key in ("model", "base_url", "api_key_env", "config", "temperature")}
    role = make_role(
        Agent(agent.name, "Use the tool that you are asked to use.", tools=[pong], **kept), {}, ""
    )

    async def ask() -> bool:
        model = Model(role, settings.Limits.read().timeout)
        model.routes = [model.routes[position]]  # so that no fallback hides its failure
        history: list[BaseMessage] = [HumanMessage("Call the tool pong.")]
        raw = await model.ainvoke([SystemMessage(role.prompt), *history])
        reply, _, broken = repair(raw, history, may_call=True, tools=role.tools)
        if broken or not any(call["name"] == "pong" for call in reply.tool_calls):
            return False
        # Some servers fail only now, when they get their own reply back.
        history += [reply, *(ToolMessage(pong(), tool_call_id=call["id"]) for call in reply.tool_calls)]
        await model.ainvoke([SystemMessage(role.prompt), *history])
        return True

    settings.refresh()
    return block_on(ask())
