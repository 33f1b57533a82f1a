"""What the desk refuses. A `ValueError` stops a message before it is stored or sent to a model."""

import re


def no_card_numbers(text: str) -> None:
    if re.search(r"(?:\d[ -]?){13,}", text):
        raise ValueError("Please leave out your card's number. We never need it.")
