"""Proof that a caller was given a job. A job's id is no such proof, since logs show it."""

import hmac
import secrets
from functools import cache
from pathlib import Path

from tonle.errors import NotFound
from tonle.storage.data_folder import write_once


def ticket(data: Path, job: str) -> str:
    return hmac.digest(_secret(data), job.encode(errors="replace"), "sha256").hex()


def check_ticket(data: Path, job: str, given: str) -> None:
    if not hmac.compare_digest(ticket(data, job).encode(), given.encode(errors="replace")):
        raise NotFound("There is no document with that id and key. Use those of the reply to its upload.")


@cache
def _secret(data: Path) -> bytes:
    """In the data folder, which replicas share and a restart keeps."""
    if not (path := data / "ticket-secret").exists():
        write_once(path, secrets.token_bytes(32))
    return path.read_bytes()
