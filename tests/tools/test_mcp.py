"""Tools from a real MCP server, over stdio."""

import asyncio
import json
import subprocess
import sys
import venv
from pathlib import Path

import psutil
import pytest

from studio import Agency, Agent, ConfigError, ScriptedModel
from studio.config import mcp
from studio.views.html import page
from tests.durability.processes import until
from tests.scripts import agent, call, raw_call, results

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


def odd(name, **keys):
    return {"command": sys.executable, "args": [str(SERVER.with_name("odd_server.py")), name], **keys}


def offered(who):
    return [tool["function"]["name"] for tool in who.model.requests[0]["tools"]]


def test_names_that_clash_or_that_no_provider_takes_get_derived_ones():
    def rows() -> str:
        return "mine"

    servers = {"sea": odd("sea"), "the land": odd("land", allowed_tools="search")}
    pilot = agent(
        "pilot", [lambda _: [call(it) for it in offered(pilot) if it != "hang"], "Done."], tools=rows
    )
    Agency(pilot.but(mcp_servers=servers)).run("Go")
    names = offered(pilot)
    assert names[:2] + names[-1:] == ["rows", "sea_search", "the_land_search"] and "sea_rows" in names
    assert results(pilot) == [
        "mine",
        "sea ran search",
        "sea ran charts.find",
        "sea ran charts/find",
        '{"depth": 12}',
        "MCP tool 'broken' failed with JSON-RPC error -32602. There is no such chart.",
        f"sea ran {'x' * 100}",
        "{}",
        "land ran search",
    ]


def test_a_tools_arguments_may_have_any_name_and_any_type():
    arguments = dict.fromkeys(("config", "self", "run_manager", "callbacks", "args", "title"), "x")
    arguments["tree"] = {"below": [{"below": [{"below": []}]}]}
    pilot = agent("pilot", [raw_call("echo", arguments), "Done."], mcp_servers={"sea": odd("sea")})
    Agency(pilot).run("Go")
    assert json.loads(results(pilot)[0]) == arguments


@pytest.mark.parametrize(("typed", "allowed"), [("", []), ("[]", []), ("rows, hang", ["rows", "hang"])])
def test_allowed_tools_as_it_may_be_typed_never_allows_more(typed, allowed, tmp_path):
    entry = "".join(
        f"    {key}: {json.dumps(value)}\n" for key, value in odd("sea", cwd=str(SERVER.parent)).items()
    )
    (tmp_path / "a.yml").write_text(
        f"system_prompt: Go.\nmcp_servers:\n  sea:\n{entry}    allowed_tools: {typed}"
    )
    assert list(Agency.load(tmp_path).roles["a"].tools) == allowed


def test_a_call_that_hangs_ends_at_a_limit_and_a_tool_that_is_not_allowed_never_runs(monkeypatch):
    monkeypatch.setattr(mcp, "CALL_LIMIT", 0.2)
    servers = {"sea": odd("sea", allowed_tools=["hang", "charts.find"])}
    pilot = agent("pilot", [call("hang"), call("search"), "Done."], mcp_servers=servers)
    Agency(pilot).run("Go")
    assert offered(pilot) == ["charts_find", "hang"]
    assert "did not finish in 0.2 seconds" in results(pilot)[0] and "no tool 'search'" in results(pilot)[1]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"allowedTools": ["search"]}, "Did you mean 'allowed_tools'"),
        ({"allowed_tools": ["serch"]}, "Did you mean 'search'"),
        ({"autoApprove": []}, "unknown key 'autoApprove'"),
        ({"timeout": 60}, "tool_timeout"),
    ],
)
def test_a_key_or_a_tool_that_is_unknown_is_refused(keys, cause):
    with pytest.raises(ConfigError, match=cause):
        Agency(Agent("pilot", "Pilot.", mcp_servers={"sea": odd("sea", **keys)}))


@pytest.mark.install
def test_two_copies_of_mcp_server_git_work_on_one_agent_with_only_their_reading_tools(tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    python = tmp_path / "venv" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "mcp-server-git"], check=True)
    servers, script = {}, []
    for name in ("north", "south"):
        repo = str(tmp_path / name)
        subprocess.run(["git", "init", "--quiet", repo], check=True)
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(
            ["git", *author, "commit", "-q", "--allow-empty", "-m", f"Found {name}"], cwd=repo, check=True
        )
        entry = {"command": str(python), "args": ["-m", "mcp_server_git", "--repository", repo]}
        servers[name] = entry | {"allowed_tools": ["git_log", "git_status"]}
        script.append(call(f"{name}_git_log", repo_path=repo))
    script.append(call("git_create_branch", repo_path=repo, branch_name="new"))
    reader = agent("reader", [script, "Done."], mcp_servers=servers)
    Agency(reader).run("Go")
    assert sorted(offered(reader)) == [f"{it}_git_{tool}" for it in servers for tool in ("log", "status")]
    north, south, refused = results(reader)
    assert "Found north" in north and "Found south" in south and "There is no tool" in refused
