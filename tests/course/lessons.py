"""The notebooks, read as data."""

import json
from dataclasses import dataclass
from pathlib import Path

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))


@dataclass
class Cell:
    kind: str
    source: str
    tags: list
    raw: dict


def cells(lesson, kind=None):
    found = [
        Cell(raw["cell_type"], "".join(raw["source"]), raw["metadata"].get("tags", []), raw)
        for raw in json.loads(lesson.read_text(encoding="utf-8"))["cells"]
    ]
    return [cell for cell in found if kind in (None, cell.kind)]
