"""A folder of shards, here or in a bucket. One module, so that its tests share the servers."""

import asyncio
import gzip
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import fsspec
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from tests.harness.object_store import ObjectStore
from tests.harness.processes import tonle
from tests.standin.pairs import pairs
from tonle import AsyncTranslator, TonleError, Translator
from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import plan
from tonle.client.jobs import Jobs
from tonle.client.models import Models
from tonle.errors import BadRequest, Unreadable

ENGLISH, KHMER = zip(*pairs(), strict=True)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def put(store, path, content):
    """Write bytes or rows through S3, at a path under the store's root."""
    data = content if isinstance(content, bytes) else "".join(json.dumps(row) + "\n" for row in content).encode()
    fsspec.filesystem("s3", **store.options).pipe_file(str(path.relative_to(store.root)), data)


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def prose(start, count=3):
    return [{"note": f"{number}", "text": ENGLISH[number]} for number in range(start, start + count)]


def statuses(results):
    return [result.status for result in results]


@pytest.fixture(scope="module")
def translator(server):
    with Translator(url=server.url) as translator:
        yield translator


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with ObjectStore(tmp_path_factory.mktemp("buckets")) as store, pytest.MonkeyPatch.context() as patch:
        for name, value in store.environment.items():
            patch.setenv(name, value)
        yield store


@pytest.fixture
def bucket(store):
    name = f"bucket{len(os.listdir(store.root))}"
    fsspec.filesystem("s3", **store.options).mkdir(name)
    return store.root / name


@pytest.mark.parametrize("is_copied", [False, True])
def test_shards_get_their_datasets_columns_and_language_also_after_a_resume(translator, tmp_path, is_copied):
    source = tmp_path / "in"
    odd = [{"note": ENGLISH[number], "text": "Das ist ein Haus."} for number in range(2)]
    write(source / "part-0.jsonl", [])
    (source / "part-1.jsonl").write_text("{not JSON")
    write(source / "part-2.jsonl", odd)
    write(source / "part-3.jsonl", prose(0, 10))
    write(source / "part-4.jsonl", prose(10, 10))
    (source / "part-5.jsonl.gz").write_bytes(gzip.compress((source / "part-2.jsonl").read_bytes()))
    (source / "other.csv").write_text(f"note,price\n{ENGLISH[0]},1\n")

    other, *shards = results = translator.translate_files(source, "km")
    assert statuses(shards) == ["translated", "failed", *["translated"] * 4]
    assert [(each.columns, each.source) for each in shards[2:]] == [(["text"], "en")] * 4
    assert (other.columns, "'note'" in shards[2].warnings[0]) == (["note"], True)
    assert "Files that failed: 1." in results.summary and "part-1.jsonl, line 1" in results.summary

    # The odd shards are now most of the dataset, and what the finished ones were given still holds.
    if is_copied:
        source = shutil.copytree(source, tmp_path / "copy")
        shutil.copytree(tmp_path / "in.km", tmp_path / "copy.km")
    for number in (1, 6, 7):
        write(source / f"part-{number}.jsonl", odd * 20)
    again = translator.translate_files(source, "km")
    new = [each for each in again if each.status != "unchanged"]
    assert [(each.status, each.columns, each.source) for each in new] == [("translated", ["text"], "en")] * 3


def test_a_shard_may_lack_a_named_column_but_a_misspelt_one_fails(translator, tmp_path):
    write(tmp_path / "in/0.jsonl", [{"id": "a", "kind": "x", "title": ENGLISH[0], "text": ENGLISH[1]}])
    write(tmp_path / "in/1.jsonl", [{"id": "b", "kind": "x", "text": ENGLISH[2]}])
    results = translator.translate_files(tmp_path / "in", "km", columns=["title", "text"])
    assert [each.columns for each in results] == [["title", "text"], ["text"]]
    assert statuses(translator.translate_files(tmp_path / "in", "km", columns=["titel", "text"])) == ["failed"] * 2


def test_a_finished_shard_is_done_again_only_if_its_source_options_or_model_change(translator, tmp_path, monkeypatch):
    source, result = tmp_path / "a.jsonl", tmp_path / "a.km.jsonl"

    def run(**options):
        return translator.translate_file(source, "km", **options).status

    write(source, prose(0))
    assert [run(), run(mode="beam", overwrite=True)] == ["translated", "unchanged"]
    write(source, prose(0))
    assert run() == "unchanged"
    write(source, prose(3))
    assert [run(), run(mode="greedy")] == ["translated", "translated"]
    monkeypatch.setattr(Models, "fingerprints", lambda *_: ["another"])
    assert [run(mode="greedy"), run(mode="greedy")] == ["translated", "unchanged"]
    result.write_text("Mine")
    assert (run(mode="greedy"), result.read_text()) == ("kept", "Mine")


def test_a_finished_shard_follows_its_stored_memory(translator, tmp_path):
    write(tmp_path / "a.jsonl", prose(0))
    memory = translator.add_memory({ENGLISH[0]: KHMER[5]}, source="en", target="km")

    def run():
        return translator.translate_file(tmp_path / "a.jsonl", "km", memory=memory).status

    assert [run(), run()] == ["translated", "unchanged"]
    translator.extend_memory(memory, {ENGLISH[0]: KHMER[6]})
    assert (run(), read(tmp_path / "a.km.jsonl")[0]["text"]) == ("translated", KHMER[6])
    translator.delete_memory(memory)


def test_json_lines_named_json_are_shards_and_an_older_exports_are_named(translator, tmp_path, caplog):
    for number, rows in enumerate([[], prose(0, 1), prose(1)]):
        write(tmp_path / f"in/train-{number}.json", rows)
    write(tmp_path / "in.km/train-3.json", prose(0))
    translator.translate_files(tmp_path / "in", "km", beside=True)
    rows = [row for number in range(3) for row in read(tmp_path / f"in.km/train-{number}.json")]
    assert [row["text_km"] for row in rows] == list(KHMER[:4])
    assert f"no source: 1, such as {tmp_path}/in.km/train-3.json" in caplog.text


def jobs_named(server, name):
    return [job for job in server.http.get("/v1/jobs").json()["jobs"] if job["filename"] == name]


def test_only_a_datasets_jobs_are_deleted_also_under_another_run(translator, server, tmp_path, monkeypatch):
    write(tmp_path / "in/kept.jsonl", prose(0))
    for _ in range(2):
        translator.translate_file(tmp_path / "in/kept.jsonl", "km", tmp_path / "out.jsonl")
        (tmp_path / "out.jsonl").unlink()
    download = Jobs._download

    async def deleted_first(self, id, out):
        monkeypatch.setattr(Jobs, "_download", download)
        server.http.delete(f"/v1/jobs/{id}")
        await download(self, id, out)

    monkeypatch.setattr(Jobs, "_download", deleted_first)
    assert statuses(translator.translate_files(tmp_path / "in", "km")) == ["translated"]
    assert [job["status"] for job in jobs_named(server, "kept.jsonl")] == ["done", "done"]


async def interrupted(*_):
    raise asyncio.CancelledError


@pytest.mark.parametrize(("path", "is_cancelled"), [("in/a.jsonl", True), ("in", False)])
async def test_a_job_outlasts_ctrl_c_only_if_it_can_be_resumed(server, tmp_path, monkeypatch, path, is_cancelled):
    write(tmp_path / "in/a.jsonl", prose(0))
    told = []

    async def tell(self, method, path):
        told.append(path)

    monkeypatch.setattr(Jobs, "_wait", interrupted)
    monkeypatch.setattr(Jobs, "_tell", tell)
    async with AsyncTranslator(url=server.url) as translator:
        with suppress(asyncio.CancelledError):
            await translator.translate_files(tmp_path / path, "km")
    assert any(path.endswith("/cancel") for path in told) == is_cancelled


async def test_the_next_run_takes_over_a_files_memory_and_its_job(server, tmp_path, monkeypatch):
    write(tmp_path / "in/stopped.jsonl", prose(0))
    (tmp_path / "stopped.csv").write_text(f"English,Khmer\n{ENGLISH[0]},{KHMER[5]}\n")

    async def run():
        async with AsyncTranslator(url=server.url) as translator:
            await translator.translate_files(tmp_path / "in", "km", memory=tmp_path / "stopped.csv")

    with monkeypatch.context() as patch, suppress(asyncio.CancelledError):
        patch.setattr(Jobs, "_wait", interrupted)
        await run()
    assert len(jobs_named(server, "stopped.jsonl")) == 1
    await run()
    assert read(tmp_path / "in.km/stopped.jsonl")[0]["text"] == KHMER[5]
    assert not jobs_named(server, "stopped.jsonl")  # only a job that was taken up is deleted
    assert "stopped.csv" not in server.http.get("/v1/memories").text


def test_a_column_that_no_voter_has_text_in_is_added_to_all_shards(translator, tmp_path, monkeypatch):
    monkeypatch.setattr("tonle.client.datasets.agreement._CANDIDATES", 0)  # so two shards are enough
    (tmp_path / "in").mkdir()
    for number, comment in enumerate(["", ENGLISH[1]]):
        (tmp_path / f"in/{number}.csv").write_text(f"text,comment,note\n{ENGLISH[0]},{comment},\n")
    results = translator.translate_files(tmp_path / "in", "km", beside=True)
    assert {each.path.read_text().splitlines()[0] for each in results} == {"text,text_km,comment,comment_km,note"}


def test_earlier_results_are_not_translated_again(translator, tmp_path):
    write(tmp_path / "in/a.jsonl", prose(0))
    write(tmp_path / "in/b.km.jsonl", prose(0))
    translator.translate_files(tmp_path / "in", "km", tmp_path / "in/first")
    translator.translate_file(tmp_path / "in/a.jsonl", "km")
    planned = plan([tmp_path / "in"], str(tmp_path / "in/second"), "de")
    names = {str(each.file.relative_to(tmp_path / "in")): each.is_copied for each in planned}
    assert names == {"a.jsonl": False, "a.km.jsonl": True, "b.km.jsonl": False}
    assert not any(each.is_copied for each in plan([tmp_path / "in/first"], None, "de"))


@pytest.mark.parametrize(
    ("log", "given"),
    [
        ("_delta_log/00000000000000000000.json", ""),
        ("_delta_log/00000000000000000000.json", "t/data/day=1"),
        (".hoodie/hoodie.properties", "t"),
        ("_spark_metadata/0", "t"),
        ("metadata/v2.metadata.json", "t/data"),
    ],
)
def test_a_table_with_a_log_is_refused(translator, tmp_path, log, given):
    for name in (log, "data/day=1/a.parquet"):
        write(tmp_path / "t" / name, [])
    with pytest.raises(Unreadable, match=f"{tmp_path}/t is a table of .* plain Parquet"):
        translator.translate_files(tmp_path / given, "km")


def test_a_result_is_not_written_under_another_formats_name(translator, tmp_path):
    write(tmp_path / "in/a.jsonl", prose(0))
    for source, out in [("in/a.jsonl", "a.csv"), ("in", "all.zip")]:
        with pytest.raises(BadRequest, match=f"{out} would"):
            translator.translate_files(tmp_path / source, "km", tmp_path / out)


def test_layouts_come_out_loadable(translator, tmp_path):
    source, out = tmp_path / "in", tmp_path / "in.km"
    rows = pa.table({"year": [1, 2], "text": ENGLISH[:2]})
    pq.write_to_dataset(rows, source / "hive", partition_cols=["year"], basename_template="p{i}.parquet")
    for name in ("_SUCCESS", "_metadata", "year=1/.p0.parquet.crc"):
        (source / "hive" / name).touch()
    write(source / "hub/train.jsonl", prose(0))
    (source / "hub/bad.jsonl").write_text("{")
    (source / "hub/_SUCCESS").touch()
    card = "---\ndataset_info:\n  features:\n  - name: text\n  size: 3\n---\n"
    (source / "hub/README.md").write_text(card + ENGLISH[0])
    (source / "hub/state.json").write_text(json.dumps({"_fingerprint": "a", "_format_columns": ["text"]}))
    (source / "hub/dataset_info.json").write_text(json.dumps({"description": ENGLISH[0], "features": {"text": {}}}))

    translator.translate_files(source, "km", beside=True)
    loaded = pyarrow.dataset.dataset(out / "hive", partitioning="hive").to_table().to_pydict()
    assert loaded == {"text": list(ENGLISH[:2]), "text_km": list(KHMER[:2]), "year": [1, 2]}
    assert sorted(path.name for path in (out / "hive").rglob("[._]*")) == ["_SUCCESS"]
    assert not (out / "hub/_SUCCESS").exists()
    assert (out / "hub/README.md").read_text() == f"---\ndataset_info:\n  size: 3\n---\n{ENGLISH[0]}"
    state = json.loads((out / "hub/state.json").read_text())
    assert (state["_fingerprint"] != "a", state["_format_columns"]) == (True, None)
    assert json.loads((out / "hub/dataset_info.json").read_text()) == {"description": ENGLISH[0]}


def test_a_prefix_goes_in_and_another_comes_out(translator, store, bucket, monkeypatch):
    url = f"s3://{bucket.name}"
    for number in range(3):
        put(store, bucket / f"in/day={number}/a [1].jsonl", prose(3 * number))
    put(store, bucket / "in/photo.png", b"\0\r")

    def run():
        return translator.translate_files(f"{url}/in", "km", f"{url}/out", storage_options=store.options)

    results = run()
    assert (results[0].file, results[0].path) == (f"{url}/in/day=0/a [1].jsonl", f"{url}/out/day=0/a [1].jsonl")
    assert [row["text"] for path in sorted(bucket.glob("out/day*/*")) for row in read(path)] == list(KHMER[:9])
    assert (bucket / "out/photo.png").read_bytes() == b"\0\r"

    for side in ("in", "out"):
        put(store, bucket / side / "day=0/a [1].jsonl", [{"text": f"Edited {side}"}])
    held = []
    holding = Stores.holding
    monkeypatch.setattr(Stores, "holding", lambda self, path: held.append(path) or holding(self, path))
    edited, *others = run()
    assert f"{url}/out/day=0/a [1].jsonl has been edited" in str(edited.error)
    assert statuses(others) == ["unchanged", "unchanged", "copied"]
    assert {path.parent.name for path in held if path} == {"day=0"}


def test_a_run_resumes_into_a_prefix_inside_its_input(translator, store, bucket):
    put(store, bucket / "in/a.jsonl", prose(0))
    runs = [translator.translate_files(f"s3://{bucket.name}/in", "km", f"s3://{bucket.name}/in/km") for _ in range(2)]
    runs.append(translator.translate_files(f"s3://{bucket.name}/in", "km", f"s3://{bucket.name}/in/again"))
    assert list(map(statuses, runs)) == [["translated"], ["unchanged"], ["translated"]]


@pytest.mark.parametrize("failing", ["a.km.jsonl", "the last receipt"])
def test_a_run_that_stops_while_publishing_loses_no_work(translator, server, store, bucket, monkeypatch, failing):
    put(store, bucket / "a.jsonl", prose(0))
    upload = Stores.upload

    async def stopping(self, path):
        if path.name == failing or (bucket / "a.km.jsonl").exists():
            raise TonleError("Stopped.")
        await upload(self, path)

    with monkeypatch.context() as patch, pytest.raises(TonleError, match="Stopped"):
        patch.setattr(Stores, "upload", stopping)
        translator.translate_file(f"s3://{bucket.name}/a.jsonl", "km")
    before = server.metric("tonle_returned_sentences_total")
    translator.translate_file(f"s3://{bucket.name}/a.jsonl", "km")
    assert [row["text"] for row in read(bucket / "a.km.jsonl")] == list(KHMER[:3])
    assert server.metric("tonle_returned_sentences_total") == before


def test_mistakes_are_named_before_anything_is_translated(translator, store, bucket, tmp_path, monkeypatch):
    url = f"s3://{bucket.name}"
    put(store, bucket / "in/a.jsonl", prose(0))
    for source, out, options, cause in [
        (f"{url}/none", None, {}, "There is no file or folder"),
        (f"{url}/in", f"{url}/in", {}, f"{url}/in/a.jsonl is an input"),
        (url, None, {}, "no place beside it"),
        (f"{url}/in", "s3://no-such-bucket/out", {}, "Cannot write s3://no-such-bucket/out"),
        (f"{url}/in/a.jsonl", "s3://no-such-bucket/a.jsonl", {}, "Cannot write s3://no-such-bucket/.tonle/README"),
        (f"{url}/in", tmp_path, {"storage_options": store.options | {"secret": "wrong"}}, "credentials"),
    ]:
        with pytest.raises(TonleError, match=cause):
            translator.translate_files(source, "km", out, **options)

    monkeypatch.setitem(sys.modules, "s3fs", None)
    monkeypatch.delitem(sys.modules["fsspec.registry"]._registry, "s3")
    with pytest.raises(BadRequest, match=r"\[s3\]"):
        translator.translate_files(url, "km")


def test_the_command_reads_a_bucket_and_its_status_tells_of_a_bad_shard(server, store, bucket, tmp_path):
    put(store, bucket / "in/a.jsonl", prose(0))
    put(store, bucket / "in/b.parquet", b"not Parquet")
    run = tonle("translate", f"s3://{bucket.name}/in", "-o", tmp_path, "--to", "km", "--url", server.url)
    assert (run.returncode, read(tmp_path / "a.jsonl")[0]["text"]) == (1, KHMER[0])
    assert f"Files translated: 1.\nFiles that failed: 1.\n  s3://{bucket.name}/in/b.parquet: " in run.stderr


KILLED_BEFORE_THE_DOWNLOAD = """
import os, signal, sys, tonle
from tonle.client.jobs import Jobs
Jobs._download = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
tonle.Translator(model=sys.argv[1], replicas=1).translate_file(sys.argv[2], "km")
"""


def test_a_private_servers_chunks_outlast_a_kill_and_are_then_cleared_away(standin, tmp_path, monkeypatch):
    write(tmp_path / "a.jsonl", prose(0))
    monkeypatch.setenv("TONLE_CACHE", str(tmp_path / "cache"))
    command = [sys.executable, "-c", KILLED_BEFORE_THE_DOWNLOAD, standin, tmp_path / "a.jsonl"]
    subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)})
    (saved,) = tmp_path.glob("cache/unfinished-*/*/*")
    assert (saved.parent.stat().st_mode & 0o777, (tmp_path / "a.km.jsonl").exists()) == (0o700, False)

    # Only a run that takes up the saved chunk can have this mark, which is as long as what it replaces.
    mark = "x" * len(KHMER[0].encode())
    saved.write_bytes(saved.read_bytes().replace(KHMER[0].encode(), mark.encode()))
    (partial,) = tmp_path.glob(".tonle-*")
    (abandoned := saved.parent.with_name("0" * 64)).mkdir()
    for leftover in (partial, abandoned):
        os.utime(leftover, (0, 0))
    with Translator(model=standin, replicas=1) as translator:
        translator.translate_file(tmp_path / "a.jsonl", "km")
    assert [row["text"] for row in read(tmp_path / "a.km.jsonl")] == [mark, *KHMER[1:3]]
    assert not [*tmp_path.glob("cache/unfinished-*/*"), *tmp_path.glob(".tonle-*")]
