"""How each reader of a model's or a user's text grows: `python -m tests.benchmarks.parsers [NAME ...]`.

Each gets seeded random texts, made of a start and a piece that is repeated, at one size and at ten times it.
The table has the worst ratio of the two times. A reader that raises anything but its own error ends the run.
"""

import itertools
import random
import runpy
import sys
import time
from contextlib import suppress

from studio import text
from studio.config import settings
from studio.core.messages import ModelRetry
from studio.errors import StudioError
from studio.features.sections import headings, quotes
from studio.features.shared import attachments
from studio.models import text_calls, text_json
from studio.models.tokens import TokenFilter
from studio.models.understudy.rules import Understudy
from studio.storage import content, reports
from studio.views import captions, charts, html, transcript

SMALL, TRIES = 10_000, 250  # characters, and the texts for each reader beside the single pieces
NAMES = ["Title", "Cast"]
# fmt: off
PIECES = [
    *" \n\taA1.:-_*#`{}[]()\"'<>&@/\\字", "\r\n", "**", "## ", "## Title\n", "```", "> ", "://", "sk-", "a a",
    "A a", "{{", "{{report:", "}}", '{"a":', '{"a":1}', '{"name":"tide"', '{"name":"tide","arguments":{}}',
    "tide(", "<think>", "</think>", "<tool_call>", "</tool_call>", "<function=tide>", "<parameter=a>",
    "_agent", "Attached is ", "Error: ", "Thread id: ", "Quality bar", "## Cast\n- ", "film about ",
    "(unchanged)", "\n\nYour report already has ", "\n\nThis report is incomplete. ", "\n\nAttached is the ",
]
# fmt: on
FILM = Understudy(settings.packaged("llm_config"))
CHECKS = runpy.run_path(str(settings.packaged("llm_config") / "checks.py"))


def streamed(reply):
    tokens = TokenFilter(lambda *_: None, ["tide"], wait=False)
    for at in range(0, len(reply), 20):
        tokens.feed(reply[at : at + 20])
    tokens.finish(reply, [])


def played(*messages):
    prompt = {"role": "system", "content": "Report format:\n## Story\n## Ending"}
    roles = itertools.cycle(["user", "assistant"])
    said = [prompt, *({"role": next(roles), "content": each} for each in messages)]
    FILM.reply({"messages": said})
    FILM.reply({"messages": [*said, {"role": "tool", "tool_call_id": "1", "content": messages[-1]}]})


READERS = {
    "references": lambda it: list(reports.references_in(it)),
    "sections": lambda it: (headings.split_report(it, NAMES), headings.split(it, NAMES)),
    "quotes": lambda it: quotes.quoted_spans(it + "a", [it[: len(it) // 2] + "\n## Title"], NAMES),
    "attachments": attachments.without_titles,
    "replies": lambda it: text_calls.read_reply(it, ["tide"], []),
    "streams": streamed,
    "JSON": lambda it: (text_json.parse_json(it), text_json.extract_json(it)),
    "names": lambda it: text.match(it, ["tide"]),
    "keys": text.redacted,
    "typed text": lambda it: (text.typed_answer(it), text.printable(it), text.first_words(it)),
    "images": lambda it: content.images_in([{"base64": it, "mime_type": "image/png"}]),
    ".env": lambda it: settings.parse_env(it, ".env"),
    "transcript": lambda it: (transcript.quote(it), transcript.name(it)),
    "page": lambda it: (html.prose(it), captions.gist(it, 140)),
    "revisions": lambda it: list(charts.diff(it, it[1:] + "b")),
    "understudy": lambda it: (played(it), played("A boat", "## Story\n" + it, it)),
    "the film's check": lambda it: CHECKS["same_names_throughout"](f"## Cast\n{it}\n## Story\n{it}"),
}


def seconds(reader, start, piece, size, rounds):
    times = []
    for more in range(rounds):  # no two texts are alike, in case a reader has a cache
        given = start + piece * (size // len(piece) + more) + "x"
        began = time.process_time()
        with suppress(ModelRetry, StudioError, ValueError):
            reader(given)
        times.append(time.process_time() - began)
    return min(times)


def worst(reader):
    """The highest ratio, the seconds that the larger text took, and that text's start and piece."""
    pick = random.Random(0)
    shapes = [("", piece) for piece in PIECES]
    shapes += [
        (pick.choice(PIECES), "".join(pick.choices(PIECES, k=pick.randint(1, 2)))) for _ in range(TRIES)
    ]
    found = []
    for shape in shapes:
        for rounds in (1, 5):  # a high ratio may be noise, so it is measured again
            small, large = (seconds(reader, *shape, size, rounds) for size in (SMALL, 10 * SMALL))
            if large < 15 * small or large > 2:
                break
        found.append((large / small if large > 0.005 else 0, large, shape))  # a shorter time says nothing
        if found[-1][0] > 40:
            break
    return max(found)


if __name__ == "__main__":
    print("| reader | worst ratio | seconds | on |\n|---|---|---|---|")
    for name in sys.argv[1:] or READERS:
        ratio, large, shape = worst(READERS[name])
        print(
            f"| {name} | {ratio:.0f} | {large:.3f} | {shape!r} |"
            if ratio
            else f"| {name} | | under 0.005 | |",
            flush=True,
        )
