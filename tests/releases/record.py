"""Has a release of Tonle write a small data folder and model folder, and packs them for test_folders.py.

python -m tests.releases.record PATH/TO/ITS/bin/tonle NAME
"""

import argparse
import json
import signal
import subprocess
import tarfile
import tempfile
from itertools import cycle, islice
from pathlib import Path

from tests.harness.processes import Server, wait_for
from tests.standin import RELEASE
from tests.standin.pairs import pairs

TABLE = "id,comment\n1,I love Cambodia.\n2,This book is new.\n"
LONG = list(islice(cycle(pairs()), 1500))
TERMS = {"Cambodia": "កម្ពុជា", "WHO": "អង្គការសុខភាពពិភពលោក"}


def write(program: Path, folder: Path) -> dict[str, object]:
    """Write both folders, and return what the release said about them."""
    data, model = folder / "data", folder / "model"

    def run(*arguments: object) -> str:
        return subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, text=True).stdout

    run("convert", RELEASE, "--out", model, "--name", "standin")
    key = run("keys", "add", "shop", "--rate", 6000, "--characters", 5_000_000, "--data", data).strip()
    revoked = run("keys", "add", "former", "--data", data).strip()
    run("keys", "revoke", "former", "--data", data)
    with Server("--model", model, "--data", data, "--batch-tokens", 1, program=[program]) as server:
        server.http.headers["Authorization"] = f"Bearer {key}"
        new_glossary = {"name": "terms", "source": "en", "target": "km", "entries": TERMS}
        glossary = server.http.post("/v1/glossaries", json=new_glossary).json()
        finished = server.finished(server.upload("table.csv", TABLE.encode(), "km", beside=True).json()["id"])
        result = server.result(finished["id"]).decode()
        long_text = "\n".join(english for english, _ in LONG)
        unfinished = server.upload("long.txt", long_text.encode(), "km").json()["id"]
        wait_for(lambda: server.job(unfinished)["progress"]["done"])
        server.stop(signal.SIGKILL)
    assert not (data / "jobs" / unfinished / "end").exists()
    return {
        "key": key,
        "revoked_key": revoked,
        "key_list": run("keys", "list", "--data", data),
        "glossary": glossary,
        "finished": finished,
        "result": result,
        "unfinished": unfinished,
        "unfinished_result": "\n".join(khmer for _, khmer in LONG),
    }


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("name", help="of the archive, such as the release's commit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "expected.json").write_text(json.dumps(write(arguments.program.absolute(), folder)))
        with tarfile.open(Path(__file__).with_name(f"{arguments.name}.tar.xz"), "w:xz") as archive:
            archive.add(folder, ".", filter=anonymous)


if __name__ == "__main__":
    main()
