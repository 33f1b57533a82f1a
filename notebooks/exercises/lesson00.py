"""The checks of lesson 00."""

from types import SimpleNamespace

import studio
from exercises import Wrong, expect
from studio.usage import ModelCall

PRACTICE = "A practice script."


def exercise_1(give_note):
    model = studio.ScriptedModel(lambda request: PRACTICE)
    agency = studio.Agency(studio.Agent("writer", "Write.", model=model))
    run, revised = agency.run("A practice film"), None
    try:
        revised = give_note(agency, run, "A practice note")
    except (studio.UnknownThread, studio.ConfigError):
        raise Wrong("that is not the id of the run that you were given. Pass its .thread_id.") from None
    finally:
        # The answer may return one of the learner's own films, which must not be deleted.
        practice = [each for each in (run, revised) if isinstance(each, studio.Run) and each.text == PRACTICE]
        for thread_id in {each.thread_id for each in practice}:
            studio.delete_run(thread_id)
    expect(isinstance(revised, studio.Run), "return the run that agency.run gives you.")
    expect(revised.text == PRACTICE, "that is another film. Use the agency and the run that you are given.")
    expect(revised.thread_id == run.thread_id, "the note started a new thread. Pass the run's own thread id.")
    expect(model.requests[-1]["messages"][-1]["content"] == "A practice note", "the note was never sent.")
    return "The writer read the note below its own draft."


def exercise_2(wordiest):
    for writer, reader, caller in (("ann", "bo", "cy"), ("bo", "cy", "ann")):
        calls = [(reader, 900, 20), (writer, 50, 300), *[(caller, 10, 10)] * 3]
        usage = studio.Usage(
            tuple(ModelCall(who, "scripted", 0, 0, read, 0, wrote) for who, read, wrote in calls)
        )
        got = wordiest(SimpleNamespace(usage=usage))
        expect(isinstance(got, str), f"you return {got!r}. Return the agent's name.")
        expect(got != reader, f"{got} read the most. Compare what they wrote: output_tokens.")
        expect(got == writer, f"you return {got!r}, but {writer!r} has the most output_tokens.")
    return "Now try wordiest(run)."
