"""Finding the files of a folder that belong in its copy."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

# Is given a path within the folder, and what the user should know of it.
Report = Callable[[Path, str], None]

_HISTORY = {".git", ".hg", ".svn", ".jj"}
_REBUILT = {"node_modules", "__pycache__", ".cache", ".docusaurus", ".next", ".nuxt", ".gradle", ".dart_tool", ".tox"}
_REBUILT |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".jekyll-cache", ".sass-cache", ".venv"}
_SIGNS_OF_REBUILT = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")  # in a virtual environment or a cache of any name
_SECRET = re.compile(
    r"\.env(?:rc)?(?!.*\.(?:example|sample|template|dist)$)(?:\..*)?"  # .env or .env.local, but not .env.example
    r"|\.(?:ssh|aws|gnupg|netrc|pypirc|git-credentials)"
)
# The lock files of Microsoft Office and LibreOffice, what file managers leave, and the command's own files.
_LITTER = ("~$", ".~lock.", ".DS_Store", "._", ".tonle")


def walk(folder: Path, results: Path, report: Report) -> list[Path]:
    """The files anywhere in a resolved folder, relative to it. `results` is where translations go, and is passed over.

    A link counts as what it points to, as long as that is in the folder and does not lead back to the link.
    """

    def visit(directory: Path, is_through_link: bool) -> Iterator[Path]:
        for path in sorted(directory.iterdir()):
            relative = path.relative_to(folder)
            if path.name.startswith(_LITTER) or path == results:
                continue
            reason = _why_left_out(path)
            if path.is_symlink() and not reason:
                reason = _why_not_followed(path, folder, is_through_link)
            if reason:
                report(relative, f"Left out, as {reason}")
            elif path.is_file():
                yield relative
            elif path.is_dir():
                try:
                    yield from visit(path, is_through_link or path.is_symlink())
                except PermissionError:
                    report(relative, "Left out, as folders that you may not read")

    return list(visit(folder, is_through_link=False))


def _why_left_out(path: Path) -> str | None:
    if path.name in _HISTORY:
        return "version control's own files"
    if _SECRET.fullmatch(path.name):
        return "they may hold secrets"
    if path.name in _REBUILT or path.parts[-2:] == (".vitepress", "cache"):
        return "installed packages or caches"
    if any(os.path.exists(path / sign) for sign in _SIGNS_OF_REBUILT):
        return "installed packages or caches"
    return None


def _why_not_followed(link: Path, folder: Path, is_through_link: bool) -> str | None:
    if not os.path.exists(link):
        return "links that lead nowhere"
    real = link.resolve()
    if not real.is_relative_to(folder):
        return "links that lead out of the folder"
    if real.is_dir() and (is_through_link or link.parent.resolve().is_relative_to(real)):
        return "links that could lead in a circle"
    return _why_left_out(real)
