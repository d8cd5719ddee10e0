"""The tables of the comparison."""

from pathlib import Path
from typing import Any

from benchmarks.netra import aims, names
from benchmarks.netra.chart import chart
from benchmarks.netra.figures import Case, Figure, Figures
from benchmarks.report import publish, table
from tonle.settings import MB

# From Netra's repository, which gives no tokens a second.
_PUBLISHED = [
    ("PyTorch (published)", "i7-13700KF, 16 threads", 65.6, "", 735.2, ""),
    ("ONNX Runtime (published)", "i7-13700KF, 16 threads", 39.1, "", 63.5, ""),
    ("PyTorch (published)", "RTX 3060", 14.8, "", 144.3, ""),
]
_WITHOUT_LATENCIES = ("list", "news list", "small list", "bulk")  # where they would be those of a batch or a list


def write(results: dict[str, Any], folder: Path) -> None:
    """Put the tables in the folder's benchmarks.md, and the chart beside it."""
    figures = Figures(results)
    device = results["device"]
    sections = [
        _introduction(results),
        _ratios_table(figures, device),
        _missed_aims(results, figures),
        _start_and_memory(results),
        _libretranslate_note(results),
        "Netra's own method (English to Khmer, 20 sentences of 3 to 12 words, median), beside the figures that it "
        "publishes for its real weights on other hardware:",
        _published_table(figures),
        "Sentences a second, with p50/p95/p99 in ms:",
        _rates_table(figures),
        "Mean tokens a sentence as Tonle translated them: the source with its marker, and the output with its end:",
        _tokens_table(figures),
    ]
    publish(folder / "benchmarks.md", f"netra-{device}", "\n\n".join(filter(None, sections)))
    if Case("km", "beam") in figures.cases:
        (folder / f"netra-{device}.svg").write_text(chart(figures, results["weights"]))


def _cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _introduction(results: dict[str, Any]) -> str:
    where = f"on the {'CPU' if results['device'] == 'cpu' else 'GPU'}: {results['machine']}."
    if results["weights"] == "Netra":
        sentences = [f"Measured on the real Netra, {where}"]
    else:
        sentences = [f"Measured on **the full-shape stand-in**, not Netra's real weights, {where}"]
        sentences.append(_agreement(results["rows"]))
    if results["quick"]:
        sentences.append("**This was a quick run, whose figures mean nothing.**")
    return " ".join(sentences)


def _agreement(rows: list[dict[str, Any]]) -> str:
    """Say who returned other translations than those that the stand-in has learned."""
    lowest: dict[str, float] = {}
    for row in rows:
        share = row.get("as_expected", 1)
        if share < lowest.get(row["contender"], 1):
            lowest[row["contender"]] = share
    if not lowest:
        return "Every contender returned all of the learned translations."
    exceptions = "; ".join(f"{name} {share:.1%}" for name, share in lowest.items())
    return f"Every contender returned all of the learned translations, but for these in their worst load: {exceptions}."


def _ratios_table(figures: Figures, device: str) -> str:
    rows = []
    for ratio in aims.ratios(figures, device):
        cells = [_cell(ratio.value(figures, case), ".2f") for case in figures.cases]
        rows.append([ratio.title, ", ".join(map(str, ratio.aims)), *cells])
    return table(["Tonle's speed, as a ratio", "Aim", *_case_titles(figures)], rows)


def _case_titles(figures: Figures) -> list[str]:
    return [case.title for case in figures.cases]


def _missed_aims(results: dict[str, Any], figures: Figures) -> str:
    missed = aims.missed(results, figures)
    if not missed:
        return "Every aim that was measured is met."
    return "These aims are missed:\n\n" + "\n".join(f"- {sentence}" for sentence in missed)


def _start_and_memory(results: dict[str, Any]) -> str:
    memory = ", ".join(f"{name} {size / MB:.0f} MB" for name, size in results["peak_bytes"].items())
    return f"Ready {results['ready_seconds']:.1f} s after a warm start. Peak memory, with child processes: {memory}."


def _libretranslate_note(results: dict[str, Any]) -> str:
    if results["libretranslate_failure"]:
        return f"LibreTranslate was not measured: {results['libretranslate_failure']}."
    if not results["libretranslate"]:
        return ""
    return (
        f"LibreTranslate {results['libretranslate']} does HTTP, tokenizing and beam search, one sentence at a time. It "
        "cannot add Netra's language marker, lower-case the source, or cut and join Khmer words, so that is done for "
        "it outside the clock, and its neural sentence splitter is replaced by one that never splits. It changes the "
        "case and the last punctuation of its translations, which are checked without those. Its fixed length "
        "penalty lets CTranslate2's search stop before the best translation has ended, which spoils a few."
    )


def _published_table(figures: Figures) -> str:
    rows = []
    for name in figures.contenders("short"):
        row = [name, "this run"]
        for mode in names.BEAM_SIZES:
            case = Case("km", mode)
            row.append(_cell(figures.get(Figure("short", name, "p50"), case), ".1f"))
            row.append(_cell(figures.get(Figure("short", name, "tokens_a_second"), case), ".0f"))
        rows.append(row)
    return table(["Runtime", "Hardware", "Greedy ms", "Tokens/s", "Beam 5 ms", "Tokens/s"], [*_PUBLISHED, *rows])


def _rates_table(figures: Figures) -> str:
    rows = []
    for measure, title in figures.titles.items():
        for name in figures.contenders(measure):
            cells = [_rate_cell(figures, measure, name, case) for case in figures.cases]
            rows.append([title, name, *cells])
    return table(["Load", "Runtime", *_case_titles(figures)], rows)


def _rate_cell(figures: Figures, measure: str, name: str, case: Case) -> str:
    rate = _cell(figures.get(Figure(measure, name), case), ".0f")
    latencies = [figures.get(Figure(measure, name, rank), case) for rank in ("p50", "p95", "p99")]
    if measure in _WITHOUT_LATENCIES or None in latencies:
        return rate
    return f"{rate} ({'/'.join(_cell(latency, '.0f') for latency in latencies)})"


def _tokens_table(figures: Figures) -> str:
    cases = [case for case in figures.cases if case.mode == "greedy"]
    header = ["Load"]
    for case in cases:
        header += [f"Into {case.target}: source", "Output"]
    rows = []
    for measure in ("one", "short", "news", "clients", "list", "news list"):
        row = [figures.titles[measure]]
        for case in cases:
            row.append(_cell(figures.get(Figure(measure, names.TONLE, "source_tokens"), case), ".1f"))
            row.append(_cell(figures.get(Figure(measure, names.TONLE, "output_tokens"), case), ".1f"))
        rows.append(row)
    return table(header, rows)
