"""The team's wiring, tested with scripted replies: no key, no cost, and the same result every time."""

from pathlib import Path

from studio import Agency, ScriptedModel, compare, load_run


def test_the_clerk_reads_the_order_book_and_the_lead_hears_from_both_workers() -> None:
    lead = ScriptedModel(
        [
            ScriptedModel.call("call_order_clerk_agent", task="Where is order A-1002?"),
            ScriptedModel.call("call_reply_writer_agent", task="Ask for the house number."),
            '{"decision": "approve"}',  # its review of the reply
            "## Reply\nPlease send us your house number.",
        ]
    )
    look_up = ScriptedModel.call("look_up_order", order_number="A-1002")
    clerk = ScriptedModel([look_up, "## Facts\nIt is at the depot."])
    writer = ScriptedModel(["## Reply\nCould you tell us your house number?"])
    agency = Agency.load(Path(__file__).with_name("llm_config")).but(
        support_lead={"model": lead}, order_clerk={"model": clerk}, reply_writer={"model": writer}
    )

    run = agency.run("Order A-1002 has not arrived")

    assert "two wool blankets" in clerk.requests[1]["messages"][-1]["content"]  # the real tool ran
    assert "It is at the depot." in writer.requests[0]["messages"][-1]["content"]  # it `receives` them
    assert "Could you tell us your house number?" in lead.requests[3]["messages"][-1]["content"]
    assert [review.met for review in run.reviews] == [True]
    assert run.final_output == "## Facts\nIt is at the depot.\n\n## Reply\nPlease send us your house number."


def test_the_team_still_asks_what_it_asked_in_a_saved_run() -> None:
    """A real model's replies, with no key. After an edit that you mean, save a new run: see README.md."""
    here = Path(__file__).parent
    saved = load_run(here / "late_order.json")

    retake = Agency.load(here / "llm_config").retake(saved, offline=True)

    assert compare(saved, retake).changed_reports == []
