"""Where the project is, and what the environment and `.env` say."""

import io
import math
import os
import re
import sys
import threading
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path

from dotenv.parser import parse_stream

from studio.config.text_file import read_text, shown
from studio.errors import ConfigError, notify

NAMES: tuple[str, ...] = (
    "CONFIG",
    "CONNECTIONS",
    "DATABASE_URL",
    "DB_TIMEOUT",
    "ENV_FILE",
    "HEARTBEAT",
    "HOME",
    "MAX_CALLS",
)
NAMES += ("MAX_DEPTH", "MODEL", "PROJECT", "QUEUE", "TIMEOUT", "UNDERSTUDY_DELAY")  # each after STUDIO_
_from_file: dict[str, str] = {}  # what `refresh` put in the environment, and so may change or take back
_refreshing = threading.Lock()


def project_root() -> Path:
    """The nearest folder, from the current one upward, that holds `llm_config/`; else the current one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "llm_config").is_dir()), here)


def packaged(name: str) -> Path:
    """The shipped `llm_config` or `notebooks`: inside an installed package, or beside it in a checkout."""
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
        # The OpenAI SDK reads these by itself, and would take a blank for a key or an address.
        for name in [name for name in os.environ if name.startswith("OPENAI_") and get(name) is None]:
            del os.environ[name]
        for name in [name for name in os.environ if name.startswith("STUDIO_") and get(name)]:
            check_name(name)


@cache
def check_name(name: str) -> None:
    """A misspelt setting would leave a limit or a database at its default. Other programs use STUDIO_ too."""
    word = name.removeprefix("STUDIO_")
    if word in NAMES or word.startswith("TEST_"):
        return
    if near := get_close_matches(word.upper(), NAMES, n=1, cutoff=0.75):
        raise ConfigError(f"{name} is no setting. Did you mean STUDIO_{near[0]}? Correct it, or unset it.")
    notify(f"{name} is no setting of studio's, and has no effect on it.")


def env_file() -> Path | None:
    """`STUDIO_ENV_FILE`, else the root's `.env` if there is one. A folder of that name is a virtualenv."""
    if (named := get("STUDIO_ENV_FILE")) and named != _from_file.get("STUDIO_ENV_FILE"):
        if not (path := Path(named).expanduser()).exists():
            raise ConfigError(f"STUDIO_ENV_FILE names {named}, which does not exist. Correct or unset it.")
        return path
    path = project_root() / ".env"
    return path if path.exists() and not path.is_dir() else None


@lru_cache(maxsize=1)
def parse_env(text: str, source: str) -> dict[str, str]:
    """The settings that are not blank. `$` is an ordinary character, as it is in passwords."""
    values = {}
    if spaces := re.search(r"(?<![^\S\n])[^\S\n]{1000}", text):  # the parser would take minutes over them
        raise ConfigError(
            f"{source}:{text.count(chr(10), 0, spaces.start()) + 1}: take out this run of spaces."
        )
    for name, value, original, failed in parse_stream(io.StringIO(text)):
        if name is None and not failed:
            continue
        if name is None or value is None or "\0" in value or not re.fullmatch(r"[A-Za-z_][\w.-]*", name):
            problem = "write NAME=value, and close any quote that you open"
        elif value.startswith(("“", "”", "‘", "’", "„")):
            problem = "the value is in curly quotes. Use straight ones, or none"
        elif value.encode(sys.getfilesystemencoding(), "ignore").decode(sys.getfilesystemencoding()) != value:
            problem = "this system's locale cannot hold the value. Set PYTHONUTF8=1"
        else:
            if value.strip():
                values[name] = values[name.upper()] = value
            continue
        blank_lines = original.string.removesuffix(original.string.lstrip()).count("\n")
        raise ConfigError(f"{source}:{original.line + blank_lines}: {problem}.")
    return values


def get(name: str) -> str | None:
    """A setting, or None if it is unset or blank."""
    return os.environ.get(name, "").strip() or None


def number(name: str, default: float, *, least: float = 0, whole: bool = False) -> float:
    """A numeric setting."""
    if (text := get(name)) is None:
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
    """What one `run` or `resume` may use."""

    timeout: float
    max_calls: int
    max_depth: int

    @classmethod
    def read(cls) -> "Limits":
        return cls(
            timeout=number("STUDIO_TIMEOUT", 120, least=0.001),
            max_calls=int(number("STUDIO_MAX_CALLS", 200, least=1, whole=True)),
            max_depth=int(number("STUDIO_MAX_DEPTH", 16, whole=True)),
        )
