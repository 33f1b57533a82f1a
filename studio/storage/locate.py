"""Which Postgres to use: the one that the settings name, or else the private cluster."""

import os
import re

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from studio.config import settings
from studio.errors import MORE_FILES, OUT_OF_FILES, ConfigError, DatabaseError
from studio.storage.cluster import Cluster
from studio.text import first_words

PARTS = {
    "DB_HOST": "host",
    "DB_PORT": "port",
    "DB_USER": "user",
    "DB_PASSWORD": "password",
    "DB_NAME": "dbname",
}
DEFAULTS = {"connect_timeout": "10", "client_encoding": "UTF8"}
FIXES = {  # by SQLSTATE, for a server that answers and refuses
    "42501": "grant this role CREATE on the schema for the first use, and access to studio's tables",
    "42P01": "run `studio threads` once as the role that owns studio's tables, which makes the missing one",
    "25006": "it is read-only, so connect to the primary server, or allow writes again",
    "53100": "make room on its disk",
    "22P05": "its encoding cannot hold this text, so use a database created with ENCODING 'UTF8'",
}


def conninfo() -> str:
    """Return a libpq connection string, which may hold a password. Start the private cluster if needed."""
    parts = configured()
    if parts is None:
        cluster = Cluster()
        cluster.start()
        parts = parse(cluster.url())
    return make_conninfo("", **(DEFAULTS | parts))


def describe() -> str:
    """Name the database in use, in words that are safe to print. This starts nothing."""
    parts = configured()
    return "the private Postgres cluster" if parts is None else place(parts)


def failed(error: BaseException) -> DatabaseError:
    """Return the error to raise when a statement fails."""
    cause = first_words(str(error).strip().partition("\n")[0].rstrip("."), 300)
    fix = FIXES.get(getattr(error, "sqlstate", ""), "try again when it is running")
    return DatabaseError(f"The database failed ({cause}): {fix}. What was stored is kept.")


def unreachable(error: BaseException, conninfo: str) -> DatabaseError:
    """Return the error to raise when a connection to `conninfo` fails or is lost."""
    if getattr(error, "sqlstate", "") in FIXES:
        return failed(error)
    if OUT_OF_FILES in str(error):
        return DatabaseError(f"The database was not reached: {MORE_FILES}.")
    parts, cluster = parse(conninfo), Cluster()
    if parts.get("host") == str(cluster.sockets):
        where = "the private Postgres cluster"
        fix = f"try again, which starts it, or see {cluster.log}"
    else:
        source = "STUDIO_DATABASE_URL" if settings.get("STUDIO_DATABASE_URL") else "the DB_* settings"
        where = place(parts)
        fix = f"check that it is running, and check {source}"
    cause = str(error).strip().partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:")
    password = parts.get("password")
    # A password that is also part of the address is left alone, since masking it there would reveal it.
    if password and password not in where:
        cause = cause.replace(password, "***")
    return DatabaseError(f"Cannot reach {where} ({first_words(cause, 200) or type(error).__name__}): {fix}.")


def configured() -> dict[str, str] | None:
    """Return the connection parameters that the settings give, or None if they name no database."""
    url = settings.get("STUDIO_DATABASE_URL")
    if url:
        return parse(url)
    given = {name: value for name in PARTS if (value := settings.get(name))}
    if not given:
        return None
    if "DB_HOST" not in given:
        raise ConfigError(
            f"DB_HOST is not set, though {', '.join(given)} {'is' if len(given) == 1 else 'are'}. "
            "Set DB_HOST too, or unset every DB_* setting to use the private cluster."
        )
    # The host is printed in messages, so a URL in its place would show the password.
    if re.search(r"^[^/]*@|://|^[\w.-]+:\d+$", given["DB_HOST"]):
        raise ConfigError(
            "DB_HOST takes a host alone, with its port in DB_PORT. Put a whole URL in STUDIO_DATABASE_URL."
        )
    if not valid_ports(given.get("DB_PORT", "")):
        raise ConfigError("DB_PORT is not a port. Set it to a number from 1 to 65535, such as 5432.")
    if "DB_PASSWORD" in given:
        given["DB_PASSWORD"] = os.environ["DB_PASSWORD"]  # spaces at its ends are part of it
    return {PARTS[name]: value for name, value in given.items()}


def parse(url: str) -> dict[str, str]:
    """Return the parameters in a URL, which may be SQLAlchemy's, or in `key=value` pairs."""
    try:
        found = conninfo_to_dict(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url))
    except (psycopg.Error, UnicodeError):
        found = {}  # libpq's message quotes the URL, so it must not even be chained to ours
    parts = {key: str(value) for key, value in found.items()}
    # A bare @ or / in a password spills the rest of it into the host, the port or the database's name.
    spilt = re.match(r"[\w+]+://(?:[^@/]*@)?+[^?]*@", url)
    if not parts or spilt or not valid_ports(parts.get("port", "")):
        raise ConfigError(
            "STUDIO_DATABASE_URL is not a Postgres URL. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with a password's @, / and % as %40, %2F and %25, or use the DB_* settings instead."
        )
    return parts


def valid_ports(text: str) -> bool:
    """Whether this is a list of ports as libpq takes it: one for each host, blank for the default."""
    return all(re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536 for port in text.split(",") if port)


def place(parts: dict[str, str]) -> str:
    """Name the database, the host and the port in these parameters, and never the password."""
    name = f"database {parts['dbname']!r}" if "dbname" in parts else "server"
    host = parts.get("host") or parts.get("hostaddr") or "libpq's default host"
    port = f":{parts['port']}" if "port" in parts else ""
    return first_words(f"the Postgres {name} at {host}{port}", 300)
