"""The understudy makes its arguments up, so it runs a tool only if the project has asked for that."""

from pathlib import Path

from studio.config import settings
from studio.config.project import Project
from studio.models.understudy.phrases import load_phrases

HOW = "Set a key. Or, to allow it, write `allowed = true` at the top of understudy.toml beside the team."


def is_allowed(team_folder: Path | None) -> bool:
    """Say whether `STUDIO_MODEL`, or the phrase file of the team or its project, allows it."""
    if (settings.get("STUDIO_MODEL") or "").lower() == "understudy":
        return True
    start = team_folder or Path.cwd()
    return any(load_phrases(folder).allowed for folder in (start, Project.around(start).folder))
