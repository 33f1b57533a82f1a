"""The HTTP clients that reach an OpenAI-compatible server. httpx reads the proxy and certificate settings."""

import asyncio
import atexit
import os
import ssl
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai

from studio.config import settings
from studio.errors import ConfigError

# With these, `ChatOpenAI` leaves proxies to the clients that it is given, and does not warn of them.
OWN_CLIENTS: dict[str, Any] = {"openai_proxy": None, "http_socket_options": ()}
LOOPBACK = ("localhost", "127.0.0.1", "::1")
VARIABLES = ("_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")  # how their names end


def environment() -> str:
    """Return the variables that a client reads when it is made. An edit to `.env` may change them."""
    return str({name: os.environ[name] for name in os.environ if name.upper().endswith(VARIABLES)})


def clients(url: str, proxy: str | None, *, for_engine: bool) -> dict[str, Any]:
    """Return the arguments that give a `ChatOpenAI` its HTTP clients."""
    host = httpx2.URL(url).host
    options: dict[str, Any] = {"verify": certificates(environment()), "trust_env": False}
    if host not in LOOPBACK and not proxy_bypass(host):  # a proxy cannot reach a server on this machine
        options |= {"proxy": proxy or settings.get("OPENAI_PROXY"), "trust_env": bool(getproxies())}
    try:
        blocking_client = openai.DefaultHttpxClient(**options)
    except (ValueError, httpx2.InvalidURL):  # httpx's own words may quote the proxy's password
        raise ConfigError(
            "A proxy setting, such as HTTPS_PROXY, is not a proxy's address. Write one that begins with "
            f"http://, https:// or socks5://, or add {host} to NO_PROXY."
        ) from None
    if for_engine:  # an async client belongs to one event loop, so only the engine can share one
        async_client = engine_client(asyncio.get_running_loop(), environment(), **options)
    else:
        async_client = openai.DefaultAsyncHttpxClient(**options)
    return {"http_client": blocking_client, "http_async_client": async_client}


@cache
def certificates(environment: str) -> ssl.SSLContext:
    """Load the authorities to trust. That is slow, so it is done once for each `environment`."""
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise ConfigError("SSL_CERT_FILE names no PEM file. Correct or unset it.") from None


@cache
def engine_client(loop: asyncio.AbstractEventLoop, environment: str, **options: Any) -> httpx2.AsyncClient:
    """Make the client that all runs share, and close it when the process ends."""
    if options.get("proxy") or options["trust_env"]:
        client = openai.DefaultAsyncHttpxClient(**options)
    else:  # aiohttp's pool copes better with many requests at once, but it cannot use every kind of proxy
        client = openai.DefaultAioHttpClient(**options)
    process = os.getpid()

    @atexit.register
    def close() -> None:
        if os.getpid() == process:  # a forked child has no thread that runs the loop
            asyncio.run_coroutine_threadsafe(client.aclose(), loop).result()

    return client
