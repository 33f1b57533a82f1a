import io
import os
import re
import shlex
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pytest

from studio import ScriptedModel
from studio.cli import main
from tests.loopback import Loopback

STUDIO = [sys.executable, "-m", "studio"]
TOOLS = '''
print("loading the tools")

def publish(text: str) -> str:
    """Publish a text."""
    print("publishing")
    with open("published.txt", "a") as file:
        file.write(text)
    return "published"
'''


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def thread_id(self):
        return re.match(r"Thread id: (\w+)\n", self.out)[1]

    def commands(self, label):
        """The arguments of each command that it offered under this label."""
        return [shlex.split(line) for line in re.findall(f"{label}: +studio (.*)", self.err)]


@pytest.fixture
def studio(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in a project with a one-agent team and a team that needs approval."""
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "llm_config/poet.yml": "system_prompt: Write.",
        "news desk/editor.yml": "system_prompt: Edit.\ntools: tools.py:publish\nneeds_approval: publish",
        "news desk/tools.py": TOOLS,
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)

    def command(*arguments):
        with pytest.raises(SystemExit) as end:
            main(list(arguments))
        return Result(end.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def server(monkeypatch):
    with Loopback(lambda request: "Fine.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.delenv("STUDIO_MODEL", raising=False)
        yield server


def start(*arguments, **env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*STUDIO, *arguments], env=os.environ | env, **pipes)


def test_alone_it_prints_usage_and_imports_neither_langchain_nor_langgraph():
    done = subprocess.run([sys.executable, "-X", "importtime", *STUDIO[1:]], capture_output=True, text=True)
    assert done.returncode == 0 and "Usage" in done.stdout and "visualize" in done.stdout
    assert "studio.cli" in done.stderr and not re.search("langchain|langgraph", done.stderr)


def test_the_version_is_the_packages(studio):
    assert studio("--version") == (0, f"studio {metadata.version('supervisor-studio')}\n", "")


def test_standard_output_holds_the_id_and_the_answer_as_plain_text(studio, server):
    server.play(["[bold]Hi[/] :smile: \x1b[2J" + " long" * 50])
    result = studio("run", "Hello")
    assert (
        result.out == f"Thread id: {result.thread_id}\nContent: [bold]Hi[/] :smile: \\x1b[2J{' long' * 50}\n"
    )
    assert result.code == 0 and "poet" in result.err and "understudy" not in result.err


def test_the_understudy_is_named_wherever_its_work_shows(studio, monkeypatch):
    result = studio("run", "A night bus")
    assert result.code == 0 and "understudy" in result.err
    with Loopback([]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert all("understudy" in studio(name, result.thread_id).err for name in ("resume", "visualize"))


def test_a_run_can_be_continued_listed_drawn_and_deleted(studio, server):
    thread_id = studio("run", "A night\nbus").thread_id
    again = studio("run", "Darker", thread_id)
    assert [message["content"] for message in server.requests[1]["messages"][1:]] == [
        "A night\nbus",
        "Fine.",
        "Darker",
    ]
    assert studio("resume", thread_id).out == again.out and len(server.requests) == 2
    assert re.search(
        rf"^{thread_id}  done +\d{{4}}-\d\d-\d\d \d\d:\d\d  A night bus$", studio("threads").out, re.M
    )
    assert studio("visualize", thread_id, "--html").out == f"poet  [thread: {thread_id}]  (4 messages)\n"
    assert {path.name for path in Path("logs/visualizations").iterdir()} == {
        f"{thread_id}.md",
        f"{thread_id}.html",
    }
    assert studio("delete", thread_id).code == 0
    assert thread_id not in studio("threads").out


@pytest.mark.parametrize("command", [["run", "Hello"], ["resume"], ["visualize"], ["delete"]], ids=str)
@pytest.mark.parametrize("thread_id", ["0123456789abcdef", "../../x"])
def test_an_unknown_thread_is_exit_2_and_leaves_nothing(studio, command, thread_id):
    code, out, err = studio(*command, thread_id)
    assert (code, out) == (2, "") and "studio threads" in err
    assert not Path("logs").exists() and thread_id not in studio("threads").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", " "], "empty"),
        (["run", "Hello", "--to", "peot"], "'poet'"),
        (["run", "Hello", "--config", "gone"], "no team at gone"),
        (["resume", "x", "--approve", "--reject", "No"], "not both"),
        (["resume", "x", "--call", "y"], "approve it (--approve)"),
        (["visualise"], "visualize"),
    ],
    ids=str,
)
def test_wrong_usage_is_exit_2_and_calls_no_model(studio, server, arguments, cause):
    code, out, err = studio(*arguments)
    assert (code, out, server.requests) == (2, "", []) and cause in err


def test_a_dash_reads_standard_input_up_to_the_limit(studio, server, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Café\r\nnoir\r\n".encode("utf-8-sig"))))
    assert studio("run", "-").code == 0 and server.requests[0]["messages"][-1]["content"] == "Café\nnoir"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x" * 3_000_000)))
    code, _, err = studio("run", "-")
    assert code == 2 and "1 MB" in err and sys.stdin.buffer.tell() == 1_000_001


def test_a_failure_is_one_sentence_and_the_command_that_goes_on(studio, server):
    server.play([ScriptedModel.fault(401), "Fine."])
    failed = studio("run", "Hello", "--config", "llm_config")
    assert failed.code == 1 and "Traceback" not in failed.err and "Content" not in failed.out
    assert failed.commands("To go on") == [["resume", failed.thread_id, "--config", "llm_config"]]
    assert studio(*failed.commands("To go on")[0]).out.endswith("Content: Fine.\n")


def test_a_pause_shows_each_call_and_commands_that_decide_it(studio, server):
    server.play(
        [[ScriptedModel.call("publish", text=text) for text in ("Yes", "No\nTo approve: x")], "Done."]
    )
    paused = studio("run", "News", "--config", "news desk")
    assert paused.code == 3 and paused.out.count("editor calls publish") == 2
    assert '"text": "Yes"' in paused.out and '"text": "No\\nTo approve: x"' in paused.out
    second = studio(*paused.commands("To approve")[0])
    assert second.code == 3 and "publishing" in second.err and not re.search("publishing|loading", second.out)
    done = studio(*second.commands("To reject")[0])
    assert done.code == 0 and done.out.endswith("Content: Done.\n")
    assert Path("published.txt").read_text() == "Yes"


@pytest.mark.exhaustive
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_id_comes_at_once_a_second_writer_waits_and_ctrl_c_says_how_to_go_on(studio, server):
    held = server.hold(1)
    with start("run", "Hello") as first:
        try:
            held.wait()
            thread_id = first.stdout.readline().split()[-1]
            with start("resume", thread_id) as second:
                assert "Waiting" in second.stderr.readline()
                first.send_signal(signal.SIGINT)
                assert second.communicate(timeout=60)[0] == f"Thread id: {thread_id}\nContent: Fine.\n"
            assert first.communicate(timeout=60)[1].endswith(f"To go on: studio resume {thread_id}\n")
            assert first.returncode == 130
        finally:
            held.release()


@pytest.mark.exhaustive
def test_a_run_finishes_though_its_reader_has_gone(studio, server):
    held = server.hold(1)
    with start("run", "Hello") as process:
        thread_id = process.stdout.readline().split()[-1]
        process.stdout.close()
        process.stderr.close()
        held.release()
    assert process.returncode == 0 and f"{thread_id}  done" in studio("threads").out


def test_a_console_that_lacks_a_character_gets_its_code(studio, monkeypatch):
    Path("llm_config/boss.yml").write_text("name: Zoë\ninstructions: Lead.\ndelegates_to: poet", "utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert studio("check").code == 0
    assert b"Zo\\xeb  (entry)\n\\u2514\\u2500\\u2500 poet" in sys.stdout.buffer.getvalue()


def test_a_surprise_is_one_line_unless_debug_is_given(studio, monkeypatch):
    monkeypatch.setattr("studio.agency.load_team", lambda *_: 1 / 0)
    assert studio("check") == (
        1,
        "",
        "Unexpected ZeroDivisionError: division by zero (--debug shows where)\n",
    )
    for arguments in (["--debug", "check"], ["check", "--debug"], ["run", "lab", "--debug"]):
        assert studio(*arguments).err.startswith("Traceback")


def test_debug_shows_no_key(studio, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-a-very-secret-key-0123456789")
    server.play([ScriptedModel.fault(401, "Incorrect key: sk-a-very-secret-key-0123456789")])
    code, _, err = studio("run", "Hello", "--debug")
    assert code == 1 and "Traceback" in err and "very-secret" not in err


def test_check_names_team_model_and_database_and_calls_no_model(studio, server, monkeypatch):
    monkeypatch.setenv("STUDIO_DATABASE_URL", "postgresql://me:secret@127.0.0.1:1/films")
    code, out, _ = studio("check")
    assert (code, server.requests) == (0, []) and "secret" not in out
    assert "poet  (entry)" in out and f"gpt-5.4-mini at {server.url}" in out and "'films'" in out


def test_check_finds_a_wrong_file_and_a_wrong_limit(studio, monkeypatch):
    monkeypatch.setenv("STUDIO_TIMEOUT", "soon")
    code, _, err = studio("check")
    assert code == 2 and "STUDIO_TIMEOUT is 'soon'" in err
    Path("llm_config/poet.yml").write_text("system_prompt: Write.\nmodle: x")
    assert studio("check") == (2, "", "llm_config/poet.yml:2: unknown key 'modle'. Did you mean 'model'?\n")


def test_check_finds_a_model_that_cannot_be_set_up(studio, server):
    Path("llm_config/poet.yml").write_text("system_prompt: Write.\nconfig: {max_tokens: many}")
    code, _, err = studio("check")
    assert code == 2 and "poet" in err and "max_" in err


def test_a_quoted_number_in_config_reaches_the_model_as_a_number(studio, server):
    Path("llm_config/poet.yml").write_text('system_prompt: Write.\nconfig: {SEED: "7"}')
    assert studio("run", "Hello").code == 0 and server.requests[0]["seed"] == 7


def call_the_tool(request):
    return ScriptedModel.call(request["tools"][0]["function"]["name"])


@pytest.mark.parametrize(
    ("reply", "team", "code", "words"),
    [
        (call_the_tool, "news desk", 0, "can call tools"),
        ("Hello.", "news desk", 1, "Choose another model for editor"),
        ("Hello.", "llm_config", 0, "need none"),
        (ScriptedModel.fault(401), "llm_config", 1, "Ping failed"),
    ],
)
def test_ping_says_whether_the_model_will_do(studio, server, reply, team, code, words):
    server.play([reply, "Done."])
    result = studio("check", "--ping", "--config", team)
    assert result.code == code and words in result.out + result.err
    assert len(server.requests) == (2 if "can call" in words else 1)


def test_check_names_and_pings_each_model_of_a_list(studio, server, monkeypatch):
    monkeypatch.setenv("STUDIO_MODEL", "openai:gone, openai:spare")
    server.play([ScriptedModel.fault(404), ScriptedModel.call("pong"), "Done."])
    result = studio("check", "--ping")
    assert f"Model: gone at {server.url}, then spare at {server.url}" in result.out
    assert f"the model gone at {server.url} was not found" in result.err and result.code == 1
    assert f"Ping: spare at {server.url} answered, and can call tools." in result.out


def test_lab_hands_every_further_argument_to_jupyterlab(studio, monkeypatch):
    received = []
    monkeypatch.setattr("studio.cli.lab.open_course", lambda arguments: received.append(arguments) or 0)
    assert studio("--debug", "lab", "--port", "9", "--debug", "--no-browser").code == 0
    assert received == [["--port", "9", "--debug", "--no-browser"]]


def test_db_starts_locates_and_stops_the_private_cluster(studio, tmp_path, monkeypatch):
    import psycopg

    monkeypatch.setenv("STUDIO_HOME", str(tmp_path / "home"))
    try:
        assert [studio("db", action).out for action in ("status", "start")] == ["stopped\n", "running\n"]
        with psycopg.connect(studio("db", "url").out.strip()) as connection:
            assert connection.execute("show data_directory").fetchone()[0].startswith(str(tmp_path))
    finally:
        assert studio("db", "stop")[:2] == (0, "stopped\n")


def test_submit_queues_a_message_and_calls_no_model(studio, server, fresh_database):
    thread_id = studio("submit", "Later").thread_id
    assert studio("threads").out.startswith(f"{thread_id}  queued") and server.requests == []
