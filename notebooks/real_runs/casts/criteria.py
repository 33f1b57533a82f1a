"""The functions that the scripts were scored by."""

import re


def section(answer: str, heading: str) -> str:
    return answer.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def the_cast_is_a_list(answer: str) -> None:
    if not re.search(r"(?m)^(?:[-*]|\d+\.) ", section(answer, "Cast")):
        raise ValueError("No part has a line of its own in a list.")


def the_story_is_short(answer: str) -> None:
    words = len(section(answer, "Story").split())
    if words > 120:
        raise ValueError(f"The story has {words} words, and the limit is 120.")
