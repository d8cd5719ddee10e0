import pytest

from service.cli.keys import show
from tests.harness.jobs import stored
from tonle.errors import NotFound
from tonle.settings import DocumentLimits
from tonle.storage.glossaries import Glossaries
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import ANYONE, Keys
from tonle.storage.memories.store import Memories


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


def store_things(store, owner):
    glossary = Glossaries(store.data, owner).add("", "en", "km", {"rice": "បាយ"}, [])
    memory = Memories(store.data, owner).create("", "en", "km")
    return {stored(store, owner=owner).id, glossary.id, memory.id}


def things_of(store, owner):
    things = [*store.newest(owner), *Glossaries(store.data, owner).all(), *Memories(store.data, owner).all()]
    return {thing.id for thing in things}


def test_only_the_first_key_gets_what_was_stored_without_one(tmp_path):
    store = JobStore(tmp_path, DocumentLimits())
    earlier = store_things(store, ANYONE.id)
    secret = store.outbox.secret_of(ANYONE.id)
    first, _ = store.keys.add("first", None, None)
    own = store_things(store, first.id)
    assert things_of(store, first.id) == earlier | own
    assert things_of(store, ANYONE.id) == earlier  # as a server with --no-auth has them
    assert store.outbox.secret_of(first.id) == secret
    memory = Memories(tmp_path, ANYONE.id).all()[0]
    assert stored(store, owner=first.id, memory=memory.id).memory().id == memory.id

    store.keys.revoke("first")
    later, _ = store.keys.add("later", None, None)
    assert things_of(store, later.id) == set()
    assert store.outbox.secret_of(later.id) != secret
    with pytest.raises(NotFound):
        Memories(tmp_path, later.id).delete(memory.id)


def test_no_key_gets_them_where_an_earlier_release_added_the_first(tmp_path):
    store = JobStore(tmp_path, DocumentLimits())
    store_things(store, ANYONE.id)
    old, _ = store.keys.add("old", None, None)
    (tmp_path / "keys" / "first").unlink()  # which it did not write
    new, _ = Keys(tmp_path).add("new", None, None)
    assert things_of(store, old.id) == things_of(store, new.id) == set()
