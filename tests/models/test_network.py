"""Certificates and proxies. Every server and proxy here is the test's own, on 127.0.0.1."""

import os
import shutil
import socket
import ssl
import subprocess
import sys

import pytest

import studio
from studio import ConfigError, RunFailed
from studio.models import network
from studio.models.wire import Fault
from tests.loopback import Handler, Loopback
from tests.models.mocks import both_ways, pilot, play


@pytest.fixture(autouse=True)
def no_settings_of_the_users(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(network.VARIABLES):
            monkeypatch.delenv(name)


@pytest.fixture
def remote(monkeypatch):
    """The test's server counts as one on another machine, so that a proxy applies to it."""
    monkeypatch.setattr(network, "LOOPBACK", ())


@pytest.fixture
def closed_port():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield taken.getsockname()[1]


@pytest.fixture
def proxy():
    """It answers in the server's place, which a client cannot tell from passing the request on."""
    with Loopback(lambda _: "From the proxy.") as proxy:
        proxy.address = f"127.0.0.1:{proxy.server_port}"
        yield proxy


@pytest.fixture
def secure(tmp_path):
    """A server whose certificate, in `pem`, nobody has signed."""
    if not shutil.which("openssl"):
        pytest.skip("no openssl on PATH")
    pem, key = tmp_path / "server.pem", tmp_path / "server.key"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server = Loopback(lambda _: "At six.")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url, server.pem = server.url.replace("http", "https"), pem
    with server:
        yield server


@both_ways
def test_an_untrusted_certificate_names_the_variable_and_setting_it_helps(secure, monkeypatch, streamed):
    agency = pilot(secure)
    with pytest.raises(RunFailed, match=r"\) stopped: .*not trusted; set SSL_CERT_FILE") as stop:
        play(agency, streamed)
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.pem))
    assert agency.resume(stop.value.thread_id).text == "At six."


def test_a_certificate_file_that_is_missing_is_named(server, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with pytest.raises(ConfigError, match="SSL_CERT_FILE names no PEM file"):
        pilot(server).run("When?")


@both_ways
@pytest.mark.parametrize("variable", ["OPENAI_PROXY", "HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_is_used_with_its_login(remote, server, proxy, monkeypatch, caplog, variable, streamed):
    monkeypatch.setenv(variable, f"http://ann:open-sesame@{proxy.address}")
    agency = pilot(server)
    assert play(agency, streamed)[0].text == "From the proxy."
    assert studio.chat_model(agency.agents["pilot"]).invoke("When?").text == "From the proxy."
    assert proxy.paths == [f"{server.url}/chat/completions"] * 2 and not caplog.messages
    assert all(headers["proxy-authorization"].startswith("Basic ") for headers in proxy.headers)


@both_ways
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxys_407_asks_for_a_login_and_shows_no_password(
    remote, server, proxy, monkeypatch, scheme, streamed
):
    monkeypatch.setattr(Handler, "do_CONNECT", lambda self: self.send_error(407), raising=False)
    monkeypatch.setenv(f"{scheme.upper()}_PROXY", f"http://ann:open-sesame@{proxy.address}")
    proxy.play([Fault(407, body="Who are you?")])
    with pytest.raises(RunFailed, match=r"\) stopped: .*wants a login \(407\)") as stop:
        play(pilot(server, base_url=server.url.replace("http", scheme)), streamed)
    assert "open-sesame" not in str(stop.value)


def test_a_proxy_that_is_down_is_mentioned(remote, server, closed_port, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{closed_port}")
    with pytest.raises(RunFailed, match="could not be reached.* any proxy"):
        pilot(server).run("When?")


@both_ways
@pytest.mark.parametrize("variable", ["OPENAI_PROXY", "HTTP_PROXY", "ALL_PROXY"])
def test_a_server_on_this_machine_is_reached_directly(server, proxy, monkeypatch, variable, streamed):
    monkeypatch.setenv(variable, f"http://{proxy.address}")
    server.play(lambda _: "At six.")
    agency = pilot(server)
    assert play(agency, streamed)[0].text == "At six."
    assert studio.chat_model(agency.agents["pilot"]).invoke("When?").text == "At six."


@pytest.mark.parametrize("variable", ["OPENAI_PROXY", "ALL_PROXY"])
@pytest.mark.parametrize(
    ("start", "told"),
    [
        ("socks5://ann:open-sesame", "socksio"),
        ("gopher://ann:open-sesame", "not a proxy's address"),
        ("http://ann:open-sesame/2", "not a proxy's address"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(
    remote, server, closed_port, monkeypatch, variable, start, told
):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv(variable, f"{start}@127.0.0.1:{closed_port}")
    with pytest.raises(ConfigError, match=told) as error:
        pilot(server).run("When?")
    assert "open-sesame" not in str(error.value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server.play(["At six."])
    assert pilot(server).run("When?").text == "At six."


@pytest.mark.exhaustive
def test_the_understudy_and_the_scripted_model_ignore_proxies(closed_port):
    # In a new process, because LangChain warns of a proxy only once.
    program = (
        "import studio; print(studio.chat_model().invoke('A film').response_metadata['model_name']);"
        "print(studio.ScriptedModel(['At six.']).invoke('When?').text)"
    )
    names = ("OPENAI_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
    environment = os.environ | dict.fromkeys(names, f"socks5://127.0.0.1:{closed_port}")
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == (["understudy", "At six."], "")
