"""What the film studio's reports must satisfy. A `ValueError` sends a report back with its message.

No function counts parts or scenes, because a user may ask for any number of them.
"""

import re

TITLES = "Captain|Doctor|Dr|Miss|Mr|Mrs|Ms|Old|Professor|Sir|The"
LABELS = "Character|Hero|Lead|Main|Name|Part|Protagonist|Role|Their"  # as in `**Main Character**: Ada`
NO_NAME = rf"\b(?:{TITLES}|{LABELS})\b"
SCENE_START = re.compile(r"^[#*_-]{0,6} ?[*_]{0,2}(?:Scene )?(\d{1,3})[.):*]", re.MULTILINE | re.IGNORECASE)
# As in "scene 2", "scenes 1, 3 and 4" or "scenes 2 to 5".
SCENE_LIST = re.compile(
    r"\bscenes?:? #?(\d{1,3}(?:(?:, | and |, and | ?& ?| to | ?[-–] ?)\d{1,3})*)", re.IGNORECASE
)
DAY = re.compile(
    rf"\bday (\d{{1,3}})[*: ]{{1,8}}{SCENE_LIST.pattern}", re.IGNORECASE
)  # as in "Day 1: scene 2"
NEW_ENDING = re.compile(r"\b(?:another|different|new) ending\b", re.IGNORECASE)
SCENE_RANGE = re.compile(r"(\d+)(?:(?: to | ?[-–] ?)(\d+))?")


def section(report: str, heading: str) -> str:
    """Return the text under a heading, or nothing."""
    found = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", report, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def hero(report: str) -> list[str]:
    """Return the words of the first name in the cast, less any title. A script may use any one of them."""
    first_part = re.search(r"(?m)^(?:[-*\d#].*|.*:.*)", section(report, "Cast"))
    name = re.search(r"[A-Z]\w+(?: [A-Z]\w+)*", re.sub(NO_NAME, "", first_part[0] if first_part else ""))
    return name[0].split() if name else []


def scenes(report: str) -> dict[int, str]:
    """Return each scene's text by its number."""
    _, *parts = SCENE_START.split(section(report, "Scenes"))
    return {int(number): text for number, text in zip(parts[::2], parts[1::2], strict=True)}


def ending(report: str) -> str:
    """Return a script's ending, or a plan's last scene."""
    return section(report, "Ending") or ["", *scenes(report).values()][-1]


def word_runs(text: str) -> set[str]:
    """Return each run of eight words in a text. Two texts seldom share one by chance."""
    words = re.findall(r"\w+", text)
    return {" ".join(words[at : at + 8]) for at in range(len(words) - 7)}


def must_name(name: list[str], report: str, heading: str) -> None:
    """Refuse a report that has this section, and does not use the hero's name in it."""
    text = section(report, heading).casefold()
    if name and text and not any(word.casefold() in text for word in name):
        raise ValueError(
            f"The cast's hero is {' '.join(name)}, who is not named under ## {heading}. "
            f"Write that section again, and call the hero {name[0]} in it."
        )


def same_names_throughout(report: str) -> None:
    """The story and the scenes are about the hero of the cast."""
    for heading in ("Story", "Scenes"):
        must_name(hero(report), report, heading)


def has_changed(report: str, task: str, previous: str) -> None:
    """A revision differs from the report before it. A small model often hands the old one back."""
    if report == previous:
        raise ValueError(f"Nothing in it has changed. You were asked: {task.splitlines()[0]}")


def old_name_is_gone(report: str, previous: str) -> None:
    """A hero who has left the cast, as after a new name, is named in no other section."""
    headings = re.findall(r"(?m)^## ([\w ]+)$", report)
    for word in hero(previous):
        uses = [f"## {it}" for it in headings if re.search(rf"\b{word}\b", section(report, it))]
        if uses and "## Cast" not in uses:
            raise ValueError(
                f"{word} is no longer in the cast, but is still named under {' and '.join(uses)}. "
                f"Use the cast's name in place of {word}."
            )


def old_ending_is_gone(report: str, task: str, previous: str) -> None:
    """Asked for a new ending, a small model puts it in front of the old one, or keeps the last scene."""
    if not NEW_ENDING.search(task):
        return
    old = word_runs(ending(previous)) - word_runs(task)
    for sentence in re.split(r"(?<=[.!?])\s|\n", ending(report)):
        if word_runs(sentence) & old:
            raise ValueError(
                f'This is left from the old ending: "{sentence.strip()}" Take it out, '
                f"and end as you were asked: {task.splitlines()[0]}"
            )


def scenes_follow_the_hero(report: str, task: str) -> None:
    """The scenes are about the hero of the script, which is attached to the director's task."""
    must_name(hero(task), report, "Scenes")


def scenes_are_complete(report: str) -> None:
    """Each scene has a cast, an action and a purpose, after its place."""
    for number, text in scenes(report).items():
        if lacking := [label for label in ("Cast", "Action", "Purpose") if label not in text]:
            raise ValueError(
                f"Under ## Scenes, scene {number} has no {' and no '.join(lacking)}. Write each scene as: "
                "1. **Place, time of day.** Cast: ... Action: ... Purpose: ..."
            )


def numbers_in(listing: str) -> set[int]:
    """Return the numbers in a listing such as "1, 3 and 5 to 7"."""
    ranges = SCENE_RANGE.findall(listing)
    return {number for first, last in ranges for number in range(int(first), int(last or first) + 1)}


def schedule_names_real_scenes(report: str) -> None:
    """The schedule has every scene, and none that does not exist."""
    real = set(scenes(report))
    if not real:
        raise ValueError("Under ## Scenes, start each scene on a line of its own, with its number.")
    named = numbers_in(" ".join(SCENE_LIST.findall(section(report, "Schedule"))))
    if named != real:
        number = min(named ^ real)
        fault = (
            f"leaves out scene {number}" if number in real else f"names scene {number}, which does not exist"
        )
        raise ValueError(
            f"The schedule {fault}. Write ## Schedule again, with scenes {', '.join(map(str, sorted(real)))} "
            'and no others, as in "Day 1: scenes 1 and 2".'
        )


def each_scene_has_one_day(report: str) -> None:
    """No scene is listed after the names of two days. What is said later of a day is not read."""
    days: dict[int, str] = {}
    for day, listing in DAY.findall(section(report, "Schedule")):
        for number in sorted(numbers_in(listing)):
            if days.setdefault(number, day) != day:
                raise ValueError(
                    f"The schedule has scene {number} on day {days[number]} and again on day {day}. "
                    "Write ## Schedule again, with each scene on one day only."
                )
