"""`receives`: texts that the engine attaches below a task, so that no model has to retype them."""

from langchain_core.messages import BaseMessage

from studio.config.prompts import OWN_TASK
from studio.core.hooks import TaskHandler
from studio.core.messages import Messages, PlannedCall, find_last, note_of
from studio.core.tasks import Task
from studio.features.history.refused import left_out_in
from studio.features.history.view import count_trimmed
from studio.features.shared.attachments import Attachment, joined
from studio.features.shared.sources import Attempt, attempts, batches, latest_attempts
from studio.features.shared.stale import Stale, stale_reports, without_stale
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.storage.content import with_paragraph
from studio.storage.reports import attached_to
from studio.text import digest


class Receives(StoredFeature):
    """Attaches to a task what its caller has from the sources that the agent `receives`."""

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """Gather the attachments from the caller's history. They are the same when a task is resumed."""
        if task.parent and task.call:
            self.turn.received[task.id] = received_with(self.turn, task.parent, task.call)
        history = await handler(task)
        if task.stateless and attached_to(history[0]):  # it has no thread, so they are stored in its caller's
            note_of(history[-1]).setdefault("for_caller", {})["attached"] = attached_to(history[0])
        return history

    async def aprepare_task(self, task: Task, messages: list[BaseMessage]) -> None:
        """Put below the task those attachments that the thread does not already show."""
        received, message = self.turn.received.get(task.id), messages[-1]
        if not received:
            return
        note_of(message)["received"] = versions(received)
        note_of(message)["reports"] = digests_of_reports(received)
        attached = joined(unseen(task, received))
        if attached:
            note_of(message)["attached"] = len(attached)
            # Between blocks, `readable` puts in one of the two line breaks that an attachment starts with.
            in_blocks = task.blocks and with_paragraph(task.blocks, attached[1:])
            message.content = in_blocks or task.text + attached


def received_with(turn: StoredTurn, caller: Task, call: PlannedCall) -> list[Attachment]:
    """Return what the called agent receives with this call."""
    sources = turn.roles[call.agent].agent.receives if call.agent else ()
    history, received = caller.history, turn.received.get(caller.id, [])
    in_hand, found = history[find_last(history, "task") :], []
    stale = stale_reports(turn, history) if sources else {}
    for source in sources:
        if source == OWN_TASK:  # it goes on with all that came with it
            title = f"the task that {caller.role.agent.name} was given"
            found += [Attachment(OWN_TASK, title, caller.text, caller.id), *received]
            continue
        own = attempts(in_hand, source)
        # With one batch of calls, still running, there is nothing older that the reader could mistake for it.
        if own and own[0].result is None and len(list(batches(history, source))) == 1:
            continue
        handed_down = [each for each in received if each.source == source]
        found += (
            attachments(source, own, stale)
            or handed_down
            or attachments(source, latest_attempts(history, source), stale, earlier=True)
        )
    return list(dict.fromkeys(found))


def attachments(
    source: str, found: list[Attempt], stale: dict[str, Stale], *, earlier: bool = False
) -> list[Attachment]:
    """Make one attachment for each call. Among several, its title says which task it answers."""
    made, found = [], without_stale(found, stale) or found
    for each in found:
        is_stale = each.call.id in stale
        if each.result is None or is_stale:
            title = f"the state of a call to {source}"
        elif each.failed:
            title = f"the error of a call to {source} that failed"
        else:
            title = f"the {'incomplete ' if each.fell_short else ''}report from {source}"
        if len(found) > 1:
            title += f", for “{each.task}”"
        if earlier:
            title += ", from an earlier task and not from this one"
        text = f"Its report is left out. {stale[each.call.id]}" if is_stale else each.text
        made.append(Attachment(source, title, text, each.call.id, each.is_report and not is_stale))
    return made


def digests_of_reports(received: list[Attachment]) -> dict[str, list[str]]:
    """Return for each source a digest of each of its reports, by which shared/stale.py notices a new one."""
    digests: dict[str, list[str]] = {}
    for each in received:
        if each.is_report:
            digests.setdefault(each.source, []).append(digest(each.text))
    return digests


def versions(received: list[Attachment]) -> dict[str, str]:
    """Return for each source a digest of what was received from it. It is stored with the task."""
    by_source: dict[str, list[tuple[str, str]]] = {}
    for each in received:
        by_source.setdefault(each.source, []).append((each.origin, each.text))
    return {source: digest(repr(theirs)) for source, theirs in by_source.items()}


def unseen(task: Task, received: list[Attachment]) -> list[Attachment]:
    """Leave out the results that the thread was last given, if its model will still see them."""
    history, shown = task.history, dict[str, str]()
    left_out, dropped = left_out_in(history), {at for it in history for at in note_of(it).get("dropped", ())}
    for at in range(count_trimmed(history, task.role.agent.max_history, current=len(history)), len(history)):
        given = note_of(history[at]).get("received", {})
        shown |= dict.fromkeys(given, "") if history[at].id in left_out or at in dropped else given
    new = {source for source, version in versions(received).items() if shown.get(source) != version}
    found, tasks = [], {task.text.strip()}
    for each in received:
        if each.source == OWN_TASK:  # a caller may hand its own task on word for word
            if each.text.strip() in tasks:
                continue
            tasks.add(each.text.strip())
        if each.source in new:
            found.append(each)
    return found
