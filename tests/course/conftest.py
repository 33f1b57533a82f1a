import pytest

from tests.course.lessons import NOTEBOOKS


@pytest.fixture(autouse=True)
def beside_the_notebooks(monkeypatch):
    """Work where a lesson's kernel does, so that `handmade` and `exercises` can be imported."""
    monkeypatch.chdir(NOTEBOOKS)
    monkeypatch.syspath_prepend(NOTEBOOKS)
