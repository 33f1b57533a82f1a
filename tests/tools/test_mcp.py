"""Tools from a real MCP server, over stdio."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from studio import Agency, Agent, ConfigError, ScriptedModel
from studio.views.html import page
from tests.durability.processes import until
from tests.scripts import agent, call, results

SERVER = Path(__file__).with_name("harbour_server.py")
HARBOUR = {"harbour": {"command": sys.executable, "args": [str(SERVER)]}}


def test_a_server_in_yaml_gives_text_failures_and_images_and_can_need_approval(tmp_path, monkeypatch):
    monkeypatch.setenv("HARBOUR_SUFFIX", '-"ok"')
    entry = {"command": sys.executable, "args": [str(SERVER)], "env": {"SUFFIX": "${HARBOUR_SUFFIX}"}}
    text = f"system_prompt: Pilot.\nneeds_approval: chart\nmcpServers:\n  harbour: {json.dumps(entry)}"
    (tmp_path / "pilot.yml").write_text(text)
    calls = [call("tide", port="Brest"), call("tide", port="Bern"), call("tide", prot="Cork"), call("chart")]
    agency = Agency.load(tmp_path).but(pilot={"model": ScriptedModel([calls, "Done."])})
    run = agency.resume(agency.run("Go").thread_id, approve=True)
    text, error, misspelt, image = results(agency.agents["pilot"])
    assert (text, error) == ('"High" at six\nin Brest-"ok"', "Bern has no tide.")
    assert "Did you mean 'port'" in misspelt and image.startswith("[image/png was left out")
    assert [each.failed for each in run.record.entries[0].messages[2:6]] == [False, True, True, False]
    assert '<img src="data:image/png;base64,' in page(run.record)


@pytest.mark.filterwarnings("ignore:.*is in beta")
@pytest.mark.exhaustive
def test_a_session_that_the_user_has_opened_works_under_arun():
    from langchain.mcp import MCPAdapter

    async def main():
        async with MCPAdapter({"mcpServers": HARBOUR}) as adapter:
            pilot = agent("pilot", [call("tide", port="Brest"), "Done."], tools=await adapter.list_tools())
            await asyncio.wait_for(Agency(pilot).arun("Go"), 60)
        return results(pilot)

    assert asyncio.run(main()) == ['"High" at six\nin Brest']


@pytest.mark.exhaustive
def test_a_server_that_dies_gives_an_error_and_is_started_again():
    pilot = agent("pilot", [call("crash"), call("tide", port="Cork"), "Done."], mcp_servers=HARBOUR)
    Agency(pilot).run("Go")
    died, later = results(pilot)
    assert "The server may be unavailable" in died and later.endswith("Cork")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "no-such-program"}, "no-such-program"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "closed"),
        ({"args": ["server.py"]}, "neither a `command` nor a `url`"),
        ({"command": "x", "env": {"KEY": "${HARBOUR_KEY}"}}, "HARBOUR_KEY is not set"),
    ],
)
def test_a_server_that_cannot_start_is_named_when_the_team_is_built(entry, cause):
    with pytest.raises(ConfigError, match=f"the MCP server 'harbour' cannot be used .*{cause}"):
        Agency(Agent("pilot", "Pilot.", mcp_servers={"harbour": entry}))


@pytest.mark.exhaustive
@pytest.mark.parametrize("ending", ["", "os.kill(os.getpid(), 9)"])
def test_a_server_ends_with_the_process_that_started_it(ending):
    program = f"""import os, sys
from studio import Agency, Agent, ScriptedModel
model = ScriptedModel([ScriptedModel.call("process"), lambda request: request["messages"][-1]["content"]])
print(Agency(Agent("pilot", "Pilot.", model=model, mcp_servers={HARBOUR})).run("Go").text, flush=True)
{ending}"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=90)
    assert done.stderr == ""
    pid = int(done.stdout)
    until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", "the server to end")
