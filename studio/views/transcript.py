"""Every message of a run as Markdown. A model's text is quoted, so it cannot break the outline."""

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
    """Return a run as Markdown: its state, its tree, then each conversation in delegation order."""
    parts = [f"# Run `{record.thread_id}`"]
    if record.understudy:
        parts.append(f"**{UNDERSTUDY}**")
    parts.append(f"State: {record.state}. {count(record.usage.calls, 'model call')}.")
    models = dict.fromkeys(call.model for call in record.model_calls)
    if models and not record.understudy:
        parts.append(f"Answered by {', '.join(map(name, models))}.")
    reused = len(record.model_calls) - record.usage.calls
    if reused:
        parts.append(f"A retake, which reused {count(reused, 'model call')} besides.")
    parts.append(quote(record.error or ""))
    parts.append(quote(captions.describe_unmet(record.unmet)))
    for call in record.waiting:
        who = f"{name(call.agent)} → {name(call.tool)}"
        parts.append(f"Waiting for {call.waiting_for}: {who} (call {code(call.call_id)}).")
        parts.append(name(call.reason))
        if call.question is not None:
            parts.append(quote(as_text(call.details)))
    parts.append(indent(tree(record), "    "))
    parts.append("\n".join(f"- {name(captions.describe_review(each))}" for each in record.reviews))
    waiting = {call.call_id for call in record.waiting}
    for conversation in record.conversations:
        parts.extend(section(conversation, waiting))
    return "\n\n".join(filter(None, parts)) + "\n"


def title_of(message: Message) -> str:
    """Return the template of a message's heading."""
    if message.review:
        return f"{{agent}} reviews: {message.review.outcome}"
    return "{agent} sums up" if message.prepares else TITLES[message.kind]


def section(conversation: Conversation, waiting: set[str]) -> Iterator[str]:
    """Yield the paragraphs for one conversation. `waiting` holds the ids of the calls that are paused."""
    size = count(len(conversation.messages), "message")
    yield f"## {name(conversation.label)} — thread {code(conversation.thread_id)} ({size})"
    for number, message in enumerate(conversation.messages, 1):
        # A reply with several calls is one message: each call gets a heading with that number.
        tools = [call.tool for call in message.calls] or [message.tool or ""]
        for place, tool in enumerate(tools):
            title = title_of(message).format(agent=name(conversation.agent), tool=name(tool))
            yield f"### [{number}] {title}"
            if place == 0:
                yield from body(message)
            if message.calls:
                yield from arguments(message.calls[place], waiting)


def body(message: Message) -> Iterator[str]:
    """Yield the paragraphs for one message: remarks on it, its text, and what the engine added."""
    if message.failed:
        yield "*Failed.*"
    for each in message.unmet:
        yield f"*Incomplete. {name(str(each))}*"
    if message.reused or any(call.reused for call in message.model_calls):
        yield f"*{captions.REUSED}*"
    for remark in filter(None, (captions.engine_remark(message), captions.describe_unseen(message))):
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
        yield from (f"{captions.written_caption(message.written)}, as:", quote(message.written))


def arguments(call: Call, waiting: set[str]) -> Iterator[str]:
    """Yield the paragraphs for one call: its arguments, and the task as delivered if that differs."""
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
    """Escape a name, so that nothing in it is read as markup."""
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def code(text: str) -> str:
    """Format an id as code. A damaged file may hold any text in its place, and that is escaped."""
    return f"`{text}`" if re.fullmatch(r"[\w-]+", text) else name(text)


def quote(text: str) -> str:
    """Return text as a block quote, which also closes any code fence that the text leaves open.

    A text that could run, fetch something or disturb the outline is put in a code block inside the quote.
    """
    if not text:
        return ""
    text = legible(text)
    lines = [f"> {line}" if line else ">" for line in text.split("\n")]
    too_long = len(text) > captions.MAX_MARKDOWN
    tokens = [] if too_long else BLOCKS.parse("\n".join(lines))
    underlined = any(token.type == "heading_open" and "#" not in token.markup for token in tokens)
    too_deep = any(token.level > 15 for token in tokens)  # the parser stops looking at 20
    if underlined or too_long or too_deep or ACTIVE.search(text):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return "\n".join([f"> {fence}text", *lines, f"> {fence}"])
    for token in tokens:
        first, end = token.map or (0, 0)
        if token.type == "heading_open":  # move it below the three levels of the outline
            lines[first] = lines[first].replace(token.markup, "#" * min(6, max(4, len(token.markup) + 2)), 1)
        elif token.type == "paragraph_open":  # two spaces at a line's end keep its break
            lines[first : end - 1] = [line + "  " for line in lines[first : end - 1]]
    return "\n".join(lines)
