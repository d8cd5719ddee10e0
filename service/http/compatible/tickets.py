"""Proof that a caller was given a job. A job's id is no such proof, since logs show it."""

import hashlib
import hmac
import secrets
from functools import cache
from pathlib import Path

from tonle.errors import NotFound
from tonle.storage.data_folder import write_once


def ticket(data: Path, job_id: str) -> str:
    """The ticket for a job: its id, signed with the secret in the data folder."""
    return hmac.digest(_secret(data), job_id.encode(errors="replace"), "sha256").hex()


def check_ticket(data: Path, job_id: str, given: str) -> None:
    if not hmac.compare_digest(ticket(data, job_id).encode(), given.encode(errors="replace")):
        raise NotFound("There is no document with that id and key. Use those of the reply to its upload.")


@cache
def _secret(data: Path) -> bytes:
    """The signing secret, made on first use. It is in the data folder, which replicas share and a restart keeps."""
    path = data / "ticket-secret"
    if not path.exists():
        write_once(path, secrets.token_bytes(hashlib.sha256().digest_size))
    return path.read_bytes()
