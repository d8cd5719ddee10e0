"""How many files in legacy encodings are read rightly, refused and misread.

FOLDER has a folder for each encoding, named for it, such as windows-1251. Its files are read as plain text.
"""

import io
from collections import Counter
from pathlib import Path

import click

from benchmarks.report import table
from tonle.encoding import encoding_of
from tonle.errors import BadRequest

OUTCOMES = ("right", "refused", "misread with a warning", "misread")


def outcome(data: bytes, true_text: str) -> str:
    warnings: list[str] = []
    try:
        text = data.decode(encoding_of(io.BytesIO(data), "file.txt", warn=warnings.append))
    except (BadRequest, UnicodeError):
        return "refused"
    if text == true_text:
        return "right"
    return "misread with a warning" if warnings else "misread"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--least", default=0, help="Leave out files with fewer bytes beyond ASCII than this.")
@click.option("--verbose", is_flag=True, help="Name each file that is not read rightly.")
def main(folder: Path, least: int, verbose: bool) -> None:
    counts: dict[str, Counter[str]] = {}
    for path in sorted(folder.glob("*/*")):
        data = path.read_bytes()
        if len([byte for byte in data if byte > 0x7F]) < least:
            continue
        encoding = path.parent.name
        result = outcome(data, data.decode(encoding))
        counts.setdefault(encoding, Counter())[result] += 1
        if verbose and result != "right":
            print(f"{path}: {result}")
    counts["all"] = sum(counts.values(), Counter())
    rows = [[encoding, *(count[name] for name in OUTCOMES)] for encoding, count in counts.items()]
    print(table(["encoding", *OUTCOMES], rows))


if __name__ == "__main__":
    main()
