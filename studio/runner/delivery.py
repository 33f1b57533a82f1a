"""Carrying out a queued message, and deciding whether and when to try again."""

from dataclasses import dataclass
from typing import Any

from studio import events
from studio.config import settings
from studio.config.team import Team
from studio.errors import ConfigError, DatabaseError, UnknownThread, explain
from studio.models.client import stands_in_unasked
from studio.models.understudy.consent import HOW
from studio.runner.request import Request
from studio.runner.turn import NotYet, Refused, run_turn
from studio.storage import jobs, runs
from studio.storage.locks import run_lock
from studio.storage.pool import connected
from studio.storage.rebuild import rebuild
from studio.text import print_stderr

TRIES = 5  # failures in a row with no step stored, after which a job is given up
DEATHS = 2  # the same, for workers that died while a tool of this job was running
DAY = 24 * 3600  # see `jobs.WAKE` and `jobs.GIVEN_UP` for what brings such a job forward again


class Busy(Exception):
    """Another process holds the run. It may be frozen, so no slot of this worker waits for it."""


def refuse_to_wait() -> None:
    """Raise `Busy`, where a turn would otherwise wait for the run's lock."""
    raise Busy


def heartbeat() -> float:
    """Return the seconds between a worker's signs of life, which also pace its retries."""
    return settings.number("STUDIO_HEARTBEAT", 5, least=0.1)


def check_worker(team: Team) -> None:
    """Refuse to work on the queue with the understudy, unless the project has asked for it."""
    for name, agent in team.agents.items():
        if stands_in_unasked(agent):
            raise ConfigError(
                f"{name} has no model, as OPENAI_API_KEY is not set, "
                f"so the understudy would answer real jobs. {HOW}"
            )


@dataclass
class Delivery:
    """One job. Each method returns the seconds until its next try, or None if the job is over."""

    job_id: int  # its id in the queue
    attempts: int  # how often it has been taken before
    thread_id: str  # its run
    message_id: str  # the id of the message or the decision that it carries
    payload: str  # that message or decision, as JSON
    team: dict[str, Any] | None = None  # the stamp of the team that it was sent to, since format 4

    def put_off(self, why: str) -> float:
        """Leave the job for another worker to take. That is no failure, however long it lasts."""
        self.say(f"stays queued: {why}")
        return heartbeat() * min(self.attempts + 1, 12) / 2

    async def deliver(self, team: Team) -> float | None:
        """Run the job's turn with this team."""
        began = False

        def watch(event: events.Event) -> None:
            nonlocal began
            if isinstance(event, events.Waiting):
                refuse_to_wait()
            if isinstance(event, events.Started) and not began:
                began = True
                self.say("running")

        try:
            check_worker(team)  # the key may have been taken away since it started
            message, recipient, context, decision, budget = jobs.read_payload(self.payload)
            request = Request(message, self.thread_id, recipient, context, budget=budget, **decision or {})
            request.message_id, request.queued = self.message_id, True
            self.say((await run_turn(team, request, watch)).row.state)
        except UnknownThread:
            self.say("was deleted")
        except Refused as refusal:
            self.say(f"failed: {refusal}")
        except NotYet:
            self.say("stays queued: it waits for a decision.")
            return DAY
        except Busy:
            return self.put_off("another process holds it.")
        except Exception as error:
            if not began or isinstance(error, DatabaseError):
                self.say(f"stays queued: {explain(error)}")
                return await self.after_failure(explain(error))
            self.say(f"failed: {explain(error)}")  # the message is stored, so `resume` can go on
        return None

    async def after_failure(self, cause: str | None) -> float | None:
        """Count a try that failed. `cause` is None if its worker has fallen silent."""
        try:
            record = await rebuild(self.thread_id)
            if record.state == "running":  # somebody still holds it
                return heartbeat()
            messages = [message for each in record.conversations for message in each.messages]
            tools = [call.tool for each in messages for call in each.calls if not (call.result or call.agent)]
            async with connected() as connection:
                last_step = max((message.at for message in messages), default=0)
                tries = await jobs.count_failure(connection, self.job_id, last_step)
            if tries < (DEATHS if tools and not cause else TRIES):
                return heartbeat() * (2 ** (tries - 1) if cause else tries - 1)
            death = f"Its worker died in the tool {tools[-1]}." if tools else "Its worker died."
            return await self.give_up(f"Given up after {tries} tries. {cause or death}")
        except UnknownThread:
            return None
        except Busy:
            return heartbeat()

    async def give_up(self, error: str) -> float | None:
        """Mark the run as failed, and keep its message until somebody resumes it."""
        async with connected() as connection, run_lock(connection, self.thread_id, refuse_to_wait):
            row = await runs.find(connection, self.thread_id)
            is_decision = jobs.read_payload(self.payload)[0] is None
            is_stored = row.turn == self.message_id or is_decision
            if not (is_stored and row.state in runs.SETTLED):
                row.state = "paused" if row.waiting else "failed"
                row.error = f"{error} Mend the cause, then: studio resume {self.thread_id}"
                await connection.write([row.as_table_row()])
                self.say(f"failed: {row.error}")
        return None if is_stored else 100 * 365 * DAY

    def say(self, text: str) -> None:
        """Print a line about the job, after its run's id."""
        print_stderr(f"{self.thread_id}  {text}")
