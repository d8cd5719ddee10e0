"""A host with no internet is a network namespace with only loopback."""

import json
import subprocess
import sys

import pytest

from tests.deploy.stack import DEPLOY, lacking, tool
from tests.standin.pairs import FIXED


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offline")
    unshare = [tool("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*unshare, tool("ip"), "link", "set", "lo", "up"], capture_output=True).returncode:
        lacking("network namespaces")

    def run(script, **variables):
        command = [*unshare, "bash", "-euc", f"{tool('ip')} link set lo up\n{script}"]
        environment = {"PATH": "/usr/bin:/bin", "HOME": folder, "PYTHON": sys.executable} | variables
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    tool("uv")
    subprocess.run([DEPLOY / "pack-wheels", folder / "wheels"], check=True)
    installed = run(
        """
        "$PYTHON" -m venv venv
        venv/bin/pip --isolated install --no-compile --no-index --find-links wheels tonle
        """
    )
    assert installed.returncode == 0, installed.stderr
    return run


@pytest.mark.timeout(900)
def test_carried_wheels_serve_a_model_folder(offline, standin):
    english, khmer = FIXED[0]
    done = offline(
        """
        venv/bin/tonle serve --model "$MODEL" 2>log &
        trap 'kill $!; cat log >&2' EXIT
        until grep -q "Ready at" log; do kill -0 $!; sleep 0.2; done
        venv/bin/python -c 'import httpx, sys; print(httpx.post(sys.argv[1], content=sys.argv[2], timeout=120).text)' \
            http://127.0.0.1:8000/v1/translate "$REQUEST"
        """,
        MODEL=standin,
        REQUEST=json.dumps({"text": english, "target": "km"}),
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["translations"][0]["text"] == khmer


@pytest.mark.timeout(900)
@pytest.mark.parametrize("command", ["serve", "convert netra --out model"])
def test_a_download_fails_without_retrying(offline, command):
    done = offline(f"venv/bin/tonle {command}", HF_ENDPOINT="http://127.0.0.1:8001")
    assert done.returncode == 1
    assert "copy its files here" in done.stderr
    assert "Retrying" not in done.stderr
