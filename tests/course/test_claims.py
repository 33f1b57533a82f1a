"""What the lessons say, where no cell of theirs can show it."""

import ast
import importlib
import shutil

import pytest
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


def test_the_views_refuse_a_handmade_film_in_the_words_that_lesson_06_quotes():
    handmade, words = importlib.import_module("handmade"), "No run has the id"
    writer = studio.Agent("writer", "Write.", model=studio.ScriptedModel(["A draft."]))
    handmade.send(handmade.build_worker(writer, [], studio.checkpointer()), "Go.", film := handmade.new_id())
    with pytest.raises(studio.UnknownThread, match=words):
        studio.Explorer(thread_id=film)
    assert any(words in cell.source for cell in cells(NOTEBOOKS / "06_visualization.ipynb", "markdown"))


def test_lesson_08_can_go_on_when_a_cell_that_kills_a_process_is_interrupted():
    def names(source, use):
        nodes = list(ast.walk(ast.parse(source)))
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        found = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}
        return found | bound if use is ast.Store else found

    code = [cell.source for cell in cells(NOTEBOOKS / "08_crashes.ipynb", "code")]
    slow = [source for source in code if "crash" in names(source, ast.Load)]
    lost = set().union(*(names(source, ast.Store) for source in slow))
    assert len(slow) == 3
    for source in code:
        assert not lost & names(source, ast.Load) - names(source, ast.Store), source


def test_lesson_08_does_not_blame_the_model_when_its_other_process_fails():
    code = [cell.source for cell in cells(NOTEBOOKS / "08_crashes.ipynb", "code")]
    kernel = {"STAGE": "", "new_id": lambda: "film"}
    exec(next(source for source in code if "def crash(" in source), kernel)
    with pytest.raises(RuntimeError, match="failed by itself. ConnectionError: the server is down"):
        kernel["crash"]("raise ConnectionError('the server is down')")
