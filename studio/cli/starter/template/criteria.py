"""The functions that evaluation.yml scores an answer by. A `ValueError` is a miss, and says why."""

import re


def the_facts_are_about_the_order(answer: str, task: str) -> None:
    facts = answer.partition("## Reply")[0]
    for number in re.findall(r"A-\d+", task):
        if number not in facts and "no such order" not in facts:
            raise ValueError(f"The facts do not name {number}.")


def the_reply_is_short(answer: str) -> None:
    words = len(answer.partition("## Reply")[2].split())
    if words > 90:
        raise ValueError(f"The reply has {words} words, and the limit is 90.")
