"""The ratios that are reported, the project's aims for them, and which aims a run has missed."""

from typing import Any, NamedTuple

from benchmarks.netra import names
from benchmarks.netra.figures import Case, Figure, Figures
from benchmarks.netra.names import BARE, BARE_ON_TOKENS, LIBRETRANSLATE, ONNX_FLOAT, ONNX_INT8, THROUGH_REDIS, TONLE
from tonle.settings import MB

_MOST_MEGABYTES = 600  # the aim for an embedded server on two cores


class Aim(NamedTuple):
    """A bound on a ratio: for one target or one way of searching, or else for all."""

    value: float
    target: str | None = None
    mode: str | None = None
    is_ceiling: bool = False

    def applies_to(self, case: Case) -> bool:
        return self.target in (None, case.target) and self.mode in (None, case.mode)

    def is_met_by(self, ratio: float) -> bool:
        shown = round(ratio, 2)
        return shown <= self.value if self.is_ceiling else shown >= self.value

    @property
    def bound(self) -> str:
        return f"at most {self.value}" if self.is_ceiling else str(self.value)

    def __str__(self) -> str:
        words = [self.bound, self.mode, self.target and f"into {self.target}"]
        return " ".join(filter(None, words))


class Ratio(NamedTuple):
    title: str
    numerator: Figure
    denominator: Figure
    aims: tuple[Aim, ...] = ()

    def value(self, figures: Figures, case: Case) -> float | None:
        numerator = figures.get(self.numerator, case)
        denominator = figures.get(self.denominator, case)
        if numerator is None or denominator is None:
            return None
        return numerator / denominator


def ratios(figures: Figures, device: str) -> list[Ratio]:
    """The device's ratios, without those that were not measured."""
    listed = _on_a_cpu(figures.titles) if device == "cpu" else _on_a_gpu(figures.titles)
    return [ratio for ratio in listed if any(ratio.value(figures, case) for case in figures.cases)]


def missed(results: dict[str, Any], figures: Figures) -> list[str]:
    """A sentence for each ratio that misses an aim, and for too much memory."""
    sentences = []
    for ratio in ratios(figures, results["device"]):
        misses = _misses(ratio, figures)
        if misses:
            sentences.append(f"{ratio.title}: {'; '.join(misses)}.")
    megabytes = results["peak_bytes"]["embedded"] / MB
    if results["device"] == "cpu" and megabytes > _MOST_MEGABYTES:
        sentences.append(f"The embedded server's peak memory: {megabytes:.0f} MB (aim {_MOST_MEGABYTES} on two cores).")
    return sentences


def _misses(ratio: Ratio, figures: Figures) -> list[str]:
    misses = []
    for case in figures.cases:
        value = ratio.value(figures, case)
        if value is None:
            continue
        for aim in ratio.aims:
            if aim.applies_to(case) and not aim.is_met_by(value):
                misses.append(f"{case.title.lower()} {value:.2f} (aim {aim.bound})")
    return misses


def _by_mode(greedy: float, beam: float) -> tuple[Aim, Aim]:
    return Aim(greedy, mode="greedy"), Aim(beam, mode="beam")


def _by_target(km: float, en: float) -> tuple[Aim, Aim]:
    return Aim(km, target="km"), Aim(en, target="en")


def _latency(title: str, measure: str, rival: str, *aims: Aim, ours: str = TONLE) -> Ratio:
    """How many times longer the rival's median is."""
    return Ratio(title, Figure(measure, rival, "p50"), Figure(measure, ours, "p50"), aims)


def _rate(title: str, measure: str, rival: str, *aims: Aim, ours: str = TONLE, rival_in: str | None = None) -> Ratio:
    """Our sentences a second over the rival's, which are from the same measure unless `rival_in` names another."""
    return Ratio(title, Figure(measure, ours), Figure(rival_in or measure, rival), aims)


def _on_a_cpu(titles: dict[str, str]) -> list[Ratio]:
    clients = titles["clients"]
    lists = titles["list"]
    news = titles["news"]
    news_lists = titles["news list"]
    small = "The small stand-in, not widened, as a share of bare CTranslate2's batched speed"
    return [
        _latency(f"One sentence, against {ONNX_FLOAT}", "one", ONNX_FLOAT, *_by_mode(2, 2.5)),
        _latency(f"One sentence, against {ONNX_INT8}", "one", ONNX_INT8),
        _latency("One sentence, against bare CTranslate2", "one", BARE),
        _latency("One sentence, against LibreTranslate", "one", LIBRETRANSLATE),
        _latency(f"{news}, against {ONNX_FLOAT}", "news", ONNX_FLOAT),
        _latency(f"{news}, against bare CTranslate2", "news", BARE),
        _rate(
            f"{clients}, against {ONNX_FLOAT} taking one sentence at a time",
            "clients",
            ONNX_FLOAT,
            *_by_mode(16, 11),
            rival_in="one",
        ),
        _rate(f"{clients}, against LibreTranslate", "clients", LIBRETRANSLATE),
        _rate(f"{clients}, against batches of one", "unbatched", names.UNBATCHED, Aim(3)),
        _rate(f"{clients} through Redis, against embedded", "clients", TONLE, Aim(0.85), ours=THROUGH_REDIS),
        _rate(f"{lists}, against bare CTranslate2", "list", BARE, *_by_target(1.35, 1.2)),
        _rate(f"{lists}, against batched {ONNX_INT8}", "list", ONNX_INT8),
        _rate(f"{lists}, against LibreTranslate", "list", LIBRETRANSLATE),
        _rate(f"{news_lists}, against bare CTranslate2", "news list", BARE),
        _rate("A job, against list requests", "bulk", names.LISTS, Aim(0.9), ours=names.JOB),
        _rate("A job beside a client, against one alone", "beside a job", names.JOB, Aim(0.8), rival_in="bulk"),
        Ratio(
            "That client's p95, against its idle median",
            Figure("beside a job", TONLE, "p95"),
            Figure("beside a job", TONLE, "idle_p50"),
            (Aim(8, is_ceiling=True),),
        ),
        _rate(f"{small}: a list", "small list", BARE_ON_TOKENS, *_by_target(0.9, 0.6)),
        _rate(f"{small}: {clients}", "small clients", BARE_ON_TOKENS, Aim(0.45, target="km"), rival_in="small list"),
    ]


def _on_a_gpu(titles: dict[str, str]) -> list[Ratio]:
    def against_bare(title: str, measure: str, ours: str, *aims: Aim, rival_in: str = "list") -> Ratio:
        title = f"{title}, against tuned bare CTranslate2"
        return _rate(title, measure, BARE_ON_TOKENS, *aims, ours=ours, rival_in=rival_in)

    clients = titles["clients"]
    lists = titles["list"]
    pytorch = names.PYTORCH
    return [
        _latency("One sentence, against PyTorch", "one", pytorch, *_by_mode(2, 5)),
        _latency("One sentence through Redis, against PyTorch", "one", pytorch, *_by_mode(2, 5), ours=THROUGH_REDIS),
        _latency(f"{titles['news']}, against PyTorch", "news", pytorch),
        _latency("One sentence, against bare CTranslate2", "one", BARE),
        against_bare(clients, "clients", TONLE, Aim(0.6)),
        against_bare(f"{clients} through Redis", "clients", THROUGH_REDIS, Aim(0.6)),
        against_bare(lists, "list", TONLE),
        against_bare(f"{lists} through Redis", "list", THROUGH_REDIS),
        against_bare(titles["news list"], "news list", TONLE, rival_in="news list"),
        against_bare("A job", "bulk", names.JOB, Aim(0.85)),
        against_bare("A job through Redis", "bulk", names.JOB_THROUGH_REDIS, Aim(0.85)),
        against_bare("The command line", "bulk", names.COMMAND),
        against_bare("The command line on a server with Redis", "bulk", names.COMMAND_THROUGH_REDIS),
    ]
