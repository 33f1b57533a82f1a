import asyncio
import re

import pytest

from studio import Agency, RunFailed
from tests.scripts import again, agent, call, echo, fault, raw_call, reply, results, said, sent, thread_in

WORKER = "call_worker_agent"


def team(*replies, **keys):
    worker = agent("worker", echo, memory=True)
    return agent("boss", replies, delegates_to=[worker], **keys), worker


def test_a_revision_resumes_the_same_conversation():
    boss, worker = team(call(WORKER, task="draft"), again(WORKER, "revise"), "done")
    run = Agency(boss).run("secret brief")
    first, second = results(boss)
    child = re.fullmatch(rf"Thread id: ({run.thread_id}-worker-[0-9a-f]{{8}})\nContent: did draft", first)[1]
    assert second == f"Thread id: {child}\nContent: did revise"
    assert [m["content"] for m in sent(worker)] == ["You are worker.", "draft", "did draft", "revise"]
    state = Agency(boss).graph().get_state({"configurable": {"thread_id": run.thread_id}})
    assert state.values["spawned"] == {child: "worker"}


def test_a_stateless_agent_takes_a_task_alone_and_keeps_nothing():
    leaf = agent("leaf", echo)
    calls = [call("call_leaf_agent", task="a"), call("call_leaf_agent", task="b"), "done"]
    boss = agent("boss", calls, delegates_to=leaf)
    run = Agency(boss).run("go")
    assert list(boss.model.requests[0]["tools"][0]["function"]["parameters"]["properties"]) == ["task"]
    assert results(boss) == ["did a", "did b"]
    assert said(leaf, "user") == ["b"]
    assert len(run.record.conversations) == 1


@pytest.mark.parametrize("nothing", ["None", "null", "", " NULL ", None])
def test_a_thread_id_that_means_nothing_starts_a_conversation(nothing):
    boss, _ = team(call(WORKER, task="draft", thread_id=nothing), "done")
    Agency(boss).run("go")
    assert results(boss)[0].endswith("Content: did draft")


def test_an_id_that_is_invented_or_not_this_conversations_is_refused_with_the_valid_ones():
    stranger, _ = team(call(WORKER, task="private"), "done")
    other_run = Agency(stranger).run("go").record.conversations[1].thread_id
    worker, editor = agent("worker", echo, memory=True), agent("editor", echo, memory=True)

    def misuse(request):
        own = thread_in(request)
        wrong = [own[:-8] + "0" * 8, other_run, own[:16], "../../x"]
        return [
            *(call(WORKER, task="x", thread_id=each) for each in wrong),
            call("call_editor_agent", task="x", thread_id=own),
        ]

    boss = agent("boss", [call(WORKER, task="draft"), misuse, "done"], delegates_to=[worker, editor])
    run = Agency(boss).run("go")
    own = run.record.conversations[1].thread_id
    assert all(text.startswith("Error:") and f"Valid ids: {own}." in text for text in results(boss)[1:5])
    assert "Valid ids: none yet" in results(boss)[5]
    assert (len(worker.model.requests), editor.model.requests, len(run.record.conversations)) == (1, [], 2)


def test_calls_in_one_reply_run_at_the_same_time():
    barrier = asyncio.Barrier(3)

    async def meet(request):
        await asyncio.wait_for(barrier.wait(), 10)
        return echo(request)

    worker = agent("worker", meet, memory=True)
    boss = agent("boss", [[call(WORKER, task=task) for task in "abc"], "done"], delegates_to=worker)
    Agency(boss).run("go")
    assert [text[-5:] for text in results(boss)] == ["did a", "did b", "did c"]


def test_two_calls_to_one_thread_run_in_order_and_both_are_kept():
    boss, worker = team(call(WORKER, task="a"), again(WORKER, "b", "c"), "done")
    Agency(boss).run("go")
    assert said(worker, "user") == ["a", "b", "c"]
    assert said(worker, "assistant") == ["did a", "did b"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (raw_call(WORKER, '{"task": "write a sto'), "not a valid JSON object"),
        (raw_call(WORKER, "[1]"), "not a valid JSON object"),
        (raw_call(WORKER, '"text"'), "not a valid JSON object"),
        (raw_call(WORKER, '{"task": NaN}'), "not a valid JSON object"),
        (raw_call(WORKER, '{"task": "a", "n": 99999999999999999999999}'), "not a valid JSON object"),
        (raw_call(WORKER, '{"task": ' + "[" * 300 + "]" * 300 + "}"), "not a valid JSON object"),
        (raw_call(WORKER, ""), "task: Field required"),
        (raw_call(WORKER, "null"), "task: Field required"),
        (raw_call(WORKER, "{}"), "task: Field required"),
        (call(WORKER, task=" "), "task: Must not be empty"),
        (call(WORKER, task={"description": "x"}), "task: Input should be a valid string"),
        (call(WORKER, task="x", context="would be lost"), "context: Extra inputs"),
        (call("call_composer_agent", task="x"), f"Your tools: {WORKER}"),
        (call("multi tool.use", task="x"), f"Your tools: {WORKER}"),
        (call("", task="x"), f"Your tools: {WORKER}"),
        (reply(calls=[raw_call(WORKER, '{"task": "write a sto')], finish_reason="length"), "cut off"),
    ],
)
def test_a_faulty_call_is_not_run_and_the_model_is_told_why(mistake, told, streamed):
    boss, worker = team(mistake, "done")
    *_, finished = Agency(boss).stream("go", tokens=streamed)
    assert finished.run.final_output == "done"
    assert results(boss)[0].startswith("Error:") and told in results(boss)[0]
    assert worker.model.requests == []


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("given", ["same", None])
def test_calls_with_one_id_or_none_all_run_under_distinct_ids(given, streamed):
    pair = [raw_call(WORKER, {"task": task}, id=given) for task in "ab"]
    boss, _ = team(pair, pair, "done")
    list(Agency(boss).stream("go", tokens=streamed))
    assert [text[-5:] for text in results(boss)] == ["did a", "did b"] * 2


def test_a_provider_failure_stops_the_run_and_its_siblings_work_is_kept():
    began = asyncio.Event()

    async def slow(request):
        began.set()
        await asyncio.sleep(0.05)
        return "slow report"

    async def refuse(request):
        await began.wait()
        return fault(401)

    steady, shaky = agent("steady", [slow]), agent("shaky", [refuse, "late report"], memory=True)
    both = [call("call_steady_agent", task="a"), call("call_shaky_agent", task="b")]
    boss = agent("boss", [both, "done"], delegates_to=[steady, shaky])
    with pytest.raises(RunFailed, match="shaky .* refused the key") as stop:
        Agency(boss).run("go")
    assert len(boss.model.requests) == 1
    assert Agency(boss).resume(stop.value.thread_id).final_output == "done"
    assert results(boss)[0] == "slow report" and results(boss)[1].endswith("late report")


def test_a_new_message_closes_open_calls_and_keeps_what_was_finished():
    finished = asyncio.Event()

    def quick_reply(request):
        finished.set()
        return "kept"

    async def refuse(request):
        await finished.wait()
        return fault(401)

    quick, leaf = agent("quick", [quick_reply]), agent("leaf", [refuse])
    worker = agent("worker", [call("call_leaf_agent", task="deep"), "recovered"], delegates_to=leaf)
    both = [call("call_quick_agent", task="a"), call(WORKER, task="b")]
    boss = agent("boss", [both, again(WORKER, "go on"), "done"], delegates_to=[quick, worker])
    with pytest.raises(RunFailed) as stop:
        Agency(boss).run("first")
    run = Agency(boss).run("second", stop.value.thread_id)
    child = run.record.conversations[1].thread_id
    assert results(boss) == [
        "kept",
        f"Error: worker was interrupted by a new message.\nThread id: {child}",
        f"Thread id: {child}\nContent: recovered",
    ]
    assert results(worker) == ["Error: leaf was interrupted by a new message."]
    assert said(boss, "user") == ["first", "second"]


def test_endless_delegation_stops_at_the_budget_and_can_be_resumed(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_CALLS", "5")
    boss, worker = team(*[call(WORKER, task="more")] * 4, "done")
    with pytest.raises(RunFailed, match="budget of 5 .* STUDIO_MAX_CALLS") as stop:
        Agency(boss).run("go")
    assert len(boss.model.requests) + len(worker.model.requests) == 5
    assert Agency(boss).resume(stop.value.thread_id).usage.calls == 9


def test_a_call_past_the_depth_limit_goes_back_to_the_model(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_DEPTH", "3")

    def dig(request):
        last = request["messages"][-1]
        return last["content"] if last["role"] == "tool" else call("call_mole_agent", task="deeper")

    run = Agency(agent("mole", dig, delegates_to="mole")).run("go")
    assert len(run.record.conversations) == 4
    assert "STUDIO_MAX_DEPTH" in run.final_output


@pytest.mark.parametrize(
    ("name", "tool"), [("Risk Analyst", "call_Risk_Analyst_agent"), ("Réalisateur", "CALL_realisateur_agent")]
)
def test_any_name_is_shown_as_typed_and_gives_a_valid_tool(name, tool):
    others = [agent(each, []) for each in ("監督", "脚本", "x" * 200)]
    boss = agent(
        "boss", [call(tool, task="a"), "done"], delegates_to=[agent(name, echo, memory=True), *others]
    )
    assert Agency(boss).run("go").record.conversations[1].label == name
    assert results(boss)[0].endswith("did a")


@pytest.mark.parametrize("streamed", [False, True])
def test_a_nul_or_a_lone_surrogate_is_stored_and_sent_on(streamed):
    odd, clean = "a\x00b\ud83d \x1b[31m", "a\x00b\ufffd \x1b[31m"
    boss, worker = team(call(WORKER, task=odd), odd, "again")
    *_, finished = Agency(boss).stream(odd, tokens=streamed)
    Agency(boss).run("more", finished.thread_id)
    assert finished.run.final_output == said(worker, "user")[0] == said(boss, "user")[0] == clean
