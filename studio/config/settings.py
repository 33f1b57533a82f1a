"""Finds the project, and reads the settings in the environment and in `.env`."""

import io
import math
import os
import re
import threading
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path

from dotenv.parser import parse_stream

from studio.config.text_file import line_at, read_text, shown
from studio.errors import ConfigError, notify

NAMES = (  # each follows STUDIO_
    "CONFIG",
    "CONNECTIONS",
    "DATABASE_URL",
    "DB_TIMEOUT",
    "ENV_FILE",
    "HEARTBEAT",
    "HOME",
    "MAX_CALLS",
    "MAX_DEPTH",
    "MODEL",
    "PROJECT",
    "QUEUE",
    "TIMEOUT",
    "UNDERSTUDY_DELAY",
)
_from_file: dict[str, str] = {}  # what `refresh` put in the environment, and so may change or take back
_refreshing = threading.Lock()


def project_root() -> Path:
    """Return the nearest folder, from the current one upward, with `llm_config/`, or else the current one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "llm_config").is_dir()), here)


def packaged(name: str) -> Path:
    """Find the shipped `llm_config` or `notebooks`, in an installed package or in a checkout."""
    package = Path(__file__).parents[1]
    return package / "course" / name if (package / "course").is_dir() else package.parent / name


def refresh() -> None:
    """Bring `.env` into the environment. Each operation, such as a run or a listing, calls this once."""
    with _refreshing:
        path = env_file()
        values = parse_env(read_text(path), shown(path)) if path else {}
        for name, value in list(_from_file.items()):
            if os.environ.get(name) != value:  # the program has changed it since
                del _from_file[name]
            elif name not in values:
                del _from_file[name], os.environ[name]
        for name, value in values.items():
            if get(name) is None or _from_file.get(name, value) != value:
                os.environ[name] = _from_file[name] = value
        for name in list(os.environ):
            # The OpenAI SDK reads these by itself, and would take a blank for a key or an address.
            if name.startswith("OPENAI_") and not get(name):
                del os.environ[name]
            if name.startswith("STUDIO_") and get(name):
                check_name(name)


@cache
def check_name(name: str) -> None:
    """Refuse a name that is close to a setting's, as it would leave a limit or a database at its default.

    Any other name gets only a notice, because other programs use the prefix STUDIO_ too.
    """
    word = name.removeprefix("STUDIO_")
    if word in NAMES or word.startswith("TEST_"):
        return
    if near := get_close_matches(word.upper(), NAMES, n=1, cutoff=0.75):
        raise ConfigError(f"{name} is no setting. Did you mean STUDIO_{near[0]}? Correct it, or unset it.")
    notify(f"{name} is no setting of studio's, and has no effect on it.")


def env_file() -> Path | None:
    """Return `STUDIO_ENV_FILE`, or else the root's `.env`. A folder of that name is a virtualenv."""
    named = get("STUDIO_ENV_FILE")
    if named and named != _from_file.get("STUDIO_ENV_FILE"):
        path = Path(named).expanduser()
        if not path.exists():
            raise ConfigError(f"STUDIO_ENV_FILE names {named}, which does not exist. Correct or unset it.")
        return path
    path = project_root() / ".env"
    return path if path.exists() and not path.is_dir() else None


@lru_cache(maxsize=1)
def parse_env(text: str, source: str) -> dict[str, str]:
    """Return the settings that are not blank. `$` is an ordinary character, as it is in passwords."""
    values = {}
    spaces = re.search(r"(?<![^\S\n])[^\S\n]{1000}", text)
    if spaces:  # the parser would take minutes over them
        raise ConfigError(f"{source}:{line_at(text, spaces.start())}: take out this run of spaces.")
    # `dotenv_values` would skip a line that it cannot read.
    for name, value, original, failed in parse_stream(io.StringIO(text)):
        if name is None and not failed:  # a comment
            continue
        if name is None or value is None or not re.fullmatch(r"[A-Za-z_][\w.-]*", name):
            blank_lines = original.string.removesuffix(original.string.lstrip()).count("\n")
            line = original.line + blank_lines
            raise ConfigError(f"{source}:{line}: write NAME=value, and close any quote that you open.")
        if value.strip():
            values[name] = values[name.upper()] = value
    return values


def get(name: str) -> str | None:
    """Return a setting, or None if it is unset or blank."""
    return os.environ.get(name, "").strip() or None


def number(name: str, default: float, *, least: float = 0, whole: bool = False) -> float:
    """Return a numeric setting, or raise a `ConfigError` that says what it may be."""
    text = get(name)
    if text is None:
        return default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not (least <= value < math.inf) or (whole and value != int(value)):
        kind = "a whole number" if whole else "a number"
        raise ConfigError(f"{name} is {text!r}. Set it to {kind} of at least {least:g}, such as {default:g}.")
    return value


@dataclass(frozen=True)
class Limits:
    """Says what one `run` or `resume` may use."""

    timeout: float
    """Limits the seconds that one model request may take."""
    max_calls: int
    """Limits the model calls over the whole tree of agents."""
    max_depth: int
    """Limits the levels of delegation."""

    @classmethod
    def read(cls) -> "Limits":
        """Read the limits from the environment."""
        return cls(
            timeout=number("STUDIO_TIMEOUT", 120, least=0.001),
            max_calls=int(number("STUDIO_MAX_CALLS", 250, least=1, whole=True)),
            max_depth=int(number("STUDIO_MAX_DEPTH", 16, whole=True)),
        )
