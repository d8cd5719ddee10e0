import pytest

from tests.harness.jobs import stored
from tonle.documents.sandbox.chunks import SandboxRequest
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.settings import DocumentLimits
from tonle.storage.jobs.store import JobStore


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_a_missing_file_is_logged_as_a_fault_unless_its_job_was_deleted(tmp_path, capfd, is_deleted):
    store = JobStore(tmp_path, DocumentLimits())
    job = stored(store)
    request = SandboxRequest(job.document(), job.scratch(1), job.progress)
    if is_deleted:
        store.delete(job)
    else:
        job.upload.unlink()
    with pytest.raises(Crash):
        async with open_sandbox() as sandbox:
            await sandbox.extract(request)
    assert ("Traceback" in capfd.readouterr().err) != is_deleted
