"""A team of agents: who may call whom, and how to run, resume and watch it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore

from studio.agent import Agent
from studio.config.loading import load_team
from studio.config.team import Team
from studio.events import Event, Finished
from studio.run import Run
from studio.runner.read_only import to_read
from studio.runner.request import Request
from studio.runner.retakes import Retake
from studio.runner.turn import run_turn
from studio.storage.content import Content
from studio.storage.event_loop import aiterate, await_on, block_on, iterate

Who = Agent | str | None
Source = Run | str | Path  # a run, its thread id, or its saved file
Redo = Sequence[Agent | str] | str


class RunOptions(TypedDict, total=False):
    recipient_agent: Who  # which of the entries the message is for
    context: Any  # JSON data for the tools, which no model sees
    key: str | int | None  # your own id for the run, in place of a thread id
    config: RunnableConfig | None  # LangChain's callbacks, tags and metadata


class ResumeOptions(TypedDict, total=False):
    approve: bool
    arguments: dict[str, Any] | None  # with an approval, those to change
    reject: str | None  # the reason
    answer: Any  # what a waiting `interrupt()` is to return
    call: str | None  # which call is meant, if several are waiting
    config: RunnableConfig | None


class Agency(Team):
    """`Agency(ceo, communication_flows=[(ceo, dev)])`, or `Agency.load(folder)`. `Team` has the arguments."""

    thread_id: str | None = None  # the thread that `get_response` continues

    @cached_property
    def _responding(self) -> asyncio.Lock:
        return asyncio.Lock()

    @classmethod
    def load(cls, where: str | Path | None = None, *, store: BaseStore | None = None) -> "Agency":
        """The team in a folder of YAML files, or at `file.py:name`. By default, the project's."""
        agency = load_team(where, Agency, store)
        agency.load_again = partial(cls.load, where and agency.source, store=store)
        return agency

    def but(self, **changes: dict[str, Any]) -> "Agency":
        """A copy with some agents changed: `agency.but(writer={"temperature": 0.5})`."""
        exact = {self.exact_name(name): keys for name, keys in changes.items()}
        agents = [agent.but(**exact.get(name, {})) for name, agent in self.agents.items()]
        shared = self.shared_instructions
        copy = Agency(agents=agents, shared_instructions=shared, store=self.store, source=self.source)
        copy.project = self.project
        return copy

    def run(self, message: Content, thread_id: str | None = None, **options: Unpack[RunOptions]) -> Run:
        """Send a message, on a new thread or the one given, and wait for an answer or a pause."""
        return block_on(self._run_turn(Request(message or "", thread_id, **options)))

    async def arun(
        self, message: Content, thread_id: str | None = None, **options: Unpack[RunOptions]
    ) -> Run:
        return await await_on(self._run_turn(Request(message or "", thread_id, **options)))

    def resume(self, thread_id: str, **options: Unpack[ResumeOptions]) -> Run:
        """Finish a stopped or paused run."""
        return block_on(self._run_turn(Request(None, thread_id, **options)))

    async def aresume(self, thread_id: str, **options: Unpack[ResumeOptions]) -> Run:
        return await await_on(self._run_turn(Request(None, thread_id, **options)))

    def retake(
        self,
        source: Source,
        *,
        redo: Redo = (),
        offline: bool = False,
        run_tools: bool = False,
        **options: Any,
    ) -> Run:
        """Play a run's messages again as a new run, and pay only for the requests that differ.

        `redo` names agents to ask anyway. With `offline`, a request that differs fails the run. A tool whose
        result cannot be reused waits for approval, unless `run_tools`.
        It also takes `context=` and `config=`.
        """
        retake = Retake(source, redo, offline, run_tools)
        return block_on(self._run_turn(Request(None, retake=retake, **options)))

    async def aretake(
        self,
        source: Source,
        *,
        redo: Redo = (),
        offline: bool = False,
        run_tools: bool = False,
        **options: Any,
    ) -> Run:
        retake = Retake(source, redo, offline, run_tools)
        return await await_on(self._run_turn(Request(None, retake=retake, **options)))

    def stream(
        self, message: Content | None, thread_id: str | None = None, *, tokens: bool = True, **options: Any
    ) -> Generator[Event, None, None]:
        """Like `run`, or like `resume` if the message is None, and yields events from every depth.

        It takes the options of both, and `tokens=False` for requests that are not streamed.
        Closing the iterator stops the run, which can then be resumed.
        """
        return iterate(partial(self._run_turn, Request(message, thread_id, tokens=tokens, **options)))

    def astream(
        self, message: Content | None, thread_id: str | None = None, *, tokens: bool = True, **options: Any
    ) -> AsyncGenerator[Event, None]:
        return aiterate(partial(self._run_turn, Request(message, thread_id, tokens=tokens, **options)))

    async def get_response(self, message: Content, recipient_agent: Who = None, **options: Any) -> Run:
        """Like `arun`, on the one thread that this agency keeps in `thread_id`."""
        return await await_on(self._respond(Request(message or "", None, recipient_agent, **options)))

    def get_response_sync(self, message: Content, recipient_agent: Who = None, **options: Any) -> Run:
        return block_on(self._respond(Request(message or "", None, recipient_agent, **options)))

    def get_response_stream(
        self, message: Content, recipient_agent: Who = None, **options: Any
    ) -> AsyncGenerator[Event, None]:
        request = Request(message or "", None, recipient_agent, tokens=True, **options)
        return aiterate(partial(self._respond, request))

    def graph(self, name: Who = None) -> CompiledStateGraph[Any, Any, Any, Any]:
        """An agent's compiled graph, to draw, and to inspect its threads with. Only the agency runs it."""
        return to_read(self.exact_name(name or self.entries[0]))

    async def _run_turn(self, request: Request, emit: Callable[[Event], None] = lambda _: None) -> Run:
        outcome = await run_turn(self, request, emit)
        row = outcome.row
        run = Run(row.thread_id, row.state, outcome.text, outcome.final_output, outcome.waiting, outcome.at)
        run.unmet = outcome.unmet
        emit(Finished(row.entry, row.thread_id, row.turn, run))
        return run

    async def _respond(self, request: Request, emit: Callable[[Event], None] = lambda _: None) -> Run:
        def remember(event: Event) -> None:
            self.thread_id = self.thread_id or event.thread_id  # at once, so that a failed run is kept too
            emit(event)

        if request.key is not None:  # it is that caller's own conversation, and never the shared one
            return await self._run_turn(request, emit)
        async with self._responding:
            request.thread_id = self.thread_id
            return await self._run_turn(request, remember)

    def __repr__(self) -> str:
        return f"Agency({', '.join(self.agents)})"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from studio.views.diagrams import team_graph

        return team_graph(self)._repr_mimebundle_()
