import pytest

from studio import Agency, RunFailed, UsageError, load_run
from tests.scripts import agent, call, echo, fault, results


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"paid {amount}"

    return pay


def test_a_call_two_levels_down_waits_and_runs_once_when_approved(pay, paid):
    clerk = agent("clerk", [call("pay", amount=5), "receipt"], tools=pay, needs_approval="pay")
    lead = agent("lead", [call("call_clerk_agent", task="pay"), "sorted"], delegates_to=clerk)
    boss = agent("boss", [call("call_lead_agent", task="sort it"), "done"], delegates_to=lead)
    run = Agency(boss).run("go")
    (waiting,) = run.waiting
    assert (run.state, run.final_output, paid) == ("paused", None, [])
    assert (waiting.agent, waiting.tool, waiting.arguments) == ("clerk", "pay", {"amount": 5})
    assert Agency(boss).resume(run.thread_id).waiting == load_run(run.thread_id).waiting == [waiting]
    assert Agency(boss).resume(run.thread_id, approve=True).final_output == "done"
    assert paid == [5]
    with pytest.raises(UsageError, match="No call is waiting"):
        Agency(boss).resume(run.thread_id, approve=True)


def test_several_calls_are_decided_one_by_one_while_their_siblings_finish(pay, paid):
    leaf = agent("leaf", echo)
    calls = [call("pay", amount=1), call("pay", amount=2), call("call_leaf_agent", task="a")]
    boss = agent("boss", [calls, "done"], tools=pay, delegates_to=leaf, needs_approval=pay)
    agency = Agency(boss)
    run = agency.run("go")
    ids = {each.arguments["amount"]: each.call_id for each in run.waiting}
    assert run.usage.by_agent["leaf"].calls == 1
    with pytest.raises(UsageError, match="which of the waiting calls"):
        agency.resume(run.thread_id, approve=True)
    assert [each.call_id for each in agency.resume(run.thread_id, approve=True, call=ids[2]).waiting] == [
        ids[1]
    ]
    agency.resume(run.thread_id, reject="too small")
    assert (paid, len(leaf.model.requests)) == ([2], 1)
    assert "Their reason: too small" in results(boss)[0] and results(boss)[1:] == ["paid 2", "did a"]


def test_a_new_message_never_counts_as_approval(pay, paid):
    boss = agent("boss", [call("pay", amount=5), "not paid"], tools=pay, needs_approval=pay)
    run = Agency(boss).run("go")
    run = Agency(boss).run("yes, approve it", run.thread_id)
    assert (run.state, paid, load_run(run.thread_id).waiting) == ("done", [], [])
    assert "rejected" in results(boss)[0]


def test_an_approval_outlives_a_failure_and_covers_that_call_alone():
    worker = agent("worker", [fault(401), "report"], memory=True)
    boss = agent(
        "boss", [call("call_worker_agent", task="a")] * 2, delegates_to=worker, needs_approval=worker
    )
    first = Agency(boss).run("go")
    with pytest.raises(RunFailed):
        Agency(boss).resume(first.thread_id, approve=True)
    second = Agency(boss).resume(first.thread_id)
    assert results(boss)[0].endswith("report")
    assert second.state == "paused" and second.waiting != first.waiting


def test_a_rejected_agent_is_never_started_and_is_not_in_the_tree():
    worker = agent("worker", [], memory=True)
    boss = agent(
        "boss", [call("call_worker_agent", task="a"), "ok"], delegates_to=worker, needs_approval="worker"
    )
    run = Agency(boss).resume(Agency(boss).run("go").thread_id, reject="")
    assert run.record.entries[0].children == [] and "rejected" in results(boss)[0]


def test_a_team_that_has_lost_its_guard_does_not_approve_a_waiting_call(pay, paid):
    boss = agent("boss", [call("pay", amount=5), "done"], tools=pay)
    run = Agency(boss.but(needs_approval=pay)).run("go")
    assert (Agency(boss).resume(run.thread_id).waiting, paid) == (run.waiting, [])


def test_a_person_sees_what_is_attached_to_the_task_that_they_approve():
    printer = agent("printer", ["Printed."], receives="task")
    boss = agent(
        "boss", [call("call_printer_agent", task="Print.")], delegates_to=printer, needs_approval=printer
    )
    [waiting] = Agency(boss).run("The secret memo").waiting
    assert waiting.arguments == {"task": "Print."} and "The secret memo" in str(waiting.details)
