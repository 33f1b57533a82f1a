"""The Postgres server of a test session, and empty databases on it."""

import os
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest
from psycopg import pq

from studio.storage.cluster import Cluster
from tests.models.servers import free_port


def start_server(stack, folder):
    """Start a server that ends with `stack`. Returns its URL, and a line that says what it is."""
    wanted = os.environ.get("STUDIO_TEST_DB", "").strip()
    if wanted not in ("", "container", "cluster"):
        raise pytest.UsageError(f"STUDIO_TEST_DB is {wanted!r}. Set it to container or cluster, or unset it.")
    why = "STUDIO_TEST_DB=cluster"
    if wanted != "cluster":
        image = os.environ.get("STUDIO_TEST_IMAGE") or "postgres:17"
        try:
            return start_container(stack, image), f"a testcontainer of {image}"
        except Exception as error:
            why = f"no container could be started: {type(error).__name__}"
            if wanted == "container":
                raise pytest.UsageError(f"STUDIO_TEST_DB=container, but {why}: {error}") from error
    cluster = Cluster(folder)
    stack.callback(cluster.stop)
    cluster.start()
    return cluster.url(), f"a throwaway private cluster ({why})"


def skip_disk_syncs(server):
    """Stop a throwaway server from waiting for the disk. Tests that crash Postgres start their own."""
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("alter system set fsync = off")
        connection.execute("alter system set full_page_writes = off")
        connection.execute("select pg_reload_conf()")


def start_container(stack, image):
    from testcontainers.community.postgres import PostgresContainer
    from testcontainers.core.docker_client import DockerClient

    with closing(DockerClient(timeout=10).client) as engine:
        engine.ping()

    class Postgres(PostgresContainer):
        def _connect(self):
            """Wait from outside. The stock way runs psql inside, and Podman keeps a process for each try."""
            for _ in range(600):
                if pq.PGconn.ping(f"{self.get_connection_url()}?connect_timeout=5".encode()) == pq.Ping.OK:
                    return
                time.sleep(0.1)
            raise TimeoutError(f"Postgres did not start in {image}: {self.get_logs()}")

    container = Postgres(image, driver=None, password=uuid.uuid4().hex)
    if os.environ.get("STUDIO_TEST_NETWORK") == "host":  # for an engine that can make no network of its own
        container.ports, container.port = {}, free_port()
        container.get_exposed_port = lambda port: port
        container.with_kwargs(network_mode="host").with_env("PGPORT", str(container.port))
    with ExitStack() as starting:
        starting.callback(container.stop)  # also if the start fails half way, or is interrupted
        url = container.start().get_connection_url()
        stack.push(starting.pop_all())
    return url


@contextmanager
def empty_database(server):
    """The URL of a new database on `server`, which is dropped afterwards."""
    name = f"test_{uuid.uuid4().hex[:8]}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"create database {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"drop database if exists {name} with (force)")
