import json
import runpy
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from studio import (
    Agency,
    Agent,
    ConfigError,
    DatabaseError,
    UnknownThread,
    UsageError,
    delete_run,
    list_runs,
    load_run,
    workers,
)
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.storage.cluster import Cluster
from studio.storage.event_loop import Job
from studio.workers import queue_name, submit
from tests.exhaustive import sample
from tests.loopback import Loopback
from tests.scripts import agent, call, echo, fault, said


@pytest.fixture(autouse=True)
def sql(fresh_database, monkeypatch):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.2")

    def ask(query):
        with psycopg.connect(fresh_database, autocommit=True) as connection:
            cursor = connection.execute(query)
            return [row[0] for row in cursor] if cursor.description else None

    return ask


@pytest.fixture
def server(monkeypatch):
    with Loopback(echo) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def poet(server):
    return Agency(Agent("poet", "Write."))


@pytest.fixture
def start(tmp_path):
    """Starts `studio worker` processes, and ends them."""
    with ExitStack() as stack:

        def start(team, *options):
            command = [sys.executable, "-m", "studio", "worker", "--config", str(team), *options]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        yield start


@contextmanager
def working(agency, concurrency=4):
    """A worker in this process."""
    job = Job(workers.serve(agency, concurrency))
    try:
        yield job
        assert not job.outcome.done(), job.outcome.exception()
    finally:
        job.stop()


def until(condition):
    for _ in range(1800):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def state(thread_id):
    listed = {row.thread_id: row.state for row in list_runs()}
    return listed[thread_id]


def reaches(wanted, thread_id):
    until(lambda: state(thread_id) == wanted)


def tasks(thread_id):
    return [each.text for each in load_run(thread_id).record.entries[0].messages if each.kind == "task"]


def jobs(sql):
    return sql("SELECT status::text FROM procrastinate_jobs ORDER BY id")


@pytest.mark.exhaustive
def test_forty_films_finish_on_three_workers_though_one_is_killed(server, start, sql, monkeypatch):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "1")
    film, calm = packaged("llm_config"), threading.Event()
    understudy, in_flight = Understudy(film, send_back=False), []

    def reply(request):
        if "you are the director" in request["messages"][0]["content"] and not calm.is_set():
            in_flight.append(request)
            calm.wait(90)
        return understudy.reply(request)

    server.play(reply)
    agency = Agency.load(film)
    threads = [submit(agency, f"A lighthouse keeper's night number {n}") for n in range(40)]
    processes = [start(film, "--concurrency", "4") for _ in range(3)]
    until(lambda: len(in_flight) == 12)  # every slot of every worker is in mid-film, with one call in flight
    processes[0].kill()
    processes[0].wait()
    calm.set()
    until(lambda: not jobs(sql))

    runs = [load_run(thread_id) for thread_id in threads]
    assert {(run.state, run.usage.calls) for run in runs} == {("done", 13)}
    assert all(len(tasks(thread_id)) == 1 for thread_id in threads)
    assert len(server.requests) == 40 * 13 + 4
    sent = Counter(json.dumps(request) for request in server.requests)
    assert Counter(sent[json.dumps(request)] for request in in_flight) == {1: 8, 2: 4}


@pytest.mark.parametrize(
    ("how", "code"), sample([(signal.SIGTERM, 0), (signal.SIGINT, 130)], (signal.SIGTERM, 0))
)
@pytest.mark.exhaustive
def test_a_stopped_worker_hands_its_job_back_at_once(server, poet, start, sql, tmp_path, how, code):
    (tmp_path / "poet.yml").write_text("system_prompt: Write.")
    held, thread_id = server.hold(1), submit(poet, "An ode")
    process = start(tmp_path)
    held.wait()
    assert state(thread_id) == "running"
    process.send_signal(how)
    _, log = process.communicate(timeout=60)
    assert process.returncode == code and "Traceback" not in log and "An ode" not in log
    assert (state(thread_id), jobs(sql)) == ("queued", ["todo"])
    with working(poet):
        reaches("done", thread_id)
    assert tasks(thread_id) == ["An ode"]


def test_messages_to_one_thread_keep_their_order_and_leave_no_copy_in_the_queue(poet, sql):
    messages = [f"verse {n}" for n in range(6)]
    thread_id = submit(poet, messages[0])
    for message in messages[1:]:
        assert submit(poet, message, thread_id) == thread_id
    assert state(thread_id) == load_run(thread_id).state == "queued"
    with working(poet), working(poet):
        reaches("done", thread_id)
        assert tasks(thread_id) == messages
        until(lambda: not jobs(sql))
    assert sql("SELECT count(*) FROM procrastinate_events") == [0]


def test_a_job_delivered_twice_adds_its_message_once(server, poet, sql):
    again = """INSERT INTO procrastinate_jobs (queue_name, task_name, lock, args)
               SELECT queue_name, task_name, lock, args FROM procrastinate_jobs ORDER BY id LIMIT 1"""
    thread_id = submit(poet, "one")
    sql(again)
    submit(poet, "two", thread_id)
    sql(again)  # also after the run has moved on
    with working(poet):
        until(lambda: not jobs(sql))
    assert (tasks(thread_id), len(server.requests)) == (["one", "two"], 2)
    assert load_run(thread_id).text == "did two"


@pytest.mark.parametrize("upto", ["an answer", "a pause", "a decision"])
def test_a_job_delivered_again_does_not_reopen_a_run_that_has_come_to_rest(sql, upto):
    def publish() -> str:
        return "published"

    guarded = [] if upto == "an answer" else ["publish"]
    agency = Agency(agent("editor", [call("publish"), "Done."], tools=[publish], needs_approval=guarded))
    if upto == "a decision":
        thread_id = submit(agency, None, agency.run("go").thread_id, approve=True)
    else:
        thread_id = submit(agency, "go")
    sql("CREATE TABLE copy AS SELECT queue_name, task_name, lock, args FROM procrastinate_jobs")
    with working(agency):
        until(lambda: not jobs(sql))
        before = sql("SELECT studio_runs::text FROM studio_runs")
        sql("INSERT INTO procrastinate_jobs (queue_name, task_name, lock, args) TABLE copy")
        until(lambda: not jobs(sql))
    assert sql("SELECT studio_runs::text FROM studio_runs") == before
    assert state(thread_id) == ("paused" if upto == "a pause" else "done")


def test_any_text_survives_the_queue(poet):
    text = "a\0b \\u0000 %s '\"; é😀 \x1b[31m \ud800"
    thread_id = submit(poet, text)
    with working(poet):
        reaches("done", thread_id)
    assert tasks(thread_id) == [text.replace("\ud800", "\ufffd")]


def test_a_submit_leaves_a_running_run_alone_and_a_finished_one_shows_as_queued(server, poet):
    held = server.hold(1)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(poet.run, "one")
        held.wait()
        [before] = list_runs()
        submit(poet, "two", before.thread_id)
        assert list_runs() == [before]
        held.release()
    thread_id = running.result().thread_id
    assert state(thread_id) == load_run(thread_id).state == "queued"
    with working(poet):
        reaches("done", thread_id)
    assert tasks(thread_id) == ["one", "two"]


def test_a_paused_run_frees_its_worker_and_later_messages_wait_for_the_decision(sql):
    published = []

    def publish(text: str) -> str:
        """Publish a text."""
        published.append(text)
        return "published"

    def reply(request):
        return call("publish", text="news") if request["messages"][-1]["content"] == "go" else echo(request)

    agency = Agency(agent("editor", reply, tools=[publish], needs_approval="publish"))
    thread_id = submit(agency, "go")
    submit(agency, "second", thread_id)
    submit(agency, "third", thread_id)
    other = submit(agency, "another run")
    with working(agency, concurrency=1):
        reaches("done", other)
        submit(agency, "yet another run", other)
        reaches("done", other)
        until(lambda: jobs(sql) == ["todo", "todo"])
        assert (state(thread_id), tasks(thread_id), published) == ("paused", ["go"], [])
        assert sql("SELECT attempts FROM procrastinate_jobs ORDER BY id") == [1, 0]  # it does not spin
        assert agency.resume(thread_id, approve=True).text == "did published"
        reaches("done", thread_id)
    assert (tasks(thread_id), published) == (["go", "second", "third"], ["news"])


def test_a_failed_run_ends_its_job_and_can_be_resumed(sql, capsys):
    agency = Agency(agent("poet", [fault(401), "An ode"]))
    thread_id = submit(agency, "Write")
    with working(agency):
        until(lambda: not jobs(sql))
    assert state(thread_id) == "failed"
    assert f"{thread_id}  failed: poet" in capsys.readouterr().err
    assert agency.resume(thread_id).text == "An ode"


def test_a_message_behind_a_failed_run_goes_ahead_and_sees_the_one_that_failed():
    poet = agent("poet", [fault(400), "Both"])
    agency = Agency(poet)
    thread_id = submit(agency, "one")
    submit(agency, "two", thread_id)
    with working(agency):
        reaches("done", thread_id)
    assert said(poet, "user") == ["one", "two"]


def test_a_queued_message_reaches_the_entry_that_it_names():
    agency = Agency(agent("poet", "a poem"), agent("critic", "a review"))
    thread_id = submit(agency, "Hello", recipient_agent="Critic")
    with working(agency):
        reaches("done", thread_id)
    assert load_run(thread_id).text == "a review"


def test_a_worker_takes_only_its_own_teams_jobs(poet, sql):
    theirs, ours = submit(Agency(Agent("critic", "Judge.")), "first"), submit(poet, "second")
    with working(poet, concurrency=1):
        reaches("done", ours)
    assert state(theirs) == "queued"
    assert sql(f"SELECT attempts FROM procrastinate_jobs WHERE lock = '{theirs}'") == [0]


def test_a_queues_name_depends_on_the_team_and_not_on_its_folder(tmp_path, monkeypatch):
    film = Agency.load(packaged("llm_config"))
    copy = Agency.load(shutil.copytree(packaged("llm_config"), tmp_path / "elsewhere"))
    assert queue_name(film) == queue_name(copy.but(director={"temperature": 1}))
    assert queue_name(film) != queue_name(Agency(Agent("executive_producer", "Alone.")))
    assert submit(Agency(Agent("Réalisateur " * 20, "Direct.")), "A long name fits too")
    monkeypatch.setenv("STUDIO_QUEUE", "films")
    assert queue_name(film) == "films"


def test_a_job_that_this_worker_cannot_begin_is_kept_for_another(poet, sql, monkeypatch, capsys):
    monkeypatch.setenv("STUDIO_QUEUE", "shared")
    thread_id = submit(poet, "An ode")
    with working(Agency(Agent("critic", "Judge."))):
        until(lambda: sql("SELECT attempts FROM procrastinate_jobs") != [0])
    assert (state(thread_id), jobs(sql)) == ("queued", ["todo"])
    assert "needs poet, which this team lacks" in capsys.readouterr().err


def test_a_wrong_submit_is_refused_and_stores_nothing(poet, sql, monkeypatch):
    thread_id = submit(poet, "one")
    for arguments, error, words in [
        ((poet, " "), UsageError, "empty"),
        ((poet, None, thread_id), UsageError, "empty"),
        ((poet, "x" * 1_000_001), UsageError, "1 MB"),
        ((poet, "two", "../../x"), UnknownThread, "studio threads"),
        ((poet, "two", "0" * 16), UnknownThread, "studio threads"),
        ((poet, "two", thread_id, "poe"), UsageError, "Did you mean 'poet'"),
        ((Agency(Agent("critic", "Judge.")), "two", thread_id), ConfigError, "lacks"),
    ]:
        with pytest.raises(error, match=words):
            submit(*arguments)
    monkeypatch.setenv("STUDIO_QUEUE", "two words")
    with pytest.raises(ConfigError, match="STUDIO_QUEUE"):
        submit(poet, "two")
    assert (len(list_runs()), jobs(sql)) == (1, ["todo"])


def test_a_submit_whose_job_cannot_be_stored_leaves_no_run(poet, sql):
    first = submit(poet, "one")
    sql("ALTER TABLE procrastinate_jobs ADD CHECK (false) NOT VALID")
    with pytest.raises(DatabaseError):
        submit(poet, "two")
    assert [row.thread_id for row in list_runs()] == [first]


def test_first_submits_may_race_on_an_empty_database(poet, sql):
    with ThreadPoolExecutor(6) as pool:
        threads = list(pool.map(lambda n: submit(poet, f"ode {n}"), range(6)))
    assert sorted(sql("SELECT lock FROM procrastinate_jobs")) == sorted(threads)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("STUDIO_HEARTBEAT", "soon", ConfigError),
        ("OPENAI_BASE_URL", "nowhere", ConfigError),
        ("STUDIO_DATABASE_URL", "host={tmp_path}", DatabaseError),
    ],
)
def test_a_worker_with_a_wrong_setting_does_not_start(poet, monkeypatch, tmp_path, name, value, error):
    monkeypatch.setenv(name, value.format(tmp_path=tmp_path))
    with pytest.raises(error, match=name):
        workers.work(poet)


def test_deleting_a_run_removes_its_queued_messages(server, poet, sql):
    held, thread_id = server.hold(1), submit(poet, "one")
    submit(poet, "two", thread_id)
    with working(poet), ThreadPoolExecutor() as pool:
        held.wait()
        deleting = pool.submit(delete_run, thread_id)
        until(lambda: jobs(sql) == ["doing"])
        held.release()
        deleting.result()
        assert (list_runs(), jobs(sql), len(server.requests)) == ([], [], 1)
        reaches("done", submit(poet, "The worker is none the worse"))


def test_a_job_whose_end_could_not_be_recorded_is_not_stuck(server, poet, sql):
    thread_id = submit(poet, "one")
    submit(poet, "two", thread_id)
    sql("""CREATE SEQUENCE ends;
           CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN PERFORM 1 / (nextval(''ends'') - 1); RETURN OLD; END';
           CREATE TRIGGER fail_once BEFORE DELETE ON procrastinate_jobs
           FOR EACH ROW EXECUTE FUNCTION fail_once()""")
    with working(poet):
        until(lambda: not jobs(sql))
    assert (tasks(thread_id), len(server.requests)) == (["one", "two"], 2)


@pytest.mark.exhaustive
def test_a_database_outage_loses_no_job(server, poet, tmp_path, monkeypatch, capsys):
    cluster, log = Cluster(tmp_path), []
    cluster.start()
    monkeypatch.setenv("STUDIO_DATABASE_URL", cluster.url())
    try:
        held, threads = server.hold(1), [submit(poet, "one"), submit(poet, "two")]
        with working(poet, concurrency=1):
            held.wait()
            cluster.stop()
            held.release()
            until(lambda: log.append(capsys.readouterr().err) or "Cannot reach" in "".join(log))
            cluster.start()
            for thread_id in threads:
                reaches("done", thread_id)
        assert [tasks(thread_id) for thread_id in threads] == [["one"], ["two"]]
        assert len(server.requests) == 3  # the answer that came during the outage could not be stored
    finally:
        cluster.stop()


def test_a_worker_holds_at_most_five_connections(server, poet, sql):
    holds = [server.hold(n + 1) for n in range(12)]
    for n in range(12):
        submit(poet, f"ode {n}")
    with working(poet, concurrency=12):
        for held in holds:
            held.wait()
        others = (
            "datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        assert 0 < len(sql(f"SELECT pid FROM pg_stat_activity WHERE {others}")) <= 5


def test_without_the_extra_the_queue_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "procrastinate", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[workers\]"'):
        runpy.run_path(workers.__file__)


def test_a_job_that_the_first_release_queued_is_delivered_however_often_it_had_been_tried(poet, sql):
    thread_id = submit(poet, "replaced below")
    sql("""UPDATE procrastinate_jobs SET attempts = 500,
           args = args || jsonb_build_object('payload', '["An ode", null]'::text)""")
    with working(poet):
        reaches("done", thread_id)
    assert tasks(thread_id) == ["An ode"]
