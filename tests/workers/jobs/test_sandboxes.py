from tonle.documents.sandbox.chunks import SandboxRequest
from tonle.options import Options
from tonle.settings import DocumentLimits
from tonle.storage.jobs.records import Record
from tonle.storage.jobs.store import JobStore
from workers.jobs import sandboxes


async def test_a_child_goes_on_only_to_its_own_keys_next_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(sandboxes, "_IDLE_SECONDS", 3600)
    store = JobStore(tmp_path, DocumentLimits())
    pool = sandboxes.Sandboxes()

    async def sandbox_for(owner, content=None):
        (tmp_path / "upload").write_bytes(content or b"")
        job = store.add(Record(owner=owner, filename="a.jsonl", options=Options(target="km")), tmp_path / "upload")
        async with pool.open(job) as sandbox:
            if content:
                await sandbox.extract(SandboxRequest(job.document(), job.folder, job.progress))
                await sandbox.merge("0")
                assert job.result.read_bytes() == content
        return sandbox

    first = await sandbox_for("a", b'{"n": 1}\n')
    assert await sandbox_for("b") is not first
    assert await sandbox_for("a", b'{"n": 2}\n') is first
