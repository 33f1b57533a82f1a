"""The private cluster: a Postgres server of this user's own, which listens on a socket and on no port."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from platformdirs import user_data_path
from psycopg import pq

from studio.config import settings
from studio.errors import DatabaseError, if_slow
from studio.storage import programs
from studio.text import digest, first_words

SOCKET = ".s.PGSQL.5432"
INHERITED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "TEMP")  # so the server never holds a key

# Postgres refuses to run as root. Root either takes another uid in a user namespace or, where those are
# forbidden (as in Docker), becomes `nobody` and keeps the one capability needed to reach its own folders.
IN_NAMESPACE = "unshare --user --map-user=1000 --map-group=1000"
AS_NOBODY = (
    "setpriv --reuid=65534 --regid=65534 --clear-groups --securebits=+no_setuid_fixup "
    "--inh-caps=+dac_override --ambient-caps=+dac_override"
)


class Cluster:
    """The private server whose files are under `home`, by default `STUDIO_HOME` or the user's data folder."""

    def __init__(self, home: str | Path | None = None) -> None:
        home = home or settings.get("STUDIO_HOME") or user_data_path("supervisor-studio", appauthor=False)
        # A relative home starts at the project's root, so that a notebook and a terminal agree on it.
        self.home = (settings.project_root() / Path(home).expanduser()).resolve()
        self.folder = self.home / "postgres"
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"
        self.pid_file = self.data / "postmaster.pid"
        self.name = f"studio-{digest(str(self.home))}"
        # A socket's path holds 103 bytes on macOS, and a comma or a quote in it would be read as syntax.
        self.sockets = self.folder
        if sys.platform != "win32" and not re.fullmatch(r"[\w ./:\\-]{1,89}", str(self.folder), re.ASCII):
            self.sockets = Path(f"/tmp/{self.name}-{os.geteuid()}")

    def url(self) -> str:
        """Return the address for psycopg or psql. It has no password, as only this user can reach it."""
        return f"postgresql://studio@/postgres?host={quote(str(self.sockets))}&port=5432"

    def running(self) -> bool:
        """Whether the server takes connections."""
        if not self.pid_file.exists() or not self.sockets.is_dir() or not is_private(self.sockets):
            return False
        if self._alive() and self._pid_lines()[-1].strip() == "ready" and (self.sockets / SOCKET).exists():
            return True  # this is asked before every run, and a ping would cost a connection
        return self._ping() == pq.Ping.OK

    def _ping(self) -> int:
        """Ask the server whether it takes connections, and return a `pq.Ping` value."""
        return pq.PGconn.ping(f"{self.url()}&connect_timeout=5".encode())

    def start(self) -> None:
        """Create the cluster if there is none, and start it unless it runs."""
        if self.running():
            return
        with if_slow("Starting the private Postgres takes a while.", 20), self._locked():
            if not self.data.exists():
                self._create()
            self.sockets.mkdir(folder_mode(), exist_ok=True)
            if not is_private(self.sockets):
                raise DatabaseError(f"{self.sockets} is open to another user. Remove it and try again.")
            # After a crash, the old server's processes can take a moment to let go of the data.
            for pause in (0.2, 0.5, 1, 2, 0):
                if self.running() or self._launch():
                    return
                time.sleep(pause)
            raise self._failure("start")

    def stop(self) -> None:
        """Stop the server if it runs. The data stays."""
        if not self.pid_file.exists():
            return
        with self._locked():
            if (self._alive() or self.running()) and not self._run("pg_ctl", "stop", "--mode=fast"):
                raise self._failure("stop")
            if self.sockets != self.folder:
                shutil.rmtree(self.sockets, ignore_errors=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold a file lock, so that only one process at a time changes the cluster."""
        try:
            self.folder.mkdir(folder_mode(), parents=True, exist_ok=True)
            self.folder.chmod(folder_mode())
            with FileLock(self.folder / "lock"):
                yield
        except OSError as error:
            raise DatabaseError(
                f"Cannot keep the private Postgres in {self.home} ({error}). "
                "Set STUDIO_HOME to a folder of your own."
            ) from error

    def _create(self) -> None:
        """Run `initdb` in a folder of another name, so that an interrupted one never counts as a cluster."""
        for abandoned in self.folder.glob("new-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        new = self.folder / f"new-{os.urandom(4).hex()}"
        options = ("--username=studio", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8")
        if not self._run("initdb", *options, "--no-locale", f"--pgdata={new.name}"):
            raise self._failure("be created")
        with (new / "postgresql.conf").open("a", encoding="utf-8") as conf:
            conf.write("listen_addresses = ''\nmax_connections = 200\n")
        new.rename(self.data)

    def _launch(self) -> bool:
        """Clear away what an earlier server left, start a new one, and return whether that worked."""
        if self._alive():  # it lives but does not answer, so it is shutting down or its socket was deleted
            self._run("pg_ctl", "stop", "--mode=fast")
        elif self._ping() == pq.Ping.NO_RESPONSE:
            # Postgres refuses to start if its pid file is blank after a power cut, or names a zombie or an
            # unrelated process. Deleting the file is safe, since shared memory still stops a second server.
            self.pid_file.unlink(missing_ok=True)
            (self.sockets / f"{SOCKET}.lock").unlink(missing_ok=True)
        options = f'-k "{self.sockets}" -p 5432 -c cluster_name={self.name}'
        return self._run("pg_ctl", "start", f"--options={options}")

    def _pid_lines(self) -> list[str]:
        """Return the lines of the pid file. The first is the server's pid, and the last its status."""
        try:
            return self.pid_file.read_text("latin-1").splitlines() or [""]
        except OSError:
            return [""]

    def _alive(self) -> bool:
        """Whether the pid file names this cluster's live server. Only Linux can tell; elsewhere, False."""
        try:
            pid = int(self._pid_lines()[0])
            return self.name.encode() in Path(f"/proc/{pid}/cmdline").read_bytes()
        except (OSError, ValueError):
            return False

    def _run(self, program: str, *arguments: str) -> bool:
        """Run a Postgres program of the cluster's version, in a session that Ctrl-C does not reach."""
        major = int((self.data / "PG_VERSION").read_text("utf-8")) if self.data.exists() else None
        command = [*self._not_as_root(), str(programs.find(self.home, major) / program), *arguments]
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with self.log.open("ab") as log:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=env | {"PGDATA": str(self.data), "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        return done.returncode == 0

    def _not_as_root(self) -> list[str]:
        """Return the command prefix that runs a program as another user, or none if we are not root."""
        if sys.platform == "win32" or os.geteuid() != 0:
            return []
        ways = [IN_NAMESPACE, AS_NOBODY]
        if self.data.exists():  # the data's owner shows which way made it
            ways = [IN_NAMESPACE if self.data.stat().st_uid == 0 else AS_NOBODY]
        for way in map(str.split, ways):
            if shutil.which(way[0]) and subprocess.run([*way, "true"], capture_output=True).returncode == 0:
                return way
        raise DatabaseError(
            "Postgres cannot run as root, and this machine does not let studio start it as another user. "
            "Run as an ordinary user, or set STUDIO_DATABASE_URL."
        )

    def _failure(self, verb: str) -> DatabaseError:
        """Return the error for a Postgres program that failed, with the last cause from the log."""
        causes = re.findall(r"(?:FATAL|PANIC|error): +(.*)", self.log.read_text("utf-8", "replace")[-4000:])
        cause = f" ({first_words(causes[-1], 200)})" if causes else ""
        return DatabaseError(
            f"The private Postgres could not {verb}{cause}. See {self.log}, or set STUDIO_DATABASE_URL."
        )


def folder_mode() -> int:
    """Return the mode for the cluster's folders.

    On Windows, 0o700 would shut out `initdb`, which gives up an administrator's rights.
    """
    return 0o777 if sys.platform == "win32" else 0o700


def is_private(folder: Path) -> bool:
    """Whether a folder is this user's alone. One in /tmp could have been put there by anybody."""
    status = folder.lstat()
    return sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
