"""What the desk refuses. A `ValueError` stops a message before it is stored or sent to a model."""

import re


def no_card_numbers(text: str) -> None:
    if re.search(r"(?:\d[\W_]{0,3}){13,}", text):  # however the digits are set apart
        raise ValueError("Please leave out your card's number. We never need it.")
