"""A team of agents: who may call whom, and how to run, resume and watch it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore

from studio.agent import Agent
from studio.config.loading import load_team
from studio.config.team import Team
from studio.events import Event, Finished
from studio.run import Run
from studio.runner.as_graph import TeamGraph
from studio.runner.read_only import to_read
from studio.runner.request import Request
from studio.runner.retakes import Retake
from studio.runner.turn import run_turn, store_of
from studio.storage.content import Content
from studio.storage.event_loop import aiterate, await_on, block_on, iterate
from studio.usage import Budget

Recipient = Agent | str | None
Source = Run | str | Path  # a run, its thread id, or its saved file
Redo = Sequence[Agent | str] | str


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `Agency.run`."""

    recipient_agent: Recipient
    """The entry that the message is for, if the team has several."""
    context: Any
    """JSON data for the tools. It is stored with the run, and no model sees it."""
    key: str | int | None
    """Your own id for the run, such as a ticket's number, to use in place of a thread id."""
    budget: Budget | None
    """The most that all the agents may spend on this message."""
    config: RunnableConfig | None
    """LangChain's `callbacks`, `tags`, `metadata` and `max_concurrency`, for every model and tool."""


class ResumeOptions(TypedDict, total=False):
    """The keyword arguments of `Agency.resume`."""

    approve: bool
    """Whether to let the waiting call run."""
    arguments: dict[str, Any] | None
    """With an approval, the arguments that replace the model's."""
    reject: str | None
    """The reason for refusing the waiting call, which the model is told."""
    answer: Any
    """The value that a waiting `interrupt()` is to return."""
    call: str | None
    """The id of the call that is meant, if several are waiting."""
    budget: Budget | None
    """A budget to replace the message's own. What the message has already cost counts against it."""
    config: RunnableConfig | None
    """LangChain's `callbacks`, `tags`, `metadata` and `max_concurrency`, for every model and tool."""


class Agency(Team):
    """A team of agents that you can run. Every step is stored, so a run survives a crash.

        agency = Agency(ceo, communication_flows=[(ceo, dev)])  # or Agency.load(folder)
        run = agency.run("Build a booking page")

    Args:
        *entries: The agents that the user may address. Those that they link to join the team too.
        communication_flows: Pairs `(sender, recipient)`, each of which lets the first message the second.
            A third part may be `Handoff`, or a subclass of `SendMessage`.
        agents: Further members, for links that are written as names.
        shared_instructions: Text that comes before every agent's system prompt.
        send_message_tool_class: A subclass of `SendMessage` that adds fields to the agents' messages.
        store: A LangGraph store, which tools get as `runtime.store`. By default it is one in Postgres.
        source: The folder or file that the team came from. `Agency.load` sets this.

    Attributes:
        agents: Every member, by name.
        entries: The names of the agents that the user may address.
    """

    thread_id: str | None = None
    """The thread that `get_response` continues. Set it to go on with a conversation in a new process."""

    @property
    def store(self) -> BaseStore:
        """The store that tools get as `runtime.store`. What they put there outlasts the run."""
        return store_of(self)

    @cached_property
    def _responding(self) -> asyncio.Lock:
        """The lock that makes calls of `get_response` take turns on their one thread."""
        return asyncio.Lock()

    @classmethod
    def load(cls, where: str | Path | None = None, *, store: BaseStore | None = None) -> "Agency":
        """Read a team from a folder of YAML files, or from `file.py:name`.

        By default it reads the project's team. `store` is a LangGraph store for the tools.
        """
        agency = load_team(where, Agency, store)
        agency.load_again = partial(cls.load, where and agency.source, store=store)
        return agency

    def but(self, **changes: dict[str, Any]) -> "Agency":
        """Return a copy with some agents' keys changed, as in `agency.but(writer={"temperature": 0.5})`."""
        exact = {self.exact_name(name): keys for name, keys in changes.items()}
        agents = [agent.but(**exact.get(name, {})) for name, agent in self.agents.items()]
        shared = self.shared_instructions
        copy = Agency(agents=agents, shared_instructions=shared, store=self.given_store, source=self.source)
        copy.project = self.project
        return copy

    def run(self, message: Content, thread_id: str | None = None, **options: Unpack[RunOptions]) -> Run:
        """Send a message, and wait until the team answers or pauses for a person.

        With no `thread_id` this starts a run, and with one it continues that conversation. The message is
        text, or a list of texts and content blocks. The options are `recipient_agent`, `context`, `key`,
        `budget` and `config`, which `RunOptions` describes.

        If a model fails or a limit is reached, it raises `RunFailed`, and `resume` goes on from there.
        """
        return block_on(self._run_turn(Request(message or "", thread_id, **options)))

    async def arun(
        self, message: Content, thread_id: str | None = None, **options: Unpack[RunOptions]
    ) -> Run:
        """The async form of `run`. Async tools run on the caller's event loop."""
        return await await_on(self._run_turn(Request(message or "", thread_id, **options)))

    def resume(self, thread_id: str, **options: Unpack[ResumeOptions]) -> Run:
        """Go on with a stopped or paused run from its last stored step.

        For a paused run, give `approve=True` (with any changed `arguments`), `reject=` with a reason, or
        `answer=`. If several calls wait, `call=` says which is meant. A finished run is returned as it is.
        """
        return block_on(self._run_turn(Request(None, thread_id, **options)))

    async def aresume(self, thread_id: str, **options: Unpack[ResumeOptions]) -> Run:
        """The async form of `resume`."""
        return await await_on(self._run_turn(Request(None, thread_id, **options)))

    def retake(
        self,
        source: Source,
        *,
        turns: int | None = None,
        redo: Redo = (),
        offline: bool = False,
        run_tools: bool = False,
        **options: Any,
    ) -> Run:
        """Play a run's messages again as a new run, and pay only for the requests that differ.

        `source` is a run, its thread id, or its saved file. With `turns`, only that many messages are played,
        so that you can go on differently from there. `redo` names agents to ask again in any case. With
        `offline`, a request that differs fails the run. A tool whose result cannot be reused waits for
        approval, unless `run_tools` is true. The other options are `context`, `budget` and `config`.
        """
        retake = Retake(source, redo, offline, run_tools, turns)
        return block_on(self._run_turn(Request(None, retake=retake, **options)))

    async def aretake(
        self,
        source: Source,
        *,
        turns: int | None = None,
        redo: Redo = (),
        offline: bool = False,
        run_tools: bool = False,
        **options: Any,
    ) -> Run:
        """The async form of `retake`."""
        retake = Retake(source, redo, offline, run_tools, turns)
        return await await_on(self._run_turn(Request(None, retake=retake, **options)))

    def stream(
        self, message: Content | None, thread_id: str | None = None, *, tokens: bool = True, **options: Any
    ) -> Generator[Event, None, None]:
        """Send a message as `run` does, and yield the events of every agent as they happen.

        With `None` as the message it resumes the run, and it takes the options of both `run` and `resume`.
        `tokens=False` sends requests that are not streamed. The last event is `Finished`, which holds the
        `Run`. Closing the iterator stops the run, which can then be resumed.
        """
        return iterate(partial(self._run_turn, Request(message, thread_id, tokens=tokens, **options)))

    def astream(
        self, message: Content | None, thread_id: str | None = None, *, tokens: bool = True, **options: Any
    ) -> AsyncGenerator[Event, None]:
        """The async form of `stream`."""
        return aiterate(partial(self._run_turn, Request(message, thread_id, tokens=tokens, **options)))

    async def get_response(self, message: Content, recipient_agent: Recipient = None, **options: Any) -> Run:
        """Send a message on the one thread that this agency keeps in `thread_id`, as in Agency Swarm.

        All callers share that conversation. In a server, give each user a `key=` to keep theirs apart.
        """
        return await await_on(self._respond(Request(message or "", None, recipient_agent, **options)))

    def get_response_sync(self, message: Content, recipient_agent: Recipient = None, **options: Any) -> Run:
        """The blocking form of `get_response`."""
        return block_on(self._respond(Request(message or "", None, recipient_agent, **options)))

    def get_response_stream(
        self, message: Content, recipient_agent: Recipient = None, **options: Any
    ) -> AsyncGenerator[Event, None]:
        """Send a message as `get_response` does, and yield events as `astream` does."""
        request = Request(message or "", None, recipient_agent, tokens=True, **options)
        return aiterate(partial(self._respond, request))

    def graph(self, name: Recipient = None) -> CompiledStateGraph[Any, Any, Any, Any]:
        """Return an agent's compiled LangGraph graph, by default the first entry's.

        Use it to draw the graph and to inspect threads with `get_state`. It refuses to run or update them.
        """
        return to_read(self.exact_name(name or self.entries[0]))

    def as_graph(
        self,
        *,
        checkpointer: BaseCheckpointSaver[Any] | None = None,
        key_prefix: str = "",
        context: Callable[[Any], Any] | None = None,
    ) -> CompiledStateGraph[Any, Any, Any, Any]:
        """Return the team as a LangGraph graph over `messages`, for a larger graph or for `langgraph dev`.

        The caller's `thread_id`, after any `key_prefix`, is the run's key. An approval is an `interrupt`,
        for which a graph that runs on its own needs a `checkpointer`. `context` is a function that picks the
        run's context from the graph's. None is passed on by default, since a run stores its context.
        """
        return TeamGraph(self, key_prefix, context).compile(checkpointer)

    async def _run_turn(self, request: Request, emit: Callable[[Event], None] = lambda _: None) -> Run:
        """Run one turn, pass each event to `emit`, and end with `Finished`."""
        outcome = await run_turn(self, request, emit)
        row = outcome.row
        run = Run(row.thread_id, row.state, outcome.text, outcome.final_output, outcome.waiting, outcome.at)
        run.unmet = outcome.unmet
        emit(Finished(row.entry, row.thread_id, row.turn, run))
        return run

    async def _respond(self, request: Request, emit: Callable[[Event], None] = lambda _: None) -> Run:
        """Run one turn on the thread that this agency keeps, and note that thread if it is new."""

        def remember(event: Event) -> None:
            self.thread_id = self.thread_id or event.thread_id  # at once, so that a failed run is kept too
            emit(event)

        if request.key is not None:  # a key names the caller's own conversation, and not the shared one
            return await self._run_turn(request, emit)
        async with self._responding:
            request.thread_id = self.thread_id
            return await self._run_turn(request, remember)

    def __repr__(self) -> str:
        return f"Agency({', '.join(self.agents)})"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from studio.views.diagrams import team_graph

        return team_graph(self)._repr_mimebundle_()
