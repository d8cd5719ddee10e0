"""Starts everything that is compared: Tonle's servers, and each baseline in the layouts that it may do best with."""

import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import loky

from benchmarks import interfaces
from benchmarks.baselines import libretranslate
from benchmarks.baselines.bare import PRECISIONS
from benchmarks.baselines.libretranslate import LibreTranslate
from benchmarks.baselines.runner import Baseline
from benchmarks.load_generator import LoadGenerator
from benchmarks.netra import names
from benchmarks.netra.memory import MemoryWatch
from converters.sources import NETRA, fetch
from tests.harness.processes import Server, tonle
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tests.standin.widen import widen
from tonle.errors import ModelError

_GPU_REPLICAS = (1, 2, 4)  # A judgement: half and twice Tonle's own number.


class ThreadLayout(NamedTuple):
    replicas: int
    threads: int  # of each


class Lineup:
    """Everything runs until `stack` is closed."""

    def __init__(self, stack: ExitStack, device: str, client_processes: int) -> None:
        self._stack = stack
        self._device = device
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # The baselines use only the first GPU.
        self.options = ["--device", "cpu" if device == "cpu" else "cuda:0"]
        self.generator = stack.enter_context(closing(LoadGenerator(client_processes)))

        self.weights, release = self._find_release()
        self.model = self._convert(release, "model")
        started = time.perf_counter()
        self.embedded = self._serve(self.model)
        self.ready_seconds = time.perf_counter() - started
        self.unbatched = self._serve(self.model, "--batch-tokens", 1)
        api, processes = stack.enter_context(interfaces.through_redis(self.model, *self.options))
        self.servers = {names.TONLE: self.embedded, names.THROUGH_REDIS: api}
        watched = {"embedded": self.embedded}
        watched.update(zip(("Redis", "worker", "API", "job worker"), processes, strict=True))

        self.small_model = self._convert(RELEASE, "small")
        self.small_server = self._serve(self.small_model)
        self.small_bare = self._start_bare(self.small_model)

        self.baselines = {
            names.PYTORCH: [self._start_baseline(self.model, "PyTorch", (release, device))],
            names.BARE: self._start_bare(self.model),
        }
        self.libretranslate: list[LibreTranslate] = []
        self.libretranslate_failure = ""
        if device == "cpu":
            self.baselines |= self._start_onnx(release)
            self._try_libretranslate()
        if self.libretranslate:
            watched[names.LIBRETRANSLATE] = self.libretranslate[0]
        self.memory = stack.enter_context(closing(MemoryWatch(watched)))

    def restart_embedded(self) -> None:
        """Make the embedded server forget its recent callers, for whom it would hold a job back."""
        self.embedded.stop()
        self.embedded.start()
        self.embedded.wait_for_log("Ready at")

    def _find_release(self) -> tuple[str, Path]:
        """Whose weights there are, and their folder."""
        try:
            return "Netra", fetch(NETRA) / "pytorch"
        except ModelError:
            release = self._scratch / "release"
            widen(RELEASE, release)
            return "stand-in", release

    def _convert(self, release: Path, name: str) -> Path:
        model = self._scratch / name
        tonle("convert", release, "--out", model, "--quantization", PRECISIONS[self._device], check=True)
        return model

    def _serve(self, model: Path, *options: object) -> Server:
        return self._stack.enter_context(Server("--model", model, *self.options, *options))

    def _layouts(self) -> list[ThreadLayout]:
        if self._device == "cuda":
            return [ThreadLayout(replicas, threads=1) for replicas in _GPU_REPLICAS]
        cpus = loky.cpu_count()
        return [ThreadLayout(replicas=cpus, threads=1), ThreadLayout(replicas=1, threads=cpus)]

    def _start_baseline(self, model: Path, runtime: str, arguments: tuple[object, ...], feeders: int = 1) -> Baseline:
        return self._stack.enter_context(closing(Baseline(model, runtime, arguments, feeders)))

    def _start_bare(self, model: Path) -> list[Baseline]:
        return [
            self._start_baseline(model, "Bare", (model, self._device, replicas, threads), feeders=replicas)
            for replicas, threads in self._layouts()
        ]

    def _start_onnx(self, release: Path) -> dict[str, list[Baseline]]:
        from benchmarks.baselines.pytorch import export_onnx

        def start(precision: str, replicas: int, threads: int, spin: bool) -> Baseline:
            return self._start_baseline(self.model, "Onnx", (self._scratch, precision, threads, spin), feeders=replicas)

        export_onnx(release, self._scratch)
        return {
            names.ONNX_FLOAT: [start("float32", replicas=1, threads=loky.cpu_count(), spin=False)],
            names.ONNX_INT8: [start("int8", replicas, threads, spin=True) for replicas, threads in self._layouts()],
        }

    def _try_libretranslate(self) -> None:
        """Start LibreTranslate, or else note why it is left out."""
        if not libretranslate.PROGRAM.exists():
            self.libretranslate_failure = "`scripts/setup-libretranslate` has not installed it"
            print(f"LibreTranslate is left out: {self.libretranslate_failure}.", file=sys.stderr)
            return
        try:
            self.libretranslate = [self._start_libretranslate(layout) for layout in self._layouts()]
        except Exception as error:  # whatever is wrong with it, the others can still be measured
            self.libretranslate_failure = "it failed to start or to translate"
            print(f"LibreTranslate is left out: {error!r}", file=sys.stderr)

    def _start_libretranslate(self, layout: ThreadLayout) -> LibreTranslate:
        from benchmarks.baselines.argos import pack

        packages = self._scratch / "packages"
        if not packages.exists():
            pack(self.model, packages)
        server = self._stack.enter_context(LibreTranslate(self.model, packages, names.BEAM_SIZES["beam"], *layout))
        server.wait_until_ready()
        # It loads a direction's model at the first request for it.
        english, khmer = pairs()[0]
        server.requests(self.generator, [english], "km", clients=1)
        server.requests(self.generator, [khmer], "en", clients=1)
        return server
