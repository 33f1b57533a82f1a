"""The checks of lesson 17."""

from itertools import product

from exercises import expect


def exercise_1(key_for):
    pairs = list(
        product(["ann", "ann1", "ann/1", "ann-1", "ann:1", "ann 1"], ["1", "11", "1/1", "1-1", "1:1", "1 1"])
    )
    owners = {}
    for pair in pairs:
        key = key_for(*pair)
        expect(isinstance(key, str), f"it returned {key!r}. A key is a text.")
        expect(
            key == key_for(*pair),
            "the same ticket got two keys, so its second message would start a new run.",
        )
        other = owners.setdefault(key, pair)
        expect(other == pair, f"{other} and {pair} both get the key {key!r}, and so would share a run.")


def exercise_2(last_id):
    one, two = "id: 7\nevent: started\ndata: {}\n\n", 'id: 12\nevent: report\ndata: {"text": "id: 99"}\n\n'
    for received, wanted, slip in [
        (one, 7, "Return the number after `id: `."),
        (one + two, 12, "Take the last event, and only a line that starts with `id: `."),
        (one + two[:20], 7, "The second event was cut off, so it has to be sent again."),
        ("", None, "With no event there is no id."),
    ]:
        found = last_id(received)
        expect(str(found) == str(wanted), f"for {received!r} it returned {found!r}. {slip}")
