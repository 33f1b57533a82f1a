"""The whole film studio on the understudy: a note is carried out, or the film says that it was not."""

import asyncio
import json
from pathlib import Path

import pytest

from studio import Agency
from studio.models.understudy.outline import sections

CANNOT = "The understudy cannot act on the note"
IDEA = "A postman finds one old letter"


@pytest.fixture(scope="module")
def agency():
    return Agency.load()


def after(agency, *notes):
    """The film's text before the last note, and after it."""
    runs = [agency.run(IDEA)]
    runs += [agency.run(note, runs[0].thread_id) for note in notes]
    assert runs[-1].state == "done"
    return runs[-2].text, runs[-1].text


def test_a_new_ending_stands_in_the_users_own_words(agency):
    _, text = after(agency, "darker", "Change the ending so he never delivers the letter")
    film = sections(text)
    assert film["ending"].body == "He never delivers the letter." and CANNOT not in text
    assert (
        film["scenes"].body.endswith("He never delivers the letter.")
        and "ash" not in film["look_and_sound"].body
    )


def test_a_mood_acts_only_as_the_whole_note(agency):
    for note in ("The ending is too happy, make it sad", "less funny", "Darker\n\nBut keep the ending"):
        before, text = after(agency, note)
        assert text.startswith(CANNOT) and text.endswith(f"A real model would.\n\n{before}")


def test_a_second_mood_replaces_the_first(agency):
    dark, funny = after(agency, "darker", "make it funnier")
    assert "to ash" in dark and "to ash" not in funny and "goat" in funny
    assert sections(dark)["title"] == sections(funny)["title"]


def test_an_order_is_an_idea_and_the_engines_words_are_not(agency):
    run = agency.run("Make the story about a lonely robot")
    assert (run.state, sections(run.text)["title"].body) == ("done", "A Lonely Robot")
    stray = agency.run("Make the ending darker")
    assert stray.state == "incomplete" and "no earlier draft" in stray.text
    assert "cannot be used" not in stray.text.lower()


@pytest.mark.exhaustive
def test_no_film_claims_a_change_that_it_did_not_make(agency):
    """The ideas and notes were written by a model that had not seen the rules."""

    async def check(idea, note):
        film = await agency.arun(idea)
        revised = await agency.arun(note, film.thread_id)
        assert film.state == revised.state == "done", idea
        old, new = sections(film.text), sections(revised.text)
        assert (old == new) == revised.text.startswith(CANNOT), note
        assert (old["script_notes"] == new["script_notes"]) == (old == new), note

    async def check_all(pairs):
        await asyncio.gather(*(check(**pair) for pair in pairs))

    asyncio.run(check_all(json.loads(Path(__file__).with_name("ideas_and_notes.json").read_bytes())))
