"""Every metric. Labels come from small fixed sets or from the models' names, and never from a caller."""

from collections.abc import Mapping

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
LANES = ("interactive", "bulk")

# From the API.
requests = Counter("tonle_requests", "HTTP requests.", ["route", "method", "status"])
request_seconds = Histogram("tonle_request_seconds", "The time of an HTTP request.", ["route"], buckets=_SECONDS)
admitted = Gauge("tonle_admitted_ratio", "Work in progress, as a share of the limit past which requests get 429.")
api_processes = Gauge("tonle_api_processes", "Processes that share this server's port.")
workers = Gauge("tonle_workers", "Live workers that run the model. 0 for one that is unavailable.", ["model"])
jobs = Gauge("tonle_jobs", "Stored jobs.", ["state"])
queue_depth = Gauge("tonle_queue_depth", "Waiting segments; in Redis, entries of a few segments.", ["model", "lane"])
queue_age = Gauge("tonle_queue_age_seconds", "How long the oldest waiting work has waited.", ["model", "lane"])
callback_attempts = Counter("tonle_callback_attempts", "Attempts to deliver a job's callback.", ["result"])
pending_callbacks = Gauge(
    "tonle_pending_callbacks", "Callbacks of jobs that have ended, which are yet to be delivered."
)

# From the API and job workers.
cache = Counter("tonle_cache_lookups", "Look-ups of segments.", ["result"])
repairs = Counter("tonle_repairs", "What the pipeline did about a model's output.", ["kind"])
warnings = Counter("tonle_warnings", "Stretches of text that were returned untranslated.", ["kind"])
returned = Counter("tonle_returned_sentences", "Sentences of requests and jobs, translated or not.")
doubtful = Counter("tonle_doubtful_sentences", "Those of them whose confidence was under 0.5.")
remembered = Counter("tonle_remembered_sentences", "Those of them that came from a translation memory.")

# From wherever a model runs.
replicas = Gauge("tonle_replicas", "Batches that can run at once.", ["model"])
busy = Counter("tonle_busy_seconds", "The time that replicas have spent on batches.", ["model"])
sentences = Counter("tonle_sentences", "Segments translated.", ["model"])
tokens = Counter("tonle_tokens", "Tokens read, written, or added to fill a batch.", ["model", "kind"])
batch_size = Histogram("tonle_batch_size", "Segments in a batch.", ["model"], buckets=[2**n for n in range(11)])

# queue and inference are an engine's, and the rest its senders'.
stage_seconds = Histogram("tonle_stage_seconds", "The time of one step of a stage.", ["stage"], buckets=_SECONDS)
stages = {
    name: stage_seconds.labels(name)
    for name in ("plan", "check", "assemble", "queue", "tokenize", "inference", "decode")
}

_OF_COUNT = {f"cache_{result}": cache.labels(result) for result in ("hit", "miss")}
_OF_COUNT |= {"sentences": returned, "doubtful": doubtful, "remembered": remembered}
_OF_COUNT |= {
    kind: warnings.labels(kind) for kind in ("untranslated", "already_target", "unsupported_language", "unknown_script")
}
_OF_COUNT |= {kind: repairs.labels(kind) for kind in ("number_repaired", "relabelled", "around", "cut")}


def add_counts(counts: Mapping[str, int]) -> None:
    """Add what a pipeline has counted. A name with no metric of its own is a kind of repair."""
    for name, count in counts.items():
        if count:
            (_OF_COUNT.get(name) or repairs.labels(name)).inc(count)


class EngineMetrics:
    """One model's counters, with their labels looked up once."""

    def __init__(self, model: str) -> None:
        self._sentences = sentences.labels(model)
        self._batch_size = batch_size.labels(model)
        self._busy = busy.labels(model)
        self._source_tokens = tokens.labels(model, "source")
        self._target_tokens = tokens.labels(model, "target")
        self._padding = tokens.labels(model, "padding")

    def count_batch(self, source_lengths: list[int], target_tokens: int, seconds: float) -> None:
        size = len(source_lengths)
        source_tokens = sum(source_lengths)
        self._sentences.inc(size)
        self._batch_size.observe(size)
        self._busy.inc(seconds)
        self._source_tokens.inc(source_tokens)
        self._target_tokens.inc(target_tokens)
        self._padding.inc(size * max(source_lengths) - source_tokens)
        stages["inference"].observe(seconds)
