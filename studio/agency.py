"""A team of agents: who may call whom, and how to run, resume and watch it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.graph.state import CompiledStateGraph

from studio.agent import Agent, SendMessage
from studio.errors import UsageError, did_you_mean
from studio.events import Event
from studio.graph import builder
from studio.loop import aiterate, await_on, block_on, iterate
from studio.roles import Role
from studio.run import Run
from studio.runner import Request, play
from studio.storage.schema import checkpointer
from studio.team import assemble
from studio.text import match, storable

Who = Agent | str | None


class Agency:
    """`Agency(ceo, communication_flows=[(ceo, dev)])`, `Agency([ceo, [ceo, dev]])` or `Agency.load(folder)`.

    Bare agents are entries, whom the user may address. A pair lets its first agent message its second.
    `agents` lists further members, for links that are written as names.
    """

    def __init__(
        self,
        *entries: Any,
        communication_flows: Sequence[Sequence[Agent | str]] | None = None,
        agents: Sequence[Agent] = (),
        shared_instructions: str | None = "",
        send_message_tool_class: type[SendMessage] | None = None,
        source: str | None = None,
    ) -> None:
        chart = entries[0] if len(entries) == 1 and isinstance(entries[0], list) else entries
        bare = [item for item in chart if not isinstance(item, list | tuple)]
        flows = [*(item for item in chart if isinstance(item, list | tuple)), *(communication_flows or ())]
        self.agents = assemble(bare, flows, agents, send_message_tool_class)
        self.entries = [name for name, agent in self.agents.items() if agent.entry]
        self.shared_instructions = storable(shared_instructions or "")
        self.source = source or "defined in Python"
        self.roles = {
            name: Role(agent, self.agents, self.shared_instructions) for name, agent in self.agents.items()
        }
        self.thread_id: str | None = None  # the thread that `get_response` continues
        self._responding = asyncio.Lock()

    @classmethod
    def load(cls, where: str | Path | None = None) -> "Agency":
        """The team in a folder of YAML files, or at `file.py:name`. By default, the project's."""
        from studio.config import load_team

        return load_team(where)

    def but(self, **changes: dict[str, Any]) -> "Agency":
        """A copy with some agents changed: `agency.but(writer={"temperature": 0.5})`."""
        exact = {self._name(name): keys for name, keys in changes.items()}
        agents = [agent.but(**exact.get(name, {})) for name, agent in self.agents.items()]
        return Agency(agents=agents, shared_instructions=self.shared_instructions, source=self.source)

    def run(self, message: str, thread_id: str | None = None, *, recipient_agent: Who = None) -> Run:
        """Send a message, on a new thread or the one given, and wait until the run is done or paused."""
        return block_on(self._play(Request(message or "", thread_id, recipient_agent)))

    async def arun(self, message: str, thread_id: str | None = None, *, recipient_agent: Who = None) -> Run:
        return await await_on(self._play(Request(message or "", thread_id, recipient_agent)))

    def resume(
        self, thread_id: str, *, approve: bool = False, reject: str | None = None, call: str | None = None
    ) -> Run:
        """Finish a stopped or paused run. `call` says which call is decided, if several are waiting."""
        return block_on(self._play(Request(None, thread_id, None, approve, reject, call)))

    async def aresume(
        self, thread_id: str, *, approve: bool = False, reject: str | None = None, call: str | None = None
    ) -> Run:
        return await await_on(self._play(Request(None, thread_id, None, approve, reject, call)))

    def stream(
        self, message: str | None, thread_id: str | None = None, **options: Any
    ) -> Generator[Event, None, None]:
        """Like `run`, or like `resume` if the message is None, and yields events from every depth.

        It takes the options of both, and `tokens=False` for requests that are not streamed.
        Closing the iterator stops the run, resumably.
        """
        return iterate(partial(self._play, streamed(message, thread_id, **options)))

    def astream(
        self, message: str | None, thread_id: str | None = None, **options: Any
    ) -> AsyncGenerator[Event, None]:
        return aiterate(partial(self._play, streamed(message, thread_id, **options)))

    async def get_response(self, message: str, recipient_agent: Who = None) -> Run:
        """Like `arun`, on the one thread that this agency keeps in `thread_id`."""
        return await await_on(self._respond(Request(message or "", None, recipient_agent)))

    def get_response_sync(self, message: str, recipient_agent: Who = None) -> Run:
        return block_on(self._respond(Request(message or "", None, recipient_agent)))

    def get_response_stream(self, message: str, recipient_agent: Who = None) -> AsyncGenerator[Event, None]:
        return aiterate(partial(self._respond, Request(message or "", None, recipient_agent, tokens=True)))

    def graph(self, name: Who = None) -> CompiledStateGraph[Any, Any, Any, Any]:
        """An agent's compiled graph, to draw, and to inspect its threads with. Only the agency runs it."""
        return builder.compile(checkpointer(), name=self._name(name or self.entries[0]))

    async def _play(self, request: Request, emit: Callable[[Event], None] = lambda _: None) -> Run:
        return await play(self.roles, self.source, request, emit)

    async def _respond(self, request: Request, emit: Callable[[Event], None] = lambda _: None) -> Run:
        def remember(event: Event) -> None:
            self.thread_id = self.thread_id or event.thread_id  # at once, so that a failed run is kept too
            emit(event)

        async with self._responding:
            request.thread_id = self.thread_id
            return await self._play(request, remember)

    def _name(self, agent: Agent | str) -> str:
        name = agent if isinstance(agent, str) else agent.name
        if found := match(name, self.agents):
            return found
        raise UsageError(f"unknown agent {name!r}. {did_you_mean(name, self.agents)}")

    def __repr__(self) -> str:
        return f"Agency({', '.join(self.agents)})"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from studio.views.display import agency_bundle

        return agency_bundle(self)


def streamed(
    message: str | None,
    thread_id: str | None,
    *,
    recipient_agent: Who = None,
    approve: bool = False,
    reject: str | None = None,
    call: str | None = None,
    tokens: bool = True,
) -> Request:
    return Request(message, thread_id, recipient_agent, approve, reject, call, tokens)
