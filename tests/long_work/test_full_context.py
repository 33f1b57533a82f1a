"""A full context is no dead end, with default settings."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, SummarizationMiddleware
from langgraph.types import interrupt

from studio import Agency, Agent, ScriptedModel
from studio.views.transcript import transcript
from tests.long_work.limited import FIRST, Limited, converse, read, reader, talker
from tests.scripts import agent, call, echo, fault, go_on, results, said, sent


def sizes(small, full):
    return pytest.mark.parametrize("size", [small, pytest.param(full, marks=pytest.mark.exhaustive)])


@sizes(24, 200)
def test_one_task_reads_more_than_fits(size, caplog):
    who, server = reader(size)
    run = Agency(who).run(FIRST)
    assert (run.text, said(who, "user"), server.refused) == ("Lu.", [FIRST], 1)
    assert results(who)[0] == "(This result is left out to make room.)" and results(who)[-1] == read(size)
    stored = [each for each in run.record.entries[0].messages if each.kind == "result"]
    assert [each.text for each in stored] == [read(number + 1) for number in range(size)]
    assert stored[0].changed_at and not stored[-1].changed_at
    assert "the model read this cut or changed" in transcript(run.record)
    assert caplog.text.count("context is full") == 1


@pytest.mark.parametrize(
    ("size", "limit"), [(24, 3000), pytest.param(300, 32_000, marks=pytest.mark.exhaustive)]
)
def test_a_long_conversation_is_summarised_and_keeps_its_first_message(size, limit, tmp_path):
    who, server = talker(limit)
    run = converse(who, size)
    first, summary, *_ = said(who, "user")
    assert first == FIRST and f"Summary {server.summaries}." in summary and server.summaries > 1
    assert server.refused <= 0.05 * len(who.model.requests)
    messages = run.record.entries[0].messages
    assert sum(each.kind == "task" for each in messages) == size
    assert (messages[0].dropped_at, bool(messages[1].dropped_at)) == (0, True)
    assert run.usage.calls == size + server.summaries

    again = Agency(who).retake(run.save(tmp_path / "run.json"), offline=True)
    assert again.usage.calls == 0 and Agency(who).run("More", again.thread_id).state == "done"
    assert server.refused <= 0.05 * len(who.model.requests)


def test_a_task_so_long_that_its_calls_do_not_fit_keeps_the_task_in_hand():
    def reply(request):
        if request["messages"][-1]["content"] == FIRST:
            return "Oui."
        asked.append(request)
        return call("note", text="word " * 300) if len(asked) < 20 else "Fini."

    def note(text: str) -> str:
        return "Noted."

    asked, server = [], Limited(reply, 3000)
    who = agent("clerk", server, tools=note)
    assert Agency(who).run("Note it all", Agency(who).run(FIRST).thread_id).text == "Fini."
    assert said(who, "user")[:2] == [FIRST, "Note it all"] and server.summaries > 1


def test_more_results_at_once_than_fit_and_one_that_never_could():
    def dump() -> str:
        return "x" * 400_000

    script = iter([[call("read", number=n) for n in range(20)], call("dump"), "Lu."])
    who = agent("reader", Limited(lambda _: next(script)), tools=[read, dump])
    assert Agency(who).run(FIRST).text == "Lu."
    assert results(who)[-2] == read(19) and "too long for you to read" in results(who)[-1]


def test_a_refusal_that_pictures_caused_does_not_cut_later_text():
    def reply(request):
        return fault(413, "Too large.") if str(request).count("iVBOR") > 3 else "Seen."

    agency, picture = (
        Agency(who := agent("viewer", reply)),
        {"type": "image", "base64": "iVBOR", "mime_type": "image/png"},
    )
    run = agency.run(FIRST)
    for message in [*[["Look", picture]] * 4, *["word " * 4000] * 3]:
        run = agency.run(message, run.thread_id)
    assert said(who, "user")[-3:] == ["word " * 4000] * 3


def test_a_report_that_is_left_out_can_still_be_revised_by_its_id():
    writer = agent("writer", ["word " * 2400, "Shorter."], memory=True)
    reads = [call("read", number=n) for n in range(3)]
    script = iter([call("call_writer_agent", task="Write"), *reads, go_on("writer"), echo])

    def reply(request):
        given = next(script)
        return given(request) if callable(given) else given

    lead = agent("lead", Limited(reply, 8000), tools=read, delegates_to=writer)
    assert Agency(lead).run("Go").text.endswith("Shorter.") and "left out" in results(lead)[0]


def test_a_limit_in_the_models_profile_is_kept_with_no_refusal():
    who, server = reader(20)
    who = who.but(model=ScriptedModel(server, profile={"max_input_tokens": 32_000}))
    assert (Agency(who).run(FIRST).text, server.refused) == ("Lu.", 0)


def test_a_thread_that_moves_to_a_far_smaller_model_is_summarised_in_parts():
    run = converse(talker()[0], 12)
    who, server = talker(1500)
    assert Agency(who).run("More", run.thread_id).state == "done"
    assert said(who, "user")[0] == FIRST and server.summaries > 1


def test_max_history_keeps_the_first_message_and_says_that_others_are_left_out():
    who, _ = talker(max_history=600)
    converse(who, 5)
    assert said(who, "user")[0] == f"{FIRST}\n\n(The next messages are left out to make room.)"
    assert len(sent(who)) == 5


def test_the_engines_summary_is_made_of_what_middleware_has_redacted():
    who, server = talker(3000, middleware=PIIMiddleware("email"))
    run = Agency(who).run(FIRST)
    for _ in range(8):
        run = Agency(who).run("I am ann@example.com. " + "chatter " * 120, run.thread_id)
    assert server.summaries and "ann@" not in str(who.model.requests) and run.text.startswith("bavardage")


@pytest.mark.parametrize("pauses", [False, True])
def test_a_graph_that_summarises_has_all_its_calls_in_the_record(pauses):
    def look(number: int) -> str:
        """Look."""
        return interrupt("Go on?") if pauses and number == 6 else f"Saw {number}"

    summaries = SummarizationMiddleware(
        ScriptedModel(lambda _: "S"), trigger=("messages", 6), keep=("messages", 2)
    )
    model = ScriptedModel([*(call("look", number=n) for n in range(10)), "Done.", "Again."])
    agency = Agency(Agent("looker", graph=create_agent(model, [look], middleware=[summaries])))
    run = agency.run("Go")
    run = agency.run("More", (agency.resume(run.thread_id, answer="Saw 6") if pauses else run).thread_id)
    stored = [each.text for each in run.record.entries[0].messages if each.kind in ("result", "answer")]
    assert stored == [*(f"Saw {n}" for n in range(10)), "Done.", "Again."]
