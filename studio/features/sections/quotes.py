"""Where a worker only repeats what it was given. A heading in there is not its own."""

from collections.abc import Iterable, Sequence

from studio.core.messages import Messages, has_failed, note_of
from studio.features.sections import headings
from studio.features.shared.attachments import as_quote
from studio.storage.reports import REFERENCE, expand_references, references_in


def quoted_spans(report: str, given: Iterable[str], names: Sequence[str]) -> list[list[int]]:
    """Find where a report repeats a text that its worker was given, if that text has our headings."""
    found = []
    for text in {each.strip() for each in given if headings.needs_quoting(each, names)}:
        end = 0
        while (start := report.find(text, end)) >= 0:
            found.append([start, end := start + len(text)])
    spans: list[list[int]] = []
    for start, end in sorted(found):  # one text may hold another
        if spans and start < spans[-1][1]:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    return spans


def referred_to(history: Messages) -> list[str]:
    """List what an answer's references brought in, unless it is one reference that passes a report on."""
    answer = history[-1]
    if "references" not in note_of(answer) or has_failed(answer) or REFERENCE.fullmatch(answer.text.strip()):
        return []
    return [expand_references(found[0], history) for found in references_in(answer.text)]


def with_quotes(report: str, spans: Iterable[Sequence[int]]) -> str:
    """Set each of these spans of a report as a block quote."""
    parts, done = [], 0
    for start, end in spans:
        parts += [report[done:start], as_quote(report[start:end])]
        done = end
    return "".join([*parts, report[done:]])
