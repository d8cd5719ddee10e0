import os

from tests.harness.jobs import stored
from tonle.documents.ocr_progress import page_file
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import open_data_folder
from tonle.storage.jobs.store import JobStore
from workers.jobs.runner import _begin


def test_a_page_that_ocr_has_read_is_progress_after_which_crashes_are_counted_afresh(tmp_path):
    job = stored(JobStore(open_data_folder(tmp_path), DocumentLimits()))
    job.attempts.start().release("crashed")
    assert _begin(job, job.scratch(2)) == 1
    page = page_file(job.progress, "0f", 1, 2, has_text=True)
    page.touch()
    later = page.stat().st_mtime + 60
    os.utime(page, (later, later))
    assert _begin(job, job.scratch(2)) == 0
