"""`Translator(model=...)`, in programs of their own."""

import os
import subprocess
import sys

import psutil
import pytest

import tonle
from tests.harness.processes import has_ended, wait_for
from tests.standin.pairs import pairs
from tonle.errors import ModelError

ENGLISH, KHMER = pairs()[0]
PROGRAM = f"""
import multiprocessing, os, sys, threading, urllib.error, urllib.request
import service, tonle, workers

def translate(translator):
    with translator:
        return translator.translate({ENGLISH!r}, target="km").text

made = []
thread = threading.Thread(target=lambda: made.append(tonle.Translator(model=sys.argv[1], replicas=1)))
thread.start()
thread.join()
(translator,) = made
print(translator.translate({ENGLISH!r}, target="km"), flush=True)
if not os.fork():
    print(translate(translator), flush=True)
    sys.exit()
os.wait()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(translate, [translator]))
print(translator.translate({ENGLISH!r}, target="km"))
print(service.OWNER, workers.OWNER, "ctranslate2" in sys.modules)
direct = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
try:
    direct.open(translator._async.connection.address.url + "/v1/jobs")
except urllib.error.HTTPError as error:
    print(error.code, flush=True)
input()
"""


def test_it_serves_only_its_program_and_its_forks_and_ends_when_that_is_killed(standin, tmp_path):
    for name in ("service", "workers"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'mine'")
    (tmp_path / "main.py").write_text(PROGRAM)
    (scratch := tmp_path / "scratch").mkdir()
    env = os.environ | {"PYTHONPATH": str(tmp_path), "TMPDIR": str(scratch), "TONLE_NO_AUTH": "true"}
    env |= {"HTTP_PROXY": "unusable://", "NO_PROXY": "", "no_proxy": ""}
    command = [sys.executable, "main.py", standin]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdin=pipe, stdout=pipe, text=True) as program:
        lines = [program.stdout.readline().strip() for _ in range(6)]
        children = psutil.Process(program.pid).children(recursive=True)
        program.kill()
    assert lines == [*[KHMER] * 4, "mine mine False", "401"]
    assert children
    wait_for(lambda: all(map(has_ended, children)))
    assert not list(scratch.glob("tonle-*"))


def test_a_model_that_cannot_be_loaded_is_an_error_with_the_cause(tmp_path):
    with pytest.raises(ModelError, match=tmp_path.name):
        tonle.Translator(model=tmp_path)


def test_importing_the_package_loads_nothing_else():
    program = "import sys, tonle; print([name for name in sys.modules if name.startswith(('tonle.', 'httpx'))])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
