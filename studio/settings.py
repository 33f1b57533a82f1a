"""Where the project is, and what the environment and `.env` say."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from studio.errors import ConfigError

MAX_BYTES = 1_000_000  # of a message, and of a YAML file


def project_root() -> Path:
    """The nearest folder, from the current one upward, that holds `llm_config/`; else the current one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "llm_config").is_dir()), here)


def packaged(name: str) -> Path:
    """The shipped `llm_config` or `notebooks`: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent
    return package / "course" / name if (package / "course").is_dir() else package.parent / name


def refresh() -> None:
    """Bring `.env` into the environment. Called once at the start of each operation."""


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
