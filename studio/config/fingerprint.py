"""Makes digests of a user's code, by which a retake and a worker tell that it has been edited."""

import inspect
import os
import zlib
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from studio.text import digest

LIBRARIES = ("studio.", "langchain.", "langchain_core.", "langgraph.")
# A file may be edited while its old functions are still the ones that run, so each is read only once.
SOURCES: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()


def fingerprint(*given: Any) -> str:
    """Digest these functions, and those of their own modules that they name. Their data is not covered."""
    functions = [inner for each in given for inner in layers_of(each)]
    for function in functions:  # the list grows as helpers are found
        named = map(function.__globals__.get, names_in(function.__code__))
        for helper in (inner for each in named for inner in layers_of(each)):
            if helper.__globals__ is function.__globals__ and helper not in functions:
                functions.append(helper)
    return digest("\n".join(map(source_of, functions)))


def nodes_of(graph: Any) -> list[Any]:
    """Return the functions of a graph's nodes, at any depth."""
    graphs = [graph, *(inner for _, inner in graph.get_subgraphs(recurse=True))] if graph else []
    nodes = [node.bound for each in graphs for node in getattr(each, "nodes", {}).values()]
    return [getattr(node, kind, None) for node in nodes for kind in ("func", "afunc")]


def of_files(folder: Path) -> str:
    """Digest the files that a team in this folder may be made of."""
    files = sorted(path for path in folder.iterdir() if path.suffix in (".py", ".yml", ".yaml", ".md"))
    readable = [path for path in files if os.access(path, os.R_OK) and path.is_file()]
    return digest(str([zlib.crc32(path.read_bytes()) for path in readable]))


def layers_of(given: Any) -> list[FunctionType]:
    """Return the user's functions in a method, a `partial` or a decorated function."""
    if inspect.ismethod(given):
        return layers_of(given.__func__)
    if isinstance(given, partial):
        return layers_of(given.func)
    wrapped = inspect.getattr_static(given, "__wrapped__", None)
    inner = layers_of(wrapped) if wrapped else []
    if inspect.isfunction(given) and not given.__globals__.get("__name__", "").startswith(LIBRARIES):
        return [given, *inner]
    return inner


def source_of(function: FunctionType) -> str:
    """Return a function's source as it was when it was first asked for."""
    if function not in SOURCES:
        # Given a decorator's wrapper, `getsource` reads the wrapped function. Given bare code, it is slow.
        wanted = function.__code__ if hasattr(function, "__wrapped__") else function
        try:
            SOURCES[function] = inspect.getsource(wanted)
        except OSError:  # it was typed at a prompt
            SOURCES[function] = compiled(function.__code__)
    return SOURCES[function]


def compiled(code: CodeType) -> str:
    """Describe a function that has no source by its bytecode."""
    constants = [compiled(it) if isinstance(it, CodeType) else repr(it) for it in code.co_consts]
    return f"{code.co_code.hex()} {code.co_names} {constants}"


def names_in(code: CodeType) -> list[str]:
    """Return the global names that some code uses, also in its inner functions."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]
