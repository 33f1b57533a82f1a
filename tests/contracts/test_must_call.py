import pytest

import studio
from studio import Agency, Agent, ConfigError, RunFailed, ScriptedModel, events
from tests.loopback import Loopback
from tests.scripts import again, agent, call, echo, fault, message, raw_call, results, said, sent

WRITE, CHECK = call("call_writer_agent", task="Write."), call("call_checker_agent", task="Check.")
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


def team(replies, writer=echo, **keys):
    workers = [agent("writer", writer, memory=True), agent("checker", echo)]
    boss = agent("boss", replies, delegates_to=workers, **{"must_call": workers} | keys)
    return Agency(boss), boss


def choices(boss):
    """What each request forced: a tool's name, "required", "schema" or nothing."""
    forced = [
        request.get("tool_choice", "response_format" in request and "schema")
        for request in boss.model.requests
    ]
    return [each["function"]["name"] if isinstance(each, dict) else each or None for each in forced]


def play(agency, streamed, text="Go", thread_id=None):
    seen = list(agency.stream(text, thread_id, tokens=streamed))
    shown = [event.text for event in seen if isinstance(event, events.Tokens) and event.agent == "boss"]
    return seen[-1].run, "".join(shown)


def test_each_due_call_is_forced_and_the_model_may_go_back_to_one_that_it_has_made():
    agency, boss = team([WRITE, again("call_writer_agent", "Shorter."), CHECK, "Done.", "Welcome."])
    run = agency.run("Go")
    assert agency.run("Thanks", run.thread_id).text == "Welcome."
    assert choices(boss) == ["call_writer_agent", "required", "required", None, None]
    assert said(agency.agents["writer"], "user") == ["Write.", "Shorter."]


def test_a_model_that_only_ever_goes_back_is_made_to_go_on():
    revise = again("call_writer_agent", "Again.")
    agency, boss = team([WRITE, *[revise] * 4, CHECK, "Done."])
    assert agency.run("Go").text == "Done."
    assert choices(boss)[3:6] == ["required", "call_checker_agent", "call_checker_agent"]
    assert len(agency.agents["writer"].model.requests) == 4


@pytest.mark.parametrize("early", [[CHECK, WRITE], [[WRITE, CHECK]]], ids=["before", "beside"])
def test_a_call_that_is_out_of_order_is_not_run(early):
    agency, boss = team([*early, CHECK, "Done."])
    agency.run("Go")
    assert sum("Call writer first" in text for text in results(boss)) == 1
    assert len(agency.agents["checker"].model.requests) == 1


@both_ways
def test_a_server_that_ignores_tool_choice_is_paid_for_one_draft_and_then_asked_for_json(streamed):
    agency, boss = team(
        ["All by myself.", 'Here: {"task": "Write.", "thread_id": "12345"}', '{"task": "Check."}', "Done."]
    )
    run, shown = play(agency, streamed)
    assert (run.text, run.usage.by_agent["boss"].calls) == ("Done.", 4)
    assert choices(boss) == ["call_writer_agent", "schema", "schema", None]
    assert said(agency.agents["checker"], "user") == ["Check."]
    assert "All by myself" not in str(sent(boss)) and shown == ("Done." if streamed else "")


def test_two_garbled_calls_also_end_the_tries_with_tool_choice():
    garbled = call("call_writer_agent", idea="A lighthouse")
    agency, boss = team([garbled, garbled, '{"task": "Write."}', '{"task": "Check."}', "Done."])
    agency.run("Go")
    assert choices(boss) == ["call_writer_agent", "call_writer_agent", "schema", "schema", None]


def test_what_one_agent_learns_of_a_server_holds_for_the_others_on_it(monkeypatch):
    def model(request):
        return '{"task": "Go on."}' if "response_format" in request else "Text."

    middle = Agent("middle", "Pass it on.", delegates_to=Agent("leaf", "Work."), must_call="leaf")
    with Loopback(model) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        Agency(Agent("boss", "Lead.", delegates_to=middle, must_call=middle)).run("Go")
    assert ["tool_choice" in request for request in server.requests] == [True] + [False] * 5


@both_ways
@pytest.mark.parametrize(
    ("useless", "cause"),
    [
        ("No.", "plain text"),
        ("{}", "task: Field required"),
        (raw_call("call_writer_agent", "{"), "not a valid JSON"),
    ],
)
def test_a_model_that_gives_neither_stops_the_run_and_resume_goes_on(useless, cause, streamed):
    agency, boss = team([useless] * 3 + ['{"task": "Write."}', CHECK, "Done."])
    with pytest.raises(RunFailed, match=f"boss .* must call writer.*{cause}") as stopped:
        play(agency, streamed)
    assert studio.load_run(stopped.value.thread_id).usage.calls == len(boss.model.requests) == 3
    assert agency.resume(stopped.value.thread_id).text == "Done."


def test_a_failed_call_lifts_the_duty_until_a_retry_works():
    refusal = ScriptedModel.reply(refusal="No.")
    agency, boss = team([WRITE, "The writer refused."], [refusal])
    assert agency.run("Go").text == "The writer refused."
    agency, boss = team([WRITE, WRITE, CHECK, "Done."], [refusal, "A draft."])
    agency.run("Go")
    assert choices(boss) == ["call_writer_agent", None, "required", None]


def test_a_rejected_call_lifts_the_duty_and_excuses_the_sections_all_the_way_up():
    def pay() -> str:
        return "Paid."

    clerk = agent(
        "clerk",
        [call("pay"), "It was not paid."],
        tools=pay,
        must_call=pay,
        needs_approval=pay,
        sections="Receipt",
    )
    boss = agent(
        "boss",
        [call("call_clerk_agent", task="Pay."), "Sorry."],
        delegates_to=[clerk, agent("checker", [])],
        must_call=["clerk", "checker"],
        sections="Receipt",
    )
    agency = Agency(boss)
    assert agency.resume(agency.run("Go").thread_id, reject="Too dear").text == "Sorry."


def test_at_the_limit_of_depth_the_duty_is_lifted(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_DEPTH", "0")
    assert team(["Alone."])[0].run("Go").text == "Alone."


def test_a_call_that_a_new_message_interrupted_is_still_due():
    agency, boss = team([WRITE, WRITE, CHECK, "Done."], [fault(401), "A draft."])
    with pytest.raises(RunFailed) as stopped:
        agency.run("Go")
    agency.run("Go again", stopped.value.thread_id)
    assert choices(boss)[:2] == ["call_writer_agent"] * 2


def test_a_tool_and_a_recipient_can_be_due_and_the_engine_addresses_the_message():
    def tide(port: str) -> str:
        return f"High at six in {port}."

    pilot, cook = agent("pilot", echo), agent("cook", [])
    replies = ["Alone.", '{"port": "Brest"}', '{"message": "Sail?", "recipient_agent": "cook"}', "Done."]
    boss = agent("boss", replies, tools=tide, talks_to=[cook, pilot], must_call=["tide", "Pilot"])
    Agency(boss).run("Go")
    assert results(boss) == ["High at six in Brest.", "did Sail?"]


def test_a_message_to_a_later_recipient_waits_its_turn():
    pilot, cook = agent("pilot", echo), agent("cook", echo)
    replies = [message("cook", "a"), message("pilot", "b"), message("cook", "c"), "Done."]
    Agency(agent("boss", replies, talks_to=[cook, pilot], must_call=[pilot, cook])).run("Go")
    assert said(cook, "user") == ["c"]


FIRST_TURN = ["Alone.", '{"task": "Write."}', '{"task": "Check."}', "Done."]


@both_ways
def test_on_such_a_server_a_later_message_can_be_passed_to_the_same_thread(streamed):
    agency, boss = team([*FIRST_TURN, '{"call": "writer"}', '{"task": "Darker."}', "Revised."])
    run, shown = play(agency, streamed, "Make it darker", agency.run("Go").thread_id)
    assert (run.text, shown) == ("Revised.", "Revised." if streamed else "")
    assert said(agency.agents["writer"], "user") == ["Write.", "Darker."]
    offered = boss.model.requests[4]["response_format"]["json_schema"]["schema"]["properties"]["call"]["enum"]
    assert offered == ["writer", "nobody"]  # the checker is stateless


@pytest.mark.parametrize(
    "replies", [['{"call": "nobody"}', "Welcome."], ['{"who": 3}', "Welcome."], ["Welcome."]]
)
def test_on_such_a_server_a_later_message_need_not_be_passed_on(replies):
    agency, _ = team([*FIRST_TURN, *replies])
    assert agency.run("Thanks", agency.run("Go").thread_id).text == "Welcome."


def test_an_entry_that_called_nobody_gets_one_notice_unless_it_has_nobody_to_call(caplog):
    agency, _ = team(["Alone.", "Still alone."], must_call=[])
    agency.run("More", agency.run("Go").thread_id)
    team([WRITE, "Done."], must_call=[])[0].run("Go")
    Agency(agent("solo", echo)).run("Go")
    [notice] = caplog.messages
    assert "boss answered without calling anyone" in notice and "must_call: [writer, checker]" in notice


def test_an_agent_cannot_owe_a_call_that_it_cannot_make():
    with pytest.raises(ConfigError, match="no tool or agent 'writter'. Did you mean 'writer'"):
        team([], must_call="writter")


def test_the_understudy_keeps_to_the_order_of_must_call():
    workers = [Agent(name, "Work.") for name in ("third", "second", "first")]
    run = Agency(Agent("boss", "Lead.", delegates_to=workers, must_call=workers[::-1])).run("Go")
    called = [call.agent for message in run.record.entries[0].messages for call in message.calls]
    assert called == ["first", "second", "third"]


def test_on_such_a_server_a_caller_is_asked_only_for_what_is_not_attached():
    boss = agent(
        "boss",
        ["Alone.", '{"task": "Be brief."}', "Done.", '{"call": "writer"}', '{"task": "Darker."}', "Done."],
        delegates_to=agent("writer", echo, memory=True, receives="task"),
        must_call="writer",
    )
    Agency(boss).run("Make it darker", Agency(boss).run("Go").thread_id)
    first, later = (sent(boss, number)[-1]["content"] for number in (1, 4))
    assert "YOUR BRIEF" in first and "THE CHANGES" in later
    assert "properties" not in first + later


def reviewers(replies, style=echo):
    names = {"security": echo, "style": style, "fixer": echo}
    workers = [
        agent(name, script, receives=["security", "style"] * (name == "fixer"))
        for name, script in names.items()
    ]
    lead = agent("lead", replies, delegates_to=workers, must_call=[["security", "style"], "fixer"])
    return Agency(lead).run("Review"), workers[-1]


SECURITY, STYLE, FIX = (call(f"call_{name}_agent", task=name) for name in ("security", "style", "fixer"))


@pytest.mark.parametrize("first", [[[SECURITY, STYLE]], [STYLE, SECURITY], [[SECURITY, FIX], FIX, STYLE]])
def test_a_group_runs_together_or_in_any_order_and_the_next_step_waits_for_all_of_it(first):
    run, fixer = reviewers([*first, FIX, "Done."])
    [request] = fixer.model.requests
    assert run.state == "done" and "did security" in str(request) and "did style" in str(request)


def test_a_failure_in_a_group_holds_back_the_next_step():
    run, fixer = reviewers([[SECURITY, STYLE], FIX, "Done."], [ScriptedModel.reply(refusal="No.")])
    assert (run.state, fixer.model.requests) == ("incomplete", [])
