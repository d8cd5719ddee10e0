"""A clone made with Git's usual setting on Windows."""

import os
import shutil
import subprocess

from tests.deploy.stack import ROOT, tool

FILES = ["deploy/Dockerfile", "deploy/bin/make-secrets", "deploy/bin/start", "scripts/setup", ".ci/run", "uv.lock"]
TEST_DATA = {"tests/data/unix.txt": b"a\nb\n", "tests/data/windows.csv": b"a\r\nb\r\n", "tests/mixed.srt": b"a\r\nb\n"}


def test_scripts_and_test_data_keep_their_bytes_with_autocrlf(tmp_path):
    files = {name: (ROOT / name).read_bytes() for name in FILES} | TEST_DATA
    origin = tmp_path / "origin"
    for name, data in files.items():
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        (origin / name).write_bytes(data)
    shutil.copy(ROOT / ".gitattributes", origin)

    git = [tool("git"), "-c", "core.autocrlf=true", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Add files"], ["clone", ".", "../clone"]):
        subprocess.run([*git, *arguments], cwd=origin, env=environment, check=True, capture_output=True)

    assert [name for name, data in files.items() if (tmp_path / "clone" / name).read_bytes() != data] == []
