import os

from tonle.storage.leftovers import in_use, remove_unused


def test_only_what_is_old_and_held_by_nobody_is_removed(tmp_path):
    held, dead, new = paths = [tmp_path / name for name in ("held", "dead", "new")]
    for path in paths:
        (path / "inner").mkdir(parents=True)
    for path in (held, dead):
        os.utime(path, (0, 0))
    with in_use(held):
        remove_unused(paths, idle_seconds=3600)
    assert set(tmp_path.iterdir()) == {held, new}
