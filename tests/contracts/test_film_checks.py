"""The functions among the shipped producer's criteria."""

import pytest

from tests.benchmarks.scoring import CHECKS


def plan(schedule, start="{}. **Pier.**", count=4):
    lines = [f"{start.format(n)} Cast: Ada. Action: she rows. Purpose: none." for n in range(1, count + 1)]
    return "\n".join(["## Scenes", *lines, "", "## Schedule", schedule])


@pytest.mark.parametrize(
    "start", ["{}. **Pier.**", "**{}. Pier.**", "### Scene {}: Pier", "- **Scene {}**: Pier"]
)
@pytest.mark.parametrize(
    "schedule",
    [
        "Day 1: scenes 1 and 2.\nDay 2: Scenes 3-4, from 10 to 12.",
        "Scenes 1, 2, and 4 on day 1; scene 3 on day 2.",
        "- **Day 1**: Scene 1 (the pier) and Scene 2\n- **Day 2**: scenes 3 to 4",
    ],
)
def test_a_schedule_is_read_as_it_is_written(start, schedule):
    assert list(CHECKS["scenes"](plan(schedule, start))) == [1, 2, 3, 4]
    assert CHECKS["schedule_names_real_scenes"](plan(schedule, start)) is None
    assert CHECKS["each_scene_has_one_day"](plan(schedule, start)) is None


def test_a_scene_is_shot_on_one_day_though_another_day_may_mention_it():
    with pytest.raises(ValueError, match="scene 2 on day 1 and again on day 3"):
        CHECKS["each_scene_has_one_day"](plan("### Day 1: Scenes 1-3\n- **Day 3**: scenes 2 and 4"))
    schedule = "Day 1: scenes 1 and 2.\nDay 2: scenes 3 and 4, in the set of scene 2."
    assert CHECKS["each_scene_has_one_day"](plan(schedule)) is None


@pytest.mark.parametrize(
    ("schedule", "words"),
    [("Scenes 1 to 5.", "scene 5, which does not"), ("Scenes 1, 2 and 4.", "leaves out scene 3")],
)
def test_a_schedule_has_every_scene_and_no_other(schedule, words):
    with pytest.raises(ValueError, match=words):
        CHECKS["schedule_names_real_scenes"](plan(schedule))


def test_a_scene_needs_all_its_parts():
    with pytest.raises(ValueError, match="scene 1 has no Purpose"):
        CHECKS["scenes_are_complete"](plan("").replace("Purpose", "Why", 1))


def test_the_scenes_follow_the_hero_of_the_attached_script():
    with pytest.raises(ValueError, match="hero is Mara"):
        CHECKS["scenes_follow_the_hero"](plan(""), task="Shoot.\n## Cast\n- **Mara**, a keeper")
