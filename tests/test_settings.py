import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from studio import Agency
from studio.config import settings
from studio.errors import ConfigError
from tests.scripts import agent, call, echo

CLEAN = "# mine\nOPENAI_API_KEY=sk-one\nDB_PASSWORD=pä$$w${HOME}rd#1\n"


@pytest.fixture
def env(tmp_path, monkeypatch):
    """The .env of a project that is the current folder, in an environment with no settings."""
    (tmp_path / "llm_config").mkdir()
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "STUDIO_", "DB_"))]:
            del os.environ[name]
        yield tmp_path / ".env"


def after_refresh(name):
    settings.refresh()
    return os.environ.get(name)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        "export OPENAI_API_KEY=\"sk-one\"\nexport DB_PASSWORD='pä$$w${HOME}rd#1'".encode(),
        "  openai_api_key = sk-one  # work\n\nDb_Password=pä$$w${HOME}rd#1 \n".encode(),
        (CLEAN + "OPENAI_API_KEY=\n").encode(),
    ],
    ids=range(7),
)
def test_an_env_file_reads_the_same_however_it_was_saved(env, data):
    env.write_bytes(data)
    assert after_refresh("OPENAI_API_KEY") == "sk-one"
    assert os.environ["DB_PASSWORD"] == "pä$$w${HOME}rd#1"


def test_the_real_environment_wins_unless_it_is_blank(env):
    env.write_text("STUDIO_MODEL=file\nDB_HOST=file\n")
    os.environ.update(STUDIO_MODEL="real", DB_HOST=" ")
    assert (after_refresh("STUDIO_MODEL"), os.environ["DB_HOST"]) == ("real", "file")


def test_a_blank_never_reaches_the_sdk(env):
    env.write_text('OPENAI_API_KEY=""\n')
    os.environ.update(OPENAI_BASE_URL="", OPENAI_API_BASE=" ")
    settings.refresh()
    assert [name for name in os.environ if name.startswith("OPENAI_")] == []


def test_the_example_sets_nothing(env):
    env.write_bytes((Path(__file__).parents[1] / ".env.example").read_bytes())
    settings.refresh()
    assert [name for name in os.environ if name.startswith(("OPENAI_", "STUDIO_", "DB_"))] == []


def test_edits_and_removals_are_seen_without_a_restart(env):
    for text, expected in [("one", "one"), ("two", "two"), ("", None), ("six", "six")]:
        env.write_text(f"STUDIO_MODEL={text}\n")
        assert after_refresh("STUDIO_MODEL") == expected
    env.unlink()
    assert after_refresh("STUDIO_MODEL") is None


def test_a_value_that_the_program_sets_later_is_left_alone(env):
    env.write_text("STUDIO_MODEL=file\n")
    settings.refresh()
    os.environ["STUDIO_MODEL"] = "mine"
    assert after_refresh("STUDIO_MODEL") == "mine"
    env.unlink()
    assert after_refresh("STUDIO_MODEL") == "mine"


def test_a_notebook_in_a_subfolder_reads_the_roots_file(env, monkeypatch):
    env.write_text("STUDIO_MODEL=root\n")
    (env.parent / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    assert after_refresh("STUDIO_MODEL") == "root"


def test_a_named_file_replaces_the_roots_and_must_exist(env):
    env.write_text("DB_HOST=root\n")
    os.environ["STUDIO_ENV_FILE"] = "other.env"
    with pytest.raises(ConfigError, match="STUDIO_ENV_FILE names other.env"):
        settings.refresh()
    Path("other.env").write_text("DB_NAME=other\n")
    assert (after_refresh("DB_NAME"), os.environ.get("DB_HOST")) == ("other", None)


def test_a_virtualenv_called_env_is_not_read(env):
    env.mkdir()
    assert after_refresh("STUDIO_MODEL") is None


@pytest.mark.parametrize(
    "line",
    [
        "sk-secret",
        "KEY: sk-secret",
        'KEY="sk-secret',
        "KEY='sk'-secret",
        "KEY=sk-secret" + " " * 1000 + "x",
        "$env:KEY=sk-secret",
        "KEY=sk-secret\0",
    ],
)
def test_a_bad_line_is_named_by_number_and_never_shown(env, line):
    env.write_text(f"DB_HOST=here\n\n\n{line}\n", encoding="utf-8")
    with pytest.raises(ConfigError, match=r"^\.env:4: ") as caught:
        settings.refresh()
    assert "secret" not in str(caught.value)
    assert "DB_HOST" not in os.environ


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1), ("utf-16-be", 1)])
def test_another_encoding_is_refused_and_not_guessed(env, encoding, line):
    env.write_bytes(CLEAN.encode(encoding))
    with pytest.raises(ConfigError, match=rf"^\.env:{line}: .*Save it as UTF-8"):
        settings.refresh()


def test_a_quoted_value_may_span_lines(env):
    env.write_text('DB_PASSWORD="one\ntwo \\" three" # mine\nDB_HOST=here\n')
    assert (after_refresh("DB_PASSWORD"), os.environ["DB_HOST"]) == ('one\ntwo " three', "here")


def test_a_setting_never_goes_missing_while_other_threads_refresh(env):
    env.write_text("STUDIO_MODEL=one\n")
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(after_refresh, ["STUDIO_MODEL"] * 400)) == {"one"}


@pytest.mark.parametrize("value", ["many", "0", "1.5", "nan", "inf"])
def test_a_limit_that_is_not_a_fit_number_is_named(env, value):
    os.environ["STUDIO_MAX_CALLS"] = value
    with pytest.raises(ConfigError, match="STUDIO_MAX_CALLS is .* whole number of at least 1"):
        settings.Limits.read()


def test_a_run_reads_its_settings_once():
    agency = Agency(
        agent("boss", [call("call_leaf_agent", task="a"), "ok"], delegates_to=agent("leaf", echo))
    )
    with mock.patch.object(settings, "env_file", wraps=settings.env_file) as looked:
        agency.run("Go")
    assert looked.call_count == 1
