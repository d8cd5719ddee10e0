"""LibreTranslate's server on the same weights. It is AGPL, so it runs from its own environment, and only as a program.

It has no way to add Netra's language marker, to lower-case, or to cut and join Khmer words. That is done for it here,
outside the clock.
"""

from pathlib import Path
from typing import Any

import httpx

from benchmarks.baselines.model_text import ModelText
from benchmarks.interfaces import Timed, timed_exchanges
from benchmarks.load_generator import LoadGenerator
from tests.harness.processes import Process, free_port, wait_for
from tonle.settings import MB
from workers.engine.tuning import tune_process

ENVIRONMENT = Path(__file__).parents[2] / ".venv-libretranslate"
PROGRAM = ENVIRONMENT / "bin/libretranslate"
_REQUESTS_A_REPLICA = 2  # one in the model, and the next waiting for it


class LibreTranslate(Process):
    def __init__(self, model: Path, packages: Path, beam_size: int, replicas: int, threads: int) -> None:
        port = free_port()
        self._url = f"http://127.0.0.1:{port}"
        self._text = ModelText(model)
        tune_process()  # for the instruction set, which children inherit
        settings = {
            "ARGOS_PACKAGES_DIR": packages,
            "ARGOS_COMPUTE_TYPE": "int8",
            "ARGOS_BEAM_SIZE": beam_size,
            "ARGOS_INTER_THREADS": replicas,
            "ARGOS_INTRA_THREADS": threads,
            # The allocator's settings that Tonle gives itself.
            "MALLOC_MMAP_THRESHOLD_": 32 * MB,
            "MALLOC_TRIM_THRESHOLD_": 128 * MB,
            # Its scratch folder, in place of the user's own settings and caches.
            "XDG_DATA_HOME": "data",
            "XDG_CONFIG_HOME": "config",
            "XDG_CACHE_HOME": "cache",
        }
        command = [PROGRAM, "--host", "127.0.0.1", "--port", port, "--threads", _REQUESTS_A_REPLICA * replicas]
        command += ["--disable-web-ui", "--disable-files-translation"]
        super().__init__(command, {name: str(value) for name, value in settings.items()})

    def wait_until_ready(self) -> None:
        wait_for(self._answers, what="LibreTranslate")

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"LibreTranslate ended: {self.log}")
        try:
            return httpx.get(f"{self._url}/languages", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def requests(self, generator: LoadGenerator, texts: list[Any], target: str, clients: int) -> Timed:
        """Send a request for each item of `texts`, which is a text or a list of them."""
        source = self._text.directions[target].source
        bodies = [{"q": self._prepared(item, target), "source": source, "target": target} for item in texts]
        timed = timed_exchanges(generator.post_all(f"{self._url}/translate", bodies, clients), _translations)
        return timed._replace(translations=[self._text.finished(output, target) for output in timed.translations])

    def _prepared(self, item: str | list[str], target: str) -> str | list[str]:
        if isinstance(item, str):
            return self._text.prepared(item, target)
        return [self._text.prepared(text, target) for text in item]


def wording(translation: str) -> str:
    """A translation without its case and its last punctuation, which LibreTranslate copies from the source."""
    return translation.lower().rstrip(".?។ ")


def version() -> str:
    """The version in LibreTranslate's environment."""
    record = next(ENVIRONMENT.glob("lib/*/site-packages/libretranslate-*.dist-info"))
    return record.stem.removeprefix("libretranslate-")


def _translations(reply: dict[str, Any]) -> list[str]:
    translated = reply["translatedText"]
    return [translated] if isinstance(translated, str) else translated
