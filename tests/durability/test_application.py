"""Keys, filters, watching and queued decisions, and lesson 17's desk under real uvicorn."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta
from itertools import count, islice

import httpx2
import psycopg
import pytest
from langgraph.types import interrupt

import studio
from studio import Agency, UnknownThread, UsageError, awatch, events, list_runs, load_run, watch, workers
from studio.config.settings import packaged
from studio.storage.event_loop import Job
from studio.workers import submit
from tests.durability.processes import dying_after_write, until
from tests.durability.stored import sql, turns, whole
from tests.models.servers import free_port
from tests.scripts import agent, call, echo

DESK = packaged("notebooks") / "support_desk"
pytestmark = pytest.mark.usefixtures("fresh_database")


@pytest.mark.parametrize(
    "commands",
    [pytest.param(["run"] * 8, marks=pytest.mark.exhaustive), ["run", "submit"] * 4],
    ids=["run", "mixed"],
)
@pytest.mark.exhaustive
def test_eight_processes_with_one_key_leave_one_run_with_eight_turns(solo, start, commands):
    processes = [start(command, f"m{n}", "--key", "T-1") for n, command in enumerate(commands)]
    [thread_id] = {process.wait().thread_id for process in processes}
    if "submit" in commands:
        start("worker")
    until(lambda: load_run(key="T-1").state == "done", "the queued ones")
    assert turns(whole(thread_id).entries[0]) == {f"m{n}": f"did m{n}" for n in range(8)}
    assert [row.key for row in list_runs()] == ["T-1"]


def test_a_key_is_checked_and_is_free_again_after_a_delete():
    agency = Agency(agent("desk", echo))
    first = agency.run("one", key=7)
    assert load_run(key="7").thread_id == first.thread_id
    for key in ("", " ", "x" * 201, "a\0", "\ud800", 1.5, True):
        with pytest.raises(UsageError, match="A key is"):
            agency.run("two", key=key)
    with pytest.raises(UsageError, match="not both"):
        agency.run("two", first.thread_id, key="7")
    studio.delete_run(first.thread_id)
    with pytest.raises(UnknownThread, match="key '7'"):
        load_run(key=7)
    assert agency.run("three", key=7).thread_id != first.thread_id


@pytest.mark.exhaustive
def test_runs_are_filtered_by_state_time_and_context(start):
    agency = Agency(agent("desk", echo))
    old = agency.run("old").thread_id
    sql("UPDATE studio_runs SET updated = updated - interval '9 days'")
    moved = agency.run("moved", context={"customer": "bob"}).thread_id
    agency.run("more", moved, context={"customer": "ann", "tier": 1})
    agency.run("odd", context={"customer": "ann\0", "path": "\\u0000"})
    submit(agency, "new", context={"customer": "ann"})
    submit(agency, "again", agency.run("waiting").thread_id)

    def titles(*limit, **filters):
        return [row.title for row in list_runs(*limit, **filters)]

    assert titles(context={"customer": "ann"}) == ["new", "moved"] and not titles(context={"customer": "bob"})
    assert titles(context={"customer": "ann\0", "path": "\\u0000"}) == titles(1, state="done") == ["odd"]
    assert titles(state="queued") == ["waiting", "new"]
    assert titles(before=(day := date.today() - timedelta(2))) == titles(before=f"{day}T12:00Z") == ["old"]
    for wrong in ({"state": "finished"}, {"before": "01/02/2026"}, {"context": {1, 2}}):
        with pytest.raises(UsageError):
            list_runs(**wrong)
    assert start("delete", "--before", str(day)).wait().out == f"Deleted {old}\n" and len(titles()) == 4


def test_a_role_that_may_not_add_the_table_of_keys_works_until_it_needs_it(solo, start, monkeypatch):
    list_runs()
    role = sql("SELECT current_database() || '_app'")[0][0]
    sql(f"""DROP TABLE studio_labels; REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE {role};
            GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}""")
    url = psycopg.conninfo.make_conninfo(os.environ["STUDIO_DATABASE_URL"], options=f"-c role={role}")
    monkeypatch.setenv("STUDIO_DATABASE_URL", url)
    start("delete", start("run", "one").wait().thread_id).wait()
    assert "role that owns" in start("run", "two", "--key", "T-1").wait(1).err


def test_a_watcher_that_reconnects_after_each_event_gets_what_a_late_one_gets(server, start):
    server.delay = 0.03
    process, seen = start("run", "Plan a booking page", "--config", str(packaged("llm_config"))), []
    while not seen or not isinstance(seen[-1], events.Finished):
        seen += islice(watch(process.thread_id, after=seen[-1].position if seen else None), 3)
    late = list(watch(process.thread_id))
    assert [(it, it.position) for it in seen] == [(it, it.position) for it in late]
    assert sorted({it.position for it in seen}) == [it.position for it in seen]
    assert sum(isinstance(it, events.Usage) for it in seen) == len(server.requests)
    assert not list(watch(process.thread_id, after=str(seen[-1].position)))
    assert start("watch", process.thread_id).wait().out == process.wait().out.partition("\n")[2]


def test_the_order_is_that_of_storing_even_where_a_result_was_made_earlier():
    def slow(request):
        time.sleep(0.3 * (len(request["messages"]) > 2))
        return echo(request)

    calls = [
        *[call("send_message", recipient_agent="slow", message="a")] * 2,
        call("call_late_agent", task="b"),
    ]
    late = agent("late", lambda _: time.sleep(0.1) or "ok", memory=True)
    boss = agent("boss", [calls, "Done."], talks_to=agent("slow", slow), delegates_to=late)
    thread_id = Agency(boss).run("Go").thread_id
    notes = [it.response_metadata["studio"] for it in load_run(thread_id).record.stored.threads[thread_id]]
    results = [it.tool for it in watch(thread_id) if isinstance(it, events.ToolResult)]
    by_storing = sorted(
        zip((note["stored"] for note in notes[2:5]), ["send_message"] * 2 + ["call_late_agent"], strict=True)
    )
    assert (
        results == [name for _, name in by_storing] and notes[2]["stored"] > notes[3]["at"] > notes[2]["at"]
    )


def test_a_watcher_ends_when_its_run_is_killed_and_an_unknown_run_is_refused(solo, server, start):
    held = server.hold(1)
    process = start("run", "one")
    held.wait()
    with ThreadPoolExecutor() as pool:
        watching = pool.submit(list, watch(process.thread_id))
        process.kill()
        assert [it.type for it in watching.result(60)] == ["started", "finished"]
    assert watching.result()[-1].run.state == "stopped"
    assert "studio resume" in start("watch", process.thread_id).wait(1).err
    with pytest.raises(UnknownThread):
        next(watch("0" * 16))
    with pytest.raises(UsageError, match="position"):
        watch(process.thread_id, after="1; DROP")


def test_the_explorer_follows_a_run_on_a_worker_by_itself(solo, start):
    explorer = studio.Explorer(thread_id=submit(Agency.load(), "one"))
    start("worker")
    until(lambda: "did one" in explorer.panel.pane.children[0].value, "the answer to show")
    until(lambda: explorer.record.state == "done", "the run's end to show")


def test_decisions_and_answers_can_be_queued_and_each_is_applied_once(monkeypatch):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.2")

    def book(seats: int) -> str:
        return f"{seats} to {interrupt('To?')} by {interrupt('By?')}"

    def reply(request):
        return call("book", seats=1) if request["messages"][-1]["content"] == "go" else echo(request)

    agency = Agency(agent("clerk", reply, tools=book, needs_approval=book))
    thread_id = agency.run("go", key="T-1").thread_id
    submit(agency, "thanks", key="T-1")
    with pytest.raises(UsageError, match="will not do"):
        submit(agency, key="T-1", approve=True, arguments={"seats": "many"})
    position, asked = list(watch(thread_id))[-1].position, []
    for decision in ({"approve": True, "arguments": {"seats": 2}}, {"answer": "Rome"}, {"answer": "train"}):
        submit(agency, key="T-1", **decision)
        sql("""INSERT INTO procrastinate_jobs (queue_name, task_name, lock, args, priority)
               SELECT queue_name, task_name, lock, args, 1 FROM procrastinate_jobs WHERE priority > 0""")
        assert load_run(thread_id).state == "queued"
        worker = Job(workers.serve(agency, 2))
        try:
            seen = list(watch(thread_id, after=position))
            until(lambda: not sql("SELECT 1 FROM procrastinate_jobs WHERE priority > 0"), "the second copy")
        finally:
            worker.stop()
        position = seen[-1].position
        asked += [it.question for it in seen if isinstance(it, events.Paused)]
    assert asked == ["To?", "By?"]
    answers = turns(whole(thread_id).entries[0])
    assert answers["go"].startswith("did 2 to Rome by train") and answers["thanks"] == "did thanks"


@pytest.mark.exhaustive
def test_a_hand_off_survives_a_kill_after_every_write(server, start, monkeypatch):
    monkeypatch.setenv("STUDIO_CONFIG", str(DESK))
    server.play(
        [call("transfer_to_billing"), call("transfer_to_reception"), call("transfer_to_billing"), "Paid."]
    )
    start(1, "run", "My invoice", through=dying_after_write).wait(-signal.SIGKILL)
    thread_id, lives = list_runs(1)[0].thread_id, count()
    while whole(thread_id).state != "done":
        assert next(lives) < 40, "the run makes no headway"
        start(2, "resume", thread_id, through=dying_after_write).wait(-signal.SIGKILL)
    assert (load_run(thread_id).text, len(server.requests), list_runs()[0].holder) == ("Paid.", 4, "billing")
    assert [sum(it.kind == "task" for it in each.messages) for each in whole(thread_id).entries] == [2, 2]


@pytest.fixture
def desk():
    """A client of the desk, which runs with no model in reach."""
    port, environment = free_port(), {key: it for key, it in os.environ.items() if "OPENAI" not in key}
    command = [sys.executable, "-m", "uvicorn", "app:app", "--port", str(port), "--log-level", "error"]
    with (
        subprocess.Popen(command, cwd=DESK, env=environment) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):

        def listens():
            with suppress(httpx2.TransportError):
                return client.get("/tickets")

        try:
            until(listens, "uvicorn")
            yield client
        finally:
            process.kill()


def read_events(client, headers, most=None):
    with client.stream("GET", "/tickets/7/events", headers=headers) as response:
        lines = list(islice(filter(None, response.iter_lines()), most and 3 * most))
    return [tuple(line.partition(": ")[2] for line in lines[at : at + 3]) for at in range(0, len(lines), 3)]


@pytest.mark.exhaustive
def test_a_client_that_drops_its_stream_gets_each_event_once_and_never_another_customers(desk, server, start):
    ann, bob = {"x-customer": "ann"}, {"x-customer": "bob"}
    server.play([call("transfer_to_billing"), "We will look."])
    held = server.hold(2)
    start("worker", "--config", str(DESK))
    assert desk.post("/tickets/7", json={"text": "I paid twice"}, headers=ann).status_code == 202
    first = read_events(desk, ann, most=3)
    held.wait()
    assert desk.get("/tickets", headers=ann).json() == [{"ticket": "7", "state": "running"}]
    held.release()
    rest = read_events(desk, ann | {"last-event-id": first[-1][0]})
    assert first + rest == read_events(desk, ann) and len(server.requests) == 2
    assert json.loads(rest[-1][2]) == {
        "agent": "billing",
        "state": "done",
        "text": "We will look.",
        "note": "",
    }

    assert desk.get("/tickets", headers=bob).json() == []
    assert desk.get("/tickets/7/events", headers=bob).status_code == 404
    for mark in (" ", ".", " - ", "/", "\u00a0", "\n", ""):
        refused = desk.post("/tickets/7", json={"text": mark.join(["4111"] + ["1111"] * 3)}, headers=ann)
        assert refused.status_code == 422 and "leave out" in refused.text
    for wrong in ("-5", "x", "9" * 30):
        assert desk.get("/tickets/7/events", headers=ann | {"last-event-id": wrong}).status_code == 400
    assert len((DESK / "app.py").read_text().splitlines()) < 100


@pytest.mark.exhaustive
def test_after_two_quick_messages_the_stream_has_both_answers(desk, server, start):
    ann = {"x-customer": "ann"}
    server.play(["At nine.", "At five."])
    for text in ("When do you open?", "When do you close?"):
        desk.post("/tickets/7", json={"text": text}, headers=ann)
    start("worker", "--config", str(DESK))
    answers = [json.loads(data)["text"] for _, kind, data in read_events(desk, ann) if kind == "report"]
    assert answers == ["At nine.", "At five."]


def test_a_watcher_is_told_that_no_worker_has_the_run(caplog, monkeypatch):
    monkeypatch.setattr("studio.run.NO_WORKER_SECONDS", 0.1)
    thread_id = submit(Agency(agent("clerk", echo)), "Hello")

    async def watching():
        return [event async for event in awatch(thread_id)]

    watcher = Job(watching())
    until(lambda: "no worker has taken it" in caplog.text, "the notice")
    watcher.stop()
