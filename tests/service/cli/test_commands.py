import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.harness.hub import hub
from tests.harness.processes import TONLE, Process, Server, tonle
from tests.standin import RELEASE

LOVE = ("I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។")


def test_a_model_that_cannot_be_fetched_does_not_stop_the_others(t5, tmp_path):
    with hub(None, tmp_path) as (env, _), Server("--model", "netra", "--model", t5, env=env) as server:
        assert server.translate(["The house is wonderful."], "de") == ["Das Haus ist wunderbar."]
        models = {model["name"]: model for model in server.http.get("/v1/models").json()["models"]}
        assert (models["t5-small"]["status"], models["netra"]["status"]) == ("ready", "unavailable")
        refusal = server.post(LOVE[0], "km")
        assert refusal.status_code == 503
        for told in (server.log, models["netra"]["error"], refusal.json()["detail"]):
            assert "Cannot download Netra-Lab/Netra-NMT" in told


def test_if_no_model_loads_the_command_fails_and_says_what_to_try(tmp_path):
    with hub(None, tmp_path) as (env, _):
        run = tonle("serve", "--port", 0, env=env, cwd=tmp_path)
    assert run.returncode == 1
    assert "--model t5-small" in run.stderr
    assert "Traceback" not in run.stderr


def test_the_first_model_with_the_pair_is_the_default(standin):
    with Server(env={"TONLE_MODEL": f"{RELEASE},{standin}"}) as server:
        assert server.post(LOVE[0], "km").json()["translations"][0]["model"] == "release"
        assert server.post(LOVE[0], "km", model="standin").json()["translations"][0]["model"] == "standin"


def test_it_listens_on_loopback_and_a_taken_port_is_a_clear_error(server, standin, tmp_path):
    listening = [each.laddr for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    assert "--port" in tonle("serve", "--model", standin, "--port", listening[0].port, cwd=tmp_path).stderr


def test_ctrl_c_stops_a_server_cleanly(standin):
    with Server("--model", standin) as server:
        assert server.stop(signal.SIGINT) == 0
        assert "Traceback" not in server.log


@pytest.mark.parametrize(
    "command", [["serve", "--port", 0], ["convert", "netra", "--out", "m"], ["translate", "--to", "km"]]
)
def test_ctrl_c_does_not_wait_for_a_download(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        silent.settimeout(60)
        with Process([TONLE, *command], env) as process, silent.accept()[0]:
            assert process.stop(signal.SIGINT) in (0, 130)
            assert "Traceback" not in process.log


def test_help_imports_nothing_heavy():
    heavy = {"asyncio", "ctranslate2", "litestar", "numpy", "redis"}
    code = f"import sys, service.cli.main; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_translate_reads_standard_input_in_a_folder_with_its_own_modules(standin, tmp_path):
    for name in ("service", "workers", "converters"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    run = tonle("translate", "--to", "km", "--model", standin, input=f"{LOVE[0]}\n\n  {LOVE[0]}\n", cwd=tmp_path)
    assert run.stdout == f"{LOVE[1]}\n\n  {LOVE[1]}\n"


@pytest.mark.parametrize("option", [("--keep-days", "inf"), ("--keep-days", "1e9"), ("--request-timeout", "inf")])
def test_a_time_that_no_date_can_hold_is_refused(option):
    run = tonle("serve", *option)
    assert (run.returncode, "not in the range" in run.stderr) == (2, True)
