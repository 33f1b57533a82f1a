"""A run as a tree of conversations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from studio.events import Review
from studio.storage.record import Conversation, Leaf, Message, Record
from studio.usage import ModelCall
from studio.views.captions import count, one_line


def branch(prefix: str, last: bool) -> str:
    """Return the tree's lines to draw in front of a child, given those in front of its parent."""
    return prefix.replace("├── ", "│   ").replace("└── ", "    ") + ("└── " if last else "├── ")


@dataclass(frozen=True)
class Row:
    """One line of the tree."""

    prefix: str
    """The tree's lines in front of the label."""
    node: Conversation | Leaf
    """The conversation or the stateless agent that the row stands for."""
    thread_id: str
    """The conversation's thread. A stateless agent has its caller's, as in events."""
    reviews: Sequence[Review] = ()
    """The verdicts on its reports."""

    @property
    def key(self) -> tuple[str, str]:
        """The agent and the thread, by which an event finds its row."""
        return self.node.agent, self.thread_id

    @property
    def stateless(self) -> bool:
        """Whether the row stands for an agent that keeps no conversation."""
        return isinstance(self.node, Leaf)

    @property
    def label(self) -> str:
        """The agent's name, or a pair such as `CEO->Developer`."""
        return one_line(self.node.agent if isinstance(self.node, Leaf) else self.node.label)

    @property
    def size(self) -> str:
        """The number of its messages, or of the calls to a stateless agent, in words."""
        if isinstance(self.node, Leaf):
            return f"stateless, {count(len(self.node.calls), 'call')}"
        return count(len(self.node.messages), "message")

    @property
    def verdicts(self) -> str:
        """The outcomes of its last reviews, as words to go after `size`, or nothing if it has had none."""
        outcomes = ", ".join(review.outcome for review in self.reviews[-3:])
        return f"; {outcomes}" if outcomes else ""

    @property
    def reports(self) -> list[Message]:
        """Its answers. Those of a stateless agent are the results of the calls to it."""
        if isinstance(self.node, Leaf):
            return [call.result for call in self.node.calls if call.result]
        return [message for message in self.node.messages if message.kind == "answer"]

    @property
    def state(self) -> str:
        """How its latest task ended: done, incomplete, failed or unfinished."""
        if isinstance(self.node, Leaf):
            ends = [call.result for call in self.node.calls[-1:] if call.result]
        else:
            ends = [message for message in self.node.messages[-1:] if message.kind == "answer"]
        if not ends:
            return "unfinished"
        if ends[0].failed:
            return "failed"
        is_refused = self.reviews and not self.reviews[-1].met
        return "incomplete" if ends[0].unmet or is_refused else "done"

    @property
    def model_calls(self) -> list[ModelCall]:
        """Its own model calls. Those stored on a conversation's results belong to its stateless agents."""
        if isinstance(self.node, Leaf):
            messages = self.reports
        else:
            messages = [message for message in self.node.messages if message.kind != "result"]
        return [call for message in messages for call in message.model_calls]


def rows(record: Record) -> list[Row]:
    """Return a row for every conversation and stateless agent, in delegation order."""
    reviews = defaultdict(list)
    for review in record.reviews:
        reviews[review.agent, review.thread_id].append(review)

    def walk(nodes: Sequence[Conversation | Leaf], parent: Row | None) -> Iterator[Row]:
        for node in nodes:
            prefix = branch(parent.prefix, node is nodes[-1]) if parent else ""
            if isinstance(node, Conversation):
                row = Row(prefix, node, node.thread_id, reviews[node.agent, node.thread_id])
                yield row
                yield from walk(node.children, row)
            elif parent:
                yield Row(prefix, node, parent.thread_id, reviews[node.agent, parent.thread_id])

    return list(walk(record.entries, None))


def tree(record: Record) -> str:
    """Return the tree as the text that `studio visualize` prints."""
    lines = []
    for row in rows(record):
        thread = "" if row.stateless else f"  [thread: {row.thread_id}]"
        mark = ", incomplete" if row.state == "incomplete" else ""
        lines.append(f"{row.prefix}{row.label}{thread}  ({row.size}{mark}{row.verdicts})")
    return "\n".join(lines)
