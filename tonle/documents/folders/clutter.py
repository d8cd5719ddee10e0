"""What is in a folder without being anybody's work there, or is not to be passed on."""

import re
from collections.abc import Callable
from pathlib import Path

_HISTORY = {".git", ".hg", ".svn", ".jj"}
_REBUILT = {"node_modules", "__pycache__", ".cache", ".docusaurus", ".next", ".nuxt", ".gradle", ".dart_tool", ".tox"}
_REBUILT |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".jekyll-cache", ".sass-cache", ".venv"}
_SIGNS_OF_REBUILT = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")  # in a virtual environment or a cache of any name
_SECRET = re.compile(
    r"\.env(?:rc)?(?!.*\.(?:example|sample|template|dist)$)(?:\..*)?"  # .env or .env.local, but not .env.example
    r"|\.(?:ssh|aws|gnupg|netrc|pypirc|git-credentials)"
)
# The lock files of Microsoft Office and LibreOffice, what file managers leave, and the command's own files.
_LITTER = ("~$", ".~lock.", ".DS_Store", "._", "__MACOSX", ".tonle")


def is_litter(name: str) -> bool:
    """Whether a file or a folder is one that nobody would miss."""
    return name.startswith(_LITTER)


def why_clutter(path: Path, exists: Callable[[Path], bool]) -> str | None:
    """What a file or a folder is, if it has no place in a translation."""
    if path.name in _HISTORY:
        return "version control's own files"
    if _SECRET.fullmatch(path.name):
        return "they may hold secrets"
    if path.name in _REBUILT or path.parts[-2:] == (".vitepress", "cache"):
        return "installed packages or caches"
    if any(exists(path / sign) for sign in _SIGNS_OF_REBUILT):
        return "installed packages or caches"
    return None
