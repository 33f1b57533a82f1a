"""Run this file to draw each lesson's figure: the studio so far, with today's part marked."""

from html import escape
from pathlib import Path

# The figure brings its own background, because an image cannot see the page's theme.
BACKGROUND = "#161b26"
LOOKS = {  # fill, line, title, note, dashes
    "today": ("#ffc857", "#ffc857", "#161b26", "#4a3a10", "none"),
    "built": ("#27324a", "#8fa3c8", "#f2f5fa", "#b9c5db", "none"),
    "ahead": (BACKGROUND, "#566076", "#929cb0", "#929cb0", "4 4"),
}

# The lessons that work on a part (the first one builds it), its x, y and width, its title and its note.
BOXES = [
    ((1, 9), 277, 20, 110, "you", "an idea, a note"),
    ((4,), 232, 100, 200, "executive_producer", "plans, reviews, sends back"),
    ((3,), 132, 196, 180, "screenwriter", "think ⇄ act"),
    ((3,), 432, 196, 180, "director", "think ⇄ act"),
    ((1, 2), 24, 284, 184, "story_generator", "one prompt, one call"),
    ((2,), 226, 284, 184, "character_creator", "one prompt, one call"),
    ((2,), 430, 284, 184, "scene_planner", "one prompt, one call"),
    ((5, 8, 13), 24, 356, 590, "Postgres", "every thread, saved at every step"),
]
# Lessons, the path, and a label with its place.
ARROWS = [
    ((4, 9), "M332 68V97", "", 0, 0),
    ((4, 7, 11, 14), "M290 148L228 193", "task ↓  report ↑", 186, 172),
    ((4, 7, 11, 14), "M374 148L512 193", "a thread each", 516, 172),
    ((3, 14), "M190 244L122 281", "", 0, 0),
    ((3, 14), "M254 244L312 281", "", 0, 0),
    ((3, 14), "M522 244V281", "", 0, 0),
    ((10,), "M432 220H316", "a message", 374, 212),
]
ABILITIES = {
    6: "tree and transcript",
    7: "parallel calls",
    8: "crash and resume",
    9: "people in the loop",
    10: "any flow of messages",
    11: "tests and cost",
    12: "a team of your own",
    13: "many machines",
    14: "real models",
    15: "tools and graphs",
    16: "retakes",
    17: "in an application",
    18: "LangGraph at work",
}
LESSONS = range(19)


def look(lessons: tuple[int, ...], today: int) -> str:
    """The tour shows the finished studio; any other lesson shows what is built, today's and ahead."""
    if today in lessons:
        return "today"
    return "built" if today == 0 or today > lessons[0] else "ahead"


def text(x: float, y: float, words: str, colour: str, size: int, more: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:g}" y="{y:g}" fill="{colour}" font-size="{size}" {more}>{escape(words)}</text>'


def rectangle(x: int, y: int, width: int, height: int, state: str) -> str:
    fill, line, _, _, dashes = LOOKS[state]
    return (
        f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{min(8, height // 4)}" '
        f'fill="{fill}" stroke="{line}" stroke-dasharray="{dashes}"/>'
    )


def figure(today: int) -> str:
    parts = [
        f"<title>The studio in lesson {today:02}</title>",
        f'<rect width="860" height="424" rx="14" fill="{BACKGROUND}"/>',
    ]
    for state, (_, line, *_) in LOOKS.items():
        parts.append(
            f'<marker id="{state}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" '
            f'orient="auto"><path d="M0 0L8 4L0 8z" fill="{line}"/></marker>'
        )
    for lessons, path, label, x, y in ARROWS:
        if lessons == (10,) and today < 10:
            continue
        _, line, _, _, dashes = LOOKS[state := look(lessons, today)]
        parts.append(
            f'<path d="{path}" stroke="{line}" stroke-width="1.6" stroke-dasharray="{dashes}" '
            f'marker-end="url(#{state})"/>'
        )
        if label and state != "ahead":
            parts.append(text(x, y, label, line, 13))
    for lessons, x, y, width, title, note in BOXES:
        state = "built" if title == "you" and today != 9 else look(lessons, today)
        _, _, ink, faint, _ = LOOKS[state]
        parts += [
            rectangle(x, y, width, 48, state),
            text(x + width / 2, y + 21, title, ink, 15, 'text-anchor="middle" font-weight="600"'),
            text(x + width / 2, y + 38, note if state != "ahead" else f"lesson {lessons[0]:02}", faint, 12),
        ]
    pitch = 389 // len(ABILITIES)  # the list is as tall as the studio beside it
    for row, (lesson, title) in enumerate(ABILITIES.items()):
        y, state = 20 + row * pitch, look((lesson,), today)
        parts += [
            rectangle(644, y, 196, pitch - 5, state),
            text(655, y + pitch // 2 + 2, f"{lesson:02}", LOOKS[state][3], 12, 'font-weight="600"'),
            text(678, y + pitch // 2 + 2, title, LOOKS[state][2], 13, 'text-anchor="start"'),
        ]
    for row, state in enumerate(LOOKS if today else ()):
        y = 22 + row * 21
        parts += [
            rectangle(24, y, 13, 13, state),
            text(45, y + 11, state, "#b9c5db", 12, 'text-anchor="start"'),
        ]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 424" width="860" role="img" '
        'font-family="system-ui, Helvetica, Arial, sans-serif">\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    for lesson in LESSONS:
        Path(__file__).with_name(f"{lesson:02}.svg").write_text(figure(lesson), encoding="utf-8")
