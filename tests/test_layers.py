"""The package's shape, read from its source: lazy imports and those for type checkers count too."""

import ast
import subprocess
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for path in (ROOT / "studio").rglob("*.py")
    if "template" not in path.parts
}
# From the bottom up. A module imports from its own part, and from parts in an earlier row.
LAYERS = [
    ["text"],
    ["errors"],
    ["agent", "usage"],
    ["events"],
    ["core"],
    ["config"],
    ["storage"],
    ["models"],
    ["features", "views"],
    ["runner"],
    ["run"],
    ["agency", "evaluation"],
    ["workers", "views.explorer"],
    ["cli"],
    ["__main__"],
]


def imported_by(module):
    names = set()
    for node in ast.walk(SOURCES[module]):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            whole = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in SOURCES else node.module for name in whole}
    return names


IMPORTS = {module: imported_by(module) & SOURCES.keys() for module in SOURCES}


def place(module):
    """The row and the part of a module."""
    found = [(row, part) for row, parts in enumerate(LAYERS) for part in parts]
    return [(row, part) for row, part in found if f"{module}.".startswith(f"studio.{part}.")][-1]


def reachable(module):
    seen, queue = set(), [module]
    for each in queue:
        queue += IMPORTS[each] - seen
        seen |= IMPORTS[each]
    return seen


def test_imports_point_one_way():
    upward = [
        (module, target)
        for module in IMPORTS.keys() - {"studio"}
        for target in IMPORTS[module]
        # `studio` itself gathers the public names, and only the command line may use it.
        if (place(module)[1] != "cli" if target == "studio" else place(target)[0] >= place(module)[0])
        and (target == "studio" or place(target) != place(module))
    ]
    assert upward == []


def test_no_import_circle_holds_more_than_three_files():
    reach = {module: reachable(module) for module in IMPORTS}
    circles = {frozenset(other for other in reach[module] if module in reach[other]) for module in reach}
    assert [sorted(circle) for circle in circles if len(circle) > 3] == []


def test_the_core_imports_no_feature_no_database_and_no_model_client():
    core = [module for module in SOURCES if module.startswith("studio.core")]
    needed = set(core).union(*map(reachable, core))
    assert needed - set(core) == {f"studio.{name}" for name in ("agent", "errors", "events", "text", "usage")}

    libraries = {name for module in needed for name in imported_by(module)}
    assert not any(name.startswith("langgraph.checkpoint.postgres") for name in libraries)
    packages = {name.partition(".")[0] for name in libraries} - sys.stdlib_module_names
    assert packages == {"studio", "langchain_core", "langgraph", "pydantic"}


def test_at_most_ten_modules_stand_at_the_top():
    assert len(list((ROOT / "studio").glob("*.py"))) <= 10


def test_a_stored_run_is_rebuilt_and_drawn_without_the_engine():
    program = "import sys, studio.run, studio.views.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "studio.storage.rebuild" in loaded
    assert [
        name for name in loaded if name.startswith(("studio.features", "studio.runner", "studio.models"))
    ] == []


def test_a_class_name_has_one_meaning():
    classes = [node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef)]
    # `events.Usage` and `usage.Usage` were both published.
    assert {name for name, count in Counter(classes).items() if count > 1} == {"Usage"}


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    listed = sum(project["optional-dependencies"].values(), project["dependencies"])
    declared = {canonicalize_name(Requirement(each).name) for each in listed}
    packages = {name.partition(".")[0] for module in SOURCES for name in imported_by(module)}
    providers = packages_distributions()
    undeclared = [
        package
        for package in packages - sys.stdlib_module_names - {"studio"}
        if not declared & set(map(canonicalize_name, providers[package]))
    ]
    assert undeclared == []


def test_the_conda_environment_has_every_package_that_the_tests_need():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["dependency-groups"]["dev"][
        1:
    ]
    listed = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"][-1]["pip"][1:]
    assert listed == [each for each in needed if not each.startswith(("mypy", "ruff", "types-"))]
