"""A server that a program starts for itself.

It is a child process, so that CTranslate2, which hangs after a fork, and our top-level packages stay out of the
program. It stops when its standard input closes, and so also when the program is killed.
"""

import os
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path

import msgspec

import tonle
from tonle.errors import ModelError
from tonle.settings import Hardware

_STOP_SECONDS = 10  # a judgement: it has no work left to finish


class Launch(msgspec.Struct):
    """The first line that the child reads."""

    models: list[str]
    hardware: Hardware


class Launched(msgspec.Struct):
    """The line that it answers with."""

    url: str = ""
    key: str = ""
    error: str = ""


class PrivateServer:
    def __init__(self, models: list[str], hardware: Hardware) -> None:
        """Start it, without waiting for its models."""
        # Ours come first, since the program's own path may have a `service` or a `workers` too.
        packages = str(Path(tonle.__file__).parent.parent)
        path = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "service.cli.private"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": path},
            start_new_session=True,  # so that interrupting a notebook's cell does not stop it
        )
        self.stop = weakref.finalize(self, _stop, self._process, os.getpid())
        self._launched: Launched | None = None
        self._lock = threading.Lock()
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(Launch(models, hardware)) + b"\n")

    def wait_until_ready(self) -> Launched:
        with self._lock:
            if not self._launched:
                self._launched = self._read_answer()
        if self._launched.error:
            self.stop()
            raise ModelError(self._launched.error)
        return self._launched

    def _read_answer(self) -> Launched:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            return Launched(error=f"The process that loads the model ended with status {self._process.wait()}.")
        return msgspec.json.decode(line, type=Launched)


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:
        return  # a forked process shares the server, and must leave it running
    assert process.stdin
    with suppress(BrokenPipeError):
        process.stdin.write(b"\n")  # closing is not enough while a forked process has the pipe too
    process.stdin.close()
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
