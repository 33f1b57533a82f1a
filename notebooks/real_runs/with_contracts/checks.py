"""What the film studio's answers must satisfy. A `ValueError` sends an answer back with its message."""

import re

TITLES = "Captain|Doctor|Dr|Miss|Mr|Mrs|Ms|Old|Professor|Sir|The"
LABELS = "Character|Hero|Lead|Main|Name|Part|Protagonist|Role|Their"  # as in `**Main Character**: Ada`
NO_NAME = rf"\b(?:{TITLES}|{LABELS})\b"


def section(report: str, heading: str) -> str:
    found = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", report, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def hero(report: str) -> list[str]:
    """The words of the first name in the cast, less any title. A script may use any one of them."""
    first_part = re.search(r"(?m)^(?:[-*\d#].*|.*:.*)", section(report, "Cast"))
    name = re.search(r"[A-Z]\w+(?: [A-Z]\w+)*", re.sub(NO_NAME, "", first_part[0] if first_part else ""))
    return name[0].split() if name else []


def same_names_throughout(report: str) -> None:
    """The story and the scenes are about the hero of the cast."""
    name = hero(report)
    for heading in ("Story", "Scenes"):
        text = section(report, heading).casefold()
        if name and text and not any(word.casefold() in text for word in name):
            raise ValueError(
                f"The cast's hero is {' '.join(name)}, who is not named under ## {heading}. "
                f"Write that section in new sentences, the first of which begins with {name[0]}."
            )
