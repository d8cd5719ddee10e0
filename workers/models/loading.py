"""The embedded backend, which loads models into this process. One that fails is recorded, and the rest load."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import chain, count
from typing import TypeVar

from converters.sources import Source, locate
from tonle import metrics
from tonle.errors import ModelError, TonleError
from tonle.models.backend import Catalog, EngineOutput, Failure
from tonle.models.codec import TokenizingModel
from tonle.models.manifest import is_model_folder, read_manifest
from tonle.processes.parent import DescribeModels, LoadedModel, LoadedModels, Search
from tonle.settings import Hardware
from tonle.storage.data_folder import cache_folder
from workers.batcher import Batcher
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.engine.plugin import PluginEngine
from workers.engine.tuning import release_free_memory
from workers.models.calibration import ensure_calibrated
from workers.models.placing import load_engine
from workers.models.plugins import find_plugin, installed_plugins, load_plugin
from workers.models.publishing import model_folder

log = logging.getLogger(__name__)
T = TypeVar("T")


class EmbeddedBackend:
    def __init__(self, models: Sequence[str], hardware: Hardware) -> None:
        self.batchers: list[Batcher] = []
        self._models = list(dict.fromkeys(models))
        self._hardware = hardware
        self.placement = place(hardware)
        self.catalog = Catalog(preparers=self.placement.preparers)

    async def load(self) -> None:
        """Load each model in turn. Raises only if none can be."""
        for model in self._models:
            source = Source(model)
            engine: Engine | PluginEngine
            try:
                if plugin := find_plugin(model):
                    engine = await _abandonable(load_plugin, plugin, self._unused_name(model), self._hardware)
                else:
                    source = _locate(model)
                    engine = await _abandonable(self._load_engine, source)
            except Exception as error:
                self._add_failure(source, error)
            else:
                self._add_engine(engine)
        if not self.batchers:
            other = "" if "t5-small" in self._models else " Or try --model t5-small (English to German and French)."
            causes = " ".join(f"{failure.name}: {failure.cause}" for failure in self.catalog.failures)
            raise ModelError(f"No model could be loaded. {causes}{other}")
        release_free_memory()
        self.catalog.started = True

    async def run(self) -> None:
        """Load, then last until an engine breaks, and raise its error: the process should be started afresh."""
        if not self.catalog.started:
            await self.load()
        breakdowns = [batcher.broken for batcher in self.batchers]
        broken, _ = await asyncio.wait(breakdowns, return_when=asyncio.FIRST_COMPLETED)
        raise broken.pop().result()

    async def describe(self, _: DescribeModels) -> LoadedModels:
        """Tell a child what it needs to use these models."""
        await self.catalog.wait_until_started()
        models = [
            LoadedModel(each.manifest, each.codec.tokenizer.data, each.codec.controls, each.capacity, each.device)
            for each in self.batchers
        ]
        return LoadedModels(models, self.catalog.failures)

    def search(self, call: Search) -> asyncio.Future[EngineOutput]:
        """Queue a child's segments."""
        return self.batchers[call.model].submit(call.segments, call.decoding, call.caller)

    def _load_engine(self, source: Source) -> Engine:
        # A GPU's compute type is chosen after conversion, and any can be made from float32.
        quantization = "float32" if self.placement.device == "cuda" else self.placement.compute_type
        folder = model_folder(source, quantization)
        is_converted = source.path and is_model_folder(source.path)
        name = read_manifest(folder).name if is_converted else source.name
        engine = load_engine(folder, self.placement, self._unused_name(name))
        ensure_calibrated(engine, cache_folder())
        return engine

    def _unused_name(self, wanted: str) -> str:
        taken = {batcher.manifest.name for batcher in self.batchers}
        names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        return next(name for name in names if name not in taken)

    def _add_engine(self, engine: Engine | PluginEngine) -> None:
        batcher = Batcher(engine)
        self.batchers.append(batcher)
        self.catalog.models.append(TokenizingModel(engine.codec, batcher))
        name = engine.manifest.name
        placement = engine.placement
        metrics.workers.labels(name).set(1)
        hardware = f"{placement.compute_type} on {placement.device}, {placement.replicas} replicas"
        log.info("Loaded %s: %s", name, "a plug-in" if isinstance(engine, PluginEngine) else hardware)

    def _add_failure(self, source: Source, error: Exception) -> None:
        cause = str(error) if isinstance(error, TonleError) else f"{type(error).__name__}: {error}"
        log.error("%s is unavailable. %s", source.name, cause)
        self.catalog.failures.append(Failure(source.name, list(source.pairs), cause))
        metrics.workers.labels(source.name).set(0)


def _locate(model: str) -> Source:
    """Like `locate`, but its error also names the plug-ins that could have been meant."""
    try:
        return locate(model)
    except ModelError as error:
        names = ", ".join(sorted(installed_plugins())) or "none"
        raise ModelError(f"{error} Nor is it an installed plug-in ({names}).") from error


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
