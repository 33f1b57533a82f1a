"""A run as HTML: the parts in templates/, and one self-contained page made of them."""

import json
from contextlib import suppress
from itertools import cycle
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from studio.storage.record import Record
from studio.text import as_text, first_words
from studio.usage import Usage
from studio.views import captions, charts, diagrams, transcript, tree
from studio.views.captions import UNDERSTUDY, legible, one_line

# HTML, images and links are off, so nothing that a model wrote can run, fetch, or hide where it leads.
MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
MARKDOWN.disable(["image", "link", "autolink", "reference", "entity"])
# Headings become bold paragraphs, because real ones would join a notebook's table of contents.
MARKDOWN.add_render_rule("heading_open", lambda *_: '<p style="margin: 0.9em 0 0.2em"><b>')
MARKDOWN.add_render_rule("heading_close", lambda *_: "</b></p>\n")
HUES = (255, 175, 305, 70, 215, 345, 135)  # neighbours differ, and none is the red of a failure


def prose(text: str) -> Markup:
    """Render a model's text as HTML: JSON is indented, and anything else is read as Markdown."""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return verbatim(json.dumps(json.loads(text), indent=2, ensure_ascii=False))
    if len(text) > captions.MAX_MARKDOWN:
        return verbatim(text)
    tokens = MARKDOWN.parse(legible(text))
    if any(token.level > 15 for token in tokens):  # the parser drops what is nested 20 deep
        return verbatim(text)
    return Markup(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))


def verbatim(text: str) -> Markup:
    """Render text as HTML that shows it exactly as it was written."""
    return Markup('<pre style="white-space: pre-wrap">{}</pre>').format(legible(text))


def colours(record: Record) -> dict[str, int]:
    """Give each agent of a run a hue."""
    agents = dict.fromkeys(row.node.agent for row in tree.rows(record))
    return dict(zip(agents, cycle(HUES)))


TEMPLATES = Environment(
    loader=PackageLoader("studio.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: legible(value) if type(value) is str else value,
)
TEMPLATES.filters.update(prose=prose, verbatim=verbatim, first_words=first_words, number="{:,}".format)
TEMPLATES.globals.update(charts=charts, diagrams=diagrams, transcript=transcript, tree=tree)
TEMPLATES.globals.update(captions=captions, as_text=as_text, colours=colours, Usage=Usage)


def part(name: str, *arguments: Any) -> str:
    """Render one of the macros in parts.html."""
    return str(getattr(TEMPLATES.get_template("parts.html").module, name)(*arguments)).strip()


def page(record: Record) -> str:
    """Render a run as one web page, which has no script and needs no network."""
    return TEMPLATES.get_template("page.html").render(record=record)


def run_bundle(record: Record) -> dict[str, str]:
    """Render a run for a notebook, as text and as HTML. No times appear, so equal runs look the same."""
    waiting = [
        one_line(f"Waiting for {call.waiting_for}: {call.agent} → {call.tool} {as_text(call.details)}")
        for call in record.waiting
    ]
    head = f"Run {record.thread_id}: {record.state}. {UNDERSTUDY if record.understudy else ''}".strip()
    unmet = captions.describe_unmet(record.unmet)
    texts = [legible(record.error or ""), unmet, legible(record.answer), repr(record.usage)]
    plain = "\n\n".join(filter(None, [head, tree.tree(record), *waiting, *texts]))
    return {"text/plain": plain, "text/html": part("summary", record, record.answer)}
