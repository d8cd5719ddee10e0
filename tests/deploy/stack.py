"""Runs compose.yaml's commands as plain processes. Only paths, host names and ports are changed."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from tests.harness.processes import Process, Server, free_port, wait_for

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
PATH = os.pathsep.join([str(Path(sys.executable).parent), str(ROOT / ".venv-compose/bin"), os.environ["PATH"]])
PATIENCE = 180


def lacking(what):
    pytest.skip(f"Needs {what}. See .ci/check-deployment.")


def tool(name):
    return shutil.which(name, path=PATH) or lacking(name)


def compose(*options, **variables):
    """The services as Compose resolves them, without any .env that the checkout has."""
    command = [tool("docker-compose"), "--file", "-", "--project-directory", ROOT, "--env-file", os.devnull]
    file = (ROOT / "compose.yaml").read_text().replace("path: .env", "path: .absent")
    command += [*options, "config", "--format", "json"]
    done = subprocess.run(command, input=file, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def scrape_config():
    return yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())


def host_names(name, service):
    return [name, *(service["networks"]["default"] or {}).get("aliases", [])]


class Container(Process):
    def __init__(self, stack, name):
        self.name, self.service, self.mounts = name, stack.services[name], {"/app/bin": DEPLOY / "bin"}
        for mount in self.service.get("volumes", []):
            folder = stack.volume(Path(mount["source"]).name if mount["type"] == "volume" else mount["target"][1:])
            self.mounts[mount["target"]] = folder
        self.ports = {port: free_port() for port in ("8000", "9090", "9100")} | {"6379": stack.redis_port}
        self.names = self.mounts | self.ports | {"/tmp": stack.volume("tmp")}
        self.names |= {"0.0.0.0": "127.0.0.1", "//redis": "//127.0.0.1"}
        environment = {name: self.local(value) for name, value in self.service.get("environment", {}).items()}
        command = [*(self.service["entrypoint"] or ()), *self.service["command"]]
        super().__init__(list(map(self.local, command)), environment | {"PATH": PATH})

    def local(self, text):
        """A path is changed only where it starts, so that /models/models keeps its second part."""
        names = (
            rf"(?<![\w/]){name}\b" if name in self.mounts or name == "/tmp" else re.escape(name) for name in self.names
        )
        return re.sub("|".join(names), lambda match: str(self.names[match[0]]), text)

    def address(self, port):
        return f"127.0.0.1:{self.ports[str(port)]}"

    def healthy(self):
        assert self.process.poll() is None, self.log
        check = list(map(self.local, self.service["healthcheck"]["test"][1:]))
        return not subprocess.run(check, env=self.env, capture_output=True).returncode

    def wait_until_healthy(self):
        wait_for(self.healthy, PATIENCE, self.name)
        return self

    def exit_code(self):
        return self.process.wait(PATIENCE)


class Client(Server):
    """The calls of a Server, to an API that is already running."""

    def __init__(self, address, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=f"http://{address}", headers=headers, timeout=150, trust_env=False)


class Stack(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.redis_port, self.containers, self.services = folder, free_port(), [], {}

    def volume(self, name):
        (folder := self.folder / name).mkdir(parents=True, exist_ok=True)
        return folder

    def choose(self, model, folder=None, **variables):
        """Set TONLE_MODEL, having put the folder in deploy/models under that name."""
        if folder:
            shutil.copytree(folder, self.volume("import") / model)
        self.services = compose("--profile", "gpu", TONLE_MODEL=model, **variables)

    def start(self, name):
        self.containers.append(self.enter_context(Container(self, name)))
        return self.containers[-1]

    def run(self, name):
        container = self.start(name)
        assert container.exit_code() == 0, container.log
        return container

    def named(self, name):
        return [each for each in self.containers if name in host_names(each.name, each.service)]

    def up(self, workers=1):
        tool("redis-server")
        self.run("convert")
        self.run("setup")
        self.start("redis").wait_until_healthy()
        for container in [self.start(name) for name in [*["worker"] * workers, "job-worker", "api"]]:
            container.wait_until_healthy()
        return self.client((self.volume("secrets") / "api-key").read_text().strip())

    def client(self, key):
        client = Client(self.named("api")[0].address(8000), key)
        self.callback(client.http.close)
        return client

    def redis_password(self):
        return (self.volume("redis-auth") / "redis.conf").read_text().split()[1]

    def start_prometheus(self):
        """Each DNS name becomes the addresses that Docker would give for it, and the clock runs faster."""
        tool("prometheus")
        config, folder = scrape_config(), self.volume("etc/prometheus")
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        for job in config["scrape_configs"]:
            (dns,) = job.pop("dns_sd_configs")
            targets = [each.address(dns["port"]) for name in dns["names"] for each in self.named(name)]
            job["static_configs"] = [{"targets": targets}]
        shutil.copytree(DEPLOY / "prometheus", folder, dirs_exist_ok=True)
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self.services["prometheus"]["command"].insert(0, "prometheus")  # the image's entry point
        prometheus = self.start("prometheus")
        prometheus.wait_for_log("Server is ready")
        return prometheus
