"""A team as a LangGraph graph, with three nodes: `team` sends a message, `ask` interrupts, `decide` goes on.

The run is stored in studio's own tables, as any run is. The graph's state holds only the user's messages and
the answers. LangGraph may run a node twice, so a message decides the id of the run's turn, and one that
comes again resumes the run.
"""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any, NotRequired

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.message import push_message
from langgraph.runtime import get_runtime

from studio import events
from studio.config import settings
from studio.config.team import Team
from studio.errors import UsageError, notify
from studio.features.checks import refusal_of
from studio.features.tracing import configured
from studio.models.client import UNDERSTUDY_NOTICE, has_understudy
from studio.runner.interrupts import ask_about
from studio.runner.request import Request
from studio.runner.turn import Outcome, run_turn, was_delivered
from studio.storage import runs
from studio.storage.event_loop import aiterate, iterate
from studio.storage.pool import connected
from studio.storage.saver import Saver
from studio.text import readable
from studio.views.captions import describe_unmet

MARK = "studio_run"  # the key in an answer's `response_metadata` that says where it came from
OUT_OF_STEP = (
    "The team's run {} has had later messages than this thread holds, and cannot be rewound. "
    "Start a new thread, or fork the run with agency.retake(run, turns=N)."
)
Emit = Callable[[Any], None]


class TeamState(MessagesState):
    """The conversation, and what passes between the nodes while the team waits."""

    paused_run: NotRequired[str]  # its id
    waiting: NotRequired[list[dict[str, Any]]]  # the fields of each `events.Paused`
    decisions: NotRequired[list[dict[str, Any]]]  # for the first of those calls, the options of `resume`
    problem: NotRequired[str]  # why the last decisions could not be taken


class TeamGraph:
    """Builds the graph that `Agency.as_graph` returns."""

    def __init__(self, team: Team, key_prefix: str, pick_context: Callable[[Any], Any] | None) -> None:
        self.team, self.key_prefix, self.pick_context = team, key_prefix, pick_context
        settings.refresh()
        if has_understudy(team):
            notify(UNDERSTUDY_NOTICE)

    def compile(self, checkpointer: Any) -> Any:
        """Wire the nodes."""
        builder = StateGraph(TeamState, input_schema=MessagesState, output_schema=MessagesState)
        builder.add_node("team", self.streaming(self.send))
        builder.add_node(
            "ask", lambda state: ask_about(state["waiting"], state["problem"]), input_schema=TeamState
        )
        builder.add_node("decide", self.streaming(self.decide))
        builder.add_edge(START, "team")
        builder.add_edge("ask", "decide")
        for node in ("team", "decide"):
            builder.add_conditional_edges(
                node, lambda state: "ask" if state["waiting"] else END, ["ask", END]
            )
        return builder.compile(checkpointer, name=self.team.entries[0])

    def streaming(self, step: Callable[..., Any]) -> Any:
        """Make a node that does a step on the package's own loop, and streams the entry's words meanwhile."""

        def work(state: TeamState, config: RunnableConfig) -> dict[str, Any]:
            reply = StreamedReply(self.team.entries[0])
            for item in iterate(partial(apart, step, state, config)):
                reply.feed(item)
            return reply.update

        async def awork(state: TeamState, config: RunnableConfig) -> dict[str, Any]:
            reply = StreamedReply(self.team.entries[0])
            async for item in aiterate(partial(apart, step, state, config)):
                reply.feed(item)
            return reply.update

        return RunnableLambda(work, awork, name=step.__name__)

    async def send(self, state: TeamState, thread_id: Any, given: Any, emit: Emit) -> Outcome:
        """Give the team the last message, with any of the user's just before it that it has not had."""
        messages, context = state["messages"], self.pick_context and self.pick_context(given)
        if not messages or self.mark_in(messages[-1]):
            raise UsageError("There is no new message for the team. Add one to `messages`.")
        key = None if thread_id is None else f"{self.key_prefix}{thread_id}"
        row = await self.run_so_far(messages, key)
        entry = self.team.agents[Request(readable(messages[-1].content)).entry_in(self.team, row)]

        def is_new(message: BaseMessage) -> bool:
            return message.type == "human" and not (row and row.turn == turn_of(message))

        new: list[BaseMessage] = [messages[-1]]
        for message in takewhile(is_new, messages[-2::-1]):
            # A refused message stays in the thread, and must not get each later one refused too.
            if not await refusal_of(entry, readable(message.content), context):
                new.insert(0, message)
        blocks = (block for message in new for block in message.content_blocks)
        content = [block for block in blocks if block["type"] != "reasoning"]  # of a model in an earlier node
        run_id = row.thread_id if row and key is None else None
        request = Request(content, run_id, context=context, key=key, tokens=True)
        request.message_id = turn_of(messages[-1])
        return await run_turn(self.team, request, emit)

    def mark_in(self, message: BaseMessage) -> dict[str, Any] | None:
        """Return what an answer of this team's says about its run. Any other message gives None."""
        mark = message.response_metadata.get(MARK)
        return mark if mark and mark["team"] == self.team.entries[0] else None

    async def run_so_far(self, messages: list[Any], key: str | None) -> runs.RunRow | None:
        """Find the run by its key, or else by its last answer. Refuse one that is ahead of the thread."""
        last = next(filter(None, map(self.mark_in, reversed(messages))), None)
        async with connected() as connection:
            run_id = (
                await runs.with_key(connection, key, [self.team.project])
                if key
                else last and last["thread_id"]
            )
            if not run_id:
                return None
            row, turns = await runs.find(connection, str(run_id)), list(map(turn_of, messages))
            is_ahead = last and last["thread_id"] == run_id and row.turn not in [*turns, last["turn"]]
            if is_ahead or (row.turn != turns[-1] and await was_delivered(turns[-1], Saver(connection, row))):
                raise UsageError(OUT_OF_STEP.format(run_id))
        return row

    async def decide(self, state: TeamState, _: Any, __: Any, emit: Emit) -> Outcome | dict[str, Any]:
        """Take each decision whose call still waits. One that cannot be taken is asked for again."""
        run_id, outcome = state["paused_run"], None
        for call, options in zip(state["waiting"], state["decisions"], strict=False):
            async with connected() as connection:
                waiting = (await runs.find(connection, run_id)).waiting
            try:
                if call in waiting:
                    request = Request(None, run_id, call=call["call_id"], tokens=True, **options)
                    outcome = await run_turn(self.team, request, emit)
            except UsageError as problem:
                return {"waiting": waiting, "problem": str(problem)}
        if not state["decisions"]:  # `ask` could not read them
            return {"waiting": state["waiting"]}
        return outcome or await run_turn(self.team, Request(None, run_id, tokens=True), emit)


async def apart(step: Callable[..., Any], state: TeamState, config: RunnableConfig, emit: Emit) -> None:
    """Do a step out of LangGraph's sight, or it would stream every agent's model as the graph's own."""
    thread_id, context = config.get("configurable", {}).get("thread_id"), get_runtime().context
    with configured(None):
        emit(await step(state, thread_id, context, emit))


def turn_of(message: BaseMessage) -> str:
    """Return the id of the turn that a message starts."""
    return hashlib.sha256(json.dumps([message.id, message.content], default=str).encode()).hexdigest()[:16]


class StreamedReply:
    """Turns a turn's events into the chunks of a message, and its outcome into an update of the state."""

    def __init__(self, team: str) -> None:
        self.team, self.model = team, ""
        self.id, self.text = runs.new_id(), ""  # of the message that is being streamed
        self.task_id: str | None = None  # the task of the agent that is answering the user
        self.update: dict[str, Any] = {}

    def feed(self, item: Any) -> None:
        """Take in an event, an `Outcome`, or an update that is ready."""
        if isinstance(item, dict):
            self.update = item
        elif isinstance(item, Outcome):
            waiting = [vars(each) for each in item.waiting]
            self.update = {"paused_run": item.row.thread_id, "waiting": waiting, "problem": ""}
            if not waiting:
                self.update["messages"] = [self.answer(item)]
        elif isinstance(item, events.Started) and item.parent_task_id is None:
            self.task_id = item.task_id
        elif item.task_id != self.task_id:
            return
        elif isinstance(item, events.Tokens):
            self.stream(item.text)
        elif isinstance(item, events.Usage):
            self.model = item.call.model
        elif isinstance(item, events.Retry | events.ToolCall):  # what came so far is not the answer
            self.id, self.text = runs.new_id(), ""

    def stream(self, text: str) -> None:
        """Send a piece of the message to LangGraph's `messages` stream."""
        self.text += text
        push_message(AIMessageChunk(content=text, id=self.id), state_key=None)

    def answer(self, outcome: Outcome) -> AIMessage:
        """Make the answer. An incomplete one ends with what it lacks, so that it cannot pass for whole."""
        row, text = outcome.row, "\n\n".join(filter(None, [outcome.text, describe_unmet(outcome.unmet)]))
        if not text.startswith(self.text):
            self.id, self.text = runs.new_id(), ""
        if rest := text.removeprefix(self.text):
            self.stream(rest)
        mark = {"team": self.team, "thread_id": row.thread_id, "turn": row.turn, "state": row.state}
        return AIMessage(text, id=self.id, response_metadata={MARK: mark, "model_name": self.model})
