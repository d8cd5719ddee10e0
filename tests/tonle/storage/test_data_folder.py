import os
import stat

import pytest

from tonle.storage.data_folder import open_data_folder
from tonle.storage.keys import Keys


def folder(path, mode):
    path.mkdir()
    path.chmod(mode)
    return path


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_folder_that_was_made_beforehand_becomes_private(tmp_path):
    assert mode_of(open_data_folder(folder(tmp_path / "data", 0o755))) == 0o700


def test_a_folder_that_a_release_left_open_becomes_private(tmp_path):
    data = folder(tmp_path / "data", 0o750)
    (data / "format").write_text("1\n")
    jobs = folder(data / "jobs", 0o755)
    open_data_folder(data)
    assert (mode_of(data), mode_of(jobs)) == (0o700, 0o700)


@pytest.mark.parametrize(("mode", "other_file"), [(0o755, "notes.txt"), (0o1777, None)])
def test_a_folder_with_other_uses_stays_as_it_is_and_only_tonles_parts_are_private(tmp_path, mode, other_file):
    data = folder(tmp_path / "shared", mode)
    if other_file:
        (data / other_file).touch()
    jobs = folder(data / "jobs", 0o755)
    Keys(open_data_folder(data))
    assert (mode_of(data), mode_of(jobs), mode_of(data / "keys")) == (mode, 0o700, 0o700)


@pytest.mark.privileged
def test_root_does_not_lock_a_service_out_of_a_volume_that_it_lends(tmp_path):
    if os.geteuid():
        pytest.skip("needs the right to give a file away")
    data = folder(tmp_path / "volume", 0o775)
    (data / "format").write_text("1\n")
    os.chown(data / "format", 10001, 10001)
    assert mode_of(open_data_folder(data)) == 0o775
