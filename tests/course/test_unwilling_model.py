"""No lesson crashes on a model that never calls a tool."""

import nbformat
import pytest
from nbclient import NotebookClient

from studio.cli.lab import copy_course
from tests.course.lessons import LESSONS
from tests.loopback import Loopback, unwilling


@pytest.mark.unwilling_model
@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name[:2])
def test_a_lesson_runs_to_its_end(lesson, tmp_path, monkeypatch, fresh_database):
    copy_course(tmp_path)
    notebook, beside = nbformat.read(lesson, as_version=4), {"path": tmp_path / "notebooks"}
    with Loopback(unwilling) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        NotebookClient(notebook, timeout=180, resources={"metadata": beside}).execute()
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    assert server.url in first.outputs[0].text
