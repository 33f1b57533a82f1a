"""Whether a model's final answer may be passed on, and what to tell the model if not."""

from typing import Any

from langchain_core.messages import HumanMessage
from pydantic import ValidationError

from studio.agent import Agent
from studio.core.messages import Messages, find_last, has_failed, kind_of, new_note, unmet_in
from studio.engine.context import Task
from studio.engine.contracts import sources
from studio.engine.contracts.must_call import Duty
from studio.engine.contracts.references import check_references
from studio.engine.contracts.sections import Assembled, Sections, listed
from studio.engine.guards import run_check
from studio.errors import ModelRetry, RunFailed, list_problems
from studio.models.text_json import json_in
from studio.storage.reports import expand_references, in_json
from studio.text import redacted, storable

REPAIRS = 2  # how often one answer goes back to its model
REFUSED = "The model refused:"
# Why there is no answer to judge, for each way in which a reply can end other than "stop" or "refusal".
FAULTS = {
    "length": "The answer was cut off at the model's output limit.",
    "empty": "The answer was empty.",
    "silent": (
        "Its graph ended with no answer, and was not run again. "
        "It must add an AI message to `messages`, or set `structured_response`."
    ),
    "tool error": "Its graph ended on the error of a tool, and was not run again.",
}


def parse_answer(agent: Agent, text: str) -> Any:
    """An instance of the agent's `output_type`, or the text itself if it has none."""
    return agent.output_type.model_validate_json(json_in(text)) if agent.output_type else text


async def judge(
    task: Task, history: Messages, text: str, ending: str, duty: Duty, recorded: Assembled | None = None
) -> tuple[str, dict[str, Any]]:
    """Whether this is an answer or a draft to be repaired, and what to store with it.

    `recorded` is the report that was made of this very answer, in the run that an offline retake replays.
    """
    if ending == "refusal":
        return "answer", {"fault": f"{REFUSED} {text}"}
    since = history[find_last(history, "task", "answer") :]
    repairs = sum(kind_of(message) == "draft" and has_failed(message) for message in since)
    # A graph may act on the world each time that it runs, so it is never asked for a repair.
    is_last_try = repairs >= REPAIRS or task.role.agent.graph is not None
    fault = FAULTS.get(ending)
    try:
        if not fault:
            stored = await accept(task, history, text, recorded, may_lack=duty.lifted or is_last_try)
            return "answer", stored | {"unmet": unmet(task, history, duty, stored.get("missing"))}
    except ValidationError as error:
        fault = f"The answer does not fit the schema. {list_problems(error)}"
    except RunFailed as failure:
        halt = task.turn.stop(failure)
        if task.role.agent.graph:  # its answer is in its own state, where a resumed run finds it
            raise halt from None
        return "draft", {"fault": "The answer could not be checked."}  # it is paid for, so it is stored
    except Exception as error:  # a broken contract, a bad reference, or a user's own validator
        fault = storable(redacted(f"The answer cannot be used. {error}"))
    return "answer" if is_last_try else "draft", {"fault": fault}


async def accept(
    task: Task, history: Messages, written: str, recorded: Assembled | None, *, may_lack: bool
) -> dict[str, Any]:
    """What to store with an answer that keeps its agent's contract. Raises for one that does not."""
    agent, text, stored = task.role.agent, written, {}
    if agent.references and not recorded:
        check_references(written, task.role, history)
    if agent.sections:
        report = recorded or Sections(task.role, task.turn.roles, history).assemble(written)
        if report.missing and not may_lack:
            raise ModelRetry(lacking(report.missing))
        text = report.text or "(no answer)"
        stored = {
            "delivered": text != written and text,
            "filled": report.filled,
            "missing": report.missing,
            "remark": report.is_remark,
        }
    elif agent.references:
        text = expand_references(written, history, in_json if agent.output_type else str)
    answer = parse_answer(agent, text)
    if agent.check_output:
        await run_check(agent.check_output, answer, f"{agent.name}'s check_output")
    return stored


def lacking(sections: list[str]) -> str:
    return f"It lacks these sections: {listed(sections)}."


def unmet(task: Task, history: Messages, duty: Duty, missing: list[str] | None) -> list[dict[str, str]]:
    """What an answer lacks: first what its workers' reports still lack, then its own calls and sections."""
    agent, in_hand, found = task.role.agent, history[find_last(history, "task") :], []
    for worker in dict.fromkeys((*agent.delegates_to, *agent.talks_to)):
        for attempt in sources.shortfalls(sources.attempts(in_hand, worker)):
            found += unmet_in(attempt.result) if attempt.result else []
    reasons = [*duty.unmet, lacking(missing)] if missing else duty.unmet
    return found + [{"agent": agent.name, "reason": reason} for reason in reasons]


def correction(fault: str, position: int) -> HumanMessage:
    text = (
        f"{fault} Give your whole answer again{', and keep it shorter' if fault == FAULTS['length'] else ''}."
    )
    return HumanMessage(text, id=str(position), response_metadata=new_note("correction"))
