"""Wrong characters read from Khmer PDFs, and from their scans. Needs LibreOffice, Chromium and Tesseract with Khmer.

python -m benchmarks.ocr KHMER_SENTENCES    # a file with one on each line, such as NTREX's
"""

import argparse
import html
import io
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

from benchmarks.report import machine, table
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.text.units.passes import recording
from tonle.text.units.unit import text_of

_FONTS = ("Khmer OS", "Khmer OS Battambang", "Khmer OS Siemreap")  # Debian's fonts-khmeros
_SENTENCES_IN_A_PARAGRAPH = 3
_DPI = 300


def typeset(paragraphs: list[str], font: str, producer: str, folder: Path) -> Path:
    body = "".join(
        f"<p style=\"font-family: '{font}'; font-size: 11pt\">{html.escape(text)}</p>" for text in paragraphs
    )
    page = folder / "page.html"
    page.write_text(f'<html><head><meta charset="utf-8"></head><body lang="km">{body}</body></html>')
    pdf = page.with_suffix(".pdf")
    pdf.unlink(missing_ok=True)
    if producer == "LibreOffice":
        profile = f"-env:UserInstallation={(folder / 'office').as_uri()}"
        command = ["soffice", profile, "--infilter=HTML (StarWriter)", "--convert-to", "pdf"]
    else:
        profile = f"--user-data-dir={folder / 'chromium'}"
        command = ["chromium", profile, "--no-sandbox", "--no-pdf-header-footer", f"--print-to-pdf={pdf}"]
    subprocess.run([*command, "--headless", str(page)], cwd=folder, capture_output=True, check=True)
    return pdf


def scanned(pdf: Path, is_rough: bool) -> Path:
    """A PDF of pictures of the pages. A rough one is tilted, blurred, grainy and on grey paper."""
    with pypdfium2.PdfDocument(pdf) as pages:
        pictures = [page.render(_DPI / 72).to_pil().convert("L") for page in pages]
    if is_rough:
        pictures = [_roughened(picture) for picture in pictures]
    scan = pdf.with_name("scan.pdf")
    pictures[0].save(scan, save_all=True, append_images=pictures[1:], resolution=_DPI)
    return scan


def _roughened(picture: Image.Image) -> Image.Image:
    picture = picture.rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255).filter(ImageFilter.GaussianBlur(0.8))
    grain = np.random.default_rng(0).normal(0, 8, (picture.height, picture.width))
    return Image.fromarray(np.clip(np.asarray(picture) * 0.8 + 25 + grain, 0, 255).astype(np.uint8))


def read(pdf: Path) -> str:
    """The text that a job would have translated."""
    texts: list[str] = []
    document = Document(pdf, pdf.name, "en", collecting=True)
    formats.rewrite(document, io.BytesIO(), recording(lambda unit, where: texts.append(text_of(unit))))
    return "".join(texts)


def without_spaces(text: str) -> str:
    return re.sub(r"[\s\u200b]", "", text)


def edit_distance(first: str, second: str) -> int:
    codes = np.array([ord(character) for character in second], int)
    steps = np.arange(len(second) + 1)
    row = steps
    for number, character in enumerate(first, 1):
        row = np.append(number, np.minimum(row[1:] + 1, row[:-1] + (codes != ord(character))))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--paragraphs", type=int, default=6, help="in each file. Six fill about a page")
    parser.add_argument("--skip", type=int, default=0, help="sentences at the start")
    arguments = parser.parse_args()
    sentences = iter(list(dict.fromkeys(arguments.sentences.read_text().splitlines()))[arguments.skip :])
    rows = []
    for producer in ("LibreOffice", "Chromium"):
        characters = 0
        pages = 0
        seconds = 0.0
        errors = np.zeros(3, int)
        for font in _FONTS:
            paragraphs = [
                " ".join(next(sentences) for _ in range(_SENTENCES_IN_A_PARAGRAPH)) for _ in range(arguments.paragraphs)
            ]
            truth = without_spaces("".join(paragraphs))
            with tempfile.TemporaryDirectory() as folder:
                pdf = typeset(paragraphs, font, producer, Path(folder))
                texts = [read(pdf)]
                for is_rough in (False, True):
                    scan = scanned(pdf, is_rough)
                    start = time.perf_counter()
                    texts.append(read(scan))
                    seconds += time.perf_counter() - start
                    pages += len(pypdfium2.PdfDocument(scan))
            characters += len(truth)
            errors += [edit_distance(truth, without_spaces(text)) for text in texts]
        rows.append(
            [producer, characters, *(f"{count / characters:.2%}" for count in errors), f"{seconds / pages:.1f}"]
        )
    print(machine())
    print(
        table(["Made by", "Characters", "Wrong in the PDF", "In its scan", "In a rough scan", "Seconds a page"], rows)
    )


if __name__ == "__main__":
    main()
