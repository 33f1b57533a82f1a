"""The three shipped teams, played by the understudy through the real engine."""

import re
import shutil
from contextlib import nullcontext

import pytest

from studio import Agency, Agent
from studio.config.settings import packaged
from studio.models.understudy.outline import sections
from studio.models.understudy.rules import Understudy
from tests.loopback import Loopback, unwilling
from tests.scripts import tasks_in

FILM = packaged("llm_config")
IDEA = "Create a short film about a lighthouse keeper"


def parts(text):
    return {name: part.body for name, part in sections(text).items()}


@pytest.fixture
def server(monkeypatch):
    with Loopback() as server:
        monkeypatch.delenv("STUDIO_MODEL", raising=False)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def sent_to(server, agent):
    """The tasks in each request that an agent made."""
    own = [request for request in server.requests if request["prompt_cache_key"] == agent]
    return [tasks_in(request["messages"]) for request in own]


def test_a_film_with_no_revision_is_thirteen_calls_with_their_temperatures_and_cache_keys(server):
    server.play(Understudy(FILM, send_back=False).reply)
    Agency.load(FILM).run(IDEA)
    producer, writer, director = ("executive_producer", 0), ("screenwriter", 0), ("director", 0)
    story, cast, scenes = ("story_generator", 0.9), ("character_creator", 0.7), ("scene_planner", 0.4)
    review = producer
    order = [producer, writer, story, writer, cast, writer, review]
    order += [producer, director, scenes, director, review, producer]
    assert [(request["prompt_cache_key"], request["temperature"]) for request in server.requests] == order


def test_the_script_is_sent_back_once_and_the_director_gets_the_approved_one(server):
    run = Agency.load(FILM).run(IDEA)
    film, first = parts(run.text), parts(sent_to(server, "character_creator")[0][0])
    assert run.usage.calls == 17
    assert [text.partition("\n")[0] for text in sent_to(server, "screenwriter")[-1]] == [
        IDEA,
        "Your report is sent back. Make sure of this: The ending follows from the story.",
    ]
    assert first["story"] == film["story"]
    assert first["ending"] != film["ending"] == parts(sent_to(server, "director")[0][0])["ending"]
    assert "Second draft" in film["script_notes"]
    assert 450 <= len(run.text.split()) <= 650


def test_a_darker_ending_resumes_both_threads_and_keeps_the_rest(server):
    agency = Agency.load(FILM)
    first = agency.run(IDEA)
    before, after = parts(first.text), parts(agency.run("Make the ending darker", first.thread_id).text)
    assert [len(sent_to(server, name)[-1]) for name in ("screenwriter", "director")] == [3, 3]
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"ending", "script_notes", "look_and_sound", "scenes"}
    assert "in pieces" in after["ending"]
    assert after["ending"].split(". ")[-1] in after["scenes"]


@pytest.mark.parametrize(
    ("idea", "words"),
    [
        ("A robot who learns to paint", "“A robot who learns to paint”"),
        ("Two sisters inherit a failing bakery", "recipe"),
        ("make a movie about a shy dentist", "“a shy dentist”"),
        ("A film about Maria, a pilot who hates heights", "Maria"),
        ("dragons", "Dragons"),
        ("雪の中の郵便配達", "雪の中の郵便配達"),
        ("<b>{hero}</b> 100%", "<b>(hero)</b> 100%"),
    ],
)
def test_any_idea_gives_a_film_about_it_with_the_same_names_throughout(idea, words):
    text = Agency.load(FILM).run(idea).text
    film = parts(text)
    names = re.findall(r"\*\*(\w+)\*\*", film["cast"])
    assert words in film["story"]
    assert len(names) == 3
    assert all(name in film[part] for name in names[:2] for part in ("story", "ending", "scenes"))
    assert "{" not in text


def test_a_later_note_to_the_director_keeps_the_latest_ending():
    agency = Agency.load(FILM)
    dark = agency.run("Make the ending darker", agency.run(IDEA).thread_id)
    text = agency.run("Slow the scenes down", dark.thread_id).text
    assert parts(text) == parts(dark.text) and text.startswith("The understudy cannot act on the note")


def test_an_idea_on_a_films_thread_is_a_note_and_says_how_to_get_another_film():
    agency = Agency.load(FILM)
    run = agency.run("Now a film about a detective", agency.run(IDEA).thread_id)
    assert "start a new run" in run.text.splitlines()[0]
    assert "lamp room" in run.text.lower()


def test_a_heading_added_to_a_leaf_reaches_the_package(tmp_path):
    team = shutil.copytree(FILM, tmp_path / "team")
    leaf = team / "story_generator.yml"
    leaf.write_text(leaf.read_text().replace("  ## Ending\n", "  ## Ending\n  ## Moral\n  ## Tagline\n"))
    assert {"moral", "tagline"} <= parts(Agency.load(team).run(IDEA).text).keys()


def test_references_deliver_the_same_film_for_fewer_words():
    shipped = Agency.load(FILM)
    plain = shipped.but(**{name: {"receives": [], "sections": []} for name in shipped.agents})
    short = plain.but(**{name: {"references": True} for name, agent in plain.agents.items() if agent.memory})
    typed, pointed = (team.run("Make the ending darker", team.run(IDEA).thread_id) for team in (plain, short))
    assert typed.text == pointed.text
    cost = [run.usage.by_agent["executive_producer"].output_tokens for run in (typed, pointed)]
    assert cost[1] < cost[0] / 4


@pytest.mark.parametrize("tokens", [False, True], ids=["whole", "streamed"])
def test_a_model_that_never_calls_a_tool_and_writes_one_line_tasks_makes_a_whole_film(server, tokens):
    server.play(unwilling)
    agency = Agency.load(FILM)
    run = list(agency.stream(IDEA, tokens=tokens))[-1].run
    film = parts(run.text)
    hero = re.search(r"\*\*(\w+)", film["cast"])[1]
    assert run.usage.by_agent.keys() == agency.agents.keys()
    assert re.findall("(?m)^## (.*)", run.text) == list(agency.agents["executive_producer"].sections)
    assert hero in film["story"] and hero in film["scenes"]
    assert IDEA in sent_to(server, "story_generator")[0][0]
    assert film["story"] in sent_to(server, "character_creator")[0][0]
    assert film["cast"] in sent_to(server, "scene_planner")[0][0]
    assert run.usage.calls == 14  # one draft shows that the server ignores tool_choice

    revised = agency.run("Make the ending darker", run.thread_id)
    assert parts(revised.text)["ending"] != film["ending"] and parts(revised.text)["story"] == film["story"]
    assert [each.thread_id for each in revised.record.conversations] == [
        each.thread_id for each in run.record.conversations
    ]


@pytest.mark.parametrize("team", ["company", "investment"])
def test_every_agent_of_the_other_teams_works_on_a_model_that_never_calls_a_tool(server, team):
    server.play(lambda request: unwilling(request, FILM / team))
    agency = Agency.load(FILM / team)
    run = agency.run("Build a page about MSFT")
    assert run.usage.by_agent.keys() == agency.agents.keys()
    assert re.findall("(?m)^## (.*)", run.text) == list(agency.agents[agency.entries[0]].sections)


@pytest.mark.parametrize(
    ("cast", "scenes", "passes"),
    [
        ("- **Dr. Ada Okoye** (40): a keeper", "1. ADA climbs.", True),
        ("- **Ada**: a keeper", "1. Tom climbs.", False),
        ("- **Hero**: Ada, a keeper", "1. Ada climbs.", True),
        ("- **Their Name**: Ada, a keeper", "1. Ada climbs.", True),
        ("- **Main Character**: Ada, a keeper", "1. Ada climbs.", True),
        ("1. Ada: a keeper", "1. Tom climbs.", False),
        ("- **Ada**: a keeper", "", True),
        ("Nobody.", "1. Tom climbs.", True),
    ],
)
def test_the_producers_check_wants_the_casts_hero_in_the_scenes(cast, scenes, passes):
    check = Agency.load(FILM).agents["executive_producer"].check_output
    film = f"## Story\nAda rows.\n\n## Cast\n{cast}" + (scenes and f"\n\n## Scenes\n{scenes}")
    with nullcontext() if passes else pytest.raises(ValueError, match="Ada.*Scenes"):
        check(film)


def test_a_rejected_call_is_reported_and_not_papered_over():
    agency = Agency.load(FILM).but(director={"needs_approval": "scene_planner"})
    film = parts(agency.resume(agency.run(IDEA).thread_id, reject="No money").text)
    assert "No money" in film["not_done"]
    assert "story" in film
    assert not {"scenes", "verdict"} & film.keys()


def test_the_investment_note_carries_the_tools_figures_and_says_that_they_are_invented():
    agency = Agency.load(FILM / "investment")
    run = agency.run("Should I buy Tesla?")
    for words in ("TSLA is a high-risk", "Price: 210", "-19.2%", "27.3% from a peak", "invented sample data"):
        assert words in run.text
    assert "MSFT is a low-risk" in agency.run("What about MSFT?", run.thread_id).text
    assert "no sample data for 'ZZZZ'" in agency.run("Analyse ZZZZ").text


def test_the_developer_remembers_the_first_job_and_the_assistant_keeps_two_threads(server):
    server.play(Understudy(FILM / "company").reply)
    agency = Agency.load(FILM / "company")
    run = agency.run("Add a login page", agency.run("Build a booking site").thread_id)
    assert agency.entries == ["CEO", "Developer"]
    assert sent_to(server, "developer")[-1] == ["Build a booking site", "Add a login page"]
    assert [len(said) for said in sent_to(server, "virtual_assistant")] == [1, 1, 2, 2]
    assert "a booking site" in parts(run.text)["plan"]
    assert "login page" in parts(run.text)["plan"]


def test_a_team_in_which_everyone_messages_everyone_ends():
    agents = [Agent(name, "Help.\n## View") for name in ("Ana", "Ben", "Réalisateur Cy")]
    flows = [(a, b) for a in agents for b in agents if a is not b]
    run = Agency(agents[0], communication_flows=flows).run("Plan a picnic")
    assert run.state == "done"
    assert "Plan a picnic" in parts(run.text)["view"]


def criterion(worker, name):
    criteria = Agency.load(FILM / "short").agents["executive_producer"].reviews[worker]
    return next(each for each in criteria if getattr(each, "__name__", "") == name)


@pytest.mark.parametrize("heading", ["Title", "Concept", "Story", "Ending", "Script notes"])
def test_after_a_rename_the_short_team_sends_back_a_script_that_still_has_the_old_name(heading):
    check = criterion("screenwriter", "old_name_is_gone")
    old = f"## {heading}\nAlex's luck holds.\n## Cast\n- **Alex** wants a raise."
    with pytest.raises(ValueError, match=f"Alex is no longer in the cast.*## {heading}"):
        check(old.replace("**Alex", "**Ignatius"), old)
    for report, previous in [(old, ""), (old, old), (old.replace("Alex", "Alexandra"), old)]:
        assert check(report, previous) is None


@pytest.mark.parametrize(
    ("worker", "start"), [("screenwriter", "## Ending\n"), ("director", "## Scenes\n1. He rows.\n2. ")]
)
def test_asked_for_a_new_ending_the_short_team_sends_back_what_is_left_of_the_old_one(worker, start):
    check, note = criterion(worker, "old_ending_is_gone"), "A new ending, please: he swims home."
    left = "With the lake full again, the whole town cheers him."
    both = f"{start}He swims home. {left}"
    with pytest.raises(ValueError, match=f'"{left}" Take it out.*he swims home'):
        check(both, note, start + left)

    assert check(f"{start}He swims home.", note, start + left) is None
    assert check(both, "Call him Ignatius.", start + left) is None
    assert check(both, f"{note} Keep this line: {left}", start + left) is None
    assert check(both, note, "") is None
