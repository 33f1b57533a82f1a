"""The checks of lesson 14."""

import inspect

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

import studio
from exercises import Wrong, expect
from studio import Agency, Agent, ScriptedModel
from studio.storage.event_loop import block_on

REQUEST = "Dinner for two. My guest is allergic to peanuts."


def exercise_1(no_spoilers):
    def answer(text):
        found = no_spoilers(text)
        return block_on(found) if inspect.iscoroutine(found) else found

    for text in ("the butler did it", "It was the butler.", "The Butler did it", "THE BUTLER DID IT"):
        try:
            got = answer(text)
        except ValueError as error:
            said = str(error)
            expect("butler" in said.lower(), f"the model would read {said!r}. Name the word to leave out.")
        else:
            raise Wrong(f"for {text!r} it returned {got!r}. It should raise a ValueError.")
    harmless = "Somebody in this house is lying."
    try:
        got = answer(harmless)
    except ValueError:
        raise Wrong(f"it refused {harmless!r}, which gives nothing away.") from None
    expect(got is not False, f"for {harmless!r} it returned False, which `studio` takes as a refusal.")


def exercise_2(due):
    def after(*results):
        messages = [HumanMessage("Make a film."), AIMessage("On it.")]
        messages += [ToolMessage("…", name=name, status=status, tool_call_id="1") for name, status in results]
        return due(["write", "direct", "edit"], messages)

    wrote, failed = ("write", "success"), ("write", "error")
    for results, wanted, when in (
        ([], "write", "before any result"),
        ([wrote], "direct", "after one result from write"),
        ([wrote, wrote], "direct", "after two results from write, a draft and its revision"),
        ([("direct", "success")], "write", "after a result from direct alone"),
        ([wrote, ("direct", "success"), ("edit", "success")], None, "once all three have a result"),
        ([failed], None, "after write has failed"),
        ([failed, wrote], "direct", "after write has failed and then worked"),
        ([wrote, failed], None, "after write has worked and then failed"),
        ([("direct", "error")], "write", "after a failure of direct alone, which comes later in the order"),
    ):
        got = after(*results)
        expect(
            got == wanted,
            f"the order is write, direct, edit. {when.capitalize()}, return {wanted!r}, not {got!r}.",
        )
    return "All that it needs is in the conversation, so a crash cannot make it lose count."


def exercise_3(mend):
    def stubborn(request):
        return '{"task": "A dinner for two."}' if "response_format" in request else "Enjoy your meal!"

    cook = Agent("cook", "Cook.", model=ScriptedModel(lambda request: "## Dinner\nLemon rice."))
    host = Agent("host", "Host.", model=ScriptedModel(stubborn), delegates_to=[cook])
    mended = mend(Agency(host))
    expect(isinstance(mended, Agency), f"return the agency that `kitchen.but` gives, not {mended!r}.")
    for old in (host, cook):
        new = mended.agents[old.name]
        expect(
            new.system_prompt == old.system_prompt,
            f"the {old.name}'s prompt has changed. Leave it as it was.",
        )
        expect(new.model is old.model, f"the {old.name}'s model has changed. Leave it as it was.")
    never_called = "the host answered alone, and the cook was never called. Say whom it must call."
    try:
        run = mended.run(REQUEST)
    except studio.RunFailed as failure:
        studio.delete_run(failure.thread_id)
        raise Wrong(f"the run stopped: {failure}" if cook.model.requests else never_called) from None
    studio.delete_run(run.thread_id)
    expect(cook.model.requests, never_called)
    told = cook.model.requests[0]["messages"][-1]["content"]
    expect(
        REQUEST in told,
        f"the user said {REQUEST!r}, and the cook was told {told!r}. Have it receive the host's own task.",
    )
    expect("Lemon rice." in run.text, f"the user gets {run.text!r}. Give the host the section Dinner.")
    return "The host is as stubborn as ever, and the guest is safe."
