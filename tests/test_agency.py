import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import studio
from studio import Agency, ConfigError, Price, UnknownThread, UsageError
from tests.scripts import agent, call, echo, fault, results, said


def test_importing_the_package_starts_and_loads_nothing():
    code = "import studio, sys, threading\n"
    code += "print(threading.active_count(), {'langgraph', 'psycopg'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 set()\n"


def test_sync_and_async_calls_mix_across_event_loops():
    boss = agent("boss", echo)
    agency = Agency(boss)
    thread_id = asyncio.run(agency.arun("a")).thread_id
    asyncio.run(agency.arun("b", thread_id))

    async def blocking_inside_a_loop():
        return agency.run("c", thread_id=thread_id)

    assert asyncio.run(blocking_inside_a_loop()).final_output == "did c"
    assert said(boss, "user") == ["a", "b", "c"]


def test_the_shortcuts_run_the_projects_team_and_write_its_transcript(tmp_path, capsys):
    first = asyncio.run(studio.run_main_agent("A lighthouse keeper's last night"))
    thread_id = first.split()[2]
    assert asyncio.run(studio.run_main_agent("Darker", thread_id)).startswith(
        f"Thread id: {thread_id}\nContent: "
    )
    asyncio.run(studio.visualize_subagents(thread_id, tmp_path))
    assert f"├── screenwriter  [thread: {thread_id}-screenwriter-" in capsys.readouterr().out
    assert "Darker" in (tmp_path / f"{thread_id}.md").read_text()


def test_writers_in_one_process_take_turns():
    boss = agent("boss", echo)
    agency = Agency(boss)
    thread_id = agency.run("0").thread_id
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: agency.run(str(n), thread_id).final_output, range(1, 9)))
    assert answers == [f"did {n}" for n in range(1, 9)]
    assert sorted(said(boss, "user")) == list("012345678")


@pytest.mark.parametrize("text", ["", " \n", None, 5, "x" * 1_000_001, "é" * 500_001], ids=range(6))
def test_an_empty_or_huge_message_is_refused(text):
    with pytest.raises(UsageError, match="The message is"):
        Agency(agent("boss", [])).run(text)


@pytest.mark.parametrize(
    "thread_id", ["0" * 16, "../../x", "", "a\x00\ud800", "'; DROP TABLE checkpoints; --"]
)
def test_an_unknown_thread_is_refused_and_none_is_made(thread_id):
    agency, before = Agency(agent("boss", [])), studio.list_runs()
    for use in (agency.resume, studio.load_run, studio.delete_run, lambda given: agency.run("hi", given)):
        with pytest.raises(UnknownThread, match="studio threads"):
            use(thread_id)
    assert studio.list_runs() == before


def test_a_team_that_lacks_a_threads_agents_is_told_where_its_team_was():
    leaf = agent("leaf", echo, memory=True)
    boss = agent("boss", [call("call_leaf_agent", task="a"), "done"], delegates_to=leaf)
    run = Agency(boss, source="/teams/first").run("go")
    with pytest.raises(ConfigError, match="needs boss, .* was /teams/first"):
        Agency(agent("stranger", [])).run("more", run.thread_id)


def test_delete_removes_every_row_of_one_run_and_no_other(fresh_database):
    worker = agent("worker", echo, memory=True)
    agency = Agency(agent("boss", [call("call_worker_agent", task="a"), "done"] * 2, delegates_to=worker))
    kept, gone = agency.run("keep"), agency.run("go")
    studio.delete_run(gone.thread_id)
    with psycopg.connect(fresh_database) as connection:
        for table in (
            "checkpoints",
            "checkpoint_writes",
            "checkpoint_blobs",
            "studio_runs",
            "studio_prompts",
        ):
            roots = connection.execute(f"SELECT DISTINCT left(thread_id, 16) FROM {table}").fetchall()
            assert roots == [(kept.thread_id,)]


def test_a_leafs_tokens_arrive_before_it_has_finished_and_events_name_their_task():
    leaf = agent("leaf", ["a long enough story to come in pieces"])
    boss = agent("boss", [call("call_leaf_agent", task="a"), "done"], delegates_to=leaf)
    seen = list(Agency(boss).stream("go"))
    assert [(e.agent, e.type) for e in seen if e.type != "tokens"] == [
        *[("boss", "started"), ("boss", "usage"), ("boss", "tool_call")],
        *[("leaf", "started"), ("leaf", "usage"), ("leaf", "report")],
        *[("boss", "tool_result"), ("boss", "usage"), ("boss", "report"), ("boss", "finished")],
    ]
    assert "".join(e.text for e in seen if (e.agent, e.type) == ("leaf", "tokens")) == results(boss)[0]
    assert {e.task_id for e in seen if e.agent == "leaf"} == {
        e.call_id for e in seen if e.type == "tool_call"
    }

    stalled = agent("leaf", [fault("stall")])  # it writes half of its answer and never finishes
    stream = Agency(agent("boss", [call("call_leaf_agent", task="a")], delegates_to=stalled)).stream("go")
    assert next(e for e in stream if e.type == "tokens").agent == "leaf"
    stream.close()


def test_closing_a_stream_or_cancelling_a_run_stops_it_resumably():
    agency = Agency(agent("boss", [fault("hang"), fault("hang"), "done"]))

    async def abandon():
        stream = agency.astream("go")
        thread_id = (await anext(stream)).thread_id
        while not agency.agents["boss"].model.requests:
            await asyncio.sleep(0.01)
        assert studio.load_run(thread_id).state == "running"
        await stream.aclose()
        assert studio.load_run(thread_id).state == "stopped"
        resuming = asyncio.create_task(agency.aresume(thread_id))
        while len(agency.agents["boss"].model.requests) < 2:
            await asyncio.sleep(0.01)
        resuming.cancel()
        await asyncio.wait([resuming])
        return thread_id

    assert agency.resume(asyncio.run(abandon())).final_output == "done"


def test_max_history_leaves_out_whole_old_turns_and_stores_them_all():
    def look() -> str:
        return "x" * 400

    boss = agent("boss", [call("look"), "seen"] * 5, tools=look, max_history=400)
    agency = Agency(boss)
    for number in range(5):
        run = agency.get_response_sync(f"turn {number}")
    assert [text[:6] for text in said(boss, "user")] == ["turn 0", "turn 2", "turn 3", "turn 4"]
    assert len(run.record.entries[0].messages) == 20


def test_each_request_begins_with_the_one_before_it():
    boss = agent("boss", [call("call_leaf_agent", task="é"), "done"] * 2, delegates_to=agent("leaf", echo))
    Agency(boss).run("b", Agency(boss).run("a").thread_id)
    for before, after in zip(boss.model.requests, boss.model.requests[1:], strict=False):
        assert json.dumps(after["tools"]) == json.dumps(before["tools"])
        assert json.dumps(after["messages"]).startswith(json.dumps(before["messages"])[:-1])


def test_usage_comes_from_stored_state_with_leaves_and_cached_tokens():
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 600}}
    choice = {"message": {"role": "assistant", "content": "text"}, "finish_reason": "stop"}
    leaf = agent("leaf", [fault(200, body={"model": "m-2026-01-02", "choices": [choice], "usage": usage})])
    agency = Agency(agent("boss", [call("call_leaf_agent", task="a"), "done", "more"], delegates_to=leaf))
    first = agency.run("go")
    agency.run("more", first.thread_id)
    assert (first.usage.calls, studio.load_run(first.thread_id).usage.calls) == (3, 4)
    spent = first.usage.by_agent["leaf"]
    assert (spent.input_tokens, spent.cached_tokens, spent.output_tokens) == (1000, 600, 10)
    assert spent.cost({"m": Price(input=2, output=10, cached=1)}) == pytest.approx(1500 / 1e6)
    with pytest.raises(UsageError, match="No price for 'scripted'"):
        first.usage.cost({"m": Price(1, 1)})


def test_each_version_of_a_prompt_is_kept_with_the_calls_that_used_it():
    agency = Agency(agent("boss", echo))
    thread_id = agency.run("a").thread_id
    agency.run("b", thread_id)
    run = agency.but(boss={"instructions": "Be brief."}).run("c", thread_id)
    assert [made.system_prompt for made in run.usage.model_calls] == ["You are boss."] * 2 + ["Be brief."]
