"""Which project a team belongs to. Projects that share a database share no key, no queue and no list of runs.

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
    """`folder` is the project's `llm_config/`, or the team's own folder where there is none."""

    folder: Path

    @classmethod
    def around(cls, folder: Path) -> "Project":
        """The project that a folder lies in."""
        for each in (folder, *folder.parents):
            if (each / "llm_config").is_dir():
                return cls(each / "llm_config")
            # A script that was once run in the home folder does not make one project of all that is in it.
            if (each / ID_FILE).is_file() and each != Path.home():
                return cls(each)
        return cls(folder)

    @classmethod
    def of(cls, source: str) -> "Project":
        """The project of the team at `source`. One that lies in no project belongs to the current one."""
        here, path = cls.around(Path.cwd()), Path(source)
        if not path.is_absolute():  # it is defined in Python
            return here
        is_python = not path.is_dir()
        own = cls.around(path.parent if is_python else path)
        if not own.exists and (here.exists or (is_python and path.is_relative_to(here.folder))):
            return here
        return own

    @property
    def exists(self) -> bool:
        """Whether its folder is marked as a project's."""
        return self.folder.name == "llm_config" or (self.folder / ID_FILE).is_file()

    @property
    def id(self) -> str:
        """`STUDIO_PROJECT`, or what the file says. Until there is one, it is made from the folder's path."""
        if named := settings.get("STUDIO_PROJECT"):
            return checked(named, "STUDIO_PROJECT")
        if (path := self.folder / ID_FILE).is_file():
            return checked(read_text(path).strip(), shown(path))
        return hashlib.sha256(bytes(self.folder)).hexdigest()[:16]

    def keep_id(self) -> str:
        """The id, written down so that it outlasts a move."""
        path, project_id = self.folder / ID_FILE, self.id
        if not (settings.get("STUDIO_PROJECT") or path.exists()):
            try:
                write_whole(path, f"{project_id}\n".encode())
            except OSError as error:  # a folder that is read-only still has the id that its path gives
                log(f"{path} was not written: {error.strerror}.")
        return project_id


def checked(project_id: str, source: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", project_id):
        raise ConfigError(f"{source} is no project's id. Use one word of letters, digits, '_', '.' and '-'.")
    return project_id


def current() -> list[Project]:
    """The projects that a call with no team means: the one that we are in, or else those that were loaded."""
    here = Project.around(Path.cwd())
    if named := settings.get("STUDIO_CONFIG"):
        here = Project.of(str((settings.project_root() / Path(named).expanduser()).resolve()))
    return [here] if here.exists else list({here, *LOADED})
