"""Loads the Python that a team names, such as `tools.py:fetch_prices`. Each load of a team runs it afresh."""

import importlib
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from studio.config.text_file import shown
from studio.errors import ConfigError, did_you_mean
from studio.text import digest, first_words, redacted

_importing = threading.RLock()


def find(folder: Path, reference: Any, modules: dict[Path, ModuleType]) -> Any:
    """Return what `FILE.py:NAME` stands for. `modules` holds the files that this load has already run."""
    file, _, name = (part.strip() for part in str(reference).rpartition(":"))
    if not (isinstance(reference, str) and file.endswith(".py") and name):
        raise ConfigError(
            f"write {reference!r} as FILE.py:NAME with no space, such as tools.py:fetch_prices."
        )
    path = (folder / file).resolve()
    if not path.is_file():
        nearby = sorted(other.name for other in folder.glob("*.py"))
        raise ConfigError(
            f"{reference!r}: there is no {file} in {shown(folder)}. {did_you_mean(file, nearby)}"
        )
    try:
        module = modules[path] = modules.get(path) or run(path)
    except (Exception, SystemExit) as error:
        raise ConfigError(f"{reference!r} could not be loaded: {describe_error(error, path)}") from error
    if not hasattr(module, name):
        public = [other for other in vars(module) if not other.startswith("_")]
        raise ConfigError(f"{reference!r}: {file} defines no {name}. {did_you_mean(name, public)}")
    return getattr(module, name)


def run(path: Path) -> ModuleType:
    """Run a file, and return it as a new module."""
    # Named after its path, so that two teams can each have a tools.py. Pydantic looks it up by that name.
    module = ModuleType(f"{path.stem}_{digest(str(path))}")
    module.__file__ = str(path)
    with _importing, neighbours(path.parent):
        sys.modules[module.__name__] = module
        # Compiled here, because cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def neighbours(folder: Path) -> Iterator[None]:
    """Let a file import those beside it, then forget them, so that the next team finds its own."""
    before = set(sys.modules)
    no_bytecode = sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = no_bytecode
        for name in set(sys.modules) - before:
            top = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if top not in before and (file == folder / f"{top}.py" or file.is_relative_to(folder / top)):
                del sys.modules[name]


def describe_error(error: BaseException, path: Path) -> str:
    """Put an error on one line, with the line of the file that led to it."""
    if isinstance(error, SyntaxError):
        return f"{shown(Path(error.filename or path))}:{error.lineno or 1}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    cause = first_words(redacted(str(error)), 500)
    return f"{shown(path)}:{lines[-1] if lines else 1}: {type(error).__name__}: {cause}"
