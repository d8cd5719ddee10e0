"""A plug-in's model as an engine: a batch of segments in, a result for each out. Nothing that it returns is trusted."""

import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from math import inf
from numbers import Real
from pathlib import Path
from typing import TypeVar

from tonle import metrics
from tonle.errors import ModelError
from tonle.languages import base_code
from tonle.models.backend import DecodingOptions, EncodedSegment, SearchResult
from tonle.models.codec import Codec
from tonle.plugin import Model, Result
from workers.engine.devices import Placement
from workers.engine.threads import start_threads

T = TypeVar("T")

OPTIONS = ("beam_size", "alternatives", "temperature", "top_p")  # the DecodingOptions that a plug-in may take
_ROUNDING = 1e-3  # by which a log-probability may exceed 0. A judgement


class Raised(ModelError):
    """A plug-in's own code raised its `__cause__`. This names only the type and place: the rest may quote a user."""

    def __init__(self, error: BaseException) -> None:
        place = traceback.extract_tb(error.__traceback__)[-1]
        super().__init__(f"the plug-in raised {type(error).__name__} in {Path(place.filename).name}:{place.lineno}")


class PluginThread:
    """The one thread in which a plug-in is made and called, so that it need not be thread-safe."""

    def __init__(self, timeout: float) -> None:
        self._calls = start_threads(1)
        self._timeout = timeout
        self._is_stuck = False

    def call(self, function: Callable[[], T]) -> T:
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(function())
            except BaseException as error:  # even SystemExit, which would end only this thread
                future.set_exception(error)

        self._calls.put(run)
        if not wait([future], self._timeout or None).done:
            self._is_stuck = True
        self.check()
        error = future.exception()
        if error is not None:
            raise Raised(error) from error
        return future.result()

    def check(self) -> None:
        """Raise if a call has outlasted the timeout. It cannot be stopped, so no other can follow."""
        if self._is_stuck:
            raise ModelError(f"the plug-in did not return within --plugin-timeout, which is {self._timeout:g} s")


class PluginEngine:
    def __init__(
        self,
        model: Model,
        pairs: list[tuple[str, str]],
        options: tuple[str, ...],
        thread: PluginThread,
        codec: Codec,
        placement: Placement,
    ) -> None:
        """`pairs` are in the plug-in's own codes, and `options` are those that its `translate` takes."""
        self.manifest = codec.manifest
        self.codec = codec
        self.placement = placement
        self._model = model
        self._own_codes = {(base_code(source), base_code(target)): (source, target) for source, target in pairs[::-1]}
        self._options = options
        self._thread = thread
        self._metrics = metrics.EngineMetrics(self.manifest.name)

    def check(self) -> None:
        """Raise if the plug-in is stuck. One that only raises may recover, and must not stop the other models."""
        self._thread.check()

    def search(self, segments: list[EncodedSegment], decoding: DecodingOptions) -> list[SearchResult]:
        """Run one batch."""
        started = time.perf_counter()
        results = self.translate(["".join(segment.tokens) for segment in segments], decoding)
        source_lengths = [len(segment.tokens) for segment in segments]
        target_tokens = sum(len(self.codec.tokenizer.encode(result.outputs[0][0])) for result in results)
        self._metrics.count_batch(source_lengths, target_tokens, time.perf_counter() - started)
        return results

    def translate(self, texts: list[str], decoding: DecodingOptions) -> list[SearchResult]:
        """Call the plug-in. Raises ModelError unless it gives a sound result for each text."""
        source, target = self._own_codes[decoding.source, decoding.target]
        options = {name: getattr(decoding, name) for name in self._options}
        results = self._thread.call(lambda: self._model.translate(texts.copy(), source, target, **options))
        if not isinstance(results, list | tuple):
            raise ModelError(f"the plug-in returned {type(results).__name__} in place of a list")
        if len(results) != len(texts):
            raise ModelError(f"the plug-in returned {len(results)} translations for a batch of {len(texts)}")
        return [_search_result(each if isinstance(each, Result) else Result(each)) for each in results]


def _search_result(result: Result) -> SearchResult:
    if result.status not in ("ok", "too_long", "unfinished"):
        raise ModelError("the plug-in returned a status other than ok, too_long or unfinished")
    if not isinstance(result.alternatives, list | tuple):
        raise ModelError(
            f"the plug-in returned {type(result.alternatives).__name__} in place of a list of alternatives"
        )
    outputs = [[_plain_text(result.text), str(result.status)]]
    outputs += [[_plain_text(text), "ok"] for text in result.alternatives]
    has_score = result.score is not None and result.status == "ok"
    return SearchResult(outputs, [_log_probability(result.score)] if has_score else [])


def _plain_text(text: object) -> str:
    """The text as a message can carry it: no subclass of str, and with U+FFFD, a fault, for any lone surrogate."""
    if not isinstance(text, str):
        raise ModelError(f"the plug-in returned {type(text).__name__} in place of a string")
    return text.encode(errors="surrogatepass").decode(errors="replace")


def _log_probability(score: object) -> float:
    if not isinstance(score, Real):
        raise ModelError(f"the plug-in returned {type(score).__name__} in place of a score")
    if not -inf < float(score) <= _ROUNDING:  # NaN fails every comparison
        raise ModelError(f"the plug-in returned a score of {float(score):g}, which is no log-probability (0 or less)")
    return float(score)
