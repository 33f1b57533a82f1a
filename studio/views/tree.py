"""A run as a tree of conversations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from studio.storage.record import Conversation, Leaf, Record
from studio.usage import ModelCall
from studio.views.captions import count, one_line


def branch(prefix: str, last: bool) -> str:
    """The lines in front of a child, given those in front of its parent."""
    return prefix.replace("├── ", "│   ").replace("└── ", "    ") + ("└── " if last else "├── ")


@dataclass(frozen=True)
class Row:
    """One line of the tree."""

    prefix: str
    node: Conversation | Leaf
    thread_id: str  # a stateless agent's is its caller's, as in events

    @property
    def key(self) -> tuple[str, str]:
        return self.node.agent, self.thread_id

    @property
    def stateless(self) -> bool:
        return isinstance(self.node, Leaf)

    @property
    def label(self) -> str:
        return one_line(self.node.agent if isinstance(self.node, Leaf) else self.node.label)

    @property
    def size(self) -> str:
        if isinstance(self.node, Leaf):
            return f"stateless, {count(len(self.node.calls), 'call')}"
        return count(len(self.node.messages), "message")

    @property
    def state(self) -> str:
        """How its latest task ended: done, incomplete, failed or unfinished."""
        if isinstance(self.node, Leaf):
            ends = [call.result for call in self.node.calls[-1:] if call.result]
        else:
            ends = [message for message in self.node.messages[-1:] if message.kind == "answer"]
        if not ends:
            return "unfinished"
        return "failed" if ends[0].failed else "incomplete" if ends[0].unmet else "done"

    @property
    def model_calls(self) -> list[ModelCall]:
        """Its own calls. Those on a conversation's results are its stateless agents'."""
        if isinstance(self.node, Leaf):
            messages = [call.result for call in self.node.calls if call.result]
        else:
            messages = [message for message in self.node.messages if message.kind != "result"]
        return [call for message in messages for call in message.model_calls]


def rows(record: Record) -> list[Row]:
    """Every conversation and stateless agent, in delegation order."""

    def walk(nodes: Sequence[Conversation | Leaf], parent: Row | None) -> Iterator[Row]:
        for node in nodes:
            prefix = branch(parent.prefix, node is nodes[-1]) if parent else ""
            if isinstance(node, Conversation):
                yield (row := Row(prefix, node, node.thread_id))
                yield from walk(node.children, row)
            elif parent:
                yield Row(prefix, node, parent.thread_id)

    return list(walk(record.entries, None))


def tree(record: Record) -> str:
    """The tree that `studio visualize` prints."""
    lines = []
    for row in rows(record):
        thread = "" if row.stateless else f"  [thread: {row.thread_id}]"
        mark = ", incomplete" if row.state == "incomplete" else ""
        lines.append(f"{row.prefix}{row.label}{thread}  ({row.size}{mark})")
    return "\n".join(lines)
