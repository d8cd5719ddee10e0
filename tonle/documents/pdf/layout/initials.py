"""Gives a paragraph's large first letter back to its word."""

from dataclasses import replace

from tonle.documents.pdf.model import Line

# These are judgements.
_LARGER = 1.9  # times the size of its text, so that it spans two lines
_SMALLEST = 18  # points


def join_drop_capitals(lines: list[Line]) -> list[Line]:
    """Put each drop capital at the start of its first line. The lines beside it take its room."""
    joined = []
    for capital in lines:
        if len(capital.text) != 1 or not capital.text.isupper() or capital.look.size < _SMALLEST:
            continue
        beside = [line for line in lines if _is_beside(capital, line)]
        if len(beside) < 2:
            continue
        first = max(beside, key=lambda line: line.baseline)
        # "A" and "I" may be words. Where they are, their text stands apart, and further in than the next line.
        is_word = first.box.left > min(line.box.left for line in beside) + first.look.size / 6
        text = f"{capital.text} " if is_word else capital.text
        drawn = tuple(each for glyph in capital.glyphs for each in glyph.drawn)
        first.glyphs.insert(
            0, replace(capital.glyphs[0], text=text, baseline=first.baseline, look=first.look, drawn=drawn)
        )
        first.text = text + first.text
        for line in beside:
            line.box = line.box._replace(left=capital.box.left)
        joined.append(capital)
    return [line for line in lines if line not in joined]


def _is_beside(capital: Line, line: Line) -> bool:
    size = line.look.size
    is_level = capital.baseline - size / 2 < line.baseline < capital.box.top
    is_next = -size / 2 < line.box.left - capital.box.right < size
    return is_level and is_next and capital.look.size > _LARGER * size and len(line.text.split()) > 2
