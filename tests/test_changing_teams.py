"""A team can change while it has runs, and a worker never plays a job on an older one."""

import subprocess
import sys
from pathlib import Path

import pytest
from langgraph.types import interrupt

import studio
from studio import Agency, ConfigError
from studio.workers import queue_name, submit
from tests.scripts import agent, call, echo, message, results, said
from tests.test_workers import reaches, state, until, working

TOOLS = '''
def publish() -> str:
    """Publish."""
    open("published.txt", "w").close()
    return "Published."
'''
EDITOR = "system_prompt: Edit.\nmodel: understudy\ntools: tools.py:publish\n"


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch, fresh_database, capsys):
    """All that a worker in this process has said so far."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.1")
    Path("llm_config").mkdir()
    Path("llm_config/tools.py").write_text(TOOLS)
    Path("llm_config/editor.yml").write_text(EDITOR)
    lines = []
    return lambda: lines.append(capsys.readouterr().err) or "".join(lines)


def test_a_running_worker_reads_its_team_again_for_a_job_that_was_sent_to_a_newer_one():
    with working(Agency.load()):
        Path("llm_config/editor.yml").write_text(f"{EDITOR}needs_approval: publish")
        thread_id = submit(Agency.load(), "News")
        until(lambda: state(thread_id) in ("paused", "done"))
    assert not Path("published.txt").exists()


@pytest.mark.parametrize(
    ("change", "worker_first"),
    [
        ({"needs_approval": "publish"}, True),
        ({"needs_approval": "publish"}, False),
        ({"check_output": lambda text: True}, False),
        ({"system_prompt": "Edit with care."}, True),
    ],
)
@pytest.mark.exhaustive
def test_a_worker_that_cannot_catch_up_leaves_the_job_for_one_that_can(change, worker_first, log):
    old = Agency.load().but()
    new = old.but(editor=change)
    thread_id = None if worker_first else submit(new, "News")
    with working(old):
        until(lambda: "Working on the queue" in log())
        thread_id = thread_id or submit(new, "News")
        until(lambda: log().count("sent to a newer team") > 6 or state(thread_id) == "done")
    assert state(thread_id) == "queued" and not Path("published.txt").exists()
    with working(new):
        reaches("paused" if "needs_approval" in change else "done", thread_id)


def test_a_newer_worker_plays_a_job_that_was_sent_to_an_older_team():
    thread_id = submit(Agency.load(), "News")
    with working(Agency.load().but(editor={"needs_approval": "publish"})):
        reaches("paused", thread_id)


def test_once_a_guard_is_taken_out_again_a_new_message_takes_the_waiting_job_along():
    plain = Agency.load().but()
    thread_id = submit(plain.but(editor={"needs_approval": "publish"}), "News")
    with working(plain):
        reaches("done", submit(plain, "More", thread_id))


def test_a_worker_names_the_runs_that_are_left_on_the_teams_old_queue(log, monkeypatch):
    thread_id, old_queue = submit(Agency.load(), "News"), queue_name(Agency.load())
    Path("llm_config/editor.yml").write_text(f"{EDITOR}delegates_to: checker")
    Path("llm_config/checker.yml").write_text("system_prompt: Check.\nmodel: understudy")
    with working(Agency.load()):
        until(lambda: "Working on the queue" in log())
    assert thread_id in log() and f"STUDIO_QUEUE={old_queue}" in log()
    monkeypatch.setenv("STUDIO_QUEUE", old_queue)
    with working(Agency.load()):
        reaches("done", thread_id)


ASK = call("call_helper_agent", task="Help.")


@pytest.mark.parametrize("successor", [[], ["aide"]], ids=["removed", "renamed"])
@pytest.mark.parametrize(("link", "first"), [("delegates_to", ASK), ("talks_to", message("helper", "Help."))])
def test_a_finished_conversation_goes_on_without_a_helper_that_it_had(link, first, successor):
    run = Agency(agent("boss", [first, "Done."], **{link: agent("helper", echo, memory=True)})).run("Go")
    boss = agent("boss", [first, "Alone."], **{link: [agent(name, echo) for name in successor]})
    run = Agency(boss).run("More", run.thread_id)
    assert run.text == "Alone." and said(boss, "user") == ["Go", "More"]
    assert [each.agent for each in run.record.conversations] == ["boss", "helper"]


def test_and_without_the_agent_that_it_was_handed_to():
    run = Agency(agent("desk", [call("transfer_to_billing")], hands_off_to=agent("billing", "Paid."))).run(
        "Go"
    )
    assert Agency(agent("desk", "Hello.")).run("More", run.thread_id).text == "Hello."


def test_and_with_an_entry_that_has_been_renamed():
    run = Agency.load().run("News")
    Path("llm_config/editor.yml").rename("llm_config/chief.yml")
    [conversation] = Agency.load().run("More", run.thread_id).record.conversations
    assert conversation.agent == "chief" and [each.kind for each in conversation.messages].count("task") == 2
    with pytest.raises(ConfigError, match="needs chief, which this team lacks"):
        Agency(agent("stranger", echo)).run("Mine now", run.thread_id)


@pytest.mark.parametrize("waits_for", ["approval", "two approvals", "an answer", "the helper itself"])
@pytest.mark.parametrize(("link", "first"), [("delegates_to", ASK), ("talks_to", message("helper", "Help."))])
def test_a_run_that_is_paused_in_a_helper_who_is_gone_can_be_rejected(waits_for, link, first):
    def pay() -> str:
        return interrupt("How much?")

    calls = [call("pay")] * (1 + (waits_for == "two approvals"))
    helper = agent("helper", [calls], tools=pay, needs_approval=[pay] * ("approval" in waits_for))
    guarded = ["helper"] * (waits_for == "the helper itself")
    run = Agency(agent("boss", [first], needs_approval=guarded, **{link: helper})).run("Go")
    boss = agent("boss", ["Sorry."], **{link: agent("aide", echo)})
    with pytest.raises(ConfigError, match="reject a waiting call"):
        Agency(boss).resume(run.thread_id, approve=True, call=run.waiting[0].call_id)
    assert Agency(boss).resume(run.thread_id, reject="Gone.", call=run.waiting[0].call_id).text == "Sorry."
    assert results(boss)[0].startswith("Error") and not studio.load_run(run.thread_id).waiting


GRAPH = """
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

def publish(state):
    return {"messages": [("ai", "Published.")]}

graph = StateGraph(MessagesState).add_node(publish).add_edge(START, "publish")
"""


def test_a_worker_catches_up_with_an_edit_inside_a_graph():
    Path("llm_config/editor.yml").write_text("graph: tools.py:graph")
    Path("llm_config/tools.py").write_text(GRAPH)
    with working(Agency.load()):
        Path("llm_config/tools.py").write_text(GRAPH.replace('"Published."', 'interrupt("May I?")'))
        reaches("paused", submit(Agency.load(), "News"))


@pytest.mark.exhaustive
def test_and_with_a_comment_that_another_process_has_seen(log):
    with working(Agency.load()):
        until(lambda: "Working on the queue" in log())
        Path("llm_config/tools.py").write_text(TOOLS.replace('"Published."', '"Published."  # at once'))
        printed = subprocess.check_output([sys.executable, "-m", "studio", "submit", "News"], text=True)
        reaches("done", printed.split()[2])


def test_the_guard_of_a_helper_that_was_renamed_holds_no_job_back(monkeypatch):
    monkeypatch.setenv("STUDIO_QUEUE", "desk")

    def team(name):
        return Agency(agent("boss", ["Alone."], delegates_to=agent(name, echo), needs_approval=name))

    thread_id = submit(team("clerk"), "Go")
    with working(team("cashier")):
        reaches("done", thread_id)
