"""The checks of lesson 00."""

from types import SimpleNamespace

import studio
from exercises import Wrong, expect
from studio.usage import ModelCall

PRACTICE = "A practice script."


class Practice(studio.Agency):
    """An agency that lists the threads of its practice runs, so that they can be deleted."""

    def __init__(self, model):
        super().__init__(studio.Agent("writer", "Write.", model=model))
        self.threads = set()

    def run(self, *arguments, **options):
        run = super().run(*arguments, **options)
        self.threads.add(run.thread_id)
        return run


def exercise_1(give_note):
    model = studio.ScriptedModel(lambda request: PRACTICE)
    agency = Practice(model)
    run = agency.run("A practice film")
    try:
        got = give_note(agency, run, "A practice note")
    except (studio.UnknownThread, studio.ConfigError):
        raise Wrong("that is not the id of the run that you were given. Pass its .thread_id.") from None
    finally:
        for thread_id in agency.threads:
            studio.delete_run(thread_id)
    another = isinstance(got, studio.Run) and got.text != PRACTICE
    expect(not another, "that is another film. Use the agency and the run that you are given.")
    expect(len(agency.threads) == 1, "the note started a new thread. Pass the run's own thread id.")
    last = model.requests[-1]["messages"][-1]["content"]
    expect("A practice note" in last, f"the note was never sent. The writer last read {last!r}.")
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
