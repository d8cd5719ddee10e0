"""The tables and the chart of `benchmarks.netra`."""

from html import escape
from pathlib import Path
from typing import Any

from benchmarks.report import publish, table
from tonle.settings import MB

MODES = ("greedy", "beam")
REFERENCE = "ONNX Runtime float32"
PUBLISHED = [
    ("PyTorch (published)", "i7-13700KF, 16 threads", 65.6, "", 735.2, ""),
    ("ONNX Runtime (published)", "i7-13700KF, 16 threads", 39.1, "", 63.5, ""),
    ("PyTorch (published)", "RTX 3060", 14.8, "", 144.3, ""),
]


class Figures:
    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self.rows = {(row["measure"], row["target"], row["mode"], row["contender"]): row for row in rows}
        self.targets = list(dict.fromkeys(row["target"] for row in rows))

    def names(self, measure: str) -> list[str]:
        return list(dict.fromkeys(key[3] for key in self.rows if key[0] == measure))

    def get(self, measure: str, name: str, figure: str, target: str = "km") -> list[float]:
        """For greedy and for beam search. NaN where it was not measured."""
        return [self.rows.get((measure, target, mode, name), {}).get(figure, float("nan")) for mode in MODES]

    def rate(self, measure: str, name: str, target: str = "km") -> list[float]:
        return self.get(measure, name, "sentences_a_second", target)


def ratios(figures: Figures, device: str, target: str) -> list[tuple[str, list[float], list[float], str]]:
    """A name, the two figures to divide, and the aim."""

    def latency(name: str) -> tuple[list[float], list[float]]:
        return figures.get("one", name, "p50", target), figures.get("one", "Tonle", "p50", target)

    def rates(measure: str, name: str, other: str, other_measure: str = "") -> tuple[list[float], list[float]]:
        return figures.rate(measure, name, target), figures.rate(other_measure or measure, other, target)

    if device != "cpu":
        return [
            ("One sentence, against PyTorch", *latency("PyTorch"), "2, 5"),
            ("A list of 500, against bare CTranslate2", *rates("list", "Tonle", "CTranslate2"), "0.8"),
        ]
    return [
        (f"One sentence, against {REFERENCE}", *latency(REFERENCE), "2, 2.5"),
        ("One sentence, against ONNX Runtime int8", *latency("ONNX Runtime int8"), ""),
        ("One sentence, against bare CTranslate2", *latency("CTranslate2"), ""),
        (
            f"64 clients, against {REFERENCE} taking one sentence at a time",
            *rates("clients", "Tonle", REFERENCE, "one"),
            "16, 11",
        ),
        ("64 clients, against batches of one", *rates("unbatched", "Tonle", "Batches of one"), "3"),
        ("64 clients through Redis, against embedded", *rates("clients", "Tonle through Redis", "Tonle"), "0.85"),
        ("A list of 500, against bare CTranslate2", *rates("list", "Tonle", "CTranslate2"), "1.3"),
        ("A list of 500, against batched ONNX Runtime int8", *rates("list", "Tonle", "ONNX Runtime int8"), ""),
        ("A job, against list requests", *rates("bulk", "Job, Tonle", "Lists"), "0.9"),
        ("A job beside a client, against one alone", *rates("beside a job", "Tonle", "Job, Tonle", "bulk"), "0.8"),
        (
            "That client's p95, against its idle median",
            *(figures.get("beside a job", "Tonle", figure, target) for figure in ("p95", "idle_p50")),
            "at most 8",
        ),
    ]


def _cells(values: list[float], form: str) -> list[str]:
    return ["" if value != value else format(value, form) for value in values]


def write(results: dict[str, Any], folder: Path) -> None:
    figures, device = Figures(results["rows"]), results["device"]
    weights = (
        "the real Netra" if results["weights"] == "Netra" else "**the full-shape stand-in**, not Netra's real weights"
    )
    columns = [f"{mode} into {target}" for target in figures.targets for mode in ("Greedy", "Beam 5")]
    compared = [
        [rows[0][0], rows[0][3]]
        + [
            cell
            for _, tops, bottoms, _ in rows
            for cell in _cells([a / b for a, b in zip(tops, bottoms, strict=True)], ".2f")
        ]
        for rows in zip(*(ratios(figures, device, target) for target in figures.targets), strict=True)
    ]
    method = [
        (
            name,
            "this run",
            *(
                cell
                for pair in zip(
                    _cells(figures.get("short", name, "p50"), ".1f"),
                    _cells(figures.get("short", name, "tokens_a_second"), ".0f"),
                    strict=True,
                )
                for cell in pair
            ),
        )
        for name in figures.names("short")
    ]
    titles = {
        "one": "One sentence",
        "short": "One short sentence",
        "long": "One long sentence",
        "clients": "64 clients",
        "list": "A list of 500",
        "bulk": "2,600 lines",
        "beside a job": "One client beside a job (the job's rate)",
    }

    def cell(measure: str, name: str, target: str, index: int) -> str:
        rate, *times = (
            figures.get(measure, name, figure, target)[index] for figure in ("sentences_a_second", "p50", "p95", "p99")
        )
        percentiles = (
            f" ({'/'.join(_cells(times, '.0f'))})" if times[0] == times[0] and measure not in ("list", "bulk") else ""
        )
        return _cells([rate], ".0f")[0] + percentiles

    everything = [
        [title, name, *(cell(measure, name, target, index) for target in figures.targets for index in (0, 1))]
        for measure, title in titles.items()
        for name in figures.names(measure)
    ]
    memory = ", ".join(f"{name} {size / MB:.0f} MB" for name, size in results["peak_bytes"].items())
    agreement = min(row.get("as_expected", 1) for row in results["rows"])
    checked = f" Every contender returned at least {agreement:.0%} of the learned translations." * (
        results["weights"] != "Netra"
    )
    sections = [
        f"Measured on {weights}, on the {'CPU' if device == 'cpu' else 'GPU'}: {results['machine']}.{checked}",
        table(["Tonle's speed, as a ratio", "Aim", *columns], compared),
        f"Ready {results['ready_seconds']:.1f} s after a warm start. Peak memory: {memory}.",
        "Netra's own method (English to Khmer, 20 sentences of 3 to 12 words, median), beside the figures that it "
        "publishes for its real weights on other hardware:",
        table(["Runtime", "Hardware", "Greedy ms", "Tokens/s", "Beam 5 ms", "Tokens/s"], [*PUBLISHED, *method]),
        "Sentences a second, with p50/p95/p99 in ms:",
        table(["Load", "Runtime", *columns], everything),
    ]
    publish(folder / "benchmarks.md", f"netra-{device}", "\n\n".join(sections))
    (folder / f"netra-{device}.svg").write_text(_chart(figures, results["weights"]))


def _chart(figures: Figures, weights: str) -> str:
    shown = [name for name in figures.names("one") if "Redis" not in name]
    latency = {name: figures.get("one", name, "p50")[1] for name in shown}
    # The runtimes that were not batched take a list one sentence at a time.
    rate = {name: figures.rate("list" if name in figures.names("list") else "one", name)[1] for name in shown}
    parts = []
    for left, title, values in (
        (170, "One sentence, ms (lower is better)", latency),
        (480, "A list, sentences a second", rate),
    ):
        parts.append(f'<text x="{left}" y="24" font-weight="bold">{title}</text>')
        for row, (name, value) in enumerate(values.items()):
            colour = "#0b7285" if name == "Tonle" else "#adb5bd"
            top, width = 40 + 28 * row, 240 * value / max(values.values())
            parts.append(f'<rect x="{left}" y="{top}" width="{width:.0f}" height="20" fill="{colour}"/>')
            parts.append(f'<text x="{left + width + 6:.0f}" y="{top + 15}">{value:.0f}</text>')
    parts += [
        f'<text x="160" y="{55 + 28 * row}" text-anchor="end">{escape(name)}</text>' for row, name in enumerate(shown)
    ]
    caption = f"English to Khmer, beam 5, {weights} weights. Tonle includes HTTP and all text handling."
    bottom = 58 + 28 * len(shown)
    parts.append(f'<text x="170" y="{bottom}" fill="#495057">{caption}</text>')
    size = f'viewBox="0 0 780 {bottom + 12}" font-family="sans-serif" font-size="13"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size}>',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
