"""Whether a project has asked for the understudy. It makes its arguments up, so unasked it runs no tool."""

from pathlib import Path

from studio.config import settings
from studio.config.project import Project
from studio.models.understudy.phrases import load_phrases

HOW = "Set a key. Or, to allow it, write `allowed = true` at the top of understudy.toml beside the team."


def is_allowed(team_folder: Path | None) -> bool:
    """By `STUDIO_MODEL`, or by a line in the phrase file of the team or of its project."""
    if (settings.get("STUDIO_MODEL") or "").lower() == "understudy":
        return True
    start = team_folder or Path.cwd()
    return any(load_phrases(folder).allowed for folder in (start, Project.around(start).folder))
