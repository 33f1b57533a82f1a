"""The checks of lesson 07."""

from collections.abc import Iterable
from copy import deepcopy

from exercises import expect
from handmade import brief


def exercise_1(meant):
    for missing in (None, "", "None", "null", "none", "NULL"):
        got = meant(missing)
        expect(got is None, f"{missing!r} means no thread, and you returned {got!r}, not None.")
    for real in ("5f2c-writer-9a1b", "5f2c-Nonesuch-9a1b", "5f2c-annuller-9a1b"):
        got = meant(real)
        expect(got == real, f"{real!r} is a real id, and you returned {got!r}. Return it unchanged.")
    return "Forgive what has only one meaning, and refuse the rest."


def call(call_id, **arguments):
    return {"name": "call_writer_agent", "args": {"task": "Write.", **arguments}, "id": call_id}


def listed(got, wanted):
    """What an answer returned or yielded, as a list."""
    is_many = isinstance(got, Iterable) and not isinstance(got, str | dict)
    expect(is_many, f"{wanted} should be a list, and is {brief(repr(got))}.")
    return list(got)


def exercise_2(lanes):
    calls = [call("e", thread_id="one"), call("b"), call("c", thread_id="two"), call("d")]
    calls += [call("a", thread_id="one"), call("f", thread_id=None), call("g", thread_id=None)]
    made = [listed(lane, "each lane") for lane in listed(lanes(deepcopy(calls)), "what you return")]
    flat = [each for lane in made for each in lane]
    for each in flat:
        expect(each in calls, f"a lane holds {each!r}, which is not one of the calls as they were given.")
    ids = [[each["id"] for each in lane] for lane in made]
    said = f"By id, your lanes are {ids}."
    for each in calls:
        expect(flat.count(each) == 1, f"the call {each} is in {flat.count(each)} places, not one. {said}")
    lane_of = {each: lane for lane in ids for each in lane}
    one = "calls 'e' and 'a' both have the thread_id 'one' in their args"
    expect("a" in lane_of["e"], f"{one}, and are in different lanes, so a turn could be lost. {said}")
    expect("c" not in lane_of["e"], f"calls 'e' and 'c' go to different threads, and share a lane. {said}")
    for names, how in (("bd", "has no thread_id"), ("fg", "has the thread_id None")):
        for name in names:
            expect(lane_of[name] == [name], f"call {name!r} {how}, so it needs its own lane. {said}")
    expect(lane_of["e"] == ["e", "a"], f"{one}, and 'e' was written first. Keep that order. {said}")
    return "This is how studio does it."


def exercise_3(with_own_ids):
    given = ["good", "twice", "twice", None, "", "old", None, "fine"]
    calls = [call(call_id, task=f"Task {number}.") for number, call_id in enumerate(given)]
    taken = {"old"}
    for _ in range(2):  # the second reply meets the ids that were made for the first
        mended = listed(with_own_ids(deepcopy(calls), set(taken)), "what you return")
        expect(len(mended) == len(calls), f"you were given {len(calls)} calls, and returned {len(mended)}.")
        for before, after in zip(calls, mended, strict=True):
            same = isinstance(after, dict) and all(after.get(key) == before[key] for key in ("name", "args"))
            expect(same, f"in the place of {before} you returned {after!r}. Change only the id.")
        ids = [each.get("id") for each in mended]
        said = f"The ids {given} became {ids}."
        for old, new in zip(given, ids, strict=True):
            expect(new and isinstance(new, str), f"a call has the id {new!r}, and needs some text. {said}")
            expect(ids.count(new) == 1, f"two calls still share an id, {new!r}. {said}")
            expect(new not in taken, f"{new!r} was used earlier in the conversation: it is in taken. {said}")
            was_good = old and given.count(old) == 1 and old not in taken
            expect(new == old or not was_good, f"{old!r} was good already, so keep it. {said}")
        taken |= set(ids)
    return "Repair a reply before it is stored, and every later request is valid."
