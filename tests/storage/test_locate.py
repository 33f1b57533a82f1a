import socket
import subprocess
import sys
import traceback
from urllib.parse import quote

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict

from studio.errors import ConfigError
from studio.storage import locate
from studio.storage.cluster import Cluster

PASSWORD = "p@ss/w%rd"


@pytest.fixture(autouse=True)
def no_database_named(monkeypatch, tmp_path):
    monkeypatch.delenv("STUDIO_DATABASE_URL")
    monkeypatch.setenv("STUDIO_HOME", str(tmp_path))
    yield
    Cluster(tmp_path).stop()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A server that checks the password of its user `writer`."""
    cluster = Cluster(tmp_path_factory.mktemp("guarded"))
    try:
        cluster.start()
        with psycopg.connect(cluster.url()) as connection:
            connection.execute(f"create user writer password '{PASSWORD}'")
        cluster.stop()
        (cluster.data / "pg_hba.conf").write_text("local all all scram-sha-256\n")
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def port():
    """A loopback socket of our own, which refuses connections until it is told to listen."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def use(monkeypatch, **values):
    for name, value in values.items():
        monkeypatch.setenv(name, str(value))


def current_user():
    with psycopg.connect(locate.conninfo()) as connection:
        return connection.execute("select current_user").fetchone()[0]


def failure():
    conninfo = locate.conninfo()
    with pytest.raises(psycopg.OperationalError) as caught:
        psycopg.connect(conninfo)
    return str(locate.unreachable(caught.value, conninfo))


def test_blank_settings_mean_the_private_cluster_which_starts_whenever_it_is_needed(monkeypatch):
    use(monkeypatch, **dict.fromkeys(["STUDIO_DATABASE_URL", *locate.PARTS], " "))
    assert locate.describe() == "the private Postgres cluster" and not Cluster().folder.exists()
    conninfo = locate.conninfo()
    Cluster().stop()
    assert "try again, which starts it" in str(locate.unreachable(OSError("gone"), conninfo))
    assert current_user() == "studio"


def test_a_password_needs_no_escapes_in_db_password(guarded, monkeypatch):
    use(monkeypatch, DB_HOST=guarded.sockets, DB_USER="writer", DB_PASSWORD=PASSWORD, DB_NAME="postgres")
    assert current_user() == "writer"
    assert locate.describe() == f"the Postgres database 'postgres' at {guarded.sockets}"


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg"])
def test_a_url_wins_over_db_settings(guarded, monkeypatch, scheme):
    url = f"{scheme}://writer:{quote(PASSWORD, safe='')}@/postgres?host={guarded.sockets}"
    use(monkeypatch, STUDIO_DATABASE_URL=url, DB_USER="somebody")
    assert current_user() == "writer"


def test_a_wrong_password_is_reported_and_not_shown(guarded, monkeypatch):
    use(monkeypatch, DB_HOST=guarded.sockets, DB_USER="writer", DB_PASSWORD="hunter2", DB_NAME="postgres")
    message = failure()
    assert "password authentication failed" in message and "DB_*" in message and "hunter2" not in message
    assert "hunter2" not in str(locate.unreachable(OSError("bad: hunter2"), locate.conninfo()))


def test_an_unreachable_server_is_one_sentence_and_no_cluster_takes_its_place(port, monkeypatch):
    address = "{}:{}".format(*port.getsockname())
    use(monkeypatch, STUDIO_DATABASE_URL=f"postgresql://me:hunter2@{address}/films?connect_timeout=2")
    message = failure()
    assert message.startswith(f"Cannot reach the Postgres database 'films' at {address} (")
    assert message.endswith("check STUDIO_DATABASE_URL.") and "\n" not in message and "hunter2" not in message
    assert not Cluster().folder.exists()


def test_a_server_that_never_answers_is_given_up_on(port, monkeypatch):
    port.listen()
    use(monkeypatch, DB_HOST="127.0.0.1", DB_PORT=port.getsockname()[1])
    assert conninfo_to_dict(locate.conninfo())["connect_timeout"] == "10"
    use(monkeypatch, STUDIO_DATABASE_URL=f"host=127.0.0.1 port={port.getsockname()[1]} connect_timeout=2")
    assert "timeout" in failure()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hun@ter/2%xx@localhost/films",
        "postgresql://me:hun@ter2@localhost/films",
        "postgresql://me:hun/ter2@localhost/films",
        "postgresql://me:12/hunter2@localhost/films",
        "postgresql://me:hunter%ff@localhost/films",
        "postgresql://me:hunter2/films",
        "postgresql://me:hunter2@[::1/films",
        "postgresql://me:hunter2@localhost/films?colour=red",
        "mysql://me:hunter2@localhost/films",
        "me:hunter2@localhost/films",
    ],
)
def test_a_malformed_url_is_refused_without_being_shown(url, monkeypatch):
    use(monkeypatch, STUDIO_DATABASE_URL=url)
    with pytest.raises(ConfigError, match="postgresql://USER:PASSWORD@HOST") as caught:
        locate.describe()
    assert "hun" not in "".join(traceback.format_exception(caught.value))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"@/%:?#&=,[] '1", "%2F", "SECRET"]), max_size=6).map("".join))
def test_no_part_of_an_unescaped_password_is_ever_described(password):
    try:
        said = locate.place(locate.parse(f"postgresql://me:{password}SECRET@localhost:5432/films"))
    except ConfigError as error:
        said = str(error)
    assert "SECRET" not in said


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"DB_PASSWORD": "hunter2"}, "DB_HOST is not set, though DB_PASSWORD is"),
        ({"DB_HOST": "localhost", "DB_PORT": "hunter2"}, "DB_PORT is not a port"),
        ({"DB_HOST": "localhost", "DB_PORT": "70000"}, "DB_PORT is not a port"),
        ({"DB_HOST": "postgresql://me:hunter2@localhost"}, "Put a whole URL in STUDIO_DATABASE_URL"),
        ({"DB_HOST": "localhost:5432"}, "its port in DB_PORT"),
    ],
)
def test_wrong_db_settings_are_named(values, message, monkeypatch):
    use(monkeypatch, **values)
    with pytest.raises(ConfigError, match=message) as caught:
        locate.describe()
    assert "hunter2" not in str(caught.value)


def test_finding_the_database_imports_no_langchain():
    code = "import sys, studio.storage.locate; print([m for m in sys.modules if m.startswith('lang')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
