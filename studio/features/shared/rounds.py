"""The rounds of a review, read from the reviewer's history.

A review is stored as steps of the reviewer's own thread, so a crash repeats none of them. Each has a note:

    review      a draft with the verdict on one report
    sends_back  calls that the engine made, with the id of the call that each one revises

The reviewer's model never reads those steps. For it, each of its calls has one result: the last report.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage

from studio.core.messages import Messages, PlannedCall, calls_of, has_failed, kind_of, note_of, unmet_in

NOT_REVIEWED = "Its report was not reviewed."


@dataclass
class Round:
    """One call to a reviewed agent, and how far its review has got."""

    call: PlannedCall  # the model's own call, or one that sent the report back
    at: int  # the position of the reply that made it
    result: BaseMessage | None = None  # the report, or an error
    verdict: dict[str, Any] | None = None  # `met`, `reason`, and whether the report is `sent_back`


def is_review_step(message: BaseMessage) -> bool:
    """Say whether a reply is a step of a review, and not the agent's own work."""
    return not note_of(message).keys().isdisjoint({"review", "sends_back"})


def rounds_in(history: Messages, reviewed: Collection[str] = ()) -> list[list[Round]]:
    """List the rounds of each call that was planned with a review, or goes to a `reviewed` agent."""
    rounds: dict[str, Round] = {}
    reviews: dict[str, list[Round]] = {}  # by the id of each call in it
    for at, message in enumerate(history):
        note = note_of(message)
        if kind_of(message) == "calls":
            for position, call in enumerate(calls_of(message)):
                rounds[call.id] = Round(call, at)
                reviews[call.id] = reviews[note["sends_back"][position]] if "sends_back" in note else []
                reviews[call.id].append(rounds[call.id])
        elif kind_of(message) == "result" and message.id in rounds:
            rounds[str(message.id)].result = message
        elif "review" in note:
            rounds[note["review"]["call"]].verdict = note["review"]
    return [
        review
        for call_id, review in reviews.items()
        if review[0].call.id == call_id
        and ("reviewed" in review[0].call.note or review[0].call.agent in reviewed or review[0].verdict)
    ]


def has_report(round: Round) -> bool:
    """Say whether a round has brought a report, and not an error or a remark on an earlier report."""
    return round.result is not None and not has_failed(round.result) and "remark" not in note_of(round.result)


def reviewed_results(history: Messages) -> dict[str | None, BaseMessage]:
    """Return, by the id of each of the model's reviewed calls, the last report that the call has led to.

    A report that is not accepted has that among what it lacks, and so has a later remark on it.
    """
    results: dict[str | None, BaseMessage] = {}
    for review in rounds_in(history):
        call, last = review[0].call, next(filter(has_report, reversed(review)), review[0])
        if last.result is None or has_failed(last.result):
            continue
        if not has_report(last):
            reason = call.note.get("objection", "")
        else:
            reason = objection_in(last.verdict) if last.verdict else NOT_REVIEWED
        unmet = unmet_in(last.result) + ([{"agent": str(call.agent), "reason": reason}] if reason else [])
        note = note_of(last.result) | {"unmet": unmet}
        changes = {"id": call.id, "tool_call_id": call.tool_call_id, "response_metadata": {"studio": note}}
        results[call.id] = last.result.model_copy(update=changes)
    return results


def objection_in(verdict: dict[str, Any]) -> str:
    """Say why a report was not accepted, or nothing if it was."""
    return "" if verdict["met"] else f"Its report was not accepted. {verdict['reason']}"
