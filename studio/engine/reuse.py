"""In a retake: taking a reply, a result or an approval from the source, where the same thing was asked."""

import asyncio
import json
import time
from difflib import unified_diff
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage, ToolMessage

from studio.core.messages import Messages, PlannedCall, calls_of, find_last, has_failed, kind_of, note_of
from studio.engine.answers import FAULTS, REFUSED
from studio.engine.approval import REJECTED
from studio.engine.context import Halt, Task
from studio.engine.contracts.sections import Assembled
from studio.engine.results import text_result
from studio.engine.tape import Asked, Place, Tape
from studio.engine.trimming import count_trimmed
from studio.errors import RunFailed
from studio.storage.reports import references_in
from studio.storage.runs import Decision
from studio.text import first_words

MAY_REPEAT = "This is a retake, and its source may already have had this effect. Its result cannot be reused."


class Reused(NamedTuple):
    replies: list[BaseMessage]
    about: dict[str, Any]  # for the note of the last
    offline: bool

    @property
    def text(self) -> str:
        return str(self.replies[-1].text)

    @property
    def report(self) -> Assembled | None:
        """Offline, an answer gives the report that it gave then, even under an earlier release's rules."""
        note = note_of(self.replies[-1])
        if self.offline and "filled" in note:
            return Assembled(note.get("delivered", self.text), note["filled"], note.get("missing", []))
        return None

    @property
    def ending(self) -> str:
        fault = note_of(self.replies[-1]).get("fault", "")
        endings = {words: ending for ending, words in FAULTS.items()}
        return "refusal" if fault.startswith(REFUSED) else endings.get(fault, "stop")

    @property
    def broken(self) -> dict[int, str]:
        """The calls that arrived garbled, which their stored form no longer shows."""
        errors = (plan.get("error", "") for plan in note_of(self.replies[-1]).get("plan", ()))
        return {at: error for at, error in enumerate(errors) if error.startswith("The call was not run:")}


def stored_reply(task: Task, history: Messages) -> Reused | None:
    """What answered this very request in the source. None if a model has to be asked."""
    turn, agent = task.turn, task.role.agent
    if (tape := turn.tape) is None:
        return None
    skip = count_trimmed(history, agent.max_history, find_last(history, "task"))
    is_new = agent.name in tape.redo or (agent.graph and not may_reuse_results(task))  # it may hold tools
    alike = [] if is_new else tape.asked[agent.name][tape.read(history[skip:]).key]
    usable = [each for each in alike if not what_changed(task, tape, each)]
    if usable:  # each is a reply to this very request. The one from the same place keeps two samples apart.
        asked = next((each for each in usable if each.place == task.place), usable[0])
        replies, now = tape.replies_for(asked, history[skip:]), time.time()
        if note_of(replies[-1]).keys() & {"chose", "by_schema"}:  # so it is read as it was then
            turn.ignoring_tool_choice.add(turn.models[agent.name].server)
        changes: dict[str, Any] = {"start": now, "end": now, "trimmed": skip, "reused": True}
        made = [each | changes for each in asked.made]
        for each in made:
            for key in each.keys() & {"system_prompt", "setup"}:
                each[key] = turn.saver.add_prompt(tape.source.prompts[each[key]])
        return Reused(replies, {"model_calls": made, "reused": True}, tape.offline)
    stop_if_cut_short(task, tape)
    if tape.offline and is_new:
        raise turn.stop(
            RunFailed(f"Offline, and {agent.name}'s graph would have to run, as its tools may now differ.")
        )
    if tape.offline:
        why = what_changed(task, tape, alike[0]) if alike else what_is_new(task, tape, history[skip:])
        raise turn.stop(RunFailed(f"Offline, and the source has no reply for {agent.name}: {why}"))
    return None


def stop_if_cut_short(task: Task, tape: Tape) -> None:
    """A message that the user did not wait for is played only as far as it had got."""
    if tape.was_cut_short(task.turn.row.retake["played"] - 1):
        raise Halt


def what_changed(task: Task, tape: Tape, asked: Asked) -> str:
    """How the agent differs from what it was when it gave this reply. A graph cannot be looked into."""
    if task.role.agent.graph or not asked.made:
        return "" if task.role.agent.graph else "it was a graph."
    made, model = asked.made[0], task.turn.models[task.role.agent.name]
    if (prompt := tape.source.prompts[made["system_prompt"]]) != task.role.prompt:
        return f"its system prompt has changed.\n{changed_lines(prompt, task.role.prompt)}"
    now = json.loads(model.setup)
    # Before format 3 no settings were stored, and they are taken to be today's.
    assumed = now | {"answering": ["understudy"]} if made["model"] == "understudy" else now
    then = json.loads(tape.source.prompts[made["setup"]]) if "setup" in made else assumed
    if tape.offline or now["answering"] == ["understudy"]:  # with no key, any model's reply is welcome
        del now["answering"]
    key = next((key for key in now if now[key] != then.get(key)), None)
    return f"its {key} has changed, from {then.get(key)} to {now[key]}." if key else ""


def what_is_new(task: Task, tape: Tape, history: Messages) -> str:
    earlier = [asked for alike in tape.asked[task.role.agent.name].values() for asked in alike]
    if not earlier:
        return "no model was asked for it there."
    closest = min(earlier, key=lambda it: (it.place != task.place, abs(len(it.history) - len(history))))
    return (
        f"what it reads has changed.\n{changed_lines(tape.request(closest.history), tape.request(history))}"
    )


def changed_lines(before: str, after: str) -> str:
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    return "\n".join([f"  {it[0]} {first_words(it[1:], 300)}" for it in lines if it[0] in "+-"][:12])


def place_of(task: Task, call: PlannedCall, history: Messages) -> Place:
    return *task.place, len(history) - 1, [each.id for each in calls_of(history[-1])].index(call.id)


def why_to_ask(task: Task) -> str:
    """Why a tool or a graph needs approval to run in this turn, though the team may not guard it."""
    return MAY_REPEAT if task.turn.tape and not task.turn.row.retake.get("run_tools") else ""


async def note_live_tool(task: Task) -> None:
    """Once a tool has run in a retake, the world may not be what the source's later results say."""
    if task.turn.tape and not task.turn.row.retake.get("live"):
        task.turn.row.retake["live"] = True
        await task.turn.saver.store_run_row()


def context_matches(task: Task) -> bool | None:
    """Whether the message in hand has the context that it had in the source. None if that is not known."""
    row, tape = task.turn.row, task.turn.tape
    return tape.context_matches(row.retake["played"] - 1, row.context, row.retake) if tape else None


def may_reuse_results(task: Task) -> bool:
    return context_matches(task) is not False and not task.turn.row.retake.get("live")


async def stored_result(task: Task, call: PlannedCall, history: Messages) -> ToolMessage | None:
    """The source's result for the same call. A call to an agent is made again, with the approval it had."""
    if (tape := task.turn.tape) is None or call.id in task.turn.row.decisions:
        return None
    key, place = tape.call_key(task.role.agent.name, call), place_of(task, call, history)
    called = tape.called[key].get(place) or tape.repeat_of(task.role.agent.name, call, history)
    note = note_of(called.result) if called and called.result else {}
    if call.agent and "reused" not in note_of(history[-1]):
        # The same arguments may now bring other texts with them, and a person has not seen those.
        callee = task.turn.roles.get(call.agent)
        brings = (callee and callee.agent.receives) or any(references_in(call.arguments))
        if brings or not call.guarded:
            return None
    if called and called.tasks_before and call.thread_id and "reused" in note_of(history[-1]):
        await wait_for_earlier_tasks(task, call, called.tasks_before)
    if called and called.approved and call.agent:
        # A context that is not known may be another. That is harmless only while no tool can run unasked.
        matches = context_matches(task)
        if matches or (matches is None and why_to_ask(task)):
            task.turn.row.decisions[call.id] = Decision(True, "", note.get("edited", {}))
    elif called and isinstance(called.result, ToolMessage) and still_holds(task, call, called.result):
        kept = {name: note.get(name) for name in ("direct", "edited", "hands_to", "version")}
        result = text_result(call, called.result.content, called.result.status, **kept, reused=True)
        result.artifact = called.result.artifact
        return result
    elif not call.agent:
        stop_if_cut_short(task, tape)
    return None


def still_holds(task: Task, call: PlannedCall, result: ToolMessage) -> bool:
    """Whether a result of the source may stand for this call's. A report never does: its agent is asked."""
    note, function = note_of(result), task.role.tools[call.tool].function
    if "agent" in note or context_matches(task) is False:
        return False
    if has_failed(result):  # only if the call was never run: a person rejected it, or its agent was busy
        return call.agent is not None or result.text.startswith(f"Error: {REJECTED}")
    if function is None:  # a hand-off
        return True
    # Before format 4 no version was stored, and it is taken to be today's.
    return may_reuse_results(task) and note.get("version", function.version) == function.version


async def wait_for_earlier_tasks(task: Task, call: PlannedCall, count: int) -> None:
    """Parallel branches can message one thread, and should reach it in the order that they did.

    A reused step takes milliseconds. If the others take longer, they are not being reused, and order is moot.
    """
    for _ in range(200):
        theirs = await task.turn.saver.load_history(str(call.thread_id))
        is_free = task.turn.busy.get(str(call.thread_id), call.id) == call.id
        if is_free and sum(kind_of(message) == "task" for message in theirs) >= count:
            return
        await asyncio.sleep(0.01)
