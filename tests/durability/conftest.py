import pytest

from studio.config.settings import packaged
from tests.durability.processes import Process, command
from tests.loopback import Loopback


@pytest.fixture
def start(tmp_path):
    """`start("run", "...")` starts a studio command, and `through=` chooses how. None outlives the test."""
    started = []

    def start(*arguments, through=command):
        started.append(Process(tmp_path / f"process-{len(started)}", through, arguments))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def server(monkeypatch):
    """The model of every agent, here and in the processes started. The team is the film studio."""
    with Loopback() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("STUDIO_CONFIG", str(packaged("llm_config")))
        yield server


@pytest.fixture
def solo(server, tmp_path, monkeypatch):
    """A team of one, who answers X with "did X". Gives its file."""
    file = tmp_path / "team" / "solo.yml"
    file.parent.mkdir()
    file.write_text("system_prompt: Answer.\n")
    monkeypatch.setenv("STUDIO_CONFIG", str(file.parent))
    server.play(lambda request: f"did {request['messages'][-1]['content']}")
    return file
