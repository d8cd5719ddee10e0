"""How well real PDFs are translated, as poppler and PDFium see the results. Needs `pdftotext`.

python -m benchmarks.pdf FILE... --to km --pairs ENGLISH KHMER    # a fake translator, which costs no time
python -m benchmarks.pdf FILE... --to de --model t5-small    # what the model gives back unchanged counts as left
"""

import argparse
import re
import tempfile
import time
import zlib
from bisect import bisect
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pikepdf

import tonle
from benchmarks import pdf_judges
from benchmarks.report import machine, own_peak_megabytes, table
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.pdf.reading.pages import annotations_of
from tonle.text.khmer import khmer
from tonle.text.units.passes import recording, with_inner_syntax
from tonle.text.units.unit import Unit, text_of
from tonle.warning_list import WarningList

_READERS = ("poppler", "PDFium", "pdfminer")
_SHORTEST_PART = 8  # characters of a paragraph on one page. A judgement: fewer are found anywhere
_PAGES = re.compile(r"Pages? ([\d, -]+)")
# The warnings that name text on the page itself.
_NOT_TRANSLATED = re.compile(r"(?<!form fields, were )not translated|stays as it is|does not fit")
_KHMER = re.compile(f"{khmer.LETTER}+")


class FakeTranslator:
    """Answers each text with real words of the target language, as many as a translation of its length has."""

    def __init__(self, sources: Path, targets: Path) -> None:
        target_text = " ".join(targets.read_text().replace("\u200b", "").split())
        self._ratio = len(target_text) / len(sources.read_text())
        self._text = target_text[:60_000]
        self._ends = []  # of its words
        for phrase in re.finditer(rf"{khmer.LETTER}+|[^\s\u1780-\u17d3]+", self._text):
            end = phrase.start()
            for word in khmer.words(phrase[0]) if re.fullmatch(_KHMER, phrase[0]) else [phrase[0]]:
                end += len(word)
                self._ends.append(end)
        self.read: list[str] = []
        self.given: list[str] = []  # the stretches between tags

    def __call__(self, unit: Unit, where: str) -> Unit:
        translation = [self._translate(part) if isinstance(part, str) else part for part in unit]
        if where.startswith("page"):
            self.read.append(text_of(unit))
            self.given += [part for part in translation if isinstance(part, str)]
        return translation

    def _translate(self, text: str) -> str:
        if not re.search(r"[^\W\d]{2}", text):
            return text
        words = text.strip()
        first = zlib.crc32(words.encode()) % (len(self._ends) // 2)
        start = self._ends[first]
        wanted = start + len(words) * self._ratio
        after = min(bisect(self._ends, wanted), len(self._ends) - 1)
        end = min(self._ends[max(after - 1, first + 1)], self._ends[after], key=lambda end: abs(end - wanted))
        return text.replace(words, self._text[start:end].strip())


def with_fake(source: Path, result: Path, target: str, fake: FakeTranslator) -> tuple[list[str], float]:
    """The warnings, and the CPU seconds of both passes. OCR is left out: a pass that is not timed saves its work."""
    fake.read.clear()
    fake.given.clear()
    with tempfile.TemporaryDirectory() as progress, tempfile.TemporaryFile() as nowhere, result.open("wb") as out:
        warnings = WarningList(limit=10**6)
        document = Document(source, source.name, target, "en", warnings=warnings, progress=Path(progress))

        def collect() -> float:
            start = time.process_time()
            first_pass = replace(document, collecting=True, warnings=WarningList())
            formats.rewrite(first_pass, nowhere, recording(lambda *_: None))
            return time.process_time() - start

        seconds = collect()
        if any(Path(progress).iterdir()):
            seconds = collect()
        start = time.process_time()
        formats.rewrite(document, out, with_inner_syntax(fake))
        return warnings, seconds + time.process_time() - start


def pages_named(warnings: list[str]) -> set[int]:
    pages: set[int] = set()
    for found in filter(None, map(_PAGES.match, warnings)):
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", found[1]):
            pages.update(range(int(first), int(last or first) + 1))
    return pages


def judge(source: Path, result: Path, warnings: list[str], fake: FakeTranslator | None, verbose: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    named = pages_named([warning for warning in warnings if _NOT_TRANSLATED.search(warning)])
    cut_off = [warning for warning in warnings if "does not fit" in warning]
    pages = zip(pdf_judges.prose_words(source, result), pdf_judges.faults(source, result), strict=True)
    all_gone = []
    for number, ((gone, left), faults) in enumerate(pages, 1):
        all_gone += gone
        faults += ["cut off, with a warning"] if number in pages_named(cut_off) else []
        counts.update(pages=1, clean=not faults, words=len(gone) + len(left), left=len(left))
        counts.update(unnamed=0 if number in named else len(left))
        if verbose and (faults or left):
            print(f"  {source.name}, page {number}: {faults}; left: {' '.join(left)[:150]}")
    if not fake:
        return counts
    lost = pdf_judges.lost_words(all_gone, "".join(fake.read), result)
    counts["lost"] = len(lost)
    if verbose and lost:
        print(f"  {source.name}: lost: {' '.join(lost)[:150]}")
    counts.update(judge_copies(result, fake.given, verbose))
    return counts


def judge_copies(result: Path, given: list[str], verbose: bool) -> Counter[str]:
    """How many of the translations each reader copies whole. One that is cut off, and is in a note, is not counted."""
    with pikepdf.open(result) as pdf:
        annotations = [each for page in pdf.pages for each in annotations_of(page)]
        notes = "".join(str(each.Contents) for each in annotations if each.get("/T") == "Tonle")
    wanted = Counter("".join(text.split()) for text in given if _KHMER.search(text) and text not in notes)
    counts: Counter[str] = Counter()
    for reader, copied in pdf_judges.copied_texts(result).items():
        if not copied and reader == "pdfminer":  # it fails on some faults that the source had too
            continue
        counts[f"given to {reader}"] = wanted.total()
        for text, count in wanted.items():
            found = sum(1 for _ in islice(re.finditer(re.escape(text), copied), count))
            if found < count and _is_parted(text, copied):
                found += 1
            counts[reader] += found
            if verbose and found < count:
                print(f"  {result.name}: {reader} does not copy {text[:40]}")
    return counts


def _is_parted(text: str, copied: str) -> bool:
    """Whether a text is there in two parts, as a paragraph is that goes on over a page."""
    length = bisect(range(len(text) + 1), False, key=lambda length: text[:length] not in copied) - 1
    ends = range(length, length - _SHORTEST_PART, -1)  # what follows the first part may begin as the second does
    return min(length, len(text) - length) >= _SHORTEST_PART and any(text[end:] in copied for end in ends)


def row(name: str, counts: Counter[str]) -> list[object]:
    def share(part: float, whole: float) -> str:
        return f"{part / whole:.1%}" if whole else "-"

    return [
        name,
        counts["pages"],
        share(counts["words"] - counts["left"], counts["words"]),
        share(counts["unnamed"], counts["words"]),
        counts.get("lost", "-"),
        share(counts["clean"], counts["pages"]),
        *(share(counts[reader], counts[f"given to {reader}"]) for reader in _READERS),
        f"{counts['milliseconds'] / counts['pages'] / 1000:.3f}",
    ]


def first_pages(path: Path, count: int, folder: Path) -> Path:
    with pikepdf.open(path) as pdf:
        if len(pdf.pages) <= count:
            return path
        del pdf.pages[count:]
        pdf.save(folder / path.name)
    return folder / path.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--to", required=True)
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--pairs", nargs=2, type=Path, help="a text in English, and its translation")
    how.add_argument("--model", help="its time is then counted too, by the clock")
    parser.add_argument("--pages", type=int, default=10**6, help="use only so many of each file")
    parser.add_argument("--out", type=Path, help="a folder in which to keep the results")
    parser.add_argument("--verbose", action="store_true", help="name each page that has a fault")
    arguments = parser.parse_args()

    rows = []
    total: Counter[str] = Counter()
    with ExitStack() as stack:
        folder = arguments.out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        fake = FakeTranslator(*arguments.pairs) if arguments.pairs else None
        translator = None if fake else stack.enter_context(tonle.Translator(model=arguments.model, replicas=1))
        for path in arguments.files:
            source = first_pages(path, arguments.pages, folder)
            result = folder / f"{path.stem}.{arguments.to}.pdf"
            if fake:
                warnings, seconds = with_fake(source, result, arguments.to, fake)
            else:
                start = time.perf_counter()
                result.unlink(missing_ok=True)
                warnings = translator.translate_file(source, target=arguments.to, out=result).warnings
                seconds = time.perf_counter() - start
            counts = judge(source, result, warnings, fake, arguments.verbose)
            counts["milliseconds"] = round(1000 * seconds)
            rows.append(row(path.name, counts))
            total.update(counts)
    header = ["File", "Pages", "Prose translated", "Left with no warning", "Words lost", "Clean pages"]
    header += ["Khmer copied whole: poppler", *_READERS[1:], "Seconds a page"]
    print(table(header, [*rows, row("All", total)]))
    print(f"\n{machine()}. Peak memory, with the judges': {own_peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
