"""A user's program that touches what 8b9fc82 added. It passes on that release, and is never edited.

Run it in a folder of its own, with no key and an empty database.
"""

from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langgraph.types import interrupt

import studio
from studio import Agency, Agent, Handoff, ScriptedModel, UsageError

call = ScriptedModel.call


def scripted(name, replies, **keys):
    return Agent(name, "Work.", model=ScriptedModel(replies), **keys)


def contracts_and_retakes():
    def no_spoilers(text):
        if "butler" in text:
            raise ValueError("Leave the butler out.")

    writer = scripted(
        "writer", ["## Story\nThe butler did it.", "## Story\nWho did it?"], check_output=no_spoilers
    )
    director = scripted("director", ["**Scenes:** One."], receives=["task", "writer"])
    replies = [
        call("call_writer_agent", task="Write."),
        call("call_director_agent", task="Plan."),
        "## Verdict\nYes.",
    ]
    keys = {"must_call": [writer, director], "sections": ["Story", "Scenes", "Verdict"]}
    agency = Agency(scripted("producer", replies, delegates_to=[writer, director], **keys))
    run = agency.run("A murder")
    assert (run.state, run.text) == ("done", "## Story\nWho did it?\n\n## Scenes\nOne.\n\n## Verdict\nYes.")
    assert all(part in str(director.model.requests) for part in ("A murder", "Who did it?"))

    run.save("film.json")
    retake = agency.retake("film.json", offline=True)
    assert (retake.usage.calls, retake.text) == (0, studio.load_run("film.json").text)
    compared = studio.compare(run, retake)
    assert compared.changed_prompts == compared.changed_reports == []
    redone = agency.but(director={"model": ScriptedModel(["**Scenes:** One."])}).retake(
        run, redo=["director"]
    )
    assert set(redone.usage.by_agent) == {"director"}


def tools_and_graphs():
    def refund(amount: int, runtime: ToolRuntime) -> str:
        return f"{amount} to {runtime.context['customer']} on {interrupt('Which order?')}"

    finder = Agent("finder", description="Finds.", graph=create_agent(ScriptedModel(["Found."])))
    replies = [call("call_finder_agent", task="Look."), call("refund", amount=500), "Refunded."]
    clerk = scripted(
        "clerk", replies, delegates_to=finder, tools=refund, needs_approval=refund, tool_timeout=30
    )
    agency = Agency(clerk)
    picture = {"type": "image", "base64": "iVBORw0KGgo=", "mime_type": "image/png"}
    run = agency.run(["Refund this", picture], context={"customer": "ann"}, config={"tags": ["desk"]})
    run = agency.resume(run.thread_id, approve=True, arguments={"amount": 50})
    assert run.waiting[0].question == "Which order?"
    assert agency.resume(run.thread_id, answer="A-1").usage.by_agent["finder"].calls == 1
    assert "50 to ann on A-1" in str(clerk.model.requests[-1])


def in_an_application():
    desk = scripted("desk", [call("transfer_to_billing")], check_input=lambda text: "idiot" not in text)
    agency = Agency(desk, communication_flows=[(desk, scripted("billing", ["Paid.", "Bye."]), Handoff)])
    try:
        agency.run("You idiot", key="1/bo")
    except UsageError:
        run = agency.run("My invoice?", key="1/bo", context={"customer": "bo"})
    assert agency.run("Thanks", key="1/bo").text == "Bye."
    assert studio.load_run(key="1/bo").thread_id == run.thread_id
    assert [row.key for row in studio.list_runs(state="done", context={"customer": "bo"})] == ["1/bo"]
    first, *rest = studio.watch(run.thread_id)
    assert rest[-1].run.state == "done"
    assert [each.type for each in studio.watch(run.thread_id, first.position)] == [each.type for each in rest]


if __name__ == "__main__":
    contracts_and_retakes()
    tools_and_graphs()
    in_an_application()
    print("All is as it was.")
