"""`must_call`: the calls that an agent owes before its first answer on a thread.

What is owed is worked out from the stored conversation at each step, so a crash cannot lose track of it.
"""

from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from studio.config.roles import Role
from studio.storage.history import Messages, calls_of, find_last, has_failed, is_sound, kind_of, note_of

TRIES = 3  # replies in a row with no call that can run, before the run stops
DETOURS = 3  # steps with other calls, such as revisions, before nothing but the due call will do


@dataclass
class Duty:
    """Where a conversation stands with its agent's `must_call`."""

    role: Role
    owed: list[str]  # agents and tools, in order
    optional: list[str]  # after the first answer: those that it may go back to for this task
    lifted: bool = False  # the first one owed has failed, and the agent may say so
    misses: int = 0
    detours: int = 0

    @classmethod
    def of(cls, role: Role, history: Messages, *, may_delegate: bool) -> "Duty":
        if not role.must_call:
            return cls(role, [], [])
        if any(is_sound(message, "answer") for message in history):
            duty, history = cls(role, [], list(role.may_return_to)), history[find_last(history, "task") :]
        else:
            duty = cls(role, list(role.must_call), [])
        results = {message.id: message for message in history if kind_of(message) == "result"}
        for message in history:
            duty.take_in(message, results)
        if duty.due and not may_delegate and not role.tool_for(duty.due).function:
            duty.lifted = True
        return duty

    def take_in(self, message: BaseMessage, results: dict[str | None, BaseMessage]) -> None:
        note = note_of(message)
        if kind_of(message) == "task":
            self.lifted, self.misses, self.detours = False, 0, 0
        elif "chose" in note:  # see by_schema.py
            self.owed = [name for name in self.optional if name == note["chose"]]
            self.optional = self.optional if self.owed else []
        elif "set_aside" in note:
            self.misses += 1
        elif kind_of(message) == "calls":
            ran = [call for call in calls_of(message) if not call.error]
            own = [results[call.id] for call in ran if {call.tool, call.agent} & set(self.owed[:1])]
            called = {name for call in ran for name in (call.tool, call.agent)}
            self.optional = [name for name in self.optional if name not in called]
            self.misses = 0 if ran else self.misses + 1
            self.detours = 0 if own else self.detours + bool(ran)
            if own:
                # A report lacks sections only if a call further down has failed.
                self.lifted = all(has_failed(result) or "missing" in note_of(result) for result in own)
                self.owed = self.owed if self.lifted else self.owed[1:]
        elif kind_of(message) == "draft":  # it has begun to answer
            self.optional = []

    @property
    def due(self) -> str | None:
        return self.owed[0] if self.owed and not self.lifted else None

    def objection(self, tool: str, agent: str | None) -> str | None:
        """Why this call may not be made yet, if it may not."""
        if not self.due or self.due in (tool, agent):
            return None
        called = self.role.must_call[: -len(self.owed)]
        too_early = any(name in self.owed and name not in called for name in (tool, agent))
        if too_early or self.detours >= DETOURS:
            return f"This call was not run. Call {self.due} first, and wait for the result."
        return None

    def tool_choice(self) -> str:
        """The due tool's name, or "any" while the model may also go back to another."""
        tool = self.role.tool_for(str(self.due))
        others = [other for other in self.role.tools.values() if other is not tool]
        return tool.name if all(self.objection(other.name, other.agent) for other in others) else "any"

    def hopeless(self, reply: BaseMessage) -> str | None:
        """Why the run should stop, if this reply is one miss too many. A resume gets `TRIES` more."""
        errors = [plan.get("error") for plan in note_of(reply).get("plan", ())]
        if not self.due or kind_of(reply) == "answer" or not all(errors) or (self.misses + 1) % TRIES:
            return None
        cause = f"Its last call was refused: {errors[0]}" if errors else "Its last reply was plain text."
        return (
            f"must call {self.due}, and in {TRIES} tries its model gave neither that call nor its arguments "
            f"as JSON. {cause} Resume the run to try again, or with a model that can call tools."
        )
