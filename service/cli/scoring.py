"""Scores for `tonle eval`, by sacreBLEU, and their table."""

from pathlib import Path
from typing import Any, NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
from sacrebleu.utils import SACREBLEU_DIR

from tonle.text.scripts import is_spaced

# Judgements: how many lines are looked at, and the share of unspaced characters that makes a script unspaced.
_SAMPLE_LINES = 100
_UNSPACED_SHARE = 1 / 3
# Of the paired test. A judgement: it resolves p to 0.001, and sacreBLEU's 10,000 take 80 kB of memory for each line.
_TRIALS = 1000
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
    """By paired approximate randomization."""
    named = [("baseline", baseline.outputs), ("system", system.outputs)]
    _, columns = PairedTest(named, {"metric": metric}, [references], test_type="ar", n_samples=_TRIALS)()
    _, (baseline_result, result) = columns.values()
    if result.score == baseline_result.score:
        return 1.0  # sacreBLEU counts only trials that differ by more, and so finds equal systems far apart
    return round(float(result.p_value), 3)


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


def _is_unspaced(lines: list[str]) -> bool:
    """Whether the lines are in a script that puts no spaces between its words."""
    sample = "".join(lines[:_SAMPLE_LINES])
    unspaced = sum(1 for character in sample if not is_spaced(character))
    return unspaced > len(sample) * _UNSPACED_SHARE
