"""How an offline retake's CPU grows with its source: `python -m tests.benchmarks.retakes`."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from studio import Agency, Agent, ScriptedModel
from studio.storage.cluster import Cluster
from tests.course.refresh import environment


def cpu_for(turns):
    agency, thread_id = Agency(Agent("poet", "Write.", model=ScriptedModel(lambda _: "word " * 400))), None
    for turn in range(turns):
        thread_id = agency.run(f"Verse {turn}", thread_id).thread_id
    times = []
    for _ in range(5):
        began = time.process_time()
        assert agency.retake(thread_id, offline=True).state == "done"
        times.append(time.process_time() - began)
    return statistics.median(times)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, environment(Path(home)), clear=True),
    ):
        try:
            short, long = cpu_for(20), cpu_for(200)
        finally:
            Cluster(Path(home)).stop()
    print(f"20 turns: {short:.2f} s. 200 turns: {long:.2f} s. Ratio: {long / short:.1f}")
