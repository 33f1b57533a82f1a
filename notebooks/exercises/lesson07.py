"""The checks of lesson 07."""

from copy import deepcopy

from exercises import expect


def exercise_1(meant):
    for missing in (None, "", "None", "null", "none", "NULL"):
        expect(meant(missing) is None, f"{missing!r} means no thread, and you kept it.")
    for real in ("5f2c-writer-9a1b", "5f2c-Nonesuch-9a1b", "5f2c-annuller-9a1b"):
        expect(meant(real) == real, f"{real!r} is a real id. Return it unchanged.")
    return "Forgive what has only one meaning, and refuse the rest."


def call(call_id, **arguments):
    return {"name": "call_writer_agent", "args": {"task": "Write.", **arguments}, "id": call_id}


def exercise_2(lanes):
    calls = [call("e", thread_id="one"), call("b"), call("c", thread_id="two"), call("d")]
    calls += [call("a", thread_id="one"), call("f", thread_id=None), call("g", thread_id=None)]
    made = [list(lane) for lane in lanes(deepcopy(calls)) or ()]
    flat = [each for lane in made for each in lane]
    expect(
        len(flat) == len(calls) and all(each in flat for each in calls),
        "return a list of lists that holds each call exactly once.",
    )
    lane_of = {each["id"]: [other["id"] for other in lane] for lane in made for each in lane}
    expect("a" in lane_of["e"], "two calls to one thread are in different lanes, so a turn could be lost.")
    expect(lane_of["c"] == ["c"], "calls to different threads share a lane, so one waits for nothing.")
    expect(
        all(lane_of[name] == [name] for name in "bdfg"),
        "calls with no thread_id start separate conversations. Give each its own lane.",
    )
    expect(lane_of["e"] == ["e", "a"], "keep the calls to one thread in the order written.")
    return "This is how studio does it."


def exercise_3(with_own_ids):
    given = ["good", "twice", "twice", None, "", "old", None]
    calls = [call(call_id, task=f"Task {number}.") for number, call_id in enumerate(given)]
    taken = {"old"}
    for _ in range(2):  # the second reply meets the ids that were made for the first
        mended = list(with_own_ids(deepcopy(calls), set(taken)) or ())
        expect(
            [(each["name"], each["args"]) for each in mended] == [(c["name"], c["args"]) for c in calls],
            "return every call, in order, with its name and arguments. Each of them must still run.",
        )
        ids = [each["id"] for each in mended]
        expect(
            all(isinstance(each, str) and each for each in ids), "a call still has no id. Give it a string."
        )
        expect(len(set(ids)) == len(ids), f"two calls still share an id: {ids}.")
        expect(taken.isdisjoint(ids), f"{sorted(taken & set(ids))} was used earlier in the conversation.")
        expect("good" in taken or ids[0] == "good", "the first call's id was good already. Keep it.")
        taken |= set(ids)
    return "Repair a reply before it is stored, and every later request is valid."
