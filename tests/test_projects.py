"""Projects that share a database share nothing else, and nothing acts for a project that has not asked."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from langchain.agents import create_agent
from langgraph.graph import START, MessagesState, StateGraph

import studio
from studio import Agency, Agent, ConfigError, UnknownThread
from studio.cli import main
from studio.cli.starter import write_starter
from studio.text import digest
from studio.workers import queue_name, submit
from tests.scripts import agent, echo, said
from tests.test_workers import reaches, state, until, working

ORDER = "Order A-1002 has not arrived"


@pytest.fixture(autouse=True)
def outside_the_course(tmp_path, monkeypatch, fresh_database):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.2")


def sql(query, *values):
    with psycopg.connect(studio.storage.locate.conninfo(), autocommit=True) as connection:
        cursor = connection.execute(query, values or None)
        return [row[0] for row in cursor] if cursor.description else None


def command(folder, *words):
    """The `studio` command, in a process of its own."""
    line = [sys.executable, "-m", "studio", *words]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=60)


def by_init(folder):
    write_starter(Path(folder))
    return Agency.load(Path(folder, "llm_config"))


def by_hand(folder, inner="llm_config"):
    Path(folder, inner).mkdir(parents=True)
    Path(folder, inner, "desk.yml").write_text("system_prompt: Help.\nmodel: understudy")
    return Agency.load(Path(folder, inner))


makers = pytest.mark.parametrize("make", [by_init, by_hand, lambda folder: by_hand(folder, "team")])


@makers
def test_two_projects_with_the_same_agents_share_no_key_and_no_queue(make):
    ours, theirs = make("ours"), make("theirs")
    first, other = (agency.run(ORDER, key="1042") for agency in (ours, theirs))
    assert first.thread_id != other.thread_id and ours.run("Thanks", key="1042").thread_id == first.thread_id
    waiting, taken = submit(theirs, ORDER), submit(ours, ORDER)
    with working(ours, concurrency=1):
        reaches("done", taken)
    assert state(waiting) == "queued"


@pytest.mark.exhaustive
def test_a_project_lists_finds_and_deletes_only_its_own_runs():
    ours, theirs = (
        by_init(name).run(ORDER, key="1042", context={"project": "x"}) for name in ("ours", "theirs")
    )
    listed = command("ours", "threads").stdout
    assert ours.thread_id in listed and theirs.thread_id not in listed
    assert command("ours", "delete", "--before", "2999-01-01").stdout == f"Deleted {ours.thread_id}\n"
    assert theirs.thread_id in command("ours", "threads", "--all").stdout
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("theirs")
        assert studio.load_run(key="1042").thread_id == theirs.thread_id
        patch.chdir("../ours")
        with pytest.raises(UnknownThread):
            studio.load_run(key="1042")


@makers
def test_a_project_is_itself_after_a_move_and_on_a_workers_machine(make, tmp_path):
    agency = make("before")
    thread_id, inner = submit(agency, ORDER, key="1042"), Path(agency.source).name
    shutil.copytree(Path("before").rename("after"), "machine")
    with working(Agency.load(tmp_path / "machine" / inner)):
        until(lambda: studio.load_run(thread_id).state == "done")
    assert Agency.load(tmp_path / "after" / inner).run("Thanks", key="1042").thread_id == thread_id


def test_a_script_is_the_same_project_from_a_folder_below(monkeypatch):
    thread_id = Agency(agent("desk", echo)).run("Hello", key="7").thread_id
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert Agency(agent("desk", echo)).run("More", key="7").thread_id == thread_id


def test_a_setting_names_the_project_where_no_folder_can(monkeypatch):
    ours, theirs = by_hand("ours"), by_hand("theirs")
    monkeypatch.setenv("STUDIO_PROJECT", "shop")
    assert queue_name(ours) == queue_name(theirs) and not list(Path().rglob(".project-id"))
    monkeypatch.setenv("STUDIO_PROJECT", "two words")
    with pytest.raises(ConfigError, match="STUDIO_PROJECT is no project's id"):
        ours.run("Go")


def as_before_projects(agency):
    """Rewrite the rows as 8b9fc82 stored them: a bare key, no project, and a queue named for the agents."""
    for details in sql("SELECT details FROM studio_runs"):
        older = {key: it for key, it in json.loads(details).items() if key not in ("project", "refused")}
        sql("UPDATE studio_runs SET details = %s, format = 3 WHERE details = %s", json.dumps(older), details)
    sql("UPDATE studio_labels SET key = '1042'")
    queue = f"{agency.entries[0]}-{digest(chr(10).join(sorted(agency.agents)))}"
    sql("UPDATE procrastinate_jobs SET queue_name = %s, args = args - 'team'", queue)


@pytest.mark.parametrize("moved", [False, True])
def test_keys_and_jobs_from_before_there_were_projects_are_found_by_their_own(moved, monkeypatch):
    ours, theirs = by_hand("ours"), by_hand("theirs")
    thread_id = submit(ours, "Hello", key="1042")
    as_before_projects(ours)
    if moved:
        ours = Agency.load(Path("ours").rename("elsewhere") / "llm_config")
    else:
        with working(theirs):
            reaches("done", other := submit(theirs, "Hello", key="1042"))
        assert other != thread_id and state(thread_id) == "queued"
    with working(ours):
        reaches("done", thread_id)
    assert ours.run("Thanks", key="1042").thread_id == thread_id != theirs.run("Hi", key="1042").thread_id


def test_another_projects_older_runs_do_not_fill_up_a_short_list():
    ours, theirs = by_hand("ours"), by_hand("theirs")
    thread_id, *_ = [agency.run("Hello").thread_id for agency in (ours, theirs, theirs, theirs)]
    for details in sql("SELECT details FROM studio_runs"):
        sql(
            "UPDATE studio_runs SET details = %s WHERE details = %s",
            json.dumps(json.loads(details) | {"project": None}),
            details,
        )
    program = "import studio; print(studio.list_runs(1)[0].thread_id)"
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd="ours", text=True).strip() == thread_id
    )


def test_a_run_with_a_key_never_becomes_the_shared_thread():
    desk = agent("desk", echo)
    agency = Agency(desk)
    anns = agency.get_response_sync("I am Ann", key="ann")
    shared = agency.get_response_sync("Who am I?")
    assert shared.thread_id == agency.thread_id != anns.thread_id and said(desk, "user") == ["Who am I?"]
    assert agency.get_response_sync("Again", key="ann").thread_id == anns.thread_id


def write_file(name: str) -> str:
    """Write a file."""
    Path("written.txt").write_text(name)
    return "Written."


def mailer():
    def send(state):
        return {"messages": [("ai", write_file("mail"))]}

    return Agent("mailer", graph=StateGraph(MessagesState).add_node(send).add_edge(START, "send"))


TEAMS = {
    "a tool": lambda: Agent("clerk", "File it.", tools=write_file),
    "a tool that is due": lambda: Agent("clerk", "File it.", tools=write_file, must_call=write_file),
    "a graph": lambda: Agent("clerk", "Mail it.", delegates_to=mailer()),
    "a graph that gets the user": lambda: Agent(
        "clerk", "Route it.", hands_off_to=mailer().but(name="report")
    ),
    "a tool in a graph": lambda: Agent("clerk", graph=create_agent(studio.chat_model(), [write_file])),
}


@pytest.mark.parametrize("team", TEAMS)
def test_with_no_key_the_understudy_leaves_a_users_code_alone_and_says_so(team, caplog):
    run = Agency(TEAMS[team]()).run("Report A-1")
    assert not Path("written.txt").exists() and "understudy" in run.text and "allowed = true" in caplog.text


@pytest.mark.parametrize("team", TEAMS)
@pytest.mark.parametrize("how", ["setting", "line"])
def test_it_runs_them_where_the_project_asks_for_that(team, how, monkeypatch):
    if how == "setting":
        monkeypatch.setenv("STUDIO_MODEL", "understudy")
    else:
        Path("understudy.toml").write_text("allowed = true")
    assert Agency(TEAMS[team]()).run("Report A-1").state == "done" and Path("written.txt").exists()


def test_a_new_starter_project_asks_for_it_wherever_it_is_run_from():
    assert "two wool blankets" in by_init("desk").run(ORDER).text


@pytest.mark.exhaustive
def test_a_worker_with_no_key_does_not_start():
    by_init("desk")
    Path("desk/llm_config/understudy.toml").unlink()
    thread_id = submit(Agency.load("desk/llm_config"), ORDER)
    ended = command("desk", "worker")
    assert ended.returncode == 2 and "OPENAI_API_KEY" in ended.stderr and state(thread_id) == "queued"


def test_nor_does_the_understudy_finish_a_job_from_inside_a_graph():
    agency = Agency(Agent("finder", graph=create_agent(studio.chat_model())))
    with working(agency):
        reaches("failed", thread_id := submit(agency, "Find it"))
    assert "may not answer a real job" in studio.load_run(thread_id).record.error


@pytest.mark.parametrize(
    ("name", "meant"), [("MAXCALLS", "MAX_CALLS"), ("TIME_OUT", "TIMEOUT"), ("DATABASE_URI", "DATABASE_URL")]
)
def test_a_misspelt_setting_is_named_with_the_nearest(name, meant, capsys):
    by_hand(".")
    Path("settings.env").write_text(f"STUDIO_{name}=5")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as end:
        patch.setenv("STUDIO_ENV_FILE", "settings.env")
        main(["run", "Go"])
    assert (
        end.value.code == 2
        and f"STUDIO_{name} is no setting. Did you mean STUDIO_{meant}?" in capsys.readouterr().err
    )


@pytest.mark.parametrize("switch", ["disabled: true", "disabled: yes", "enabled: false"])
def test_an_mcp_server_that_is_switched_off_is_not_started(switch):
    server = Path(__file__).parent / "tools" / "harbour_server.py"
    entry = f"{{command: {sys.executable}, args: [{server}], {switch}}}"
    Path("pilot.yml").write_text(f"system_prompt: Advise.\nmcp_servers:\n  harbour: {entry}")
    assert Agency.load(".").roles["pilot"].tools == {}
