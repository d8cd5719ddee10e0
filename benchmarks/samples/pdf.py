"""Pages of two columns, with paragraphs of three sentences. It is all ASCII, to be mutated as text."""

import io
from pathlib import Path
from textwrap import wrap

import pikepdf

from benchmarks.samples._office import in_threes

_LINES_A_COLUMN = 50


def make(path: Path, sentences: list[str]) -> None:
    lines = [line for group in in_threes(sentences) for line in [*wrap(" ".join(group), 48), ""]]
    name = pikepdf.Name
    pdf = pikepdf.new()
    font = pikepdf.Dictionary(
        Type=name.Font, Subtype=name.Type1, BaseFont=name.Helvetica, Encoding=name.WinAnsiEncoding
    )
    resources = pdf.make_indirect(pikepdf.Dictionary(Font=pikepdf.Dictionary(F=pdf.make_indirect(font))))
    for start in range(0, len(lines), 2 * _LINES_A_COLUMN):
        middle = start + _LINES_A_COLUMN
        content = _column(lines[start:middle], 50) + _column(lines[middle : middle + _LINES_A_COLUMN], 320)
        page = pdf.add_blank_page()
        page.Resources = resources
        page.Contents = pdf.make_stream(b"50 750 500 1 re f\n" + content)
    out = io.BytesIO()
    pdf.save(out, compress_streams=False, deterministic_id=True)
    path.write_bytes(bytes(byte if byte < 128 else ord("x") for byte in out.getvalue()))


def _column(lines: list[str], left: int) -> bytes:
    strings = [pikepdf.String(line.encode("ascii", "replace")).unparse() for line in lines]
    return b"BT /F 10 Tf 13 TL %d 740 Td\n%b ET\n" % (left, b"".join(string + b" '\n" for string in strings))
