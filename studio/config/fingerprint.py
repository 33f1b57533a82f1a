"""A digest of a tool's source, by which a retake and a worker tell that it has been edited."""

import inspect
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from studio.text import digest


def fingerprint(given: Any) -> str:
    """Covers the function, and the functions of its own module that it names. It cannot see their data."""
    functions, texts = [given], {}
    for function in functions:  # which grows
        function = inspect.unwrap(function.func if isinstance(function, partial) else function)
        code = getattr(function, "__code__", None)
        if code is None or code in texts or function.__module__ == "studio.config.mcp":  # only a relay
            continue
        texts[code] = source_of(code)
        named = map(function.__globals__.get, names_in(code))
        functions += [
            each for each in named if inspect.isfunction(each) and each.__module__ == function.__module__
        ]
    return digest("\n".join(texts.values()))


@lru_cache(maxsize=1024)  # also because the file may be edited while this code is still what runs
def source_of(code: CodeType) -> str:
    try:
        return inspect.getsource(code)
    except OSError:  # it was typed at a prompt
        constants = [source_of(it) if isinstance(it, CodeType) else repr(it) for it in code.co_consts]
        return f"{code.co_code.hex()} {code.co_names} {constants}"


def names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]
