"""What the runner gives the features, besides what the core's `Turn` holds."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from langgraph.store.base import BaseStore

from studio import events
from studio.config import settings
from studio.core.hooks import Feature
from studio.core.tasks import Halt, Turn
from studio.errors import RunFailed
from studio.features.retakes.recording import Recording
from studio.features.shared.attachments import Attachment
from studio.features.shared.spending import SharedBudget
from studio.models.requests import Model
from studio.storage.event_loop import Threads
from studio.storage.runs import RunRow
from studio.storage.saver import Saver
from studio.usage import ModelCall


@dataclass(kw_only=True)
class StoredTurn(Turn):
    """A turn of a run that is stored in Postgres, and whose lock is held."""

    models: Mapping[str, Model]  # each retries, and falls back on the agent's other models
    row: RunRow  # the run's row: its id, its state, and the decisions that people have made
    saver: Saver  # the checkpointer
    limits: settings.Limits  # how much the turn may use
    streaming: bool  # whether a model's text is emitted as it is written
    max_concurrency: int | None  # how many tools, and how many model calls, may run at once
    store: BaseStore  # for the team's tools, graphs and middleware
    left_running: Threads  # the threads of tools that were cut off, for which the run's lock is kept
    recording: Recording | None  # in a retake, its source
    is_job: bool  # whether the message came through the queue
    shared_budget: SharedBudget | None = None  # in an evaluation, what all its runs may spend
    model_calls: list[ModelCall] = field(default_factory=list)  # those answered since it began or resumed
    in_flight: int = 0  # how many model calls have begun, and have no reply yet
    failure: RunFailed | None = None  # once this is set, no new model call begins
    waiting: list[events.Paused] = field(default_factory=list)  # the calls that need a decision
    refusals: dict[tuple[str, str], str | None] = field(default_factory=dict)  # by agent and text checked
    approval_reason: str = ""  # if set, why every Python tool needs approval in this turn
    received: dict[str, list[Attachment]] = field(default_factory=dict)  # by the id of the task they go with
    # By the id of its task, the note of an answer whose report an offline retake delivers as it was.
    replayed: dict[str, dict[str, Any]] = field(default_factory=dict)

    def stop(self, failure: RunFailed) -> Halt:
        """Have the turn end with this failure, unless another came first. Returns the `Halt` to raise."""
        self.failure = self.failure or failure
        return Halt()

    def copy_of_context(self) -> Any:
        """Return the user's `context=`, for a tool. What one tool does to it must not reach another."""
        return deepcopy(self.row.context)


class StoredFeature(Feature):
    """A feature that needs a `StoredTurn`, and so cannot run on the core alone."""

    turn: StoredTurn
