"""LangChain's middleware on a supervisor. One script runs here and under `create_agent`, to be compared."""

import asyncio
import operator
import threading
from typing import Annotated, NotRequired

import pytest
from langchain.agents import create_agent
from langchain.agents import middleware as lc
from langchain.chat_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

import studio
from studio import Agency, Agent, ConfigError, RunFailed, ScriptedModel
from studio.views.html import page
from studio.views.transcript import transcript
from tests.loopback import assert_valid
from tests.scripts import agent, call, echo, fault, raw_call, reply, results, sent

MAIL = "ann@example.com"
REPORT = f"Write to {MAIL}. " + "The tide turns at six. " * 20
CONTEXT = {"name": "Ann"}


def ask(number):
    return raw_call("call_clerk_agent", {"task": f"Task {number}"}, f"id{number}")


def look(number):
    return raw_call("look", {"port": f"Port {number}"}, f"id{number}")


def flaky_tool():
    tries = []

    def look(port: str) -> str:
        """Look at a port."""
        tries.append(port)
        if port == "Port 9" and len(tries) < 3:
            raise ConnectionError("No line")
        return f"{port} is calm."

    return look


def play_here(model, middleware, messages):
    clerk = agent("clerk", lambda _: REPORT)
    lead = Agent("lead", "Lead.", model=model, tools=flaky_tool(), delegates_to=clerk, middleware=middleware)
    runs = []
    for message in messages:  # a new agency each time, so that only what is stored is remembered
        runs.append(Agency(lead).run(message, runs[0].thread_id if runs else None, context=CONTEXT))
    return runs


def play_there(model, middleware, messages):
    clerk = (
        Agency(Agent("lead", "Lead.", delegates_to=agent("clerk", echo))).roles["lead"].schemas[0]["function"]
    )
    keys = {"name": clerk["name"], "description": clerk["description"], "args_schema": clerk["parameters"]}
    tools = [flaky_tool(), StructuredTool(func=lambda task: REPORT, **keys)]
    graph = create_agent(
        model, tools, system_prompt="Lead.", middleware=middleware, checkpointer=InMemorySaver()
    )
    config = {"configurable": {"thread_id": "1"}}
    return [graph.invoke({"messages": [it]}, config, context=CONTEXT)["messages"][-1].text for it in messages]


class Notes(lc.AgentState):
    seen: NotRequired[Annotated[list[str], operator.add]]


class Diary(lc.AgentMiddleware):
    """A user's own, with every hook, a state with a reducer, and no async form."""

    state_schema = Notes

    def before_agent(self, state, runtime):
        return {"seen": ["task"], "messages": [SystemMessage(f"It is {runtime.context['name']} who asks.")]}

    def before_model(self, state, runtime):
        return {"seen": ["step"]}

    def wrap_model_call(self, request, handler):
        prompt = SystemMessage(f"So far: {request.state['seen']}")
        response = handler(request.override(system_message=prompt, model_settings={"temperature": 0.3}))
        return lc.ExtendedModelResponse(response, Command(update={"seen": ["asked"]}))

    def wrap_tool_call(self, request, handler):
        arguments = {key: value.upper() for key, value in request.tool_call["args"].items()}
        result = handler(request.override(tool_call=request.tool_call | {"args": arguments}))
        return result.model_copy(update={"content": result.content[:20]})

    @lc.hook_config(can_jump_to=["model"])
    def after_model(self, state, runtime):
        if state["messages"][-1].text == "Maybe.":
            return {"messages": [("user", "Be sure.")], "jump_to": "model"}
        return None

    def after_agent(self, state, runtime):
        return {"messages": [AIMessage(state["messages"][-1].text + " Signed.")]}


@lc.dynamic_prompt
def greeting(request):
    return f"Serve {request.runtime.context['name']}, at message {len(request.messages)}."


LONG = [ask(1), ask(2), look(3), "One.", ask(4), ask(5), "Two."]
NO_WAIT = {"initial_delay": 0, "jitter": False}
# For each case: the middleware, made from a second model; the lead's script; and that second model's.
CASES = {
    "summarisation": (
        lambda other: lc.SummarizationMiddleware(other, trigger=("messages", 5), keep=("messages", 2)),
        LONG,
        [f"Summary {number}" for number in range(9)],
    ),
    "context editing": (
        lambda _: lc.ContextEditingMiddleware(edits=[lc.ClearToolUsesEdit(trigger=150, keep=1)]),
        LONG,
        [],
    ),
    "PII": (
        lambda _: lc.PIIMiddleware("email", apply_to_output=True, apply_to_tool_results=True),
        [ask(1), f"Mail {MAIL}.", ask(2), "Two."],
        [],
    ),
    "model fallback": (lc.ModelFallbackMiddleware, [fault(503), "One.", fault(401)], [ask(1), "Two."]),
    "model retry": (
        lambda _: lc.ModelRetryMiddleware(max_retries=4, **NO_WAIT),
        [*[fault(503)] * 4, ask(1), "One.", "Two."],
        [],
    ),
    "tool retry": (lambda _: lc.ToolRetryMiddleware(**NO_WAIT), [look(9), "One.", "Two."], []),
    "tool retry that gives up": (
        lambda _: lc.ToolRetryMiddleware(max_retries=1, **NO_WAIT),
        [look(9), "One.", "Two."],
        [],
    ),
    "model call limit": (
        lambda _: lc.ModelCallLimitMiddleware(run_limit=2, thread_limit=3),
        [ask(1), ask(2), ask(3)],
        [],
    ),
    "tool call limit": (
        lambda _: lc.ToolCallLimitMiddleware(run_limit=1),
        [[ask(1), look(2)], ask(3), "One.", ask(4), "Two."],
        [],
    ),
    "tool call limit that ends": (
        lambda _: lc.ToolCallLimitMiddleware(tool_name="look", thread_limit=1, exit_behavior="end"),
        [look(1), look(2), ask(3), "Two."],
        [],
    ),
    "tool selection": (
        lambda other: lc.LLMToolSelectorMiddleware(model=other),
        [ask(1), "One.", "Two."],
        ['{"tools": ["call_clerk_agent"]}', '{"tools": ["look"]}', '{"tools": []}'],
    ),
    "dynamic prompt": (lambda _: greeting, LONG, []),
    "a user's own": (lambda _: Diary(), [[ask(1), look(2)], "Maybe.", "One.", "Two."], []),
}
MESSAGES = [f"I am {MAIL}", "And again"]


@pytest.mark.parametrize("case", CASES)
def test_the_model_is_sent_what_create_agent_sends(case):
    make, script, others = CASES[case]
    models = {where: (ScriptedModel(script), ScriptedModel(others)) for where in (play_here, play_there)}
    runs, answers = (play(lead, [make(other)], MESSAGES) for play, (lead, other) in models.items())
    for ours, theirs in zip(*models.values(), strict=True):
        assert ours.requests == theirs.requests
        for request in ours.requests:
            assert_valid(request)
    assert [run.text for run in runs] == answers

    record, lead, other = runs[-1].record, *models[play_here]
    assert [each.text for each in record.entries[0].messages if each.kind == "task"] == MESSAGES
    faults = sum(not isinstance(each, str | list) and "Fault" in type(each).__name__ for each in script)
    assert record.usage.by_agent["lead"].calls == len(lead.requests) + len(other.requests) - faults


@pytest.mark.parametrize("case", ["summarisation", "model call limit", "tool call limit", "a user's own"])
def test_a_saved_run_replays_offline_and_then_goes_on_as_its_source_would(case, tmp_path):
    make, script, _ = CASES[case]
    lead, other = ScriptedModel([*script, "Three.", "Three."]), ScriptedModel(lambda _: "A summary")
    clerk = agent("clerk", lambda _: REPORT)
    keys = {"model": lead, "tools": flaky_tool(), "delegates_to": clerk, "middleware": make(other)}
    agency = Agency(Agent("lead", "Lead.", **keys))
    source = agency.run(MESSAGES[1], agency.run(MESSAGES[0], context=CONTEXT).thread_id)
    asked = len(lead.requests)
    again = agency.retake(source.save(tmp_path / "run.json"), offline=True, context=CONTEXT)
    assert (again.text, again.usage.calls, len(lead.requests)) == (source.text, 0, asked)

    assert agency.run("More", source.thread_id).text == agency.run("More", again.thread_id).text
    assert len(lead.requests) == asked or lead.requests[-1] == lead.requests[-2]


def test_a_retake_notices_an_edit_to_the_middleware_or_a_new_context():
    def team(*middleware):
        return Agency(agent("lead", echo, middleware=middleware))

    source = team(greeting, lc.PIIMiddleware("email")).run("Go", context=CONTEXT)
    assert team(greeting, lc.PIIMiddleware("email")).retake(source).usage.calls == 0
    assert team(greeting, lc.PIIMiddleware("email")).retake(source, context={"name": "Bo"}).usage.calls == 1
    assert team(greeting, lc.PIIMiddleware("email", strategy="mask")).retake(source).usage.calls == 1
    assert team().retake(source).usage.calls == 1


def test_the_views_show_a_summary_and_what_it_stands_for():
    make, script, others = CASES["summarisation"]
    run = play_here(ScriptedModel(script), [make(ScriptedModel(others))], MESSAGES)[-1]
    first = run.record.entries[0].messages[0]
    assert (first.text, first.dropped_at) == (MESSAGES[0], 7)
    for view in (transcript(run.record), page(run.record)):
        assert "Summary 0" in view and "From message 7 on, the model no longer read this." in view


def test_a_redacted_text_reaches_neither_a_verdict_nor_the_stream_nor_a_filled_section():
    script = [call("call_clerk_agent", task="Go"), '{"decision": "approve"}', f"## B\nAsk {MAIL}"]
    middleware = [lc.PIIMiddleware("email", apply_to_output=True), greeting]
    keys = {"sections": ["A", "B"], "reviews": {"clerk": "It is kind."}, "middleware": middleware}
    lead = agent("lead", script, delegates_to=agent("clerk", [f"## A\n{MAIL}"]), **keys)
    *events, last = Agency(lead).stream("Go", context=CONTEXT)
    verdict = lead.model.requests[1]["messages"]
    assert "It is kind." in verdict[0]["content"] and "[REDACTED_EMAIL]" in verdict[1]["content"]
    streamed = "".join(each.text for each in events if each.type == "tokens" and each.agent == "lead")
    assert streamed == last.run.text == "## A\n[REDACTED_EMAIL]\n\n## B\nAsk [REDACTED_EMAIL]"


def test_a_prompt_made_at_run_time_keeps_the_shared_instructions_and_the_contracts():
    lead = agent("lead", ["## A\na"], sections="A", middleware=greeting)
    Agency(lead, shared_instructions="You are lead. Be kind.").run("Go", context=CONTEXT)
    start = "You are lead. Be kind.\n\nServe Ann, at message 1.\n\nThe sections of your report are"
    assert sent(lead)[0]["content"].startswith(start)


def test_a_due_call_is_offered_though_middleware_hides_it_and_no_other_is():
    hide = lc.wrap_model_call(lambda request, handler: handler(request.override(tools=[])))
    keys = {"tools": flaky_tool(), "delegates_to": agent("clerk", echo), "must_call": "clerk"}
    lead = agent("lead", [ask(1), "Done."], middleware=hide, **keys)
    assert Agency(lead).run("Go").state == "done"
    offered = [[it["function"]["name"] for it in each.get("tools", ())] for each in lead.model.requests]
    assert offered == [["call_clerk_agent"], []]


def test_an_answer_that_was_cut_off_goes_back_whatever_middleware_adds_to_it():
    lead = agent("lead", [reply("The tide is", finish_reason="length"), "Six."], middleware=Diary())
    assert Agency(lead).run("Go", context=CONTEXT).text == "Six. Signed."


def test_a_hook_that_jumps_for_ever_stops_the_run():
    again = lc.before_model(can_jump_to=["model"])(lambda *_: {"jump_to": "model"})
    with pytest.raises(RunFailed, match="for ever"):
        Agency(agent("lead", echo, middleware=again)).run("Go")


def test_a_blocked_message_stops_its_turn_and_not_the_conversation():
    lead = agent("lead", echo, middleware=lc.PIIMiddleware("email", strategy="block"))
    with pytest.raises(RunFailed, match=r"its PIIMiddleware\[email\] raised .*PIIDetectionError") as stop:
        Agency(lead).run(MAIL)
    for message in ("Never mind", "Again"):
        assert Agency(lead).run(message, stop.value.thread_id).text == f"did {message}"
    assert MAIL not in str(lead.model.requests)


def test_an_answer_made_of_a_failure_or_at_a_limit_is_incomplete_and_a_plain_failure_stops_the_run():
    retry = lc.ModelRetryMiddleware(max_retries=0)
    run = Agency(agent("lead", [fault(503)], middleware=retry)).run("Go")
    assert run.state == "incomplete" and "failing or busy" in run.unmet[0].reason

    keys = {"delegates_to": [agent(it, echo) for it in "ab"], "must_call": ["a", "b"]}
    lead = agent("lead", [call("call_a_agent", task="x")], **keys)
    run = Agency(lead.but(middleware=lc.ModelCallLimitMiddleware(run_limit=1))).run("Go")
    assert (run.state, run.unmet[0].reason) == ("incomplete", "It must call b, and has not.")

    with pytest.raises(RunFailed, match="refused the key"):
        Agency(agent("lead", [fault(401)], middleware=greeting)).run("Go", context=CONTEXT)


def test_a_call_that_a_limit_blocks_is_not_put_to_a_person():
    limit = lc.ToolCallLimitMiddleware(run_limit=0)
    lead = agent("lead", [look(1), "Done."], tools=flaky_tool(), needs_approval="look", middleware=limit)
    assert Agency(lead).run("Go").state == "done" and results(lead)[0].startswith("Tool call limit")


def test_the_understudy_runs_no_tool_though_middleware_has_asked_a_model_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # away from the course, which allows it
    selector = lc.LLMToolSelectorMiddleware(model=ScriptedModel(lambda _: '{"tools": ["look"]}'))
    run = Agency(Agent("lead", "Lead.", tools=flaky_tool(), middleware=selector)).run("Look at Brest")
    assert "does not let the understudy run" in transcript(run.record)


def test_a_tool_that_has_timed_out_is_not_tried_again_while_it_may_still_run():
    tries = []

    async def slow() -> str:
        tries.append(1)
        return await asyncio.sleep(60, "Late.")

    keys = {"tools": slow, "tool_timeout": 0.2, "middleware": lc.ToolRetryMiddleware(**NO_WAIT)}
    assert "did not finish" in Agency(agent("lead", [call("slow"), echo], **keys)).run("Go").text
    assert tries == [1]


def test_a_stateless_agent_has_middleware_too_and_yaml_names_it(tmp_path):
    code = "from langchain.agents.middleware import PIIMiddleware\nguards = [PIIMiddleware('email')]"
    (tmp_path / "parts.py").write_text(code)
    (tmp_path / "lead.yml").write_text("system_prompt: Lead.\ndelegates_to: clerk")
    (tmp_path / "clerk.yml").write_text("system_prompt: File.\nmiddleware: parts.py:guards")
    script = ScriptedModel([call("call_clerk_agent", task=MAIL), echo])
    agency = Agency.load(tmp_path).but(lead={"model": script}, clerk={"model": ScriptedModel(echo)})
    assert agency.run("Go").text == "did did [REDACTED_EMAIL]"


def test_a_hook_around_a_tool_may_ask_a_person_and_a_pause_below_passes_through_a_sync_one():
    @lc.wrap_tool_call
    def confirm(request, handler):
        assert interrupt("Sure?") == "yes"
        return handler(request)

    clerk = agent("clerk", [look(1), "Seen."], tools=flaky_tool(), needs_approval="look")
    agency = Agency(agent("lead", [ask(2), echo], delegates_to=clerk, middleware=confirm))
    run = agency.run("Go")
    assert [each.question for each in run.waiting] == ["Sure?"]
    run = agency.resume(run.thread_id, answer="yes")
    assert [each.tool for each in run.waiting] == ["look"]
    agency.resume(run.thread_id, approve=True)  # the hook runs again from its first line, so it asks again
    assert agency.resume(run.thread_id, answer="yes").text.endswith("Seen.")


def test_stopping_a_run_stops_the_work_inside_a_sync_hook():
    began, ended = threading.Event(), threading.Event()

    async def slow(_):
        began.set()
        try:
            await asyncio.sleep(60)
        finally:
            ended.set()

    passing = lc.wrap_model_call(lambda request, handler: handler(request))
    stream = Agency(agent("lead", slow, middleware=passing)).stream("Go")
    next(stream)
    assert began.wait(30)
    stream.close()
    assert ended.wait(30)


def test_a_reply_that_a_hook_rewrites_is_streamed_again_and_a_cut_call_still_does_not_run():
    @lc.wrap_model_call
    async def shout(request, handler):
        [message] = (await handler(request)).result
        return message.model_copy(update={"content": message.text.upper()})

    script = [reply("so", [look(1)], finish_reason="length"), "calm"]
    lead, shown = agent("lead", script, tools=flaky_tool(), middleware=shout), ""
    for event in Agency(lead).stream("Go"):
        shown = "" if event.type == "retry" else shown + (event.text if event.type == "tokens" else "")
    assert shown == event.run.text == "CALM" and "cut off" in results(lead)[0]


def test_middleware_brings_its_tools_and_counts_against_the_budget(tmp_path):
    (tmp_path / "tide.txt").write_text("six")
    search = lc.FilesystemFileSearchMiddleware(root_path=str(tmp_path))
    lead = agent("lead", [call("glob_search", pattern="*.txt"), "Found."], middleware=search)
    assert Agency(lead).run("Go").text == "Found." and "tide.txt" in sent(lead)[-1]["content"]

    selector = lc.LLMToolSelectorMiddleware(model=ScriptedModel(lambda _: '{"tools": []}'))
    lead = agent("lead", echo, tools=flaky_tool(), middleware=selector)
    with pytest.raises(RunFailed, match="budget of 1 model calls"):
        Agency(lead).run("Go", budget=studio.Budget(calls=1))
    assert lead.model.requests == []


class Holder(lc.AgentState):
    model: BaseChatModel


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: lc.HumanInTheLoopMiddleware({"look": True}), "needs_approval"),
        (lc.TodoListMiddleware, "graph="),
        (lc.ShellToolMiddleware, "graph="),
        (lambda: lc.PIIMiddleware, "no instance"),
        (lambda: echo, "no instance"),
        (lambda: lc.before_model(state_schema=Holder)(lambda *_: None), "not JSON data"),
        (lambda: lc.before_model(can_jump_to=["tools"])(lambda *_: None), "jump to tools"),
    ],
)
def test_middleware_that_cannot_work_is_refused_when_the_team_is_built(make, cause):
    with pytest.raises(ConfigError, match=cause):
        Agency(agent("lead", echo, middleware=make()))
