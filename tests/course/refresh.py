"""Run lessons and save their outputs: `python -m tests.course.refresh [03 04 ...]`. No number means all."""

import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from studio.cli.lab import copy_course
from studio.storage.cluster import Cluster
from tests.course.lessons import LESSONS

METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def environment(home):
    """The understudy and a throwaway cluster, whatever the user's own settings say."""
    own = ("STUDIO_", "OPENAI_", "DB_", "LANGSMITH_", "LANGCHAIN_")
    (home / "empty.env").touch()
    return {name: value for name, value in os.environ.items() if not name.startswith(own)} | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "STUDIO_HOME": str(home),
        "STUDIO_ENV_FILE": str(home / "empty.env"),
        "STUDIO_UNDERSTUDY_DELAY": "0",
    }


def refresh(lesson):
    notebook = nbformat.read(lesson, as_version=4)
    client = NotebookClient(
        notebook,
        timeout=120,
        record_timing=False,
        extra_arguments=["--log-level=ERROR"],
        coalesce_streams=True,
        store_widget_state=False,
        skip_cells_with_tag="nbval-skip",
    )
    with tempfile.TemporaryDirectory() as home:
        course = Path(home, "course")  # a copy, which has none of the learner's my_teams/
        copy_course(course)
        try:
            client.execute(env=environment(Path(home)), cwd=course / "notebooks")
        finally:
            Cluster(Path(home)).stop()
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        for output in cell.get("outputs", []):
            # A widget dies with its kernel. Without this, readers see "model not found" instead of its text.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    nbformat.write(notebook, lesson)


def main(names):
    numbers = [Path(name).name[:2] for name in names]
    by_number = {lesson.name[:2]: lesson for lesson in LESSONS}
    if unknown := [name for name, number in zip(names, numbers, strict=True) if number not in by_number]:
        sys.exit(f"There is no lesson {unknown[0]!r}. Give numbers from: {' '.join(by_number)}.")
    for lesson in [by_number[number] for number in numbers] or LESSONS:
        start = time.monotonic()
        try:
            refresh(lesson)
        except CellExecutionError as error:
            sys.exit(f"{error}\n{lesson.name} failed, and was left as it was.")
        print(f"{lesson.name}: {time.monotonic() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
