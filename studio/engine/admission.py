"""Deciding which of a reply's calls may run. planning.py decides where each of those goes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage

from studio.core.messages import Messages, PlannedCall
from studio.engine.context import Halt, Task
from studio.engine.contracts.must_call import Duty
from studio.engine.contracts.sources import goes_to
from studio.engine.guards import check_task
from studio.engine.planning import new_call_id, plan_call
from studio.engine.validation import check_arguments
from studio.errors import ModelRetry
from studio.text import match


async def plan_calls(
    task: Task, reply: AIMessage, broken: dict[int, str], duty: Duty, history: Messages, spawned: Mapping
) -> list[dict[str, Any]]:
    """A plan for each call. One that is `broken`, wrong, out of turn or refused has an error in its plan."""
    tools, plans = task.role.tools, []
    for call in reply.tool_calls:
        call["name"] = match(call["name"], tools) or call["name"]  # in any letter case
    written = [PlannedCall("", call["name"], call["args"], "") for call in reply.tool_calls]
    steps = [step for step in duty.steps if any(goes_to(call, step) for call in written)]
    transfers = {call.tool for call in written if call.tool in tools and tools[call.tool].hands_to}
    for position, call in enumerate(reply.tool_calls):
        call_id = new_call_id(task.thread_id, history, position)
        try:
            if position in broken:
                raise ModelRetry(broken[position])
            plan = plan_call(task, call, call_id, history, spawned)
            if call["name"] in transfers and len(transfers) > 1:
                raise ModelRetry(
                    "The user was not handed over, as that can be to only one agent. Choose one."
                )
            plan = (
                duty.objection(call["name"], plan["agent"], beside=steps)
                or await refusal(task, replace(written[position], agent=plan["agent"]), history)
                or plan
            )
        except ModelRetry as mistake:
            plan = {"error": str(mistake)}
        if plan.get("agent"):
            task.turn.saver.add_agent(plan["agent"])
        plans.append({"id": call_id} | {key: value for key, value in plan.items() if value})
    return plans


async def refusal(task: Task, call: PlannedCall, history: Messages) -> dict[str, Any]:
    """The plan of a call whose task its agent refuses. Made now, it keeps the task out of every event."""
    if call.agent and task.turn.roles[call.agent].agent.check_input:
        _, arguments = check_arguments(task.role, call.tool, call.arguments, history)
        try:
            await check_task(task, call.agent, call.task_text(arguments))
        except ModelRetry as mistake:
            return {"error": str(mistake), "refused": True}
        except Halt:  # the check is at fault. The reply is paid for, so it is stored, and its call halts.
            pass
    return {}
