import pytest

from service.cli.keys import show
from tonle.storage.keys import ANYONE, Keys


@pytest.mark.parametrize("damage", [b"", b'{"id": "\xff\xfe", "name"', b'{"id": "\xff"}', b"[]", bytes(100)])
def test_a_damaged_key_lets_nobody_in_and_is_named_in_the_list(tmp_path, capsys, damage):
    sound, sound_secret = Keys(tmp_path).add("sound", None, None)
    damaged, damaged_secret = Keys(tmp_path).add("damaged", None, 100)
    (tmp_path / "keys" / f"{damaged.id}.json").write_bytes(damage)
    keys = Keys(tmp_path)
    assert (keys.find(sound_secret), keys.find(damaged_secret)) == (sound, None)
    assert not keys.is_active(damaged.id)  # its jobs would have no quota
    show(tmp_path)
    table, complaint = capsys.readouterr()
    assert "sound" in table
    assert f"{damaged.id}.json cannot be read" in complaint


def test_what_a_key_has_started_goes_on_until_it_is_revoked(tmp_path):
    key, _ = Keys(tmp_path).add("app", None, None)
    assert Keys(tmp_path).is_active(key.id)
    Keys(tmp_path).revoke("app")
    assert not Keys(tmp_path).is_active(key.id)
    assert Keys(tmp_path).is_active(ANYONE.id)
