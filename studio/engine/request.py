"""What the user asks of a team. Every way in, from Python, a terminal or the queue, is checked here."""

from dataclasses import dataclass, field

from studio.agent import name_of
from studio.config.team import Team
from studio.errors import ConfigError, UsageError, did_you_mean
from studio.storage import runs
from studio.storage.connections import Line
from studio.text import MAX_BYTES, first_words, match, storable


@dataclass
class Request:
    """A new message or, if `message` is None, a request that the run go on."""

    message: str | None
    thread_id: str | None = None
    recipient_agent: object = None  # an entry, or its name
    approve: bool = False
    reject: str | None = None
    call: str | None = None
    tokens: bool = False
    message_id: str = field(default_factory=runs.new_id, init=False)
    queued: bool = field(default=False, init=False)  # then it may come twice, and must not overrule a person

    def __post_init__(self) -> None:
        if self.approve and self.reject is not None:
            raise UsageError("Approve the call (--approve) or reject it (--reject), not both.")
        if self.call and not self.decision:
            raise UsageError(
                "Say what to do with the call: approve it (--approve), or reject it (--reject REASON)."
            )
        if self.message is None:
            if self.thread_id is None:
                raise UsageError("Give a message to send, or the thread id of a run to resume.")
            return
        if not isinstance(self.message, str) or not self.message.strip():
            raise UsageError("The message is empty, or is not text. Say what the team should do.")
        if self.decision:
            raise UsageError("A decision cannot come with a new message. Resume the run to decide.")
        self.message = storable(self.message)
        if len(self.message.encode()) > MAX_BYTES:
            raise UsageError(
                "The message is over the limit of 1 MB. Shorten it, or give an agent a tool to read it."
            )

    @property
    def decision(self) -> runs.Decision | None:
        if self.reject is not None:
            return runs.Decision(approved=False, reason=storable(self.reject) or "none given.")
        return runs.Decision(approved=True) if self.approve else None

    def entry_in(self, team: Team, default: str | None = None) -> str:
        """The name of the agent that the message is for."""
        name = name_of(self.recipient_agent or default or team.entries[0])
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
        raise UsageError(f"Say which of the waiting calls you mean (--call): {listing}.")

    async def row_for(self, team: Team, line: Line) -> runs.RunRow:
        """The row of the run that is meant, or a row for a new run, which is not stored yet."""
        if self.thread_id is None:
            run_id, entry, title = runs.new_id(), self.entry_in(team), first_words(self.message or "")
            return runs.RunRow(run_id, "queued", title, team.source, {entry: run_id}, entry, agents=[entry])
        row = await runs.find(line, self.thread_id)
        if missing := [name for name in row.agents if name not in team.agents]:
            raise ConfigError(
                f"Run {row.thread_id} needs {', '.join(missing)}, which this team lacks. "
                f"Its team was {row.team}; continue it with that one (--config)."
            )
        return row
