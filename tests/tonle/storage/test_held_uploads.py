import os

import pytest

from tonle.errors import NotFound
from tonle.storage.held_uploads import HeldUploads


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
