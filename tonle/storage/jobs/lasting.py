"""Progress that outlasts a private server, whose data folder is temporary.

A chunk's translation is saved under what was translated and how, so a new job can take up another's. The client makes
a folder for it in the cache, named as the upload's idempotency key, and removes it once the result is safe. The private
server's data folder has a link to where those folders are. No other server's has.
"""

import os
from pathlib import Path

from tonle.settings import DocumentLimits
from tonle.storage.data_folder import cache_folder, is_id
from tonle.storage.ledger import DAY
from tonle.storage.leftovers import remove_unused

_LINK = ".lasting-progress"


def progress_folder() -> Path:
    """Each user has their own, since a cache of models may be shared."""
    return cache_folder().absolute() / f"unfinished-{os.getuid()}"


def let_progress_last(data: Path) -> None:
    """Link a data folder to the lasting progress, and remove what no run has taken up for as long as jobs are kept."""
    remove_unused(progress_folder().glob("*"), idle_seconds=DocumentLimits().keep_days * DAY)
    (data / _LINK).symlink_to(progress_folder())


def link_progress(data: Path, key: str, progress: Path) -> None:
    """Replace a new job's empty progress folder by a link to the lasting one of its key, if there is one."""
    lasting = data / _LINK / key
    if is_id(key) and lasting.is_dir() and lasting.stat().st_uid == os.getuid():
        progress.rmdir()
        progress.symlink_to(lasting)
