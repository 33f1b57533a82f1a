"""How far an evaluation has got: a widget in a notebook, a bar on a terminal, and elsewhere a line a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from studio.text import print_stderr


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call each time that one of `total` runs is done."""
    console, done = Console(stderr=True), count(1)
    if console.is_jupyter and find_spec("ipywidgets"):
        yield shown_in_notebook(total)
    elif console.is_terminal and not console.is_jupyter:
        columns = "Evaluating", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=total)
            yield lambda: bar.advance(task)
    else:
        yield lambda: print_stderr(f"Evaluated {next(done)} of {total}")


def shown_in_notebook(total: int) -> Callable[[], None]:
    """Display a bar, and return the function that moves it. A reader with no kernel sees a line of text."""
    from IPython.display import display
    from ipywidgets import IntProgress  # type: ignore[import-untyped]

    bar = IntProgress(max=total, description=f"0 of {total}")
    display(bar._repr_mimebundle_() | {"text/plain": f"(a progress bar, for {total} runs)"}, raw=True)

    def advance() -> None:
        bar.value += 1
        bar.description = f"{bar.value} of {total}"

    return advance
