import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from tonle.errors import BadRequest, NotFound, TooLarge, Unreadable
from tonle.glossary.cache import GlossaryCache
from tonle.glossary.entries import MAX_TRANSLATION_LENGTH
from tonle.glossary.importing import read_text
from tonle.glossary.matching import Glossary, load_glossary
from tonle.glossary.search import GlossarySearch
from tonle.storage import glossaries
from tonle.storage.glossaries import Glossaries

TOO_LONG = "x" * (MAX_TRANSLATION_LENGTH + 1)


@pytest.fixture
def store(tmp_path):
    return Glossaries(tmp_path, "owner")


def add(store, entries=None):
    return store.add("terms", "en", "de", entries or {"dog": "Hund"}, [])


def file_of(tmp_path, info):
    return tmp_path / "glossaries" / "owner" / f"{info.id}.jsonl"


def test_a_translation_that_is_too_long_is_not_taken(store):
    with pytest.raises(BadRequest, match="longer than 10,000"):
        add(store, {"dog": TOO_LONG})
    with pytest.raises(BadRequest, match="longer than 10,000"):
        load_glossary(b"a request", lambda: {"dog": TOO_LONG})
    terms = read_text(f"en,de\ndog,{TOO_LONG}\ncat,Katze\n", "en", "de")
    assert terms.entries == {"cat": "Katze"}
    assert "longer than 10,000" in terms.warnings[0]


def test_a_long_translation_that_is_already_stored_still_works(store, tmp_path):
    info = msgspec.structs.replace(add(store), id="0123456789ab")
    file_of(tmp_path, info).write_bytes(msgspec.json.Encoder().encode_lines([info, {"dog": TOO_LONG}]))
    assert store.compiled(info.id, "de").find("a dog")[0].text == TOO_LONG


@pytest.mark.parametrize("texts", [["Dog\n" * 10_000], ["dog"] * 2000])
def test_expansion_is_bounded_in_one_text_and_over_many(texts):
    search = GlossarySearch(Glossary({"dog": "x" * 5000}), "en")
    with pytest.raises(TooLarge, match="The limit is 256 KB and 16 bytes"):
        list(map(search.find, texts))


def test_a_text_of_nothing_but_acronyms_is_within_the_bound():
    search = GlossarySearch(Glossary({"WHO": "អង្គការសុខភាពពិភពលោក"}), "en")
    assert len(search.find("WHO, " * 20_000)) == 20_000


def test_the_cache_keeps_no_more_than_its_bytes():
    cache = GlossaryCache(100)
    for key in "abc":
        cache.get(key, lambda: ("old", 40))
    assert [cache.get(key, lambda: ("new", 40)) for key in "cba"] == ["old", "old", "new"]


def test_the_cache_keeps_one_glossary_that_is_larger_than_itself():
    cache = GlossaryCache(100)
    cache.get("large", lambda: ("old", 500))
    cache.get("small", lambda: ("old", 10))
    assert cache.get("large", pytest.fail) == "old"
    cache.get("another", lambda: ("old", 500))
    assert cache.get("large", lambda: ("new", 500)) == "new"


def test_threads_that_want_one_glossary_build_it_once():
    cache = GlossaryCache(100)
    all_asking = threading.Barrier(4)

    def ask(_):
        all_asking.wait()
        return cache.get("key", lambda: (Glossary({f"term {number}": "x" for number in range(5000)}), 1))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(4)))) == 1


@pytest.mark.parametrize("by_another_process", [False, True])
def test_a_deleted_glossary_leaves_the_cache(store, tmp_path, by_another_process):
    info = add(store)
    compiled = weakref.ref(store.compiled(info.id, "de"))
    assert compiled()
    if by_another_process:
        file_of(tmp_path, info).unlink()
        add(store)
    else:
        store.delete(info.id)
    gc.collect()
    assert compiled() is None


@pytest.mark.parametrize("content", [b"", b"\0" * 99, b'{"id": "\xff"}\n', b"[1]\n{}\n"])
def test_a_damaged_glossary_is_listed_refused_and_deleted(store, tmp_path, content):
    sound, damaged = add(store), add(store)
    file_of(tmp_path, damaged).write_bytes(content)
    listed = {info.id: info for info in store.all()}
    assert listed[sound.id] == sound
    assert "is damaged" in listed[damaged.id].warnings[0]
    with pytest.raises(Unreadable, match="is damaged"):
        store.compiled(damaged.id, "de")
    store.delete(damaged.id)
    with pytest.raises(NotFound):
        store.info(damaged.id)


def test_a_glossary_that_is_cut_short_says_so(store, tmp_path):
    info = add(store)
    path = file_of(tmp_path, info)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(Unreadable, match="is damaged"):
        store.entries(info.id)


@pytest.mark.parametrize(("limit", "value"), [("MOST_GLOSSARIES", 2), ("MOST_BYTES", 2500)])
def test_what_one_key_stores_is_bounded(store, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(glossaries, limit, value)
    entries = {"dog": "x" * 1000}
    first, _ = add(store, entries), add(store, entries)
    with pytest.raises(TooLarge, match="at most"):
        add(store, entries)
    add(Glossaries(tmp_path, "another"), entries)
    store.delete(first.id)
    add(store, entries)
    assert len(store.all()) == 2
