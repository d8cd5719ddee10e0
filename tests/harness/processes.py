"""Real processes: `tonle` commands and a Redis server."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

TONLE = Path(sys.executable).with_name("tonle")
SANDBOX = "tonle.documents.sandbox.child"  # the last word of its command


def free_port() -> int:
    """A port that no other test is given meanwhile.

    A closed connection leaves it in TIME_WAIT for a minute, in which the kernel gives it only to those who ask for it.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        accepted.close()
        return listener.getsockname()[1]


def wait_for(condition: Callable[[], Any], seconds: float = 60, what: str = "a condition") -> Any:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


def keep_clear_of_turn(period: int, seconds: int) -> None:
    """Wait until the minute or the day has so many seconds left, since a key's counts start again with each."""
    wait_for(lambda: period - time.time() % period > seconds, seconds + 60)


def has_ended(process: psutil.Process) -> bool:
    """Whether it has closed its files. A killed process is a zombie already while its other threads still hold them."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def _members_of(group: int) -> list[psutil.Process]:
    members = []
    for pid in psutil.pids():
        with suppress(ProcessLookupError, psutil.NoSuchProcess):
            if os.getpgid(pid) == group:
                members.append(psutil.Process(pid))
    return members


def tonle(*arguments: object, env: dict[str, str] | None = None, **options: Any) -> subprocess.CompletedProcess[str]:
    """Run a command to its end."""
    command = [TONLE, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), **{"timeout": 240} | options
    )


def add_key(data: Path, *arguments: object) -> str:
    return tonle("keys", "add", "--data", data, *arguments, check=True).stdout.strip()


class Process:
    """A running command, in a scratch folder of its own."""

    def __init__(self, command: Sequence[object], env: dict[str, str] | None = None) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.command, self.env = [str(part) for part in command], os.environ | {"TONLE_DATA": "data"} | (env or {})
        self.start()

    def start(self) -> None:
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.env,
                cwd=self.folder,
                start_new_session=True,
            )

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        def found() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            if ended and not match:
                raise RuntimeError(f"{self.command} ended without logging {pattern!r}:\n{self.log}")
            return match

        return wait_for(found, 240, pattern)

    def peak_memory(self) -> int:
        """The most resident bytes so far, of the process alone. Linux only."""
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) * 1024

    def memory(self) -> int:
        """Resident bytes, children included."""
        parent, total = psutil.Process(self.process.pid), 0
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total

    def children(self, role: str) -> list[psutil.Process]:
        """The running children whose command ends with this word, such as api, chunks or SANDBOX."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if child.cmdline()[-1:] == [role]:
                    found.append(child)
        return found

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        return self.process.wait(30)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        wait_for(lambda: all(map(has_ended, _members_of(self.process.pid))), what="its children to end")
        self._scratch.cleanup()


class Server(Process):
    def __init__(
        self,
        *arguments: object,
        env: dict[str, str] | None = None,
        ready: bool = True,
        program: Sequence[object] = (TONLE,),
    ) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=150, trust_env=False)
        super().__init__([*program, "serve", "--port", port, *arguments], env)
        self.wait_for_log("Ready at" if ready else "Listening on")
        wait_for(self.alive)

    def alive(self) -> bool:
        try:
            return self.http.get("/health/live").is_success
        except httpx.TransportError:
            return False

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have this name and these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def post(self, text: str | list[str], target: str, **options: object) -> httpx.Response:
        return self.http.post("/v1/translate", json={"text": text, "target": target, **options})

    def translate(self, texts: list[str], target: str, **options: object) -> list[str]:
        return [each["text"] for each in self.post(texts, target, **options).raise_for_status().json()["translations"]]

    def upload(self, name: str, content: bytes, target: str, **fields: object) -> httpx.Response:
        return self.http.post("/v1/jobs", files={"file": (name, content)}, data={"target": target, **fields})

    def job(self, id: str) -> dict[str, Any]:
        return self.http.get(f"/v1/jobs/{id}").raise_for_status().json()

    def finished(self, id: str, seconds: float = 120) -> dict[str, Any]:
        return wait_for(
            lambda: (job := self.job(id))["status"] not in ("queued", "running") and job, seconds, "the job"
        )

    def result(self, id: str, seconds: float = 120) -> bytes:
        self.finished(id, seconds)
        return self.http.get(f"/v1/jobs/{id}/result").raise_for_status().content

    def __exit__(self, *_: object) -> None:
        self.http.close()
        super().__exit__()


class Worker(Process):
    def __init__(self, redis: str, *arguments: object, program: Sequence[object] = (TONLE,)) -> None:
        super().__init__([*program, "worker", "--redis", redis, *arguments])
        self.wait_for_log("Taking work")


class JobWorker(Process):
    def __init__(self, redis: str, data: Path, *arguments: object) -> None:
        super().__init__([TONLE, "job-worker", "--redis", redis, "--data", data, *arguments])
        self.wait_for_log("Taking jobs")


class Redis(Process):
    def __init__(self) -> None:
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not program:
            raise RuntimeError("There is no redis-server or valkey-server on PATH. scripts/test installs one.")
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}"
        super().__init__([program, "--bind", "127.0.0.1", "--port", port, "--save", ""])

    def start(self) -> None:
        super().start()
        self.wait_for_log("Ready to accept connections")
