import os

import pytest

from tonle.errors import NotFound
from tonle.options import Options
from tonle.settings import DocumentLimits
from tonle.storage.held_uploads import HeldUploads
from tonle.storage.jobs.records import Record
from tonle.storage.jobs.store import JobStore


def test_a_file_is_lent_to_its_owner_until_newer_ones_need_the_room(tmp_path):
    held = HeldUploads(tmp_path, "a", most_bytes=5)
    (tmp_path / "sent").write_text("one")
    id = held.hold(tmp_path / "sent", "ក.csv")
    for _ in range(2):
        name, link = held.lend(id)
        assert (name, link.rename(tmp_path / "taken").read_text()) == ("ក.csv", "one")
    with pytest.raises(NotFound):
        HeldUploads(tmp_path, "b", most_bytes=5).lend(id)
    os.utime(link.parent, (0, 0))
    (tmp_path / "sent").write_text("two")
    held.lend(held.hold(tmp_path / "sent", "b.csv"))
    with pytest.raises(NotFound, match="Send the file again"):
        held.lend(id)


def test_deleting_a_job_deletes_the_held_file_that_it_came_from(tmp_path):
    store = JobStore(tmp_path, DocumentLimits())
    held = HeldUploads(store.uploads, "anyone", most_bytes=100)
    ids = []
    for text in ("one", "two"):
        (tmp_path / "sent").write_text(text)
        ids.append(held.hold(tmp_path / "sent", "a.csv"))
    name, link = held.lend(ids[0])
    store.delete(store.add(Record(owner="anyone", filename=name, options=Options(target="km")), link))
    held.lend(ids[1])
    with pytest.raises(NotFound):
        held.lend(ids[0])
