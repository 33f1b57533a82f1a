"""Which calls an agent still has to make.

That is worked out from the stored conversation at each step, so a crash cannot lose track of it.
"""

from collections.abc import Collection
from itertools import chain, takewhile

from langchain_core.messages import BaseMessage

from studio.agent import as_tuple
from studio.config.roles import PythonTool, TransferTool, tool_for
from studio.core.messages import Messages, ModelRetry, calls_of, find_last, kind_of, note_of, succeeded
from studio.core.tasks import Task
from studio.features.limits import may_delegate
from studio.features.shared.responses import is_preparation
from studio.features.shared.rounds import is_review_step
from studio.features.shared.sources import attempts, batches, latest_attempts, shortfalls, was_tried
from studio.features.shared.stale import Stale, stale_reports
from studio.features.shared.turn import StoredTurn
from studio.text import first_words

DETOURS = 3  # steps with other calls, such as revisions, before nothing but the due call will do
NOT_YET = "This call was not run. Call {} first, and wait for the result."


class RequiredCalls:
    """Where a conversation stands with its agent's `must_call`. Each name in that list is a step.

    The steps of one inner list are a group, and may be called in any order or together.
    """

    def __init__(self, turn: StoredTurn, task: Task) -> None:
        self.role, self.roles = task.role, turn.roles
        self.groups = [as_tuple(each) for each in task.role.agent.must_call]
        self.steps = [step for group in self.groups for step in group]
        self.due: str | None = None  # the step that has to be called before the agent may answer
        self.optional: list[str] = []  # on a later task, the steps that it may go back to
        self.excused = False  # a step has fallen short in this task, so the agent may say what is missing
        self.unmet: list[str] = []  # why an answer would now be incomplete
        self.unfinished: list[str] = []  # the steps whose latest call, if any, fell short or is stale
        self.chosen: str | None = None  # the one of `optional` that the model has named, and not yet called
        self.misses = 0  # the replies in a row that had no call which could run
        self.detours = 0  # the replies with other calls since the last step succeeded
        self.stale: dict[str, Stale] = {}  # the steps whose latest report is stale, and why
        if self.steps:
            self.stale = stale_steps(self.steps, task.history, stale_reports(turn, task.history))
            self._read(task.history, may_delegate(turn, task), is_entry=task.parent is None)

    def _read(self, history: Messages, may_delegate: bool, is_entry: bool) -> None:
        """Work out every field from the thread's history."""
        start = find_last(history, "task")
        is_later = any(succeeded(message, "answer") for message in history[:start])
        done, last_success = progress(self.groups, history)
        lacking = [it for it in self.steps if it not in done or shortfalls(latest_attempts(history, it))]
        self.unfinished = [step for step in self.steps if step in lacking or step in self.stale]
        # After an incomplete answer, the rest is owed again only once the call that failed has succeeded.
        is_owing = not is_later or last_success > start
        owed = [step for step in self.steps if step not in done and is_owing]
        owed += [step for step, stale in self.stale.items() if stale.at >= start or not lacking]
        if owed:
            self.due = self.unfinished[0]
        if is_later:
            offered = (it for it in self.steps if self._remembers(it) or it in self.unfinished)
            self.optional = [step for step in offered if not self._waits_for(step, ())]
        for at in range(start, len(history)):
            if not (is_review_step(history[at]) or is_preparation(history[at])):
                self._take_in(history[at], is_detour=at > last_success)
        self.due = self.due or self.chosen

        short = {step: shortfalls(attempts(history[start:], step)) for step in self.steps}
        if self.due:
            too_deep = not may_delegate and not isinstance(tool_for(self.role, self.due), PythonTool)
            if too_deep or any(was_tried(each.call) for each in short[self.due]):
                self.due = None
        for step, found in short.items():
            # A report that is incomplete gives its own reasons, which the answer passes on.
            if failure := next((each for each in found if each.failed), None):
                cause = failure.text.removeprefix("Error: ").partition("\nThread id: ")[0]
                self.unmet.append(f"It must call {step}, and that call failed: {first_words(cause, 200)}")
            elif step in self.stale and (step in owed or not is_entry):
                self.unmet.append(f"It must call {step} again, for a new report. {self.stale[step]}")
            elif not found and (step in owed or (step in self.unfinished and not is_entry)):
                # The user may go on to something else. A worker that is asked again still lacks the call.
                self.unmet.append(f"It must call {step}, and has not.")
        self.excused = not self.due and bool(self.unmet or any(short.values()))

    def _remembers(self, step: str) -> bool:
        """A stateless agent has forgotten its report, and could only start again."""
        return step not in self.roles or self.roles[step].agent.memory

    def _take_in(self, message: BaseMessage, *, is_detour: bool) -> None:
        """Update the counts and the choices with one message of the task in hand."""
        note = note_of(message)
        if "chose" in note:  # see by_schema.py
            self.chosen, self.detours = note["chose"] if note["chose"] in self.steps else None, 0
            self.optional = self.optional if self.chosen else []
        elif "set_aside" in note:
            self.misses += 1
        elif kind_of(message) == "calls":
            tried = [call for call in calls_of(message) if was_tried(call)]
            called = {name for call in tried for name in (call.tool, call.agent)}
            self.optional = [step for step in self.optional if step not in called]
            self.chosen = None if self.chosen in called else self.chosen
            self.misses = 0 if tried else self.misses + 1
            self.detours += bool(tried) and is_detour
        elif kind_of(message) == "draft":  # it has begun to answer
            self.optional = []

    def _waits_for(self, step: str | None, beside: Collection[str | None]) -> str | None:
        """Return the first step before this one that is unfinished, or is being called `beside` it."""
        earlier = chain.from_iterable(takewhile(lambda group: step not in group, self.groups))
        return next((each for each in earlier if each in self.unfinished or each in beside), None)

    def objection(
        self, tool: str, agent: str | None, beside: Collection[str | None] = ()
    ) -> ModelRetry | None:
        """Say why a call may not be made yet, if it may not. `beside` are the steps that its reply calls.

        The order holds on later tasks too, and a hand-off comes after every step.
        """
        step = next((name for name in (tool, agent) if name in self.steps), None)
        first = self._waits_for(step, beside)
        if first and (step or isinstance(self.role.tools[tool], TransferTool)):
            return ModelRetry(NOT_YET.format(first))
        is_beside_due = any(step in group and self.due in group for group in self.groups)
        if self.due and not is_beside_due and self.detours >= DETOURS:
            return ModelRetry(NOT_YET.format(self.due), postponed=True)
        return None

    def tool_choice(self) -> str:
        """Return the due tool's name, or "any" while the model may also go back to another."""
        tool = tool_for(self.role, str(self.due))
        others = [other for other in self.role.tools.values() if other is not tool]
        return tool.name if all(self.objection(other.name, other.agent) for other in others) else "any"

    def purpose(self, step: str) -> str:
        """Say what a step is for, for a request in which its tool is not on offer to say so."""
        if step not in self.roles:
            return self.role.tools[step].schema["function"].get("description", "")
        agent = self.roles[step].agent
        return agent.description + (f" Writes {', '.join(agent.sections)}." if agent.sections else "")


def stale_steps(steps: list[str], history: Messages, stale: dict[str, Stale]) -> dict[str, Stale]:
    """Return the steps whose latest call gave a report that is now stale."""
    found = {}
    for step in steps if stale else ():
        *_, last = [], *batches(history, step)
        last = [each for each in last if each.is_report]
        if last and last[0].call.id in stale:
            found[step] = stale[last[0].call.id]
    return found


def progress(groups: list[tuple[str, ...]], history: Messages) -> tuple[set[str], int]:
    """Return the steps that have succeeded in order, and the position of the reply that called the last."""
    done, position = set[str](), -1
    for group in groups:
        after = position
        for step in group:
            calls = (each for batch in batches(history, step) for each in batch)
            success = next((each for each in calls if each.reply > after and not each.fell_short), None)
            if success:
                done.add(step)
                position = max(position, success.reply)
        if not done.issuperset(group):
            break
    return done, position
