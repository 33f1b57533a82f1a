"""`studio lab` as a real process, for tests that talk to JupyterLab."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
from jupyter_client.blocking.client import BlockingKernelClient


@contextmanager
def studio_lab(folder, *args, python=sys.executable):
    """Run `studio lab` in `folder`. Gives the process and an HTTP client that is logged in to it."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as own, Path(own, "log").open("w+") as log:
        env = os.environ | {"JUPYTER_CONFIG_DIR": own, "JUPYTER_RUNTIME_DIR": own}
        command = [Path(python).with_name("studio"), "lab", "--no-browser", f"--port={port}", *args]
        process = subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stderr=log)
        try:
            for _ in range(1200):
                assert process.poll() is None, Path(log.name).read_text()
                with suppress(StopIteration, ValueError, httpx2.TransportError):
                    server = json.loads(next(Path(own).glob("jpserver-*.json")).read_text())
                    httpx2.get(server["url"] + "api", trust_env=False)
                    break
                time.sleep(0.1)
            else:
                raise TimeoutError(Path(log.name).read_text())
            headers = {"Authorization": f"token {server['token']}"}
            with httpx2.Client(
                base_url=server["url"], headers=headers, timeout=60, trust_env=False
            ) as client:
                yield process, client
        finally:
            process.terminate()
            process.wait(60)


def wait_until_ready(kernel):
    """Wait for a kernel's process to answer. Before that, it would not notice that its server had gone."""
    command = kernel.cmdline()
    client = BlockingKernelClient(connection_file=command[command.index("-f") + 1])
    client.load_connection_file()
    client.start_channels(iopub=False, stdin=False, hb=False, control=False)
    try:
        client.kernel_info(reply=True, timeout=90)
    finally:
        client.stop_channels()


def survivors(processes):
    """The processes that still run after some seconds' grace. A zombie has ended."""

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    for _ in range(200):
        if not (processes := list(filter(alive, processes))):
            break
        time.sleep(0.1)
    return processes
