"""The checks of lesson 17."""

import io
import re
import reprlib
from contextlib import redirect_stdout
from itertools import product
from string import ascii_letters, punctuation
from unittest import mock

from exercises import Wrong, expect


def awkward_pairs(key_for):
    """Pairs made of the answer's own marks: what it puts between the two, and how it escapes that."""

    def between(key):
        found = re.search("QQ(.*)ZZ|ZZ(.*)QQ", str(key), re.S | re.I)
        return (found[1] or found[2] or "") if found else ""

    mark = between(key_for("QQ", "ZZ"))
    escaped = between(key_for(f"QQ{mark}ZZ", "1"))
    usual = [*punctuation, " ", "\n", "\0", "::", "||", "--", "__"]  # a hash hides its mark
    for each in (mark, escaped, *usual):
        yield from [(f"ann{each}1", "2"), ("ann", f"1{each}2")]
    yield from [("Ann", "1"), ("ann", "1"), ("ann ", "1"), ("ann", "01"), ("1", "ann")]
    yield from [("zoë", "1"), ("zoe", "1"), ("zo", "1"), ("安", "1"), ("李", "1"), ("", "ann"), ("ann", "")]
    for pair in [("1", "a" * 11 + "2"), ("a" * 11, "2")]:  # a length that runs into what follows it
        yield from [pair, pair[::-1]]
    for end in "12":  # a key that is cut short
        yield from [("a" * 300 + end, "1"), ("ann", "1" * 300 + end)]
    parts = list(dict.fromkeys(["a", mark, escaped, escaped[:1]]))
    texts = dict.fromkeys("".join(chosen) for n in (1, 2, 3) for chosen in product(parts, repeat=n))
    yield from product(filter(None, texts), repeat=2)
    # Among so many, two will share a checksum or a short digest.
    yield from ((f"c{number * 7919 % 100_003}", str(number * 31)) for number in range(300_000))


def exercise_1(key_for):
    key, again = key_for("ann", "1"), key_for("ann", "1")
    expect(isinstance(key, str), f"it returned {key!r}. A key is a text.")
    expect(key == again, f"('ann', '1') got two keys, {key!r} and {again!r}, and so would start two runs.")
    with mock.patch("builtins.hash", lambda value, here=hash: here((value, "another process"))):
        elsewhere = key_for("ann", "1")
    expect(
        key == elsewhere, "hash() gives a text another number in each process, so a restart loses the run."
    )
    owners = {}
    with redirect_stdout(io.StringIO()):  # a print in the answer would flood the notebook
        for pair in awkward_pairs(key_for):
            key = key_for(*pair)
            other = owners.setdefault(key, pair)
            if other != pair:
                first, second, shared = map(reprlib.repr, (other, pair, key))
                raise Wrong(f"{first} and {second} both get the key {shared}, and so would share a run.")
    # A search finds no clash in a digest of 12 characters, or in a counter that only this process knows.
    pair = (ascii_letters, punctuation)
    key = key_for(*pair)
    expect(
        len(key) >= 16,
        f"{reprlib.repr(pair)} gets the key {key!r}. Keys of {len(key)} characters are too few for every "
        "pair to have its own, the same in every process.",
    )


def exercise_2(last_id):
    one, two = "id: 7\nevent: started\ndata: {}\n\n", 'id: 12\nevent: report\ndata: {"text": "id: 99"}\n\n'
    for received, wanted, why in [
        (one, 7, "That is one whole event."),
        (one + two, 12, "There are two whole events, and only a first line holds an id."),
        (one + two[:20], 7, "The second event was cut off."),
        (one + two[:5], 7, "The second event was cut off."),
        (one + two[:-1], 7, "The second event was cut off before its empty line."),
        (one[:20], None, "The only event was cut off."),
        ("", None, "With no event there is no id."),
    ]:
        found = last_id(received)
        expect(str(found) == str(wanted), f"for {received!r} it returned {found!r}, not {wanted}. {why}")
