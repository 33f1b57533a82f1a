"""Diagrams of a team, which show who may call whom, and of a run, which show who did."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from studio.config.roles import PythonTool, TransferTool, needs_approval
from studio.config.team import Team
from studio.storage.record import Message, Record
from studio.views.captions import UNDERSTUDY, gist, one_line
from studio.views.tree import branch

REJECTED = re.compile("Error: (A person rejected this call|This call was rejected)")
COMPACT = '%%{init: {"sequence": {"actorMargin": 8, "width": 110, "height": 40, "mirrorActors": false}}}%%'


class Mermaid(str):
    """Mermaid source. JupyterLab draws it, and a reader without Mermaid gets the plain form."""

    plain = ""
    """The same diagram as plain text."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/vnd.mermaid": str(self), "text/plain": self.plain}

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(self.plain)  # or IPython would print any str in quotes, whatever the bundle says


def mermaid(lines: list[str], plain: str) -> Mermaid:
    """Join lines of Mermaid source into a diagram, with `plain` as its form in plain text."""
    diagram = Mermaid("\n    ".join(lines))
    diagram.plain = plain
    return diagram


def label(text: str) -> str:
    """Escape text for Mermaid, by writing every sign that could be syntax as a character code."""
    signs = r"[^\w .,?!…]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) "
    return re.sub(signs, lambda found: f"#{ord(found[0])};", one_line(text)) or "…"


class Arrow(NamedTuple):
    """One task or report in a sequence diagram."""

    sender: str | None  # None is the user
    recipient: str | None
    text: str
    reply: bool = False


def outcome(result: Message | None) -> str:
    """Return the mark for a call that failed or was rejected, and nothing for any other."""
    if not (result and result.failed):
        return ""
    return "✗ rejected: " if REJECTED.match(result.text) else "✗ failed: "


def arrows(record: Record) -> list[Arrow]:
    """Return an arrow for each task and each report.

    Parallel calls come in the order in which they were written, so that equal runs are drawn alike.
    """
    turns: dict[str, list[Message]] = {}
    for conversation in record.conversations:
        turn: list[Message] = []
        for message in conversation.messages:
            if message.kind == "task":
                turn = turns[message.id] = []
            turn.append(message)

    def work(agent: str, turn: list[Message]) -> Iterator[Arrow]:
        for call in (call for message in turn for call in message.calls):
            mark = outcome(call.result)
            yield Arrow(agent, call.agent or agent, call.task or mark + call.tool)
            if call.agent:
                yield from work(call.agent, turns.pop(call.id, []))
                if call.result:
                    yield Arrow(
                        call.agent, agent, mark + (call.result.report or call.result.text), reply=True
                    )

    found = []
    given = [(it, entry.agent) for entry in record.entries for it in entry.messages if it.kind == "task"]
    for task, agent in sorted(given, key=lambda pair: pair[0].at):
        turn = turns.pop(task.id, [])
        found += [Arrow(None, agent, task.text), *work(agent, turn)]
        found += [Arrow(agent, None, last.text, reply=True) for last in turn[-1:] if last.kind == "answer"]
    return [arrow._replace(text=gist(arrow.text, 26)) for arrow in found]


def lanes(found: list[Arrow]) -> dict[str | None, int]:
    """Number the diagram's columns: the user first, then each agent in order of appearance."""
    return {who: place for place, who in enumerate(dict.fromkeys([None, *(a.recipient for a in found)]))}


def sequence(record: Record) -> Mermaid:
    """Draw a run as a sequence diagram."""
    found = arrows(record)
    place = lanes(found)
    lines, plain = ["sequenceDiagram", COMPACT], []
    if record.understudy:
        lines.append(f"title {label(UNDERSTUDY)}")
        plain.append(UNDERSTUDY)
    lines += [f"participant a{number} as {label(who or 'user')}" for who, number in place.items()]
    for sender, recipient, text, reply in found:
        lines.append(f"a{place[sender]}{'-->>' if reply else '->>'}a{place[recipient]}: {label(text)}")
        plain.append(one_line(f"{sender or 'user'} {'⇢' if reply else '→'} {recipient or 'user'}: {text}"))
    return mermaid(lines, "\n".join(plain))


def links(agency: Team, name: str) -> Iterator[tuple[str, str, bool]]:
    """Yield what an agent may call: its name, the key that allows it, and whether it needs approval."""
    role = agency.roles[name]
    for target in role.agent.delegates_to:
        yield target, "delegates_to", needs_approval(role, agency.agents[target].tool_name, target)
    for target in role.agent.talks_to:
        yield target, "talks_to", needs_approval(role, role.agent.message_class(target).tool_name, target)
    for tool in role.tools.values():
        if isinstance(tool, TransferTool):
            yield tool.receiver, "hands_off_to", needs_approval(role, tool.name, None)
        elif isinstance(tool, PythonTool):
            yield tool.name, "tools", needs_approval(role, tool.name, None)


def team_tree(agency: Team) -> str:
    """Draw a team as plain text. An agent's links are listed where it first appears."""
    seen: set[str] = set()

    def walk(name: str, key: str, guarded: bool, prefix: str) -> Iterator[str]:
        agent = None if key == "tools" else agency.agents[name]
        below = list(links(agency, name)) if agent else []
        notes = {
            "entry": key == "entry",
            "tool": key == "tools",
            "by message": key == "talks_to",
            "by hand-off": key == "hands_off_to",
            "graph": agent and agent.graph,
            "stateless": agent and not agent.memory,
            "needs approval": guarded,
            "see above": below and name in seen,
        }
        remark = ", ".join(note for note, applies in notes.items() if applies)
        yield prefix + one_line(name) + (f"  ({remark})" if remark else "")
        if agent and name not in seen:
            seen.add(name)
            for number, link in enumerate(below, 1):
                yield from walk(*link, branch(prefix, number == len(below)))

    return "\n".join(line for entry in agency.entries for line in walk(entry, "entry", False, ""))


def team_graph(agency: Team) -> Mermaid:
    """Draw a team as a flowchart.

    Solid arrows delegate, dotted ones message and thick ones hand off. Plain lines lead to tools.
    """
    ids = {name: f"a{number}" for number, name in enumerate(agency.agents)}
    lines = ["flowchart LR", "user((user))"]
    for name, agent in agency.agents.items():
        lines.append(ids[name] + ('["{}"]' if agent.memory else '(["{}"])').format(label(name)))
    lines += [f"user --> {ids[entry]}" for entry in agency.entries]
    for name in agency.agents:
        for target, key, guarded in links(agency, name):
            line = {"delegates_to": "-->", "talks_to": "-.->", "hands_off_to": "==>", "tools": "---"}[key]
            end = f't{len(lines)}[/"{label(target)}"/]' if key == "tools" else ids[target]
            lines.append(f"{ids[name]} {line}{'|needs approval|' if guarded else ''} {end}")
    return mermaid(lines, team_tree(agency))
