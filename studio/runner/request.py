"""What the user asks of a team. Every way in, from Python, a terminal or the queue, is checked here."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig

from studio.agent import name_of
from studio.config.team import Team
from studio.errors import ConfigError, UsageError, did_you_mean
from studio.events import Paused
from studio.features.checks import refusal_of
from studio.features.shared.spending import SharedBudget
from studio.features.tracing import TRACE_KEYS
from studio.runner.retakes import Retake
from studio.storage import labels, runs
from studio.storage.connection import Connection
from studio.storage.content import MAX_MEDIA, Content, as_content, media_size
from studio.text import MAX_BYTES, first_words, match, readable, size, storable
from studio.usage import Budget


@dataclass
class Request:
    """A new message or, if `message` is None, a request that the run go on."""

    message: Content | None  # text, or content blocks
    thread_id: str | None = None  # the run, or None for a new one
    recipient_agent: object = None  # an entry, or its name
    context: Any = None  # data for the run's tools, which no model sees
    config: RunnableConfig | None = None  # callbacks, tags and metadata for a trace, and max_concurrency
    approve: bool = False  # lets a waiting call run
    reject: str | None = None  # refuses a waiting call, with this reason
    call: str | None = None  # the id of the waiting call, if there are several
    arguments: dict[str, Any] | None = None  # what a person changed in an approved call
    answer: Any = None  # for a tool that has asked a question
    tokens: bool = False  # whether to emit a model's text as it is written
    key: Any = None  # the application's own id for the run
    budget: Budget | None = None  # for the message, or in place of the one that it had
    retake: Retake | None = None  # in place of a message
    shared_budget: SharedBudget | None = field(default=None, init=False)  # an evaluation's
    message_id: str = field(default_factory=runs.new_id, init=False)  # also the id of the turn
    queued: bool = field(default=False, init=False)  # then it may come twice, and must not overrule a person

    def __post_init__(self) -> None:
        self.thread_id = self.thread_id and str(self.thread_id)
        if self.key is not None:
            self.key = labels.checked_key(self.key)
            if self.thread_id is not None:
                raise UsageError("Give a thread id or a key, not both.")
        self.call = self.call and str(self.call)
        for name in ("context", "arguments", "answer"):
            setattr(self, name, as_data(getattr(self, name), name))
        self._check_limits()
        self._check_decision()
        if self.retake:
            return
        if self.message is not None:
            self._check_message()
        elif self.thread_id is None and self.key is None:
            raise UsageError("Give a message to send, or the thread id of a run to resume.")
        elif self.context is not None:
            raise UsageError("A resumed run keeps its context. Only a new message can replace it.")

    def _check_limits(self) -> None:
        known = [*TRACE_KEYS, "max_concurrency"]
        if unknown := sorted((self.config or {}).keys() - known):
            raise UsageError(f"config takes {', '.join(known)}, not {unknown[0]}. Data goes in context=.")
        most = self.max_concurrency
        if most is not None and (type(most) is not int or most < 1):
            raise UsageError("max_concurrency must be a whole number, and at least 1.")
        if not isinstance(self.budget, Budget | None):
            raise UsageError("Give budget= a studio.Budget, such as studio.Budget(tokens=50_000).")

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
        if size(self.text) > MAX_BYTES:
            raise UsageError(
                "The message is over the limit of 1 MB. Shorten it, or give an agent a tool to read it."
            )
        if media_size(self.message) > MAX_MEDIA:
            raise UsageError("The message's images and files are over the limit of 20 MB. Send smaller ones.")

    @property
    def text(self) -> str:
        """The message as text, with a line for each image or file."""
        return readable(self.message or "")

    @property
    def max_concurrency(self) -> int | None:
        """How many tools, and how many model calls, may run at once."""
        return (self.config or {}).get("max_concurrency")

    @property
    def decides(self) -> bool:
        """Whether it carries an approval, a rejection or an answer."""
        return bool(self.approve) or self.reject is not None or self.answer is not None

    async def check_input(self, team: Team, entry: str, row: runs.RunRow) -> None:
        """Raise `UsageError` if the entry's `check_input` refuses the message."""
        context = row.context if self.context is None else self.context
        if refusal := await refusal_of(team.agents[entry], self.text, context):
            raise UsageError(refusal)

    async def look_up_key(self, team: Team, connection: Connection) -> None:
        """Settle which run a key means. However many callers race with a message, they get one id."""
        if self.key is None:
            return
        self.thread_id = await runs.with_key(connection, self.key, [team.project])
        if self.thread_id is None and self.message is None:
            raise runs.no_such_key(self.key)
        if self.thread_id is None:
            project = await asyncio.to_thread(team.project.keep_id)
            self.thread_id = await labels.claim(connection, project, self.key, runs.new_id())

    def entry_in(self, team: Team, row: runs.RunRow | None = None) -> str:
        """Return the name of the agent that the message is for."""
        if row and row.holder in team.agents and not self.recipient_agent:
            return str(row.holder)
        addressed = [name for name in row.entries if name in team.entries] if row else []
        name = name_of(self.recipient_agent or [*addressed, *team.entries][0])
        if found := match(name, team.entries):
            return found
        raise UsageError(
            f"{name!r} is not an entry, so the user cannot address it. {did_you_mean(name, team.entries)}"
        )

    def call_in(self, row: runs.RunRow) -> str:
        """Return the id of the waiting call that the decision is about."""
        ids = [waiting["call_id"] for waiting in row.waiting]
        if self.call in ids or (self.call is None and len(ids) == 1):
            return self.call or ids[0]
        if not ids:
            raise UsageError(f"No call is waiting in run {row.thread_id}. Resume it without a decision.")
        listing = ", ".join(f"{each['call_id']} ({each['agent']}: {each['tool']})" for each in row.waiting)
        stale = f"The call {first_words(str(self.call))} is not waiting. " if self.call else ""
        raise UsageError(f"{stale}Say which of the waiting calls you mean (--call): {listing}.")

    async def row_for(self, team: Team, connection: Connection) -> runs.RunRow:
        """Read the row of the run that is meant. For a new run, make a row, which is not stored yet."""
        if self.thread_id is None or (
            self.key and not await runs.select(connection, "WHERE thread_id = %s", self.thread_id)
        ):
            run_id, entry = self.thread_id or runs.new_id(), self.entry_in(team)
            title = first_words(self.text)
            row = runs.RunRow(run_id, "queued", title, team.source, {entry: run_id}, entry, agents=[entry])
            project = await asyncio.to_thread(project_id, team)
            return replace(row, key=self.key, context=self.context, project=project)
        row = await runs.find(connection, self.thread_id)
        if not row.project and row.belongs_to([team.project]):  # it was stored before format 4
            row.project = project_id(team)
        self._follow_rename(team, row)
        self._check_team(team, row)
        return row

    def _follow_rename(self, team: Team, row: runs.RunRow) -> None:
        """If one of the run's entries is gone and its team has one new entry, give that one the thread."""
        gone = [name for name in row.entries if name not in team.agents]
        new = [name for name in team.entries if name not in row.agents]
        was_moved = row.project == team.project.id and Path(row.team).name == Path(team.source).name
        is_its_team = Path(row.team).is_absolute() and (row.team == team.source or was_moved)
        has_its_agents = any(name in team.agents for name in row.agents)
        if len(gone) == len(new) == 1 and (is_its_team or has_its_agents or self.recipient_agent):
            renamed = {gone[0]: new[0]}
            row.entries = {renamed.get(name, name): thread for name, thread in row.entries.items()}
            row.agents = [renamed.get(name, name) for name in row.agents]
            row.entry = renamed.get(row.entry, row.entry)
            row.holder = renamed.get(row.holder or "", row.holder)

    def _check_team(self, team: Team, row: runs.RunRow) -> None:
        """Refuse another team, or a version of the run's own that lacks what an open call needs."""
        advice = f"Its team was {row.team}; continue it with that one (--config)"
        is_new, is_rejection = self.message is not None, self.reject is not None
        if is_new:
            needed = [] if any(name in team.agents for name in row.entries) else list(row.entries)
            advice += ", or name the entry that has taken its place (recipient_agent=, --to)"
        elif is_rejection or row.state in runs.ANSWERED or row.given_up:
            needed = [row.entry]
        else:
            needed, advice = row.agents, f"{advice}, reject a waiting call, or send a new message"
        if missing := [name for name in needed if name not in team.agents]:
            raise ConfigError(
                f"Run {row.thread_id} needs {', '.join(missing)}, which this team lacks. {advice}."
            )
        for call in (Paused(**each) for each in row.waiting if not (is_new or is_rejection)):
            if team.lacks(call):
                raise ConfigError(
                    f"Run {row.thread_id} waits on {call.agent}'s tool {call.tool}, which this team lacks. "
                    f"{advice}."
                )


def project_id(team: Team) -> str:
    """Return the id of a new run's project. A plain script gets one without a file being written."""
    has_a_folder = team.project.exists or Path(team.source).is_absolute()
    return team.project.keep_id() if has_a_folder else team.project.id


def as_data(value: Any, name: str, limit: int = MAX_BYTES) -> Any:
    """Return a value as the database will give it back, so that it is the same after a crash."""
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{name} is stored with the run, so it must be JSON data ({error}).") from None
    if size(text) > limit:
        raise UsageError(f"{name} is over the limit of {limit // MAX_BYTES} MB. Pass an id or an address.")
    return storable(json.loads(text))
