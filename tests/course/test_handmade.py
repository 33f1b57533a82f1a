"""`handmade.py` holds what the cells tagged `handmade` define, no more and no less."""

import ast

from tests.course.lessons import LESSONS, NOTEBOOKS, cells


def definitions(source):
    return [
        (node.name, ast.unparse(node))
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    ]


def test_handmade_equals_the_cells_that_built_it():
    tagged = [cell for lesson in LESSONS for cell in cells(lesson, "code") if "handmade" in cell.tags]
    taught = [definition for cell in tagged for definition in definitions(cell.source)]
    assert sorted(definitions((NOTEBOOKS / "handmade.py").read_text(encoding="utf-8"))) == sorted(taught)
