"""Who is in a team, who may call whom, and whom the user may address."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from langgraph.store.base import BaseStore

from studio.agent import Agent, Flow, Handoff, SendMessage, look_up, name_of
from studio.config.fingerprint import fingerprint, nodes_of
from studio.config.middleware import tools_in, version_of
from studio.config.project import LOADED, Project
from studio.config.prompts import OWN_TASK
from studio.config.roles import PythonTool, make_role
from studio.core.roles import Role
from studio.errors import ConfigError, notify
from studio.events import Paused, actions_in
from studio.text import storable

IN_PYTHON = "defined in Python"  # as the `source` of a team that has no folder or file


class Team:
    """Agents, and the role of each among the others. `Agency` adds the ways to run them.

    Bare agents are entries, whom the user may address. A pair lets its first agent message its second.
    `agents` lists further members, for links that are written as names.
    """

    load_again: Callable[[], Any] | None = None  # for a team that is just what its files say
    files = ""  # a digest of those files, as they were when it was loaded

    def __init__(
        self,
        *entries: Any,
        communication_flows: Sequence[Sequence[Any]] | None = None,
        agents: Sequence[Agent] = (),
        shared_instructions: str | None = "",
        send_message_tool_class: type[SendMessage] | None = None,
        store: BaseStore | None = None,
        source: str | None = None,
    ) -> None:
        chart = entries[0] if len(entries) == 1 and isinstance(entries[0], list) else entries
        bare = [item for item in chart if not isinstance(item, list | tuple)]
        flows = [*(item for item in chart if isinstance(item, list | tuple)), *(communication_flows or ())]
        self.agents = assemble(bare, flows, agents, send_message_tool_class)
        self.entries = [name for name, agent in self.agents.items() if agent.entry]
        self.shared_instructions = storable(shared_instructions or "")
        for agent in self.agents.values():
            warn_if_path(agent.system_prompt, f"{agent.name}'s prompt", agent.folder)
        warn_if_path(self.shared_instructions, "shared_instructions")
        self.source = source or IN_PYTHON
        self.given_store = store
        self.project = Project.of(self.source)
        LOADED.add(self.project)
        self.roles = {
            name: make_role(agent, self.agents, self.shared_instructions)
            for name, agent in self.agents.items()
        }
        self.code = {name: code_of(role) for name, role in self.roles.items()}  # as it is when it is loaded

    def exact_name(self, agent: Agent | str) -> str:
        """Return the name of the member that is meant, in any letter case. Raises `ConfigError` for none."""
        return look_up(agent, self.agents, "unknown agent")

    def lacks(self, call: Paused) -> bool:
        """Say whether a waiting call is to a tool that its agent does not have in this team."""
        role = self.roles.get(call.agent)
        in_a_graph = bool(role and role.agent.graph) or bool(actions_in(call.question))  # we cannot see those
        return not (role and (in_a_graph or call.tool in role.tools))


def code_of(role: Role) -> list[str]:
    """Return digests of the user's code that an agent runs: its tools, checks, graph and middleware."""
    agent = role.agent
    tools = [tool.function.version for tool in role.tools.values() if isinstance(tool, PythonTool)]
    criteria = [each for listed in agent.reviews.values() for each in listed]
    others = fingerprint(agent.check_input, agent.check_output, *criteria, *nodes_of(agent.graph))
    return [*tools, others, *map(version_of, agent.middleware)]


def warn_if_path(text: str, what: str, folder: Path | None = None) -> None:
    """Warn of a prompt that is a file's name. Agency Swarm would read the file, and we do not."""
    with suppress(OSError):  # a prompt is mostly too long to be a file's name
        if Path(folder or "", text[:5000].strip()).is_file():
            notify(f"{what} is the name of a file, and is sent as it is. Give the file's text instead.")


def gather(mentioned: Iterable[Any]) -> dict[str, Agent]:
    """Return the agents that are mentioned, and all that they link to, by name."""
    by_tool: dict[str, Agent] = {}
    queue = list(mentioned)
    for agent in queue:
        if isinstance(agent, str):
            continue
        if not isinstance(agent, Agent):
            raise ConfigError(f"Expected an Agent or its name, and got a {type(agent).__name__}.")
        if (known := by_tool.get(agent.tool_name.lower())) is None:
            by_tool[agent.tool_name.lower()] = agent
            queue += [*agent.delegates_to, *agent.talks_to, *agent.hands_off_to]
        elif known is not agent and known != agent:
            message = f"two agents have the same name: {known.name!r} and {agent.name!r}. Rename one."
            raise ConfigError(message, agent=agent.name, key="name")
    if not by_tool:
        raise ConfigError("An agency needs at least one Agent.")
    return {agent.name: agent for agent in by_tool.values()}


def links_in(flow: Any) -> list[tuple[Any, Any, Any]]:
    """List a flow's senders and recipients, each with its `Handoff` or `SendMessage` class if it has one."""
    parts, how = list(flow) if isinstance(flow, list | tuple) else [], None
    if parts and isinstance(parts[-1], type) and issubclass(parts[-1], Handoff | SendMessage):
        how = parts.pop()
    pair = parts[0] if len(parts) == 1 else flow if isinstance(flow, Flow) else parts
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise ConfigError(
            "Each flow must be a pair, (sender, recipient), with Handoff after them if you wish."
        )
    return [(*each, how) for each in (*getattr(pair, "earlier", ()), pair)]


def assemble(
    entries: Sequence[Any],
    flows: Sequence[Any],
    others: Sequence[Any],
    send_message: type[SendMessage] | None,
) -> dict[str, Agent]:
    """Return the team's agents, with every link an exact name, and with `entry` and `memory` settled."""
    flows = [link for flow in flows for link in links_in(flow)]
    team = gather([*entries, *(agent for flow in flows for agent in flow[:2]), *others])

    def names(links: Iterable[Any], owner: str | None = None, key: str | None = None) -> list[str]:
        exact = (look_up(link, team, "unknown agent", agent=owner, key=key) for link in links)
        return list(dict.fromkeys(exact))

    delegates = {name: names(agent.delegates_to, name, "delegates_to") for name, agent in team.items()}
    talks, hands, classes = {}, {}, {}
    for name, agent in team.items():
        own = [(names([recipient])[0], how) for sender, recipient, how in flows if names([sender]) == [name]]
        handed = [recipient for recipient, how in own if how and issubclass(how, Handoff)]
        messaged = {recipient: how for recipient, how in own if not (how and issubclass(how, Handoff))}
        talks[name] = names([*agent.talks_to, *messaged], name, "talks_to")
        hands[name] = names([*agent.hands_off_to, *handed], name, "hands_off_to")
        if name in hands[name]:
            raise ConfigError(f"{name} cannot hand off to itself.", agent=name, key="hands_off_to")
        usual = classes[name] = agent.send_message or send_message
        if any(messaged.values()):
            with_usual = agent.but(send_message=usual)
            classes[name] = {it: messaged.get(it) or with_usual.message_class(it) for it in talks[name]}

    addressed = names([*entries, *(name for name, agent in team.items() if agent.entry)])
    if not addressed:
        called = {
            callee
            for name in team
            for callee in delegates[name] + talks[name] + hands[name]
            if callee != name
        }
        addressed = [name for name in team if name not in called]
        if len(addressed) != 1:
            why = f"nobody calls {', '.join(addressed)}" if addressed else "every agent is called by another"
            raise ConfigError(
                f"cannot tell whom the user addresses, because {why}. "
                "Link them with delegates_to or talks_to, or give one `entry: true`.",
                agent=(addressed or list(team))[0],
            )

    sources = [OWN_TASK, *team, *(name_of(tool) for agent in team.values() for tool in agent.tools)]
    remembers = {
        *addressed,
        *(name for recipients in (*talks.values(), *hands.values()) for name in recipients),
    }
    remembers |= {name for name in team if delegates[name] or talks[name] or hands[name]}
    remembers |= {name for name, it in team.items() if it.tools or it.mcp_servers or it.graph or tools_in(it)}
    return {
        name: team[name].but(
            delegates_to=delegates[name],
            talks_to=talks[name],
            hands_off_to=hands[name],
            receives=[
                look_up(link, sources, f"{name} cannot receive from", agent=name, key="receives")
                for link in team[name].receives
            ],
            entry=name in addressed,
            memory=team[name].memory or name in remembers,
            send_message=classes[name],
        )
        for name in dict.fromkeys([*addressed, *team])
    }
