import os
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from service.cli.main import cli
from tests.deploy.stack import DEPLOY, ROOT, compose, host_names, scrape_config
from tests.harness.hub import hub
from tests.standin import RELEASE
from tonle.models.manifest import read_manifest
from tonle.settings import Limits


@pytest.fixture(scope="module")
def services():
    return compose("--profile", "gpu")


def test_no_variable_is_needed_and_one_switch_adds_gpu_workers(services):
    on_cpus = compose()
    assert services == on_cpus | {name: services[name] for name in ("gpu-convert", "gpu-worker")}
    assert on_cpus.keys().isdisjoint(["gpu-convert", "gpu-worker"])
    assert not any(service.get("deploy") for service in on_cpus.values())


def test_redis_is_not_published_and_the_rest_is_on_loopback(services):
    published = {
        name: [port["host_ip"] for port in each["ports"]] for name, each in services.items() if "ports" in each
    }
    assert published == {name: ["127.0.0.1"] for name in ("api", "grafana", "prometheus")}


def test_images_are_built_here_or_pinned(services):
    built = {service["image"] for service in services.values() if "build" in service}
    bases = re.findall(r"^FROM (\S+:\S+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    for image in {service["image"] for service in services.values()} - built | {*bases}:
        assert re.search(r":v?\d+\.\d+\.\d+", image)


def test_the_build_context_has_every_package():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    included = (ROOT / ".dockerignore").read_text().splitlines()
    assert {f"!{package}" for package in build["targets"]["wheel"]["packages"]} <= {*included}


def test_tonle_knows_every_variable_and_has_time_to_drain(services):
    known = {option.envvar for command in cli.commands.values() for option in command.params}
    for service in services.values():
        assert {name for name in service.get("environment", {}) if name.startswith("TONLE_")} <= known
        if service.get("command") and service["command"][0] == "tonle":
            minutes, seconds = map(int, re.findall(r"\d+", service["stop_grace_period"]))
            assert minutes * 60 + seconds > Limits().request_timeout


def test_prometheus_looks_up_every_kind_of_process(services):
    looked_up = {name for job in scrape_config()["scrape_configs"] for name in job["dns_sd_configs"][0]["names"]}
    for name in ("api", "worker", "gpu-worker", "job-worker"):
        assert len(looked_up & {*host_names(name, services[name])}) == 1
        assert "container_name" not in services[name]  # which would rule out --scale


def test_secrets_are_made_once_and_never_logged(stack):
    stack.choose("netra")
    files = [stack.volume("secrets") / name for name in ("api-key", "grafana-password")]
    first = stack.run("setup").log
    secrets = [file.read_text().strip() for file in files]
    password = stack.redis_password()
    second = stack.run("setup").log
    assert stack.redis_password() == password
    assert len(password) >= 32
    assert password not in first + second
    assert (stack.volume("redis-auth") / "redis.conf").stat().st_mode & 0o777 == 0o640
    assert [file.read_text().strip() for file in files] == secrets
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o640]
    for file, secret in zip(files, secrets, strict=True):
        assert len(secret) >= 32
        assert str(file) in first
        assert secret not in first + second


def test_a_failed_conversion_fails_and_names_the_remedy(stack, standin, monkeypatch):
    shutil.copytree(standin, stack.volume("import") / "other")
    stack.choose("netra,other")
    with hub(None, stack.volume("hub")) as (environment, _):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        convert = stack.start("convert")
        assert convert.exit_code() == 1
    assert "Cannot download" in convert.log
    assert "TONLE_MODEL" in convert.log
    assert "other is ready" in convert.log
    assert stack.services["worker"]["depends_on"]["convert"]["condition"] == "service_completed_successfully"


def test_a_carried_checkpoint_wins_over_a_download_and_is_converted_once(stack, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    stack.choose("netra", RELEASE)
    stack.run("convert")
    assert read_manifest(stack.volume("models") / "netra").name == "netra"
    assert "Keeping" in stack.run("convert").log


def given(stack, service, variable):
    """The value of a variable that the service's command gets from its entry point."""
    (stack.volume("redis-auth") / "redis.conf").write_text("requirepass generated\n")
    stack.services[service]["command"] = ["printenv", variable]
    return stack.run(service).log.strip()


def test_the_generated_password_goes_only_to_compose_s_own_redis(stack):
    own = f"127.0.0.1:{stack.redis_port}"
    for url, expected in [
        ("redis://redis:6379/1", f"redis://:generated@{own}/1"),
        (f"redis://:chosen@{own}", f"redis://:chosen@{own}"),
        ("rediss://cache.example:6380", "rediss://cache.example:6380"),
    ]:
        stack.choose("netra", TONLE_REDIS=url)
        assert given(stack, "api", "TONLE_REDIS") == expected


def test_only_conversion_has_pytorch_and_every_image_is_built(services):
    builds = {each["image"]: each["build"]["target"] for each in services.values() if "build" in each}
    stages = re.split(r"^FROM \S+ AS (\w+)$", (DEPLOY / "Dockerfile").read_text(), flags=re.MULTILINE)
    with_pytorch = {name for name, steps in zip(stages[1::2], stages[2::2], strict=True) if "torch" in steps}
    assert with_pytorch == {"pytorch", "convert"}
    own = {name: builds[each["image"]] for name, each in services.items() if each["image"].startswith("tonle:")}
    assert {name for name, target in own.items() if target == "convert"} == {"convert", "gpu-convert"}


def test_the_image_gives_its_user_every_volume(services):
    """A volume on a folder that the image lacks would belong to root."""
    made = " ".join(re.findall(r"install -d -o tonle .*", (DEPLOY / "Dockerfile").read_text())).split()
    for service in services.values():
        if service["image"].startswith("tonle:"):
            assert "user" not in service
            assert {mount["target"] for mount in service["volumes"] if mount["type"] == "volume"} <= {*made}


def test_a_loose_file_is_named_after_itself_and_takes_the_preset_beside_it(stack):
    imports = shutil.copytree(RELEASE, stack.volume("import"), dirs_exist_ok=True)
    (imports / "model.safetensors").rename(imports / "mine.safetensors")
    (imports / "preset.toml").write_text('[[directions]]\nsource = "en"\ntarget = "fr"\n')
    stack.choose("mine.safetensors")
    assert "call it mine." in stack.run("convert").log
    assert read_manifest(stack.volume("models") / "mine.safetensors").pairs == [("en", "fr")]


def gpu_manifest(stack):
    """Run the GPU's conversion, and read the folder that its worker is given."""
    stack.run("gpu-convert")
    return read_manifest(Path(given(stack, "gpu-worker", "TONLE_MODEL")))


def test_the_gpu_worker_waits_for_both_conversions(services):
    assert services["gpu-worker"]["depends_on"]["gpu-convert"]["condition"] == "service_completed_successfully"
    assert services["gpu-convert"]["depends_on"]["convert"]["condition"] == "service_completed_successfully"


def test_a_volume_gains_a_float16_folder_of_the_same_model_and_keeps_it(stack):
    stack.choose("v2/netra", RELEASE)
    stack.run("convert")
    on_cpus = read_manifest(stack.volume("models") / "v2/netra")
    assert on_cpus.quantization == "int8"
    assert gpu_manifest(stack) == replace(on_cpus, quantization="float16")
    shutil.rmtree(stack.volume("import"))
    assert gpu_manifest(stack).quantization == "float16"


def test_a_carried_model_folder_serves_the_gpu_as_it_is(stack, standin):
    stack.choose("netra", standin)
    stack.run("convert")
    assert gpu_manifest(stack) == read_manifest(standin)


def test_the_gpu_shares_the_cpu_s_folder_until_its_checkpoint_is_back(stack, standin, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    shutil.copytree(standin, stack.volume("models") / "standin")
    stack.choose("standin")
    assert gpu_manifest(stack).quantization == "int8"
    stack.choose("standin", RELEASE)
    assert gpu_manifest(stack).quantization == "float16"
    assert {*os.listdir(stack.volume("models") / "standin")} == {*os.listdir(standin)}


def test_the_gpu_never_gets_other_weights_than_the_cpu(stack, standin):
    folder = shutil.copytree(standin, stack.volume("models") / "netra")
    replace(read_manifest(folder), fingerprint="0123456789abcdef").save(folder)
    stack.choose("netra", RELEASE)
    assert gpu_manifest(stack).fingerprint == "0123456789abcdef"
