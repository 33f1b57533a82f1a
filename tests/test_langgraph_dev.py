"""The shipped langgraph.json files, under a real `langgraph dev` that refuses blocking calls."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

import studio
from studio.cli.lab import copy_course
from studio.cli.starter import write_starter
from tests.loopback import Loopback
from tests.models.servers import free_port

QUIET = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}


@contextmanager
def langgraph_dev(folder, **environment):
    port = free_port()
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--port", str(port)]
    log = folder.with_suffix(".log")
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | QUIET | environment, stdout=output, stderr=output
        )
    try:
        client, deadline = get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None), time.time() + 120
        while True:
            assert server.poll() is None and time.time() < deadline, log.read_text()
            with suppress(Exception):
                if client.assistants.search():
                    break
            time.sleep(0.2)
        yield client
        assert "BlockingError" not in log.read_text()
    finally:
        server.terminate()
        server.wait(60)


def guard(path, name):
    path.write_text(f"{path.read_text()}needs_approval: [{name}]\n")


@pytest.mark.exhaustive
def test_the_sdk_streams_a_film_revises_it_and_decides_on_calls(tmp_path):
    folder = tmp_path / "course"
    copy_course(folder)
    (folder / ".env").write_text("STUDIO_MAX_DEPTH=9\n")
    guard(folder / "llm_config/director.yml", "scene_planner")

    with langgraph_dev(folder) as client:

        def send(thread, text=None, decision=None):
            given = {"input": {"messages": [{"role": "user", "content": text}]}}
            if decision:
                given = {"command": {"resume": {"decisions": [decision]}}}
            parts = list(client.runs.stream(thread, "film", stream_mode="messages-tuple", **given))
            assert not [part.data for part in parts if part.event == "error"]
            state = client.threads.get_state(thread)
            waiting = [action for each in state["interrupts"] for action in each["value"]["action_requests"]]
            return (
                "".join(part.data[0]["content"] for part in parts if part.event == "messages"),
                waiting,
                state,
            )

        def stored(thread):
            (row,) = [each for each in studio.list_runs(all_projects=True) if each.key == thread]
            return studio.load_run(row.thread_id)

        thread = client.threads.create()["thread_id"]
        _, (action,), _ = send(thread, "A lighthouse keeper's last night")
        assert action["name"] == "call_scene_planner_agent"
        film, waiting, state = send(thread, decision={"type": "approve"})
        assert not waiting and "## Schedule" in film
        assert film == state["values"]["messages"][-1]["content"] == stored(thread).text

        revised, waiting, state = send(thread, "Make the ending darker")
        while waiting:
            revised, waiting, state = send(thread, decision={"type": "approve"})
        assert revised == stored(thread).text != film and len(state["values"]["messages"]) == 4
        assert [each.agent for each in stored(thread).record.conversations].count("screenwriter") == 1

        edit = {"name": action["name"], "args": {"task": "Plan it all indoors."}}
        for decision, words in [
            ({"type": "edit", "edited_action": edit}, "Plan it all indoors."),
            ({"type": "reject", "message": "No money left."}, "No money left."),
        ]:
            thread = client.threads.create()["thread_id"]
            send(thread, "A lighthouse keeper's last night")
            send(thread, decision=decision)
            run = stored(thread)
            assert words in run.record.stored.as_json()
            assert ("scene_planner" in run.usage.by_agent) == (decision["type"] == "edit")


@pytest.mark.exhaustive
def test_the_starter_runs_there_on_a_model_over_http_and_its_own_database(tmp_path):
    folder, home = tmp_path / "desk", tmp_path / "home"
    write_starter(folder)
    try:
        with (
            Loopback() as model,
            langgraph_dev(
                folder, OPENAI_BASE_URL=model.url, STUDIO_DATABASE_URL="", STUDIO_HOME=str(home)
            ) as client,
        ):
            message = {"role": "user", "content": "Order A-1002 has not arrived"}
            state = client.runs.wait(
                client.threads.create()["thread_id"], "team", input={"messages": [message]}
            )
            assert "## Reply" in state["messages"][-1]["content"]
            assert "two wool blankets" in json.dumps(model.requests)
    finally:
        studio.storage.cluster.Cluster(home).stop()
