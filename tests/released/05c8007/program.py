"""A user's program that touches all that 05c8007 published. It passes on that release, and is never edited.

Run it in a folder of its own, with no key and an empty database.
"""

import asyncio
import io
import os
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

from langgraph.checkpoint.postgres import PostgresSaver
from pydantic import BaseModel

import studio
from studio import (
    Agency,
    Agent,
    ConfigError,
    DatabaseError,
    Explorer,
    Price,
    Run,
    RunFailed,
    ScriptedModel,
    SendMessage,
    StudioError,
    UnknownThread,
    Usage,
    UsageError,
    chat_model,
    checkpointer,
    delete_run,
    events,
    list_runs,
    load_run,
    run_main_agent,
    status,
    visualize_subagents,
)
from studio.cli import main
from studio.storage import programs
from studio.storage.cluster import Cluster
from studio.usage import ModelCall
from studio.views import diagrams, files, html, transcript, tree
from studio.views.live import LiveTree
from studio.workers import submit

call = ScriptedModel.call
TEAM = {
    "shared_instructions.md": "We sell boats.",
    "tools.py": '''
from pydantic import BaseModel
from studio import SendMessage

class Quote(BaseModel):
    price: int

class Briefing(SendMessage):
    deadline: str

def stock(boat: str) -> str:
    """How many are left."""
    return "three"
''',
    "lead.yml": """
name: lead
description: Leads.
system_prompt: Sell a boat.
model: openai:gpt-5.4-mini
temperature: 0.5
config: {max_tokens: 500}
entry: true
delegates_to: [pricer]
talks_to: [clerk]
send_message: tools.py:Briefing
max_history: 4000
references: true
""",
    "pricer.yml": "instructions: Price it.\noutput_type: tools.py:Quote\n",
    "clerk.yml": "system_prompt: Look it up.\nentry: true\nmemory: true\ntools: tools.py:stock\n",
}


def raised(kind, function, *arguments, **keys):
    try:
        function(*arguments, **keys)
    except kind as error:
        return error
    raise AssertionError(f"{function} did not raise {kind.__name__}")


def command(*arguments):
    """The exit code and the output of `studio ARGUMENTS`."""
    sys.argv, out = ["studio", *arguments], io.StringIO()
    with redirect_stdout(out):
        try:
            code = main()
        except SystemExit as stop:
            code = stop.code
    return code or 0, out.getvalue()


def write_team(folder, texts):
    Path(folder).mkdir()
    for name, text in texts.items():
        Path(folder, name).write_text(text)


def a_team_in_yaml():
    write_team("llm_config", TEAM)
    agency = Agency.load("llm_config")
    assert set(agency.entries) == {"lead", "clerk"} and set(agency.agents) == {"lead", "clerk", "pricer"}
    assert "understudy" in status() and "understudy" in status(agency)
    run = agency.run("Sell the Petrel", recipient_agent="lead")
    assert isinstance(run, Run) and (run.state, run.waiting, run.final_output) == ("done", [], run.text)
    assert set(run.usage.by_agent) == set(agency.agents)
    state = agency.graph("lead").get_state({"configurable": {"thread_id": run.thread_id}})
    assert state.values["messages"][0].content == "Sell the Petrel"
    own_server = "system_prompt: Work.\nbase_url: http://127.0.0.1:9/v1\napi_key_env: BOAT_KEY\n"
    write_team("remote", {"far.yml": own_server})
    far = Agency.load("remote").agents["far"]
    assert (far.base_url, far.api_key_env) == ("http://127.0.0.1:9/v1", "BOAT_KEY")
    return agency, run


def usage_and_views(agency, run):
    usage, record = run.usage, run.record
    assert isinstance(usage, Usage) and isinstance(usage.model_calls[0], ModelCall)
    assert usage.calls and usage.input_tokens and usage.output_tokens and usage.cached_tokens == 0
    assert usage.cost(Price(input=1e6, cached=0, output=0)) == usage.input_tokens
    assert usage.cost({"understudy": Price(0, 1e6)}) == usage.output_tokens
    assert [each.label for each in record.conversations] == ["user->lead", "lead->clerk"]
    for drawn in (tree.tree, transcript.transcript, html.page, diagrams.sequence):
        assert "pricer" in drawn(record)
    assert "stock" in diagrams.team_tree(agency) and "stock" in diagrams.team_graph(agency)
    assert [path.suffix for path in files.write(record, "out", html=True)] == [".md", ".html"]
    explorer = Explorer(agency, thread_id=run.thread_id)
    explorer.ask("And the Tern?")
    assert explorer.wait(60)
    explorer.select("clerk")
    explorer.refresh()
    explorer.wait()
    assert explorer.record.state == "done" and explorer.record.usage.calls > usage.calls
    assert all(callable(getattr(explorer, name)) for name in ("resume", "stop", "show"))


def approval_and_events():
    def pay(amount: int) -> str:
        return f"paid {amount}"

    replies = [
        ScriptedModel.fault(503, "Busy."),
        call("pay", amount=5),
        "Paid.",
        call("pay", amount=6),
        "No.",
    ]
    model = ScriptedModel(replies)
    agency = Agency(Agent("cashier", "Pay.", model=model, tools=[pay], needs_approval=[pay]))
    with LiveTree() as live:
        for event in (seen := list(agency.stream("Pay five", tokens=False))):
            live.feed(event)
    (waiting,) = (run := seen[-1].run).waiting
    assert (waiting.agent, waiting.tool, waiting.arguments) == ("cashier", "pay", {"amount": 5})
    seen += agency.stream(None, run.thread_id, approve=True, call=waiting.call_id)
    fields = {
        events.Started: ("started", "task", "parent_task_id", "stateless"),
        events.Tokens: ("tokens", "text"),
        events.Retry: ("retry", "reason"),
        events.Usage: ("usage", "call"),
        events.ToolCall: ("tool_call", "call_id", "tool", "arguments"),
        events.ToolResult: ("tool_result", "call_id", "tool", "text", "failed"),
        events.Report: ("report", "text", "failed"),
        events.Paused: ("paused", "call_id", "tool", "arguments"),
        events.Finished: ("finished", "run"),
    }
    assert set(map(type, seen)) == set(fields) and events.Waiting.type == "waiting"
    for event in seen:
        kind, *names = fields[type(event)]
        assert event.type == kind and isinstance(event, events.Event)
        assert all(hasattr(event, name) for name in ("agent", "thread_id", "task_id", *names))
    assert agency.run("Pay six", thread_id=run.thread_id).state == "paused"
    assert agency.resume(run.thread_id, reject="Too much.").text == "No."
    assert "Too much." in model.requests[-1]["messages"][-1]["content"]


def failures():
    faulty = [ScriptedModel.raw_call("nothing", "{", id=None), ScriptedModel.fault(401)]
    agency = Agency(Agent(name="solo", system_prompt="Work.", model=ScriptedModel(faulty)))
    error = raised(RunFailed, agency.run, "Go")
    assert load_run(error.thread_id).state == "failed"
    mended = agency.but(solo={"model": ScriptedModel([ScriptedModel.reply("Done.", finish_reason="stop")])})
    assert asyncio.run(mended.aresume(error.thread_id)).final_output == "Done."
    assert list_runs(limit=1)[0].thread_id == error.thread_id
    delete_run(error.thread_id)
    raised(UnknownThread, load_run, error.thread_id)
    raised(ConfigError, Agent, "solo", "Work.", temprature=1)
    raised(UsageError, agency.run, " ")
    kinds = (RunFailed, DatabaseError, UsageError, ConfigError, UnknownThread)
    assert [kind.exit_code for kind in kinds if issubclass(kind, StudioError)] == [1, 1, 2, 2, 2]


async def flows_and_async():
    class Briefing(SendMessage):
        deadline: str

    class Plan(BaseModel):
        days: int

    ceo, dev = Agent("CEO", instructions="Lead."), Agent("Developer", "Build.", output_type=Plan)
    assert Agency([ceo, dev, [ceo, dev]]).entries == ["CEO", "Developer"]
    company = Agency(
        ceo,
        dev,
        communication_flows=[(ceo, dev)],
        shared_instructions="Hi.",
        send_message_tool_class=Briefing,
    )
    assert isinstance((await company.get_response("Plan it", recipient_agent=dev)).final_output, Plan)
    assert company.get_response_sync("Build it", recipient_agent=ceo).thread_id == company.thread_id
    assert [event.type async for event in company.get_response_stream("Again")][-1] == "finished"
    run = await Agency(agents=[ceo.but(temperature=1)]).arun("Hello")
    assert [event.type async for event in Agency(ceo).astream("More", run.thread_id)][0] == "started"
    thread_id = (await run_main_agent("Sell the Petrel")).split()[2]
    await visualize_subagents(thread_id, out="shown")
    assert Path("shown", f"{thread_id}.md").exists()


def by_hand():
    assert chat_model("lead", temperature=0).invoke("Hello").content and chat_model().invoke("Hi").content
    assert isinstance(checkpointer(), PostgresSaver)
    assert any((folder / "initdb").exists() for folder in programs.candidates(Cluster().home))
    assert set(studio.__all__) <= set(dir(studio))


def command_line():
    for arguments in (["--version"], ["check", "--config", "llm_config", "--ping"], ["db", "status"]):
        assert command(*arguments)[0] == 0
    code, out = command("--debug", "run", "Sell the Petrel", "--to", "lead")
    thread_id = out.split()[2]
    assert code == 0 and out.startswith(f"Thread id: {thread_id}\nContent: ")
    assert command("run", "And the Tern?", thread_id)[0] == command("resume", thread_id)[0] == 0
    assert command("visualize", thread_id, "--out", "pages", "--html")[0] == 0
    assert Path("pages", f"{thread_id}.html").exists() and thread_id in command("threads")[1]
    assert [command("delete", thread_id)[0] for _ in range(2)] == [0, 2]
    assert command("init", "desk")[0] == 0 and Path("desk/test_team.py").exists()

    editor = "system_prompt: Publish.\ndelegates_to: printer\nneeds_approval: printer\n"
    write_team("press", {"editor.yml": editor, "printer.yml": "system_prompt: Print."})
    for decision in (["--approve"], ["--reject", "No."]):
        code, out = command("run", "News", "--config", "press")
        run = load_run(out.split()[2])
        which = ["--call", run.waiting[0].call_id]
        assert (code, command("resume", run.thread_id, "--config", "press", *decision, *which)[0]) == (3, 0)
    refused = "Agent('a', 'A.', model=ScriptedModel([ScriptedModel.fault(401)]))"
    Path("team.py").write_text(f"from studio import *\nagency = Agency({refused})")
    assert command("run", "Go", "--config", "team.py:agency")[0] == 1


def queue(agency):
    first = submit(agency, "Sell the Petrel", recipient_agent="lead")
    code, out = command("submit", "And the Tern?", first, "--config", "llm_config", "--to", "clerk")
    assert (code, load_run(first).state) == (0, "queued") and first in out
    with subprocess.Popen([sys.executable, "-m", "studio", "worker", "--concurrency", "2"]) as worker:
        try:
            deadline = time.monotonic() + 60
            while load_run(first).state != "done" and time.monotonic() < deadline:
                time.sleep(0.2)
        finally:
            worker.terminate()
    assert (worker.returncode, load_run(first).state) == (0, "done")


if __name__ == "__main__":
    os.environ["STUDIO_UNDERSTUDY_DELAY"] = "0"
    team, film = a_team_in_yaml()
    usage_and_views(team, film)
    approval_and_events()
    failures()
    asyncio.run(flows_and_async())
    by_hand()
    command_line()
    queue(team)
    print("All is as it was.")
