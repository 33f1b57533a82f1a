"""Language models that are no stand-in. These tests prove the wire and a clean ending, not quality."""

from pathlib import Path
from typing import Literal

import pytest
import yaml
from pydantic import BaseModel

from studio import Agency, Agent, events
from studio.cli import main
from studio.config.settings import packaged
from tests.models.servers import llama_cpp

SMALL = {"model": "smollm2", "temperature": 0, "config": {"max_tokens": 100}}


class Verdict(BaseModel):
    mood: Literal["happy", "sad"]


@pytest.fixture(scope="module")
def llama():
    with llama_cpp("--chat-template-file", Path(__file__).with_name("tool_template.jinja")) as url:
        yield url


@pytest.mark.real_model
def test_a_small_real_model_delegates_gets_a_structured_report_and_answers(llama, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llama)
    monkeypatch.setenv("STUDIO_MAX_CALLS", "8")
    judge = Agent("judge", "Say whether the news is happy or sad.", output_type=Verdict, **SMALL)
    agency = Agency(Agent("editor", "Call the tool, then give the mood.", delegates_to=[judge], **SMALL))

    seen = list(agency.stream("Call the tool: our baby was born today."))

    run = seen[-1].run
    [report, *_] = [event for event in seen if isinstance(event, events.ToolResult)]
    assert (report.tool, report.failed) == ("call_judge_agent", False)
    Verdict.model_validate_json(report.text)
    assert run.state == "done" and run.text.strip() and not run.record.understudy
    assert "".join(event.text for event in seen if isinstance(event, events.Tokens)).endswith(run.text)
    calls = [event.call for event in seen if isinstance(event, events.Usage)]
    assert len(calls) == run.usage.calls >= 3
    assert all(call.input_tokens and call.output_tokens for call in calls)


@pytest.mark.real_model
def test_ping_learns_that_a_small_real_model_can_call_a_tool(llama, tmp_path, capsys):
    (tmp_path / "editor.yml").write_text(yaml.dump({"system_prompt": "Edit.", "base_url": llama, **SMALL}))
    with pytest.raises(SystemExit) as end:
        main(["check", "--ping", "--config", str(tmp_path)])
    assert f"Ping: smollm2 at {llama} answered, and can call tools." in capsys.readouterr().out
    assert end.value.code == 0


@pytest.mark.own_key
def test_your_own_model_makes_a_film_and_revises_it(own_key, monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_CALLS", "40")
    agency = Agency.load(packaged("llm_config"))
    film = agency.run("A lighthouse keeper's last night")
    assert film.state == "done" and film.text.strip()
    assert {"screenwriter", "director"} <= {each.agent for each in film.record.conversations}

    revised = agency.run("Make the ending darker", film.thread_id)
    assert revised.state == "done" and revised.text != film.text
    assert revised.usage.output_tokens > film.usage.output_tokens > 0
