"""The film studio on a real model: `uv run --group real-model python -m tests.benchmarks.real_model PART`.

    short  six films by the short team, each followed by a note from a second process
    full   one film by the full-size team
    judge  the producer's verdicts on sound and defective reports. See judge.py.

With a key, a server or STUDIO_MODEL in the environment or `.env`, it measures that model. Otherwise it
builds SmolLM3-3B and serves it under Ollama. The films are stored as any run is, and their transcripts are
written to logs/visualizations/.
"""

import os
import subprocess
import sys
from contextlib import ExitStack

import studio
from studio.config import settings
from studio.models.client import is_understudy
from studio.views import files
from tests.benchmarks import judge
from tests.benchmarks.scoring import score
from tests.models.servers import ollama

# No prompt was tuned on these. Tune on others, or the table stops meaning anything.
SHORT = {
    "A girl enters her grandfather's pumpkin in the county fair": (
        "New ending: the pumpkin comes last, and they make soup of it."
    ),
    "A beekeeper's swarm settles on the town hall clock": "Rename the hero to Ottoline.",
    "A postman has one letter left and no address": "Fewer scenes, please: only two.",
    "A lifeguard is afraid of the deep end": "New ending: the lifeguard never goes in, and resigns.",
    "A taxi driver finds a cello on the back seat": "Rename the hero to Barnaby.",
    "A librarian is locked in overnight": "Fewer scenes, please: only two.",
}
FULL = {"A night baker finds a stranger asleep in her shop, and does not call the police": None}
TEAM = settings.packaged("llm_config")


def send(team, message, thread_id=None):
    """Run the real command, in a process of its own, and return the stored run however it ended."""
    command = [
        sys.executable,
        "-m",
        "studio",
        "run",
        "--config",
        team,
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


def measure(team, briefs):
    """Print the table, a row at a time. A note's row counts the film before it too."""
    agency, has_heading = studio.Agency.load(team), False
    print(studio.status(agency).splitlines()[0], end="\n\n")
    for brief, note in briefs.items():
        thread_id = None
        for message in filter(None, (brief, note)):
            run = send(team, message, thread_id)
            thread_id, row = run.thread_id, {"message": message, **score(run.record, agency)}
            if not has_heading:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
                has_heading = True
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


PARTS = {
    "short": lambda: measure(TEAM / "short", SHORT),
    "full": lambda: measure(TEAM, FULL),
    "judge": judge.measure,
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in PARTS:
        sys.exit(f"Name one part: {', '.join(PARTS)}.")
    with ExitStack() as stack:
        if not settings.get("STUDIO_MODEL") and any(
            map(is_understudy, studio.Agency.load(TEAM).agents.values())
        ):
            url = stack.enter_context(ollama())
            os.environ.update(OPENAI_BASE_URL=url, STUDIO_MODEL="smollm3", STUDIO_TIMEOUT="1800")
        PARTS[sys.argv[1]]()
