"""Real processes to kill. They are forked from one that has imported LangChain, which saves seconds each."""

import gc
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
from itertools import count

from studio import Agency, cli
from studio.storage.connection import Connection

FORKS = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
FORKS.set_forkserver_preload(["tests.durability.preloaded"])


def until(condition, what, seconds=60):
    """Wait for a condition, and give its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def command(*arguments):
    """What `studio ARGUMENTS` runs."""
    cli.main(list(arguments))


def streamed(message, thread_id=None):
    """As `studio run` in a terminal, the model's replies are streamed."""
    events = Agency.load().stream(message, thread_id)
    print(f"Thread id: {next(events).thread_id}", flush=True)
    print(f"Content: {list(events)[-1].run.text}")


def dying_after_write(number, *arguments):
    """A command that is killed as soon as Postgres has taken its write of this number."""
    write, writes = Connection.write, count(1)

    async def fatal(line, rows):
        await write(line, rows)
        if next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    Connection.write = fatal
    command(*arguments)


def enter(folder, environment, function, arguments):
    gc.freeze()  # or the collector would walk, and so copy, all that was imported
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(folder / name, os.O_WRONLY), number)
    function(*arguments)


class Process:
    """`function(*arguments)` in a process with this one's environment. With no function, the real command."""

    def __init__(self, folder, function, arguments):
        self.folder, self.forked = folder, function is not None
        folder.mkdir()
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            if self.forked:
                self.process = FORKS.Process(
                    target=enter, args=(folder, dict(os.environ), function, arguments)
                )
                self.process.start()
            else:
                self.process = subprocess.Popen(
                    [sys.executable, "-m", "studio", *arguments], stdout=out, stderr=err
                )

    @property
    def out(self):
        return (self.folder / "out").read_text()

    @property
    def err(self):
        return (self.folder / "err").read_text()

    @property
    def thread_id(self):
        return until(lambda: re.match(r"Thread id: (\S+)\n", self.out), "a thread id")[1]

    @property
    def code(self):
        return self.process.exitcode if self.forked else self.process.poll()

    def wait(self, code=0, traceback=False):
        until(lambda: self.code is not None, "the process to end")
        assert self.code == code, self.err
        assert ("Traceback" in self.err) == traceback
        return self

    def signal(self, number):
        os.kill(self.process.pid, number)

    def interrupt(self):
        self.signal(signal.SIGINT)
        return self.wait(130)

    def kill(self):
        self.process.kill()
        until(lambda: self.code is not None, "the process to die")
