"""A real S3-compatible server on loopback."""

import os
import shutil
from pathlib import Path
from typing import Any

import pytest

from tests.harness.processes import Process, free_port

_INSTALLED = Path(__file__).parents[2] / ".venv-rclone" / "bin"  # by .ci/run
_KEY, _SECRET = "test-key", "test-secret"


class ObjectStore(Process):
    """`rclone serve s3`. Each folder in `root` is a bucket.

    It reads a folder once, so later changes must go through S3. With that cache turned off, it can spin for minutes.
    """

    def __init__(self, root: Path) -> None:
        program = shutil.which("rclone", path=f"{_INSTALLED}{os.pathsep}{os.environ['PATH']}")
        if not program:
            pytest.skip("There is no rclone on PATH. .ci/run installs one.")
        port = free_port()
        self.root = root
        self.url = f"http://127.0.0.1:{port}"
        self.options: dict[str, Any] = {"endpoint_url": self.url, "key": _KEY, "secret": _SECRET}
        # With these, botocore calls no other host, and reads none of the developer's own settings.
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        listening = ["--addr", f"127.0.0.1:{port}", "--auth-key", f"{_KEY},{_SECRET}"]
        super().__init__([program, "serve", "s3", root, *listening, "--config", os.devnull])
        self.wait_for_log("Starting s3 server")
