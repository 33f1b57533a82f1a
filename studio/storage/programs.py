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
from studio.text import first_words, print_stderr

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
    """Return a folder with `initdb`, `pg_ctl` and `postgres`, of this major version if one is given."""

    def first_fit() -> Path | None:
        for folder in candidates(home):
            found = version(folder)
            if found == major or (not major and found >= OLDEST):
                return folder
        return None

    folder = first_fit()
    if folder:
        return folder
    with FileLock(home / "programs.lock"):  # a process that waited here finds what the other installed
        return first_fit() or install(home / "programs" / str(major or "default"), major)


def candidates(home: Path) -> Iterator[Path]:
    """Yield the folders to search: PATH, this conda environment, the usual ones, then our own installs."""
    yield from (Path(folder).absolute() for folder in os.get_exec_path() if folder)
    yield Path(sys.prefix, BIN)
    for pattern in FOLDERS:
        yield from map(Path, sorted(glob(pattern), reverse=True))  # noqa: PTH207
    yield from (mark.parent / BIN for mark in sorted(home.glob("programs/*/complete")))


def version(folder: Path) -> int:
    """Return the major version of the server in a folder, or 0 if it holds no server that runs."""
    if not all(shutil.which(name, path=folder) for name in ("initdb", "pg_ctl", "postgres")):
        return 0
    try:
        said = subprocess.run([folder / "postgres", "--version"], capture_output=True).stdout
    except OSError:
        return 0
    found = re.search(rb"\(PostgreSQL\) (\d+)", said)
    return int(found[1]) if found else 0


def install(prefix: Path, major: int | None) -> Path:
    """Install Postgres from conda-forge in `prefix`, and return the folder of its programs.

    A conda folder cannot be moved, so it is built in place, and counts only once it is marked complete.
    """
    name = f"Postgres {major}" if major else "Postgres"
    print_stderr(f"{name} is not installed. Fetching it from conda-forge, once (about 40 MB)...")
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
    print_stderr(f"Installed Postgres {version(prefix / BIN)}.")
    return prefix / BIN


async def download(spec: str, prefix: Path) -> None:
    """Install the conda package `spec` and all that it needs in `prefix`."""
    import rattler

    packages = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    print_stderr(f"Downloading {len(packages)} packages...")
    await rattler.install(packages, prefix, show_progress=True)  # the bars show on a terminal only
