"""The branches for Windows and macOS, forced here. This is no run on those systems."""

import asyncio
import errno
import io
import subprocess
import sys
from queue import SimpleQueue

import pytest

from studio import text
from studio.cli import terminal
from studio.storage import cluster, event_loop


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "platform", "win32")


def test_piped_output_is_utf8(windows, monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    terminal.prepare()
    text.print_line("├ 灯台")
    assert pipe.buffer.getvalue().decode().strip() == "├ 灯台"


def test_advice_quotes_a_path_as_the_shell_there_does(windows):
    assert terminal.resume_command("1", r"C:\My Team") == r'studio resume 1 --config "C:\My Team"'
    assert terminal.resume_command("1", r"teams\a") == r"studio resume 1 --config teams\a"


def test_the_clusters_folder_does_not_shut_out_initdb(windows, tmp_path, monkeypatch):
    modes, private = [], cluster.Cluster(tmp_path)
    private.folder.mkdir()
    monkeypatch.setattr("os.mkdir", lambda path, mode: modes.append(mode))
    with private._locked():
        assert modes and 0o700 not in modes


def test_a_reader_that_has_gone_stops_nothing(monkeypatch):
    class Closed(io.StringIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(text, "silence", (silenced := []).append)
    text.print_line("more", pipe := Closed())
    assert silenced == [pipe]


def test_no_wait_is_without_a_time_out_since_ctrl_c_could_not_end_it(monkeypatch):
    limits, wait = [], event_loop.wait

    class Queue(SimpleQueue):
        def get(self, timeout=None):
            limits.append(timeout)
            return super().get(timeout=timeout)

    monkeypatch.setattr(event_loop, "SimpleQueue", Queue)
    monkeypatch.setattr(
        event_loop, "wait", lambda jobs, timeout: limits.append(timeout) or wait(jobs, timeout)
    )
    for block in (event_loop.block_on, lambda work: list(event_loop.iterate(lambda _: work))):
        limits.clear()
        block(asyncio.sleep(0.01))
        assert limits and all(0 < limit < 1 for limit in limits)


@pytest.mark.exhaustive
def test_no_file_is_read_or_written_in_the_systems_own_encoding(tmp_path):
    program = """
import contextlib, os, warnings, studio.cli
warnings.filterwarnings("error", category=EncodingWarning, module="studio")
def command(*words):
    try:
        studio.cli.main(list(words))
    except SystemExit as end:
        assert not end.code, words
command("init", ".")
command("run", "Order A-1002 has not arrived")
command("visualize", studio.list_runs(1)[0].thread_id, "--html")
"""
    subprocess.run([sys.executable, "-X", "warn_default_encoding", "-c", program], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("logs/visualizations/*"))) == 2
