"""Translating a file again never loses a person's work."""

import json
import os
import shutil

import pytest

from tests.standin.pairs import pairs
from tonle import AsyncTranslator
from tonle.client.files.planning import PlannedFile
from tonle.client.jobs import Jobs
from tonle.errors import Conflict, Unreadable

ENGLISH, KHMER = zip(*pairs()[:4], strict=True)


@pytest.fixture
async def run(server, tmp_path):
    """Gives the result, or raises its error."""
    async with AsyncTranslator(url=server.url) as translator:

        async def run(name, result, *, is_copied=False, root=None, own=None, source="en", target="km", **options):
            planned = PlannedFile(tmp_path / name, tmp_path / result, is_copied, root and tmp_path / root, own)
            (result,) = await translator.translate_planned([planned], target, source=source, **options)
            if result.error:
                raise result.error
            return result

        yield run


@pytest.mark.parametrize(("is_copied", "results"), [(False, KHMER), (True, ENGLISH)])
async def test_a_result_follows_its_source_until_a_person_edits_it(run, tmp_path, is_copied, results):
    source, result = tmp_path / "a.md", tmp_path / "b.md"
    for number in range(2):
        source.write_text(ENGLISH[number])
        await run("a.md", "b.md", is_copied=is_copied)
        assert result.read_text() == results[number]

    result.write_text("Mine")
    assert (await run("a.md", "b.md", is_copied=is_copied)).status == "kept"
    source.write_text(ENGLISH[2])
    with pytest.raises(Conflict, match="--overwrite"):
        await run("a.md", "b.md", is_copied=is_copied)
    assert result.read_text() == "Mine"

    await run("a.md", "b.md", is_copied=is_copied, overwrite=True)
    assert result.read_text() == results[2]


async def test_a_file_with_no_record_is_left_unless_it_is_empty(run, tmp_path):
    (tmp_path / "a.xml").write_text(f"<a>{ENGLISH[0]}</a>")
    (tmp_path / "b.xml").write_text("<a>Mine</a>")
    (tmp_path / "empty.xml").touch()
    with pytest.raises(Conflict, match="is there already"):
        await run("a.xml", "b.xml")
    await run("a.xml", "empty.xml")
    assert [(tmp_path / name).read_text() for name in ("b.xml", "empty.xml")] == ["<a>Mine</a>", f"<a>{KHMER[0]}</a>"]


async def test_an_edit_that_is_saved_during_the_run_is_kept(run, tmp_path, monkeypatch):
    translate = Jobs.translate

    def edit_and_translate(*arguments):
        (tmp_path / "b.md").write_text("Mine")
        return translate(*arguments)

    monkeypatch.setattr(Jobs, "translate", edit_and_translate)
    (tmp_path / "a.md").write_text(ENGLISH[0])
    with pytest.raises(Conflict, match="during this run"):
        await run("a.md", "b.md")
    assert (tmp_path / "b.md").read_text() == "Mine"


async def test_the_record_moves_with_a_folder_and_serves_one_file_of_it(run, tmp_path):
    (tmp_path / "a.md").write_text(ENGLISH[0])
    await run("a.md", "out/deep/a.md", root="out")
    shutil.move(tmp_path / "out", tmp_path / "moved")
    (tmp_path / "a.md").write_text(ENGLISH[1])
    await run("a.md", "moved/deep/a.md")
    assert [path.read_text() for path in (tmp_path / "moved/deep").iterdir()] == [KHMER[1]]


async def test_a_changed_string_is_translated_again_unless_a_person_wrote_its_translation(run, tmp_path):
    source, result = tmp_path / "en.json", tmp_path / "km.json"
    result.write_text(json.dumps({"theirs": "From before"}))
    keys = ["theirs", "edited", "changed"]
    source.write_text(json.dumps(dict.fromkeys(keys, ENGLISH[0]) | {"list": list(ENGLISH[:2]), "same": ENGLISH[0]}))
    await run("en.json", "km.json")
    result.write_text(json.dumps(json.loads(result.read_text()) | {"edited": "Mine", "same": "Mine too"}, indent=4))
    await run("en.json", "km.json")

    source.write_text(json.dumps(dict.fromkeys(keys, ENGLISH[1]) | {"list": list(ENGLISH[1:]), "same": ENGLISH[0]}))
    notes = " ".join((await run("en.json", "km.json", overwrite=True)).warnings)
    assert json.loads(result.read_text()) == {
        "theirs": "From before",
        "edited": "Mine",
        "changed": KHMER[1],
        "list": list(KHMER[1:]),
        "same": "Mine too",
    }
    assert [key for key in [*keys, "same"] if f"key {key} has changed" in notes] == ["theirs", "edited"]


async def test_edits_that_a_message_file_has_carried_are_not_replaced_from_another(run, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps([ENGLISH[0]]))
    (tmp_path / "old.json").write_text('["Old"]')
    await run("en.json", "km.json", own=tmp_path / "old.json")
    (tmp_path / "km.json").write_text('["Mine"]')
    for _ in range(2):
        await run("en.json", "km.json", own=tmp_path / "old.json")
    await run("en.json", "km.json", previous=tmp_path / "old.json")
    assert (tmp_path / "km.json").read_text() == '["Mine"]'


async def test_the_line_ends_that_git_changes_are_no_edit(run, tmp_path):
    (tmp_path / "a.png").write_bytes(b"One\n")
    await run("a.png", "b.png", is_copied=True)
    (tmp_path / "b.png").write_bytes(b"One\r\n")
    for content in b"Two\r\n", b"Two\n":
        (tmp_path / "a.png").write_bytes(content)
        await run("a.png", "b.png", is_copied=True)
        assert (tmp_path / "b.png").read_bytes() == content


async def test_a_copy_that_is_up_to_date_is_not_written_again(run, tmp_path):
    (tmp_path / "a.png").write_text("A picture")
    await run("a.png", "b.png", is_copied=True)
    inode = (tmp_path / "b.png").stat().st_ino
    await run("a.png", "b.png", is_copied=True)
    assert (tmp_path / "b.png").stat().st_ino == inode


async def test_a_result_in_another_language_is_neither_reused_nor_copied_over(run, tmp_path):
    source, result = tmp_path / os.fsdecode(b"caf\xe9 %41.json"), tmp_path / "out.json"
    source.write_text(json.dumps([ENGLISH[0]]))
    await run(source, result)
    assert (await run(source, result, is_copied=True, target="en")).status == "kept"
    source.write_text(json.dumps([KHMER[1]]))
    result.write_text('["Mine"]')
    with pytest.raises(Conflict, match="into km"):
        await run(source, result, source="km", target="en")


async def test_a_result_that_was_copied_into_its_app_still_follows_its_source(run, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps([ENGLISH[0]]))
    await run("en.json", "out/km.json")
    own = shutil.copy(tmp_path / "out/km.json", tmp_path / "km.json")
    (tmp_path / "en.json").write_text(json.dumps([ENGLISH[1]]))
    for _ in range(2):
        await run("en.json", "out/km.json", own=own)
        assert json.loads((tmp_path / "out/km.json").read_text()) == [KHMER[1]]


async def test_the_record_stays_out_of_what_a_build_packs(run, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "a.png").write_text("A picture")
    await run("a.png", "src/main/resources/b.png", is_copied=True)
    assert list(tmp_path.rglob(".tonle")) == [tmp_path / ".tonle"]


async def test_a_damaged_record_is_named(run, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps([ENGLISH[0]]))
    await run("en.json", "km.json")
    (record,) = tmp_path.glob(".tonle/*.origins")
    record.write_text("<<<<<<< HEAD")
    with pytest.raises(Unreadable, match=record.name):
        await run("en.json", "km.json")
