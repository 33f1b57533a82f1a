"""What the user asks of a team. Every way in, from Python, a terminal or the queue, is checked here."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.runnables import RunnableConfig

from studio.agent import name_of
from studio.config.team import Team
from studio.engine.guards import refusal_of
from studio.engine.retakes import Retake
from studio.engine.tracing import TRACE_KEYS
from studio.errors import ConfigError, UsageError, did_you_mean
from studio.events import Paused
from studio.storage import labels, runs
from studio.storage.content import MAX_MEDIA, Content, as_content, media_size, readable
from studio.storage.line import Line
from studio.storage.rebuild import rebuild
from studio.text import MAX_BYTES, first_words, match, storable


@dataclass
class Request:
    """A new message or, if `message` is None, a request that the run go on."""

    message: Content | None
    thread_id: str | None = None
    recipient_agent: object = None  # an entry, or its name
    context: Any = None
    config: RunnableConfig | None = None
    approve: bool = False
    reject: str | None = None
    call: str | None = None
    arguments: dict[str, Any] | None = None
    answer: Any = None
    tokens: bool = False
    key: Any = None  # the application's own id for the run
    retake: Retake | None = None  # in place of a message
    message_id: str = field(default_factory=runs.new_id, init=False)
    queued: bool = field(default=False, init=False)  # then it may come twice, and must not overrule a person

    def __post_init__(self) -> None:
        self.thread_id = self.thread_id and runs.as_typed(self.thread_id)
        if self.key is not None:
            self.key = labels.checked_key(self.key)
            if self.thread_id is not None:
                raise UsageError("Give a thread id or a key, not both.")
        self.call = self.call and runs.as_typed(self.call)
        for name in ("context", "arguments", "answer"):
            setattr(self, name, as_data(getattr(self, name), name))
        if unknown := sorted((self.config or {}).keys() - TRACE_KEYS):
            raise UsageError(
                f"config takes {', '.join(TRACE_KEYS)}, not {unknown[0]}. Data goes in context=."
            )
        self._check_decision()
        if self.retake:
            return
        if self.message is not None:
            self._check_message()
        elif self.thread_id is None and self.key is None:
            raise UsageError("Give a message to send, or the thread id of a run to resume.")
        elif self.context is not None:
            raise UsageError("A resumed run keeps its context. Only a new message can replace it.")

    def _check_decision(self) -> None:
        if self.approve not in (True, False, None) or self.reject is False:
            raise UsageError(
                "Give approve=True, or reject= with a reason. Changed arguments go in arguments=."
            )
        if bool(self.approve) + (self.reject is not None) + (self.answer is not None) > 1:
            raise UsageError(
                "Approve the call (--approve) or reject it (--reject), not both. Or else answer it."
            )
        if self.arguments is not None and not (self.approve and isinstance(self.arguments, dict)):
            raise UsageError('Changed arguments go with an approval, and by name, as in {"amount": 50}.')
        if self.call and not self.decides:
            raise UsageError(
                "Say what to do with the call: approve it (--approve), or reject it (--reject REASON)."
            )

    def _check_message(self) -> None:
        if self.decides:
            raise UsageError("A decision cannot come with a new message. Resume the run to decide.")
        if isinstance(self.message, list):
            self.message = as_content(as_data(self.message, "the message", 2 * MAX_MEDIA))
        if not isinstance(self.message, str | list) or not self.text.strip():
            raise UsageError("The message is empty, or is neither text nor content blocks. Say what to do.")
        self.message = storable(self.message)
        if len(self.text.encode()) > MAX_BYTES:
            raise UsageError(
                "The message is over the limit of 1 MB. Shorten it, or give an agent a tool to read it."
            )
        if media_size(self.message) > MAX_MEDIA:
            raise UsageError("The message's images and files are over the limit of 20 MB. Send smaller ones.")

    @property
    def text(self) -> str:
        return readable(self.message or "")

    @property
    def decides(self) -> bool:
        return bool(self.approve) or self.reject is not None or self.answer is not None

    async def check_input(self, team: Team, entry: str) -> None:
        if refusal := await refusal_of(team.agents[entry], self.text):
            raise UsageError(refusal)

    async def look_up_key(self, line: Line) -> None:
        """Settle which run a key means. However many callers race with a message, they get one id."""
        if self.key is not None and self.message is None:
            self.thread_id = await labels.id_for(line, self.key)
        elif self.key is not None:
            self.thread_id = await labels.claim(line, self.key, runs.new_id())

    def entry_in(self, team: Team, row: runs.RunRow | None = None) -> str:
        """The name of the agent that the message is for."""
        if row and row.holder and not self.recipient_agent:
            return row.holder
        name = name_of(self.recipient_agent or next(iter(row.entries if row else team.entries)))
        if found := match(name, team.entries):
            return found
        raise UsageError(
            f"{name!r} is not an entry, so the user cannot address it. {did_you_mean(name, team.entries)}"
        )

    def call_in(self, row: runs.RunRow) -> str:
        """The id of the waiting call that the decision is about."""
        ids = [waiting["call_id"] for waiting in row.waiting]
        if self.call in ids or (self.call is None and len(ids) == 1):
            return self.call or ids[0]
        if not ids:
            raise UsageError(f"No call is waiting in run {row.thread_id}. Resume it without a decision.")
        listing = ", ".join(f"{each['call_id']} ({each['agent']}: {each['tool']})" for each in row.waiting)
        stale = f"The call {first_words(str(self.call))} is not waiting. " if self.call else ""
        raise UsageError(f"{stale}Say which of the waiting calls you mean (--call): {listing}.")

    async def row_for(self, team: Team, line: Line) -> runs.RunRow:
        """The row of the run that is meant, or a row for a new run, which is not stored yet."""
        if self.thread_id is None or (
            self.key and not await runs.select(line, "WHERE thread_id = %s", self.thread_id)
        ):
            run_id, entry, title = (
                self.thread_id or runs.new_id(),
                self.entry_in(team),
                first_words(self.text),
            )
            row = runs.RunRow(run_id, "queued", title, team.source, {entry: run_id}, entry, agents=[entry])
            return replace(row, key=self.key, context=self.context)
        row = await runs.find(line, self.thread_id)
        await self._check_team(team, row)
        return row

    async def _check_team(self, team: Team, row: runs.RunRow) -> None:
        """Refuse a team that lacks an agent of the run, or the tool that a waiting call is for."""
        missing = [name for name in row.agents if name not in team.agents]
        if missing and (
            self.message is not None or row.state in runs.ANSWERED
        ):  # no call to a helper will go on
            with_threads = {each.agent for each in (await rebuild(row.thread_id)).conversations}
            missing = [name for name in missing if name in with_threads]
        if missing:
            raise ConfigError(
                f"Run {row.thread_id} needs {', '.join(missing)}, which this team lacks. "
                f"Its team was {row.team}; continue it with that one (--config)."
            )
        rejected = self.reject is not None and (self.call or self.call_in(row))
        for call in (Paused(**each) for each in row.waiting if self.message is None):
            if team.lacks(call) and call.call_id != rejected:
                raise ConfigError(
                    f"Run {row.thread_id} waits on {call.agent}'s tool {call.tool}, which this team lacks. "
                    f"Its team was {row.team}; continue it with that one (--config), or send a new message."
                )


def as_data(value: Any, name: str, limit: int = MAX_BYTES) -> Any:
    """A value as it will come back from the database, so that it is the same before and after a crash."""
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{name} is stored with the run, so it must be JSON data ({error}).") from None
    if len(text) > limit:
        raise UsageError(f"{name} is over the limit of {limit // MAX_BYTES} MB. Pass an id or an address.")
    return storable(json.loads(text))
