"""A real OpenAI-compatible HTTP server on 127.0.0.1. `python -m tests.loopback` prints its URL and serves.

    with Loopback() as server:                        # the understudy answers, with the film's phrases
    with Loopback([Fault(503), "Hello"]) as server:   # anything that ScriptedModel takes
        held = server.hold(2)                         # the second request waits
        held.wait(); held.release()

Leaving the block fails the test if any request was invalid.
"""

import contextlib
import json
import re
import socket
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from studio.config.settings import packaged
from studio.models.scripted import Script
from studio.models.wire import Fault, render


def assert_valid(request):
    """Each tool call has an id of its own, JSON-object arguments, and exactly one result after it."""
    assert request["messages"], "the request has no messages"
    names = [tool["function"]["name"] for tool in request.get("tools", ())]
    assert len(names) == len(set(names)), f"two tools share a name: {names}"
    seen, unanswered = set(), set()
    for message in request["messages"]:
        if message["role"] == "tool":
            call_id = message.get("tool_call_id")
            assert call_id in unanswered, f"the result for {call_id!r} answers no open call"
            unanswered.remove(call_id)
            continue
        assert not unanswered, f"calls with no result: {sorted(unanswered)}"
        calls = message.get("tool_calls") or ()
        assert calls or message.get("content") is not None, "a message has neither content nor calls"
        for call in calls:
            call_id, arguments = call.get("id"), call["function"]["arguments"]
            assert call_id and call_id not in seen, f"the call id {call_id!r} is missing or used twice"
            try:
                parsed = json.loads(arguments)
            except (TypeError, ValueError):
                parsed = None
            assert isinstance(parsed, dict), f"the arguments {arguments!r} are not a JSON object"
            seen.add(call_id)
            unanswered.add(call_id)
            names.append(call["function"]["name"])
    assert not unanswered, f"calls with no result: {sorted(unanswered)}"
    for name in names:
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name or ""), f"{name!r} is not a valid tool name"


def unwilling(request, folder=None):
    """A model that ignores `tool_choice`, never calls a tool, and writes tasks of one line."""
    from studio.models.understudy.rules import Understudy

    schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
    fields = schema.get("properties", {})
    if "decision" in fields:
        return json.dumps({"decision": "approve"})
    if "call" in fields:
        return json.dumps({"call": fields["call"]["enum"][0]})
    if field := next((name for name in ("task", "message") if name in fields), None):
        return json.dumps({field: "Do your part."})
    toolless = {key: value for key, value in request.items() if key not in ("tools", "tool_choice")}
    # The understudy heeds a message's first paragraph alone. A model would read on to what is attached.
    messages = re.sub(
        r"Do your part\.\\n\\nAttached is the task[^:]*:\\n", "", json.dumps(request["messages"])
    )
    toolless["messages"] = json.loads(messages)
    return Understudy(folder or packaged("llm_config")).reply(toolless)


class Hold:
    """A request that gets no answer until it is released."""

    def __init__(self):
        self.arrived, self.released = threading.Event(), threading.Event()

    def wait(self, timeout=60):
        assert self.arrived.wait(timeout), "the held request never arrived"

    def release(self):
        self.released.set()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def do_POST(self):
        size = int(self.headers["content-length"])
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionResetError
        request = json.loads(body)
        response = render(self.server.answer(request, self.path, self.headers), request)
        if response.chunks:
            self.send_response(response.status)
            for name, value in {**response.headers, "transfer-encoding": "chunked"}.items():
                self.send_header(name, value)
            self.end_headers()
        for chunk in filter(None, response.chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if response.then == "end":
            self.wfile.write(b"0\r\n\r\n")
            return
        self.close_connection = True
        if response.then == "hang":
            self.connection.recv(1)  # returns when the client gives up or the server closes
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def log_message(self, *arguments):
        pass


class Loopback(ThreadingHTTPServer):
    """`requests`, `paths` and `headers` list what arrived, in order. Each answer takes `delay` seconds."""

    request_queue_size = 1024

    def __init__(self, replies=None, *, delay=0, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.delay = delay
        self.requests, self.paths, self.headers, self.problems = [], [], [], []
        self.holds, self.connections = {}, set()
        self.lock, self.closed = threading.Lock(), threading.Event()
        self.play(replies)

    def play(self, replies=None):
        """Answer from these replies from now on."""
        if replies is None:
            from studio.models.understudy.rules import Understudy

            replies = Understudy(packaged("llm_config")).reply
        self.script = Script(replies)

    def hold(self, which):
        """Hold request number `which` (from 1), or the next for which `which(request)` is true."""
        return self.holds.setdefault(which, Hold())

    def answer(self, request, path, headers):
        with self.lock:
            self.requests.append(request)
            self.paths.append(path)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            due = (
                hold
                for which, hold in list(self.holds.items())
                if not hold.arrived.is_set()
                and (which(request) if callable(which) else which == len(self.requests))
            )
            if hold := next(due, None):
                hold.arrived.set()
        if hold:
            hold.released.wait()
        if self.closed.wait(self.delay):
            return Fault("reset")
        try:
            if path.endswith("/chat/completions"):
                assert_valid(request)
            return self.script.reply(request)
        except Exception as error:
            self.problems.append(error)
            return Fault(400, str(error), type="invalid_request_error")

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self.connections.discard(request)
        request.close()  # with no orderly shutdown first, so that a reset is a real one

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, kind, error, traceback):
        self.closed.set()
        for hold in self.holds.values():
            hold.release()
        self.shutdown()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()
        if self.problems and kind is None:
            raise self.problems[0]


if __name__ == "__main__":
    with Loopback(delay=float(sys.argv[1]) if sys.argv[1:] else 0) as server:
        print(server.url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.closed.wait()
