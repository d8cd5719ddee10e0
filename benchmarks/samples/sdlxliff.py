"""A Trados file: paragraphs of two sentences, each with an inline code, an empty target and a status."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    units = []
    for start in range(0, len(sentences), 2):
        sources, marks, targets, statuses = [], [], [], []
        for number, sentence in enumerate(sentences[start : start + 2], start + 1):
            first, _, rest = escape(sentence).partition(" ")
            sources.append(f'<g id="{number}">{first}</g> {rest}')
            marks.append(f'<mrk mtype="seg" mid="{number}">{sources[-1]}</mrk>')
            targets.append(f'<mrk mtype="seg" mid="{number}"/>')
            statuses.append(f'<sdl:seg id="{number}"/>')
        units.append(
            f'<trans-unit id="u{start}"><source>{" ".join(sources)}</source><seg-source>{" ".join(marks)}</seg-source>'
            f"<target>{' '.join(targets)}</target><sdl:seg-defs>{''.join(statuses)}</sdl:seg-defs></trans-unit>"
        )
    path.write_text(
        '<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns="urn:oasis:names:tc:xliff:document:1.2" '
        'version="1.2" sdl:version="1.0"><file original="a.docx" datatype="x-sdlfilterframework2" '
        'source-language="en-US"><header><reference><internal-file form="base64">UEsDBA==</internal-file></reference>'
        f"</header><body>{''.join(units)}</body></file></xliff>",
        "utf-8-sig",
    )
