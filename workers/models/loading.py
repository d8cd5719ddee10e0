"""Loads models into this process. One that fails is recorded, and the others still load."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

from converters.sources import Source, locate
from tonle import metrics
from tonle.errors import ModelError, TonleError
from tonle.models.backend import Catalog, Failure
from tonle.models.manifest import is_model_folder, read_manifest
from tonle.settings import Hardware
from workers.batcher import Batcher
from workers.engine.devices import Placement, place
from workers.engine.engine import Engine
from workers.models.publishing import model_folder

log = logging.getLogger(__name__)
T = TypeVar("T")


class EmbeddedBackend:
    def __init__(self, models: Sequence[str], hardware: Hardware) -> None:
        self.catalog = Catalog()
        self.batchers: list[Batcher] = []
        self._models = list(dict.fromkeys(models))
        self._placement = place(hardware)

    async def load(self) -> None:
        for model in self._models:
            source = Source(model)
            try:
                source = locate(model)
                engine = await _abandonable(self._load, source, self._placement)
            except Exception as error:
                cause = str(error) if isinstance(error, TonleError) else f"{type(error).__name__}: {error}"
                log.error("%s is unavailable. %s", source.name, cause)
                self.catalog.failures.append(Failure(source.name, list(source.pairs), cause))
                metrics.workers.labels(source.name).set(0)
                continue
            metrics.workers.labels(engine.manifest.name).set(1)
            self.batchers.append(Batcher(engine))
            self.catalog.models.append(self.batchers[-1])
            place = self._placement
            log.info(
                "Loaded %s: %s on %s, %d replicas",
                engine.manifest.name,
                place.compute_type,
                place.device,
                place.replicas,
            )
        if not self.batchers:
            other = "" if "t5-small" in self._models else ", or try --model t5-small (English to German and French)"
            raise ModelError(f"No model could be loaded. Mend the cause above{other}.")
        self.catalog.started = True

    async def run(self) -> None:
        """Load, then last until an engine breaks, and raise its error: the process should be started afresh."""
        if not self.catalog.started:
            await self.load()
        broken, _ = await asyncio.wait([each.broken for each in self.batchers], return_when=asyncio.FIRST_COMPLETED)
        raise broken.pop().result()

    def _load(self, source: Source, placement: Placement) -> Engine:
        folder = model_folder(source, placement.compute_type)
        wanted = read_manifest(folder).name if source.path and is_model_folder(source.path) else source.name
        taken = {batcher.manifest.name for batcher in self.batchers}
        names = [wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 2))]
        engine = Engine(folder, placement, next(name for name in names if name not in taken))
        engine.warm_up()
        return engine


def _abandonable(function: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
    """Like asyncio.to_thread, but Ctrl-C does not have to wait for a download to end."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
