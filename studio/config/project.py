"""Finds the project that a team belongs to.

Projects that share a database share no key, no queue and no list of runs.
A project's id is in a small file beside its team, so it goes along when the folder is moved or copied.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from studio.config import settings
from studio.config.text_file import read_text, shown, write_whole
from studio.errors import ConfigError, log

ID_FILE = ".project-id"
LOADED: set["Project"] = set()  # those whose teams this process has built


@dataclass(frozen=True)
class Project:
    """Identifies a project by its folder."""

    folder: Path
    """Points to the project's `llm_config/`, or to the team's own folder where there is none."""

    @classmethod
    def around(cls, folder: Path) -> "Project":
        """Return the project that a folder lies in."""
        for each in (folder, *folder.parents):
            if (each / "llm_config").is_dir():
                return cls(each / "llm_config")
            # A script that was once run in the home folder does not make one project of all that is in it.
            if (each / ID_FILE).is_file() and each != Path.home():
                return cls(each)
        return cls(folder)

    @classmethod
    def of(cls, source: str) -> "Project":
        """Return the project of the team at `source`. A team in no project belongs to the current one."""
        here = cls.around(Path.cwd())
        path = Path(source)
        if not path.is_absolute():  # it is defined in Python
            return here
        is_python = not path.is_dir()
        own = cls.around(path.parent if is_python else path)
        if not own.exists and (here.exists or (is_python and path.is_relative_to(here.folder))):
            return here
        return own

    @property
    def exists(self) -> bool:
        """Say whether the folder is marked as a project's."""
        return self.folder.name == "llm_config" or (self.folder / ID_FILE).is_file()

    @property
    def id(self) -> str:
        """Return `STUDIO_PROJECT`, or the id in the file, or else an id made from the folder's path."""
        if named := settings.get("STUDIO_PROJECT"):
            return valid_id(named, "STUDIO_PROJECT")
        path = self.folder / ID_FILE
        if path.is_file():
            return valid_id(read_text(path).strip(), path)
        return hashlib.sha256(bytes(self.folder)).hexdigest()[:16]

    def keep_id(self) -> str:
        """Return the id, and write it down so that it outlasts a move."""
        path = self.folder / ID_FILE
        project_id = self.id
        if not (settings.get("STUDIO_PROJECT") or path.exists()):
            try:
                write_whole(path, f"{project_id}\n".encode())
            except OSError as error:  # a folder that is read-only still has the id that its path gives
                log(f"{path} was not written: {error.strerror}.")
        return project_id


def valid_id(project_id: str, source: Path | str) -> str:
    """Return an id, or raise a `ConfigError` if it is not one word."""
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", project_id):
        raise ConfigError(
            f"{shown(source)} is no project's id. Use one word of letters, digits, '_', '.' and '-'."
        )
    return project_id


def current() -> list[Project]:
    """Return the projects that a call with no team means: the one that we are in, or else those loaded."""
    here = Project.around(Path.cwd())
    if named := settings.get("STUDIO_CONFIG"):
        here = Project.of(str((settings.project_root() / Path(named).expanduser()).resolve()))
    return [here] if here.exists else list({here, *LOADED})
