"""The README's chart: one sentence's time and a list's rate, English to Khmer with beam search."""

from html import escape

from benchmarks.netra import names
from benchmarks.netra.figures import Case, Figure, Figures

_CASE = Case("km", "beam")
# In pixels.
_WIDTH = 780
_LEFT_PANEL = 170
_RIGHT_PANEL = 480
_LONGEST_BAR = 240
_FIRST_BAR = 40
_BAR_STEP = 28
_BASELINE = 15  # of text, below the top of its bar


def chart(figures: Figures, weights: str) -> str:
    """The chart as SVG."""
    shown = [name for name in figures.contenders("one") if name != names.THROUGH_REDIS]
    latencies = {name: figures.get(Figure("one", name, "p50"), _CASE) for name in shown}
    rates = {name: _list_rate(figures, name) for name in shown}
    caption = f"English to Khmer, beam 5, {weights} weights. Tonle includes HTTP and all text handling."
    bottom = _top(len(shown)) + 18

    size = f'viewBox="0 0 {_WIDTH} {bottom + 12}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *_panel(_LEFT_PANEL, "One sentence, ms (lower is better)", latencies),
        *_panel(_RIGHT_PANEL, "A list, sentences a second", rates),
    ]
    for row, name in enumerate(shown):
        parts.append(
            f'<text x="{_LEFT_PANEL - 10}" y="{_top(row) + _BASELINE}" text-anchor="end">{escape(name)}</text>'
        )
    parts.append(f'<text x="{_LEFT_PANEL}" y="{bottom}" fill="#495057">{caption}</text>')
    parts.append("</svg>\n")
    return "\n".join(parts)


def _list_rate(figures: Figures, name: str) -> float:
    """The runtimes that were not batched take a list one sentence at a time."""
    measure = "list" if name in figures.contenders("list") else "one"
    return figures.get(Figure(measure, name), _CASE)


def _top(row: int) -> int:
    return _FIRST_BAR + _BAR_STEP * row


def _panel(left: int, title: str, values: dict[str, float]) -> list[str]:
    parts = [f'<text x="{left}" y="24" font-weight="bold">{title}</text>']
    for row, (name, value) in enumerate(values.items()):
        colour = "#0b7285" if name == names.TONLE else "#adb5bd"
        width = _LONGEST_BAR * value / max(values.values())
        parts.append(f'<rect x="{left}" y="{_top(row)}" width="{width:.0f}" height="20" fill="{colour}"/>')
        parts.append(f'<text x="{left + width + 6:.0f}" y="{_top(row) + _BASELINE}">{value:.0f}</text>')
    return parts
