"""Keep tests away from your keys, your .env and your database."""

import os
from collections.abc import Iterator

import pytest

from studio.storage import programs
from studio.storage.cluster import Cluster


@pytest.fixture(scope="session", autouse=True)
def throwaway_database(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        # If studio has already installed Postgres for you, use those programs and not a second download.
        patch.setenv("PATH", os.pathsep.join(map(str, programs.candidates(Cluster().home))))
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "STUDIO_", "DB_")):
                patch.delenv(name)
        patch.setenv("STUDIO_ENV_FILE", os.devnull)
        patch.setenv("STUDIO_MODEL", "understudy")  # for any agent that a test does not script
        patch.setenv("STUDIO_HOME", str(tmp_path_factory.mktemp("studio")))
        cluster = Cluster()
        yield
        cluster.stop()
