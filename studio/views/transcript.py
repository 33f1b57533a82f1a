"""Every message of a run, as Markdown whose outline no model's text can break."""

import re
from collections.abc import Iterator
from textwrap import indent

from markdown_it import MarkdownIt

from studio.storage.record import Call, Conversation, Message, Record
from studio.text import as_text
from studio.views import captions
from studio.views.captions import UNDERSTUDY, count, legible, one_line
from studio.views.tree import tree

BLOCKS = MarkdownIt("commonmark").disable("inline")
ACTIVE = re.compile(r"<[A-Za-z/!?]|!\[|\]:")  # HTML, an image, or a link definition
MARKUP = re.compile(r"[\\`*\[\]<#$~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
TITLES = {
    "task": "Task given to {agent}",
    "calls": "{agent} delegates → {tool}",
    "result": "Result from {tool}",
    "draft": "{agent} draft answer",
    "correction": "Correction sent to {agent}",
    "answer": "{agent} final answer",
}


def transcript(record: Record) -> str:
    """The state, the tree, then each conversation in delegation order."""
    parts = [f"# Run `{record.thread_id}`"]
    if record.understudy:
        parts.append(f"**{UNDERSTUDY}**")
    parts.append(f"State: {record.state}. {count(record.usage.calls, 'model call')}.")
    if not record.understudy and (models := dict.fromkeys(call.model for call in record.model_calls)):
        parts.append(f"Answered by {', '.join(map(name, models))}.")
    if reused := len(record.model_calls) - record.usage.calls:
        parts.append(f"A retake, which reused {count(reused, 'model call')} besides.")
    if record.error:
        parts.append(quote(record.error))
    parts.append(quote(captions.what_is_unmet(record.unmet)))
    for call in record.waiting:
        parts.append(
            f"Waiting for {call.wish}: {name(call.agent)} → {name(call.tool)} (call {code(call.call_id)})."
        )
        parts.append(name(call.reason))
        parts.append("" if call.question is None else quote(as_text(call.details)))
    parts.append(indent(tree(record), "    "))
    waiting = {call.call_id for call in record.waiting}
    for conversation in record.conversations:
        parts.extend(section(conversation, waiting))
    return "\n\n".join(filter(None, parts)) + "\n"


def section(conversation: Conversation, waiting: set[str]) -> Iterator[str]:
    size = count(len(conversation.messages), "message")
    yield f"## {name(conversation.label)} — thread {code(conversation.thread_id)} ({size})"
    for number, message in enumerate(conversation.messages, 1):
        # A reply with several calls is one message: each call gets a heading with that number.
        for place, tool in enumerate([call.tool for call in message.calls] or [message.tool or ""]):
            title = TITLES[message.kind].format(agent=name(conversation.agent), tool=name(tool))
            yield f"### [{number}] {title}"
            if place == 0:
                yield from body(message)
            if message.calls:
                yield from arguments(message.calls[place], waiting)


def body(message: Message) -> Iterator[str]:
    if message.failed:
        yield "*Failed.*"
    for each in message.unmet:
        yield f"*Incomplete. {name(str(each))}*"
    if message.reused or any(call.reused for call in message.model_calls):
        yield f"*{captions.REUSED}*"
    if remark := captions.engines_part(message):
        yield f"*{name(remark)}*"
    if message.report and message.text.endswith(message.report):
        # On a line of its own, the report's first heading is still a heading.
        head = message.text.removesuffix(message.report).rstrip()
        yield quote(f"{head}\n\n{message.report}" if head else message.report)
    else:
        yield quote(message.text.removesuffix(message.attached))
    if message.attached:
        yield from (f"{captions.ATTACHED}:", quote(message.attached.lstrip()))
    if message.written:
        yield from (f"{captions.as_written(message.written)}, as:", quote(message.written))


def arguments(call: Call, waiting: set[str]) -> Iterator[str]:
    for key, value in call.arguments.items():
        yield from (f"Argument **{name(key)}**:", quote(as_text(value) or '""'))
    if not call.arguments:
        yield "*No arguments.*"
    if expanded(call):
        yield from ("Delivered as:", quote((call.task or "").removesuffix(call.attached)))
    if call.attached and not call.thread_id:  # an agent with a thread has it shown there
        yield from (f"{captions.ATTACHED}:", quote(call.attached.lstrip()))
    if call.result is None:
        yield "*Waiting for approval.*" if call.id in waiting else "*No result yet.*"


def expanded(call: Call) -> bool:
    """Whether the agent was given something other than what its caller wrote."""
    return call.task is not None and call.task.removesuffix(call.attached) not in call.arguments.values()


def name(text: str) -> str:
    """A name, in which nothing is markup."""
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def code(text: str) -> str:
    """An id, as code. What a damaged file has in its place is plain text."""
    return f"`{text}`" if re.fullmatch(r"[\w-]+", text) else name(text)


def quote(text: str) -> str:
    """A block quote, which also ends any fence left open. What could act as more than text is set as code."""
    if not text:
        return ""
    text = legible(text)
    lines = [f"> {line}" if line else ">" for line in text.split("\n")]
    too_long = len(text) > captions.LAID_OUT
    tokens = [] if too_long else BLOCKS.parse("\n".join(lines))
    underlined = any(token.type == "heading_open" and "#" not in token.markup for token in tokens)
    too_deep = any(token.level > 15 for token in tokens)  # the parser stops looking at 20
    if underlined or too_long or too_deep or ACTIVE.search(text):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return "\n".join([f"> {fence}text", *lines, f"> {fence}"])
    for token in tokens:
        first, end = token.map or (0, 0)
        if token.type == "heading_open":  # goes below the three levels of the outline
            lines[first] = lines[first].replace(token.markup, "#" * min(6, max(4, len(token.markup) + 2)), 1)
        elif token.type == "paragraph_open":  # keeps its line breaks
            lines[first : end - 1] = [line + "  " for line in lines[first : end - 1]]
    return "\n".join(lines)
