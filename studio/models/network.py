"""The way to a model's server: certificates, the proxy, and the HTTP clients that use them."""

import asyncio
import atexit
import os
import ssl
import urllib.request
from asyncio import run_coroutine_threadsafe
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import Any

import httpx2
import openai

from studio.config import settings
from studio.errors import ConfigError

# With these, `ChatOpenAI` leaves proxies to the clients that it is given, and does not warn of them.
OWN_CLIENTS: dict[str, Any] = {"openai_proxy": None, "http_socket_options": ()}
PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "OPENAI_PROXY")
VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", *PROXY_VARIABLES, *map(str.lower, PROXY_VARIABLES))


@dataclass(frozen=True)
class Proxy:
    variable: str
    url: str = field(repr=False)  # it may hold a password


def proxy_for(address: str, own: str | None = None) -> Proxy | None:
    """The proxy for one address. httpx sets up every proxy it finds, and fails on one it does not need."""
    url, found = httpx2.URL(address), urllib.request.getproxies()
    if urllib.request.proxy_bypass(url.netloc.decode()) or urllib.request.proxy_bypass(url.host):
        return None
    candidates = {
        "openai_proxy": own,
        "OPENAI_PROXY": settings.get("OPENAI_PROXY"),
        f"{url.scheme.upper()}_PROXY": found.get(url.scheme),
        "ALL_PROXY": found.get("all"),
    }
    for variable, value in candidates.items():
        if value := (value or "").strip():
            return checked(Proxy(variable, value if "://" in value else f"http://{value}"), url.host)
    return None


def checked(proxy: Proxy, host: str) -> Proxy:
    try:
        usable = bool(httpx2.Proxy(proxy.url).url.host)
    except (ValueError, httpx2.InvalidURL):
        usable = False
    if not usable:
        raise ConfigError(
            f"{proxy.variable} is not a proxy's address. Write one that begins with http://, https:// or "
            f"socks5://, or add {host} to NO_PROXY."
        )
    if proxy.url.startswith("socks") and not find_spec("socksio"):
        raise ConfigError(
            f"{proxy.variable} names a SOCKS proxy, which needs a package: run pip install socksio. "
            f"Or set HTTPS_PROXY to an HTTP proxy, or add {host} to NO_PROXY."
        )
    return proxy


@cache
def load_certificates(file: str | None, folder: str | None) -> ssl.SSLContext:
    """Slow to load, so they are shared. httpx reads the two variables by itself."""
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise ConfigError(f"SSL_CERT_FILE names {file}, which is no PEM file. Correct or unset it.") from None


def clients(proxy: Proxy | None, *, shared: bool) -> dict[str, Any]:
    """The HTTP clients of a `ChatOpenAI`. An async one ends with its loop, so only the engine shares one."""
    url = proxy.url if proxy else None
    trusted = load_certificates(settings.get("SSL_CERT_FILE"), settings.get("SSL_CERT_DIR"))
    if shared:
        http = engine_client(asyncio.get_running_loop(), url, trusted)
    else:
        http = openai.DefaultAsyncHttpxClient(verify=trusted, proxy=url, trust_env=False)
    return {"http_client": blocking_client(url, trusted), "http_async_client": http}


@cache
def blocking_client(proxy: str | None, trusted: ssl.SSLContext) -> httpx2.Client:
    return openai.DefaultHttpxClient(verify=trusted, proxy=proxy, trust_env=False)


@cache
def engine_client(
    loop: asyncio.AbstractEventLoop, proxy: str | None, trusted: ssl.SSLContext
) -> httpx2.AsyncClient:
    """On the SDK's aiohttp transport, as its default pool looks at every connection for each request."""
    socks = proxy and proxy.startswith("socks")  # aiohttp cannot speak it
    kind = openai.DefaultAsyncHttpxClient if socks else openai.DefaultAioHttpClient
    http = kind(verify=trusted, proxy=proxy, trust_env=False, event_hooks={"response": [expect_events]})
    process = os.getpid()  # a forked child has no thread that runs the loop
    atexit.register(lambda: os.getpid() == process and run_coroutine_threadsafe(http.aclose(), loop).result())
    return http


async def expect_events(response: httpx2.Response) -> None:
    """Asked for a stream, the SDK skips all that is not an event, and a login page would go unmentioned."""
    streams = "event-stream" in response.headers.get("content-type", "")
    if response.status_code == 200 and not streams and b'"stream":true' in response.request.content:
        await response.aread()
        if "data:" not in response.text[:100]:
            raise ValueError(f"not a stream: {response.text}")
