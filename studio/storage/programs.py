"""The Postgres programs: those on this machine, or else conda-forge's, installed once."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from glob import glob
from pathlib import Path

from filelock import FileLock

from studio.errors import DatabaseError
from studio.storage.event_loop import block_on
from studio.text import first_words

OLDEST = 14
FOLDERS = (  # where packages put the server when they leave it off PATH
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
    "C:/Program Files/PostgreSQL/*/bin",
)
BIN = "Library/bin" if sys.platform == "win32" else "bin"


def find(home: Path, major: int | None = None) -> Path:
    """A folder that holds `initdb`, `pg_ctl` and `postgres`, of this major version if one is given."""

    def first_fit() -> Path | None:
        versions = ((folder, version(folder)) for folder in candidates(home))
        return next((folder for folder, v in versions if (v == major if major else v >= OLDEST)), None)

    if folder := first_fit():
        return folder
    with FileLock(home / "programs.lock"):  # whoever waited here finds the other's install
        return first_fit() or install(home / "programs" / str(major or "default"), major)


def candidates(home: Path) -> Iterator[Path]:
    """PATH, this Python's conda environment, the usual folders, then our own finished installs."""
    yield from (Path(folder).absolute() for folder in os.get_exec_path() if folder)
    yield Path(sys.prefix, BIN)
    for pattern in FOLDERS:
        yield from map(Path, sorted(glob(pattern), reverse=True))  # noqa: PTH207
    yield from (mark.parent / BIN for mark in sorted(home.glob("programs/*/complete")))


def version(folder: Path) -> int:
    """The major version of the server in a folder; 0 if it has only a client, or one that does not run."""
    if not all(shutil.which(name, path=folder) for name in ("initdb", "pg_ctl", "postgres")):
        return 0
    try:
        said = subprocess.run([folder / "postgres", "--version"], capture_output=True).stdout
    except OSError:
        return 0
    return int(found[1]) if (found := re.search(rb"\(PostgreSQL\) (\d+)", said)) else 0


def install(prefix: Path, major: int | None) -> Path:
    """Install in place, because a conda folder cannot be moved. It counts only once it is marked complete."""
    name = f"Postgres {major}" if major else "Postgres"
    print(f"{name} is not installed. Fetching it from conda-forge, once (about 40 MB)...", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    spec = f"postgresql {major}.*" if major else f"postgresql >={OLDEST}"
    try:
        block_on(download(spec, prefix))
    except Exception as error:  # rattler's errors share no base class
        raise DatabaseError(
            f"Could not install {name} from conda-forge ({first_words(str(error), 200)}). "
            f"Check the network and try again, install {name} yourself, or set STUDIO_DATABASE_URL."
        ) from error
    (prefix / "complete").touch()
    print(f"Installed Postgres {version(prefix / BIN)}.", file=sys.stderr)
    return prefix / BIN


async def download(spec: str, prefix: Path) -> None:
    import rattler

    packages = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    print(f"Downloading {len(packages)} packages...", file=sys.stderr)
    await rattler.install(packages, prefix, show_progress=True)  # the bars show on a terminal only
