import pytest

from studio.errors import UsageError
from studio.views.files import write
from studio.views.html import page
from studio.views.transcript import transcript
from tests.views.records import revised


def test_the_transcript_goes_under_the_projects_root_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "llm_config").mkdir()
    monkeypatch.chdir(tmp_path / "llm_config")
    assert write(revised()) == [tmp_path / "logs/visualizations/ab.md"]
    assert (tmp_path / "logs/visualizations/ab.md").read_bytes() == transcript(revised()).encode()


def test_the_page_is_written_beside_it_on_request(tmp_path):
    assert write(revised(), tmp_path, html=True) == [tmp_path / "ab.md", tmp_path / "ab.html"]
    assert (tmp_path / "ab.html").read_bytes() == page(revised()).encode()


def test_an_id_too_long_for_a_file_name_is_still_written(tmp_path):
    record = revised()
    record.thread_id = "ab" + "-researcher-0123abcd" * 16
    assert write(record, tmp_path)[0].is_file()


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(UsageError, match="Cannot write in .*taken.*--out"):
        write(revised(), tmp_path / "taken")
    assert (tmp_path / "taken").read_text() == "mine"
