"""The film studio on a real model: `uv run --group real-model python -m tests.benchmarks.real_model`.

With a key, a server or STUDIO_MODEL in the environment or `.env`, it measures that model. Otherwise it
builds SmolLM3-3B and serves it under Ollama. The films are stored as any run is, and their transcripts are
written to logs/visualizations/. Arguments, if there are any, replace the briefs.
"""

import os
import subprocess
import sys
from contextlib import ExitStack

import studio
from studio.config import settings
from studio.features.sections.headings import split_report
from studio.models.client import is_understudy
from studio.views import files
from tests.benchmarks.scoring import score
from tests.models.servers import ollama

# No prompt was tuned on these. Tune on others, or the table stops meaning anything.
BRIEFS = [
    "A piano tuner is slowly losing her hearing",
    "Two brothers inherit one fishing boat",
    "A museum guard talks to one painting every night",
    "A girl mends the town clock in secret",
]
NOTE = "Make the ending darker"
TEAM = settings.packaged("llm_config")


def send(message, thread_id=None):
    """Run the real command, in a process of its own, and return the stored run however it ended."""
    command = [
        sys.executable,
        "-m",
        "studio",
        "run",
        "--config",
        TEAM,
        "--",
        message,
        *filter(None, [thread_id]),
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace")
    if not done.stdout.startswith("Thread id: "):
        sys.exit(done.returncode)  # the command has said why
    run = studio.load_run(done.stdout.split()[2])
    print(f"Wrote {files.write(run.record, None)[0]}", file=sys.stderr)
    return run


def revision(before, after):
    """What the note did, in words."""
    old, new = (split_report(run.text, ["Ending"]).get("Ending") for run in (before, after))
    sizes = [
        {
            each.thread_id: len(each.messages)
            for each in run.record.conversations
            if each.agent == "screenwriter"
        }
        for run in (before, after)
    ]
    resumed = sizes[0].keys() == sizes[1].keys() and sizes[0] != sizes[1]
    changed = "changed" if new and new != old else "did not change"
    added = [call for call in after.usage.model_calls if call not in before.usage.model_calls]
    return (
        f"“{NOTE}”, from a second process: the ending {changed}, "
        f"and the screenwriter's thread was {'' if resumed else 'not '}the one continued. "
        f"{len(added)} calls, {sum(call.end - call.start for call in added) / 60:.1f} minutes."
    )


def measure(briefs):
    """Print what a note did to the first film, and the table, a row at a time."""
    agency = studio.Agency.load(TEAM)
    print(studio.status(agency).splitlines()[0], end="\n\n")
    for number, brief in enumerate(briefs):
        film = send(brief)
        row = {"brief": brief.replace("|", r"\|"), **score(film.record, agency)}
        if number == 0:
            print(revision(film, send(NOTE, film.thread_id)), end="\n\n")
            print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    with ExitStack() as stack:
        if not settings.get("STUDIO_MODEL") and any(
            map(is_understudy, studio.Agency.load(TEAM).agents.values())
        ):
            url = stack.enter_context(ollama())
            os.environ.update(OPENAI_BASE_URL=url, STUDIO_MODEL="smollm3", STUDIO_TIMEOUT="900")
        measure(sys.argv[1:] or BRIEFS)
