"""Which reports are stale. A report is made from what its agent `receives`, and holds only as long as that.

It goes stale when one of those sources gives a different report, or when the report that it was made from
goes stale in its turn. Like everything about a thread, that is worked out from the stored history.
"""

from collections.abc import Mapping
from typing import NamedTuple

from studio.config.prompts import OWN_TASK
from studio.core.messages import Messages, note_of
from studio.core.roles import Role
from studio.features.shared.sources import Attempt, batches
from studio.features.shared.turn import StoredTurn
from studio.text import digest


class Arrival(NamedTuple):
    """The reports that a thread got from one source at one time."""

    at: int  # the position of the reply that called the source, or of the task that they were attached to
    digests: set[str]  # of their texts
    calls: list[str]  # the ids of the calls that gave them, if the thread's own agent made any


class Stale(NamedTuple):
    """Why a report is stale."""

    at: int  # the position at which it went stale
    source: str  # whose new report made it so

    def __str__(self) -> str:
        return f"It is out of date, because {self.source} has since given a different report."


def stale_reports(turn: StoredTurn, history: Messages) -> dict[str, Stale]:
    """Return, by the id of its call, each report in a history that is stale."""
    if turn.recording and turn.recording.replays_early_message(turn.row):
        return {}
    receivers = [name for name, role in turn.roles.items() if role.agent.receives]
    handed_down = {source: None for message in history for source in reports_with(note_of(message))}
    named = [source for name in receivers for source in turn.roles[name].agent.receives]
    arrivals = {name: arrivals_from(name, history) for name in {*receivers, *named, *handed_down}}

    stale: dict[str, Stale] = {}
    made = [(arrival, name) for name in receivers for arrival in arrivals[name] if arrival.calls]
    for arrival, name in sorted(made, key=lambda each: each[0].at):
        receives = turn.roles[name].agent.receives
        sources = [*receives, *handed_down] if OWN_TASK in receives else receives  # a task brings them along
        changes = [
            change
            for source in sources
            if source != OWN_TASK and not is_feedback(source, name, turn.roles, arrivals)
            for change in changes_since(arrival.at, source, arrivals[source], stale)
        ]
        if changes:
            stale |= dict.fromkeys(arrival.calls, min(changes))
    return stale


def changes_since(at: int, source: str, arrivals: list[Arrival], stale: Mapping[str, Stale]) -> list[Stale]:
    """Find the first change, from this position on, to what a source had reported before it."""
    count = sum(each.at < at for each in arrivals)
    if not count:
        return []
    used, later = arrivals[count - 1], arrivals[count:]
    if later:
        different = (each for each in later if not each.digests <= used.digests)
        return [Stale(first.at, source)] if (first := next(different, None)) else []
    # A report that was stale already was not attached, so nothing was made from it.
    return [stale[call] for call in used.calls if call in stale and stale[call].at >= at]


def arrivals_from(source: str, history: Messages) -> list[Arrival]:
    """List the times at which a thread got reports from a source, by its own calls or with a task."""
    found = []
    for batch in batches(history, source):
        if reports := [each for each in batch if each.is_report]:
            texts, calls = {digest(each.text) for each in reports}, [each.call.id for each in reports]
            found.append(Arrival(batch[0].reply, texts, calls))
    for at, message in enumerate(history):
        if digests := reports_with(note_of(message)).get(source):
            found.append(Arrival(at, set(digests), []))
    return sorted(found, key=lambda each: each.at)


def reports_with(note: dict) -> dict[str, list[str]]:
    """Return for each source the digests of its reports that came with a task."""
    if "reports" in note:
        return note["reports"]
    # Before format 4, a task had one digest for each source. It equals no later one.
    return {source: [each] for source, each in note.get("received", {}).items()}


def is_feedback(
    source: str, agent: str, roles: Mapping[str, Role], arrivals: dict[str, list[Arrival]]
) -> bool:
    """Say whether a source's reports are about this agent's own, as a critic's are about a writer's.

    Such a pair receive each other, and would make each other stale for ever. So only the one that reported
    first makes the other stale.
    """
    upstream = [source]
    for name in upstream:  # which grows meanwhile
        upstream += [it for it in (roles[name].agent.receives if name in roles else ()) if it not in upstream]
    return agent in upstream and all(each.at >= arrivals[agent][0].at for each in arrivals[source][:1])


def without_stale(found: list[Attempt], stale: Mapping[str, Stale]) -> list[Attempt]:
    """Leave out the stale attempts, unless that would make part of a fan-out look like the whole of it."""
    holding = {each.first_asked for each in found if each.call.id not in stale}
    return [each for each in found if each.first_asked in holding]
