"""Loads a team from a folder of YAML files, with errors that name the file, the line and the fix."""

import re
import sys
import unicodedata
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from studio.agent import KEYS, Agent, as_tuple, unknown_key
from studio.config import settings
from studio.config.fingerprint import of_files
from studio.config.project import LOADED, Project
from studio.config.python_file import find
from studio.config.team import Team
from studio.config.text_file import read_text, shown
from studio.config.yaml_file import YamlFile
from studio.errors import ConfigError
from studio.text import name_key

T = TypeVar("T", bound=Team)
LISTS = (
    "delegates_to",
    "talks_to",
    "hands_off_to",
    "tools",
    "middleware",
    "needs_approval",
    "receives",
    "sections",
)
FUNCTION = re.compile(r"\S+\.py:\S*")  # among criteria, where anything else is a sentence
PACKAGED_NOTICE = "No llm_config/ here or above, so this is the copy that comes with the package."


def locate_team(where: str | Path | None) -> Path:
    """Find the team: `where`, else `STUDIO_CONFIG`, else the root's `llm_config/`, else the packaged one."""
    settings.refresh()
    named = str(where or settings.get("STUDIO_CONFIG") or "")
    path = Path(named or "llm_config").expanduser()
    # A notebook runs in notebooks/, so a path that is not found there is taken from the project's root.
    root = settings.project_root()
    for start in (Path.cwd(), root):
        if (start / re.sub(r"(?<=\.py):\w+$", "", str(path))).exists():
            return (start / path).resolve()
    shipped = settings.packaged("llm_config").parent / path
    if path.parts[:1] == ("llm_config",) and not (root / "llm_config").is_dir() and shipped.is_dir():
        print(PACKAGED_NOTICE, file=sys.stderr)
        return shipped.resolve()
    origin = "" if where or not named else " (from STUDIO_CONFIG)"
    raise ConfigError(f"There is no team at {path}{origin}. Name a folder of YAML files, or FILE.py:NAME.")


def load_team(where: str | Path | None, team_class: type[T], store: Any = None) -> T:
    """Load the team in a folder of YAML files, or the one that `FILE.py:NAME` names."""
    location = locate_team(where)
    if location.is_dir():
        team = team_from_yaml(location, team_class, store)
        team.files = of_files(location)
        return team
    if location.is_file():
        raise ConfigError(f"{shown(location)} is a file, not a team. Name its folder, or write FILE.py:NAME.")
    agency = find(location.parent, location.name, {})
    if not isinstance(agency, team_class):
        raise ConfigError(f"{shown(location)} is of type {type(agency).__name__}. Name an Agency.")
    if store is not None:
        raise ConfigError(f"{shown(location)} is defined in Python, so give it its store there.")
    agency.source = str(location)
    agency.files = of_files(location.parent)
    agency.project = Project.of(agency.source)
    LOADED.add(agency.project)
    return agency


def team_from_yaml(folder: Path, team_class: type[T], store: Any) -> T:
    """Build a team from a folder. Each error is given the file and line that it is about."""
    files: dict[str, YamlFile] = {}
    agents: list[Agent] = []
    modules: dict[Path, ModuleType] = {}
    for path in agent_files(folder):
        file = YamlFile(path, KEYS)
        try:
            agent = agent_from(file, modules)
        except ConfigError as error:
            raise at_place(error, file.place(error.key, str(error))) from error.__cause__
        if twin := files.get(name_key(agent.name)):
            message = f"the name {agent.name!r} is taken by {twin.place('name')}. Rename one of them."
            raise at_place(ConfigError(message, agent=agent.name, key="name"), file.place("name"))
        files[name_key(agent.name)] = file
        agents.append(agent)
    shared = next((path for path in folder.iterdir() if path.name.lower() == "shared_instructions.md"), None)
    instructions = read_text(shared).strip() if shared else ""
    try:
        return team_class(agents=agents, shared_instructions=instructions, store=store, source=str(folder))
    except ConfigError as error:
        culprit = files.get(name_key(error.agent or ""))
        raise at_place(error, culprit.place(error.key, str(error)) if culprit else shown(folder)) from None


def agent_files(folder: Path) -> list[Path]:
    """List a folder's own YAML files, without hidden ones and those that editors leave behind."""
    try:
        paths = sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() in (".yml", ".yaml")
            and not path.name.startswith((".", "~", "#"))
            and not path.is_dir()
        )
    except OSError as error:
        raise ConfigError(f"{shown(folder)}: cannot be read: {error.strerror}.") from None
    if not paths:
        fix = "Name the team's own folder, or add a file with a system_prompt."
        raise ConfigError(f"{shown(folder)}: no agent here, as there is no .yml or .yaml file. {fix}")
    return paths


def agent_from(file: YamlFile, modules: dict[Path, ModuleType]) -> Agent:
    """Build the agent that a file describes, running any Python file that it names."""
    keys = file.values(typed="config")
    folder = file.path.parent
    for key in keys:
        if key not in KEYS:
            raise ConfigError(unknown_key(key), key=key)
    name = keys.setdefault("name", file.path.stem)
    if isinstance(name, str):
        keys["name"] = unicodedata.normalize("NFC", name)  # macOS may store a file name's accents apart
    if isinstance(keys.get("config"), dict):
        config = keys["config"] = {
            key.lower().replace("-", "_"): value for key, value in keys["config"].items()
        }
        if isinstance(config.get("prompt_cache_key"), int | float):  # it is a name, even if it is all digits
            config["prompt_cache_key"] = str(config["prompt_cache_key"])
    for key in LISTS:
        keys[key] = names_in(keys.get(key), key)
    steps = keys.get("must_call")
    groups = steps if isinstance(steps, list) else names_in(steps, "must_call")

    def code(key: str, reference: Any) -> Any:
        try:
            return find(folder, reference, modules)
        except ConfigError as error:
            error.key = key
            raise

    keys["tools"] = [code("tools", reference) for reference in keys["tools"]]
    keys["middleware"] = [it for name in keys["middleware"] for it in as_tuple(code("middleware", name))]
    for key in ("receives", "needs_approval"):
        keys[key] = without_files(keys[key])
    groups = [without_files(names_in([it] if isinstance(it, str) else it, "must_call")) for it in groups]
    keys["must_call"] = [group[0] if len(group) == 1 else tuple(group) for group in groups if group]
    if isinstance(keys.get("reviews"), dict):
        keys["reviews"] = {
            name: [code("reviews", it) if FUNCTION.fullmatch(str(it)) else it for it in as_tuple(criteria)]
            for name, criteria in keys["reviews"].items()
        }
    for key in ("output_type", "send_message", "check_input", "check_output", "graph"):
        if key in keys:
            keys[key] = None if keys[key] == "str" else code(key, keys[key])
    return Agent(**keys, folder=folder)


def names_in(value: Any, key: str) -> list[str]:
    """Return a list of names, which may be written without its brackets."""
    names = value.split(",") if isinstance(value, str) else as_tuple(value)
    if not all(isinstance(name, str) for name in names):
        example = "tools.py:one, tools.py:other" if key in ("tools", "middleware") else "one, other"
        raise ConfigError(f"write {key} as a list such as [{example}], with no space after a colon.", key=key)
    return [name.strip() for name in names if name.strip()]


def without_files(names: list[str]) -> list[str]:
    """Let a tool be named as it is under `tools`, such as `tools.py:pay` for `pay`."""
    return [name.rpartition(".py:")[2] for name in names]


def at_place(error: ConfigError, place: str) -> ConfigError:
    """Return the same error with a `file:line` before its message."""
    return ConfigError(f"{place}: {error}", agent=error.agent, key=error.key)
