"""Stored memories, whose two files must read as one."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tonle.errors import NotFound, TooLarge, Unreadable
from tonle.memory.entry import Entry
from tonle.memory.files.pairs import Pair, Side
from tonle.memory.keys import Keys, keys_of
from tonle.memory.near import similarity_to, sketch_records
from tonle.storage.memories import importing, room
from tonle.storage.memories import memory as memory_module
from tonle.storage.memories.importing import Importer
from tonle.storage.memories.store import Memories


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """An import of more than 4 entries makes a new base."""
    monkeypatch.setattr(importing, "_BATCH", 4)
    monkeypatch.setattr(memory_module, "_SEARCHED_AT_A_TIME", 3)
    monkeypatch.setattr(memory_module, "_ROWS_AT_A_TIME", 3)


@pytest.fixture
def memories(tmp_path):
    data = tmp_path / "a ?#%"  # which SQLite's addresses must escape
    data.mkdir()
    return Memories(data, "owner")


@pytest.fixture
def memory(memories):
    return memories.open(memories.create("Ours", "en-US", "de").id)


def add(memories, memory, texts):
    pairs = (Pair(f"Row {number}", Side([source]), Side([target])) for number, (source, target) in enumerate(texts, 1))
    with memories.scratch() as scratch:
        return Importer("m.csv", memory.folder, memories.folder, scratch).add(pairs)


def save(memory, source, target):
    memory.save([Entry([source], [target])])


def remove(memory, source):
    (entry_id,) = (entry_id for entry_id, entry in memory.page(1000).entries.items() if entry.source == [source])
    memory.remove(entry_id)


def contents(memory):
    return [(entry.source[0], entry.target[0]) for batch in memory.batches() for entry in batch]


def found(memory, text):
    (entries,) = memory.find([keys_of(text)])
    return [entry.target[0] for entry in entries]


def pages(count, word="Seite"):
    return [(f"Page {number}", f"{word} {number}") for number in range(count)]


def test_any_run_of_changes_reads_as_a_dictionary_does(memories, memory):
    chooser = random.Random(0)
    sources = [f"Word {letter}" for letter in "abcdefghijkl"]
    expected = {}
    for step in range(40):
        action = chooser.choice(["save", "remove", "import"])
        texts = [(source, f"Wort {step}") for source in chooser.sample(sources, chooser.choice([1, 3, 7]))]
        if action == "remove" and expected:
            source = chooser.choice(list(expected))
            remove(memory, source)
            del expected[source]
        else:
            if action == "import":
                report = add(memories, memory, texts)
                assert report.replaced == len(expected.keys() & dict(texts)) == len(texts) - report.added
            else:
                memory.save([Entry([source], [target]) for source, target in texts])
            expected = {source: target for source, target in expected.items() if source not in dict(texts)} | dict(
                texts
            )
        assert contents(memory) == list(expected.items())
        assert memories.info(memory.id).size == len(expected)
        hits = memory.find([keys_of(source) for source in sources])
        assert {entry.source[0]: entry.target[0] for entries in hits for entry in entries} == expected
        assert {entry.source[0] for entry, _ in memory.near("Word z", 20)} == expected.keys()


def test_without_an_exact_match_the_newest_loose_ones_are_found(memories, memory):
    add(memories, memory, pages(30))
    save(memory, "Page 28", "Blatt 28")
    remove(memory, "Page 29")
    assert found(memory, "Page  3") == ["Seite 3"]
    assert found(memory, "Page 99") == ["Blatt 28", *(f"Seite {number}" for number in range(27, 20, -1))]
    assert found(memory, "Book 3") == []


def test_what_a_reviewer_does_during_an_import_neither_waits_nor_is_lost(memories, memory):
    add(memories, memory, pages(10))

    def slowly():
        yield from pages(12, "Neu")
        assert found(memory, "Page 1") == ["Seite 1"]
        save(memory, "Page 1", "Mine")
        remove(memory, "Page 2")
        yield "Last", "Letzte"

    add(memories, memory, slowly())
    assert [dict(contents(memory)).get(f"Page {number}") for number in range(3)] == ["Neu 0", "Mine", None]
    assert memories.info(memory.id).size == 12


def test_a_failed_import_changes_nothing(memories, memory):
    save(memory, "Page 1", "Mine")

    def failing():
        yield from pages(20)
        raise Unreadable("cut short")

    with pytest.raises(Unreadable):
        add(memories, memory, failing())
    assert contents(memory) == [("Page 1", "Mine")]
    add(memories, memory, pages(9))
    assert contents(memory) == pages(9)


def test_an_import_that_is_killed_after_its_rename_is_whole(memories, memory, monkeypatch):
    save(memory, "Page 1", "Old")

    def kill(folder):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "sync_folder", kill)
    with pytest.raises(KeyboardInterrupt):
        add(memories, memory, pages(9))
    assert (contents(memory), memories.info(memory.id).size) == (pages(9), 9)


def test_imports_and_corrections_at_once_all_count(memories, memory):
    def work(word):
        add(memories, memory, [(f"{word} {number}", "x") for number in range(9)])
        save(memory, word, "y")

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, ["One", "Two", "Three"]))
    assert len(contents(memory)) == 30


def test_the_report_names_two_translations_and_a_few_of_each_fault(memories, memory):
    texts = [
        ("Go", "Geh"),
        *[("Empty", "")] * 500,
        *pages(6),
        ("Go", "Lauf"),
        ("Page 1", "Seite 1"),
        ("Hi %s", "Hallo"),
    ]
    report = add(memories, memory, texts)
    assert (report.added, report.replaced, report.unchanged, report.skipped) == (7, 1, 1, 501)
    assert "Row 508 translates 'Go' as 'Lauf', and replaces an earlier 'Geh'." in report.warnings
    assert "Row 510 was skipped: its translation lacks '%s'." in report.warnings
    assert len(report.warnings) == 13


def test_near_matches_come_best_first_in_english_and_khmer(memories, memory):
    sources = ["Do not open the window.", "Do open the door.", "Rice grows in the wet season.", "សូមកុំបើកបង្អួចនេះ។"]
    add(memories, memory, [*((source, "x") for source in sources), *pages(300)])
    matches = memory.near("Do open the window.", 5)
    assert [entry.source[0] for entry, _ in matches] == sources[:2]
    assert matches[0][1] == similarity_to("Do open the window.")(sources[0]) == 2 * 19 / (19 + 23)
    assert [entry.source[0] for entry, _ in memory.near("សូម បើកបង្អួចនេះ។", 5)] == sources[3:]


def test_entries_are_paged_and_searched_across_both_files(memories, memory):
    add(memories, memory, [*pages(20), ('Say "50%"', "Sag ÜBER")])
    save(memory, "Page 4", "Blatt 4")
    listed = []
    before = None
    while before or not listed:
        entries, before = memory.page(5, before, "page")
        listed += [entry.source[0] for entry in entries.values()]
    assert listed == ["Page 4", *(f"Page {number}" for number in range(19, -1, -1) if number != 4)]
    assert [len(memory.page(5, search=text).entries) for text in ('"50%"', "über", "seite 4", "_")] == [1, 1, 0, 0]


def test_a_memory_is_its_owners_until_it_is_deleted(memories, memory):
    with pytest.raises(NotFound):
        Memories(memories.folder.parents[1], "other").open(memory.id)
    memories.delete(memory.id)
    for use in (lambda: found(memory, "a"), lambda: save(memory, "a", "b"), lambda: add(memories, memory, pages(9))):
        with pytest.raises(NotFound):
            use()
    assert list(memories.folder.iterdir()) == []


@pytest.mark.parametrize("name", ["about", "base.db", "recent.db"])
@pytest.mark.parametrize("content", [b"", b"x" * 5000, None], ids=["empty", "overwritten", "missing"])
def test_a_damaged_memory_is_listed_and_can_be_deleted(memories, memory, name, content):
    (memory.folder / name).unlink()
    if content is not None:
        (memory.folder / name).write_bytes(content)
    assert "damaged" in memories.all()[0].warnings[0]
    with pytest.raises(Unreadable, match="damaged"):
        found(memories.open(memory.id), "a")
    memories.delete(memory.id)
    assert memories.all() == []


def test_a_keys_memories_are_limited(memories, memory, monkeypatch):
    monkeypatch.setattr(room, "MOST_MEMORIES", 1)
    monkeypatch.setattr(room, "MOST_BYTES", memories.info(memory.id).bytes + 10_000)
    with pytest.raises(TooLarge, match="at most 1 memories"):
        memories.create("", "en", "km")
    with pytest.raises(TooLarge, match="MB together"):
        add(memories, memory, pages(1000))
    assert contents(memory) == []


def test_keys_and_sketches_are_those_of_format_1():
    """If this fails, stored memories would no longer match. Raise FORMAT, and rebuild them from their entries."""
    assert keys_of("Pay  %s 1,200 riel !") == Keys(-4995105839984385014, 1039247620150330870)
    assert keys_of("សាស្រ្ត ១២ {name}") == Keys(2321733440528316798, -1500942021258786469)
    assert (
        sketch_records([1], ["Open សួស្តី"])[8:].hex()
        == "97dea851dd390e87bcd9736ad41876ef4afd82e46656ec791bb2da03c8a3301b"
    )
