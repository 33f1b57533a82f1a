"""How a run draws itself in a notebook. No times appear, so equal runs look the same."""

from studio.storage.record import Record
from studio.text import as_text
from studio.views.captions import UNDERSTUDY, legible, one_line
from studio.views.html import part
from studio.views.tree import tree


def run_bundle(record: Record) -> dict[str, str]:
    """The tree, what waits, the answer to the latest message, and the usage."""
    answer = record.answer
    waiting = [
        one_line(f"Waiting for approval: {call.agent} → {call.tool} {as_text(call.arguments)}")
        for call in record.waiting
    ]
    head = f"Run {record.thread_id}: {record.state}. {UNDERSTUDY if record.understudy else ''}".strip()
    plain = [head, tree(record), *waiting, legible(record.error or ""), legible(answer), repr(record.usage)]
    return {"text/plain": "\n\n".join(filter(None, plain)), "text/html": part("summary", record, answer)}
