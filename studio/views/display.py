"""How a run and a team draw themselves in a notebook. No times appear, so equal runs look the same."""

from studio.config.team import Team
from studio.storage.record import Record
from studio.views.captions import UNDERSTUDY, as_text, legible, one_line
from studio.views.diagrams import team_graph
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


def agency_bundle(agency: Team) -> dict[str, str]:
    return team_graph(agency)._repr_mimebundle_()
