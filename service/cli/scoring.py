"""Scores for `tonle eval`, by sacreBLEU, and their table."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
from sacrebleu.utils import SACREBLEU_DIR

from tonle.text.scripts import is_spaced

# Judgements: how many lines are looked at, and the share of unspaced characters that makes a script unspaced.
_SAMPLE_LINES = 100
_UNSPACED_SHARE = 1 / 3
# Of the paired test. A judgement: it resolves p to 0.001, in a tenth of the time of sacreBLEU's 10,000.
_TRIALS = 1000
_SEED = 12345  # sacreBLEU's
_SIGNIFICANT = 0.05  # the level at which sacreBLEU marks a p-value

Report = dict[str, Any]  # as --json prints it


class System(NamedTuple):
    """A model in one mode, and what it made of the sources."""

    model: str
    mode: str
    outputs: list[str]
    seconds: float
    lines_with_warnings: int
    signature: str


def score(systems: list[System], references: list[str], spbleu: bool) -> list[Report]:
    """Each system's scores. All but the first also get the p-value of their difference from it."""
    metrics = {"chrF++": CHRF(word_order=2), "BLEU": BLEU(tokenize="char" if _is_unspaced(references) else "13a")}
    if spbleu or _has_flores_tokenizer():
        metrics["spBLEU"] = BLEU(tokenize="flores200")
    baseline = systems[0]
    reports = []
    for system in systems:
        report: Report = {"model": system.model, "mode": system.mode}
        for name, metric in metrics.items():
            result = metric.corpus_score(system.outputs, [references])
            report[name] = {"score": round(result.score, 2), "signature": str(metric.get_signature())}
            if system is not baseline:
                report[name]["p_value"] = _p_value(metric, baseline, system, references)
        report["speed"] = {
            "lines": len(references),
            "seconds": round(system.seconds, 2),
            "lines_a_second": round(len(references) / system.seconds, 1),
            "lines_with_warnings": system.lines_with_warnings,
            "signature": system.signature,
        }
        reports.append(report)
    return reports


def _p_value(metric: Any, baseline: System, system: System, references: list[str]) -> float:
    """The share of trials, each swapping a random half of the lines, in which the scores differ at least as much.

    These are the trials of `sacrebleu --paired-ar`. It counts only those that differ by more, and so finds two systems
    far apart when they differ in one line, or in none.
    """
    first = np.array(metric._extract_corpus_statistics(baseline.outputs, [references]))
    second = np.array(metric._extract_corpus_statistics(system.outputs, [references]))
    changes = second - first
    first_total = first.sum(axis=0)
    second_total = second.sum(axis=0)

    def distance(swapped: NDArray[np.bool_]) -> float:
        moved = changes[swapped].sum(axis=0)
        one = metric._compute_score_from_stats((first_total + moved).tolist())
        other = metric._compute_score_from_stats((second_total - moved).tolist())
        return abs(float(one.score - other.score))

    observed = distance(np.zeros(len(references), bool))
    trials = np.random.default_rng(_SEED).integers(2, size=(_TRIALS, len(references)), dtype=bool)
    as_far = sum(1 for swapped in trials if distance(swapped) >= observed)
    return round((as_far + 1) / (_TRIALS + 1), 3)


def print_reports(reports: list[Report]) -> None:
    metrics: list[str] = [name for name in ("chrF++", "BLEU", "spBLEU") if name in reports[0]]
    if len(reports) == 1:
        _print_one(reports[0], metrics)
    else:
        _print_table(reports, metrics)


def _print_one(report: Report, metrics: list[str]) -> None:
    speed = report["speed"]
    for name in metrics:
        print(f"{name:7}{report[name]['score']:7.2f}  {report[name]['signature']}")
    print(f"{'lines/s':7}{speed['lines_a_second']:7.1f}  {speed['signature']}")
    hint = "" if "spBLEU" in metrics else " --spbleu adds spBLEU."
    print(f"{speed['lines']} lines in {speed['seconds']:.1f} s, {speed['lines_with_warnings']} with warnings.{hint}")


def _print_table(reports: list[Report], metrics: list[str]) -> None:
    rows = [["Model", "Mode", *metrics, "Lines/s", "With warnings"]]
    for report in reports:
        speed = report["speed"]
        scores = [_with_p_value(report[name]) for name in metrics]
        rows.append([report["model"], report["mode"], *scores, speed["lines_a_second"], speed["lines_with_warnings"]])
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print(f"\n* differs from the first row with p < {_SIGNIFICANT}, in {_TRIALS} trials of approximate randomization.")
    for name in metrics:
        print(f"{name}: {reports[0][name]['signature']}")
    for report in reports:
        print(report["speed"]["signature"])


def _with_p_value(result: dict[str, Any]) -> str:
    if "p_value" not in result:
        return f"{result['score']:.2f}"
    mark = "*" if result["p_value"] < _SIGNIFICANT else ""
    return f"{result['score']:.2f} (p={result['p_value']:.3f}){mark}"


def _has_flores_tokenizer() -> bool:
    """Whether spBLEU's tokenizer is on this machine. sacreBLEU would download it, which needs asking for."""
    filename = Path(SPM_MODELS["flores200"]["url"]).name
    return Path(SACREBLEU_DIR, "models", filename).exists()


def sample_of(lines: list[str]) -> list[str]:
    """Some lines from all over a file, whose start may be blank, or all names and numbers."""
    filled = [line for line in lines if line.strip()]
    return filled[:: max(1, len(filled) // _SAMPLE_LINES)]


def _is_unspaced(lines: list[str]) -> bool:
    """Whether the lines are in a script that puts no spaces between its words."""
    sample = "".join(sample_of(lines))
    unspaced = sum(1 for character in sample if not is_spaced(character))
    return unspaced > len(sample) * _UNSPACED_SHARE
