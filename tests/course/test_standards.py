"""What every lesson keeps to. `docs/adding-a-lesson.md` gives the same rules in words."""

import json
import re
import runpy

import pytest

from tests.course.lessons import LESSONS, NOTEBOOKS, cells

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name[:2])
LONGEST_CELL = 30


def prose(lesson):
    return "\n\n".join(cell.source for cell in cells(lesson, "markdown"))


def links(lesson):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", prose(lesson)))


def tagged(lesson, tag):
    return [cell for cell in cells(lesson, "code") if tag in cell.tags]


def test_the_lessons_are_numbered_without_a_gap_and_the_tour_links_to_each():
    assert [int(lesson.name[:2]) for lesson in LESSONS] == list(range(len(LESSONS)))
    assert {lesson.name for lesson in LESSONS[1:]} <= set(links(LESSONS[0]))


def test_the_figures_are_what_their_generator_draws():
    generator = runpy.run_path(str(NOTEBOOKS / "figures" / "draw.py"))
    for number in generator["LESSONS"]:
        committed = (NOTEBOOKS / "figures" / f"{number:02}.svg").read_text(encoding="utf-8")
        assert committed == generator["figure"](number)


@each_lesson
def test_a_lesson_opens_with_its_title_its_figure_and_what_it_will_use(lesson):
    opening, number = cells(lesson)[0].source, lesson.name[:2]
    assert opening.startswith(f"# {number} · ")
    assert re.search(rf"!\[[^\]]+\]\(figures/{number}\.svg\)", opening)
    first = cells(lesson, "code")[0].source
    assert "studio.status(" in first
    assert "model calls" in first


@each_lesson
def test_a_lesson_has_a_failure_a_link_into_the_package_and_something_to_turn(lesson):
    assert tagged(lesson, "failure") or lesson == LESSONS[0]
    assert any(re.match(r"\.\./studio/.*\.py", link) for link in links(lesson))
    assert tagged(lesson, "turn")


@each_lesson
def test_a_lesson_has_two_or_three_exercises_each_with_a_hint_and_a_solution(lesson):
    found = cells(lesson)
    places = [place for place, cell in enumerate(found) if "exercise" in cell.tags]
    assert len(places) in (2, 3)
    for count, place in enumerate(places, 1):
        name = f"{lesson.name[:2]}.{count}"
        assert f"### Exercise {name}" in found[place - 1].source
        assert f'check("{name}"' in found[place].source
        assert "<summary>Hint</summary>" in found[place + 1].source
        assert "<summary>Solution</summary>" in found[place + 1].source


@each_lesson
def test_a_lesson_ends_with_three_lines_to_remember_and_the_way_on(lesson):
    ending = cells(lesson)[-1].source
    assert ending.startswith("## Remember")
    assert len(re.findall(r"(?m)^- ", ending)) == 3
    if lesson != LESSONS[-1]:
        assert re.search(rf"\]\({int(lesson.name[:2]) + 1:02}_\w+\.ipynb\)", ending)


@each_lesson
def test_every_relative_link_resolves_and_every_image_is_local(lesson):
    relative = [link.partition("#")[0] for link in links(lesson) if not link.startswith("https://")]
    assert [link for link in relative if not (NOTEBOOKS / link).exists()] == []
    assert not re.search(r"!\[[^\]]*\]\(https?:", prose(lesson))


@each_lesson
def test_cells_are_short_and_neither_install_nor_patch_the_path(lesson):
    for cell in cells(lesson, "code"):
        assert 0 < len(cell.source.splitlines()) <= LONGEST_CELL, cell.source
        assert not re.search(r"\bpip\b|sys\.path|%%writefile|draw_mermaid_png", cell.source), cell.source


@each_lesson
def test_outputs_are_committed_from_one_clean_run_on_the_understudy(lesson):
    run = [cell.raw for cell in cells(lesson, "code") if "nbval-skip" not in cell.tags]
    assert [cell["execution_count"] for cell in run] == list(range(1, len(run) + 1))
    assert "understudy" in json.dumps(run[0]["outputs"])
    assert all(set(cell["metadata"]) <= {"tags"} for cell in run)
    outputs = json.dumps([cell["outputs"] for cell in run], ensure_ascii=False)
    assert '"output_type": "error"' not in outputs
    assert "✗ Exercise" not in outputs
    assert "✓ Exercise" not in outputs
    assert not re.findall(
        r"(?<![\w.<])/(?:home|Users|root|tmp|var|work|usr|opt)/\S*|[A-Z]:\\\\Users", outputs
    )


@each_lesson
def test_a_cell_that_is_skipped_or_not_compared_says_why(lesson):
    for cell in cells(lesson, "code"):
        marks = " ".join([*cell.tags, cell.source])
        if re.search(r"nbval-(skip|ignore-output)|NBVAL_(SKIP|IGNORE_OUTPUT)|raises-exception", marks):
            assert re.search(r"(?m)^# (Skipped|Not compared): \w+ \w+", cell.source), cell.source
