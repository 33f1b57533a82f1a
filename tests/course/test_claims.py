"""What the lessons say, where no cell of theirs can show it."""

import importlib
import shutil

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

import studio
from tests.course.lessons import NOTEBOOKS, cells


def test_a_heading_added_in_llm_config_shows_in_what_a_lesson_prints(tmp_path, monkeypatch, capsys):
    shutil.copytree(NOTEBOOKS.parent / "llm_config", tmp_path / "llm_config")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    code, kernel = [cell.source for cell in cells(NOTEBOOKS / "01_single_agent.ipynb", "code")], {}
    asking = next(source for source in code if "def ask(" in source)
    exec("\n".join(code[: code.index(asking) + 1]), kernel)
    assert "## Tagline" not in capsys.readouterr().out

    file = tmp_path / "llm_config" / "story_generator.yml"
    edited = file.read_text(encoding="utf-8").replace("  ## Title\n", "  ## Title\n  ## Tagline\n")
    file.write_text(edited, encoding="utf-8")
    exec(asking, kernel)
    assert "## Tagline" in capsys.readouterr().out


def test_a_child_with_a_fresh_config_inherits_what_lesson_05_says_and_no_messages():
    handmade, saver, seen = importlib.import_module("handmade"), InMemorySaver(), {}

    def graph(node):
        return StateGraph(handmade.State).add_node("node", node).add_edge(START, "node").compile(saver)

    def child(state, config):
        seen.update(config, messages=[message.text for message in state["messages"]])

    def parent(state):
        handmade.send(graph(child), "A task.", "child")

    handler = BaseCallbackHandler()
    config = handmade.on("parent") | {"callbacks": [handler], "tags": ["film"], "recursion_limit": 7}
    graph(parent).invoke({"messages": ["For the parent alone."]}, config)
    assert handler in seen["callbacks"].handlers
    assert (seen["tags"], seen["recursion_limit"], seen["messages"]) == (["film"], 7, ["A task."])


def test_a_check_never_deletes_a_film_of_the_learners_own(capsys):
    film = studio.Agency.load().run("A lighthouse")
    importlib.import_module("exercises").check("00.1", lambda agency, run, note: film)
    assert "that is another film" in capsys.readouterr().out
    assert studio.load_run(film.thread_id).text == film.text
