"""`studio check --ping`: one small call, to learn whether a model answers and can call a tool."""

from langchain_core.messages import HumanMessage

from studio import settings
from studio.agent import Agent
from studio.loop import block_on
from studio.models.requests import Model
from studio.roles import Role


def pong() -> str:
    """Answer a ping."""
    return "pong"


def ping(agent: Agent) -> bool:
    """Whether the agent's model called the tool that it was asked to call. Raises RunFailed if it fails."""
    kept = {key: getattr(agent, key) for key in ("model", "base_url", "api_key_env", "config", "temperature")}
    role = Role(Agent(agent.name, "Use the tool that you are asked to use.", tools=[pong], **kept), {}, "")

    async def ask() -> bool:
        model = Model(role, settings.Limits.read().timeout)
        reply = await model.ask([HumanMessage("Call the tool pong.")], "", lambda *_: None, streaming=False)
        return any(call["name"] == "pong" for call in reply.tool_calls)

    settings.refresh()
    return block_on(ask())
