"""Finding the files of a folder that belong in its copy."""

import os
from collections.abc import Iterator
from pathlib import Path

from tonle.client.files.receipts import mark_of_results
from tonle.documents.folders.clutter import is_litter, why_clutter
from tonle.documents.folders.plan import Report


def walk(folder: Path, results: Path, report: Report) -> list[Path]:
    """The files anywhere in a resolved folder, relative to it. `results` is where translations go, and is passed over.

    A link counts as what it points to, as long as that is in the folder and does not lead back to the link.
    """

    def visit(directory: Path, is_through_link: bool) -> Iterator[Path]:
        for path in sorted(directory.iterdir()):
            relative = path.relative_to(folder)
            if is_litter(path.name) or path == results:
                continue
            reason = why_clutter(path, os.path.exists)
            if path.is_symlink() and not reason:
                reason = _why_not_followed(path, folder, is_through_link)
            if not reason and path.is_dir() and mark_of_results(path, folder).exists():
                reason = "an earlier run wrote this folder's translation there"
            if reason:
                report.add(relative, f"Left out, as {reason}")
            elif path.is_file():
                yield relative
            elif path.is_dir():
                try:
                    yield from visit(path, is_through_link or path.is_symlink())
                except PermissionError:
                    report.add(relative, "Left out, as folders that you may not read")

    return list(visit(folder, is_through_link=False))


def _why_not_followed(link: Path, folder: Path, is_through_link: bool) -> str | None:
    if not os.path.exists(link):
        return "links that lead nowhere"
    real = link.resolve()
    if _is_in_hub_cache(folder, real):
        return None
    if not real.is_relative_to(folder):
        return "links that lead out of the folder"
    if real.is_dir() and (is_through_link or link.parent.resolve().is_relative_to(real)):
        return "links that could lead in a circle"
    return why_clutter(real, os.path.exists)


def _is_in_hub_cache(folder: Path, file: Path) -> bool:
    """Whether a file is the content of a download from Hugging Face: datasets--x/snapshots/1/a links to its blobs/."""
    repository = file.parent.parent
    is_blob = file.parent.name == "blobs" and repository.name.startswith("datasets--") and file.is_file()
    return is_blob and folder.is_relative_to(repository / "snapshots")
