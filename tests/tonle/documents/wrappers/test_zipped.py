import gzip
import io
import json
import stat
import struct
import zlib
from contextlib import suppress
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import samples
from tests.tonle.documents.wrappers.passes import translated, upload
from tonle.client.files.planning import plan
from tonle.documents import formats
from tonle.errors import TooLarge, Unreadable
from tonle.settings import DocumentLimits

TEXT = b"The dog is old.\n"
ROW = b'{"id": 1, "text": "The dog is old.", "note": "The river is wide."}\n'


def entry(name, **fields):
    info = ZipInfo(name, (2020, 2, 3, 4, 5, 6))
    info.compress_type = ZIP_DEFLATED
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def link(name):
    return entry(name, external_attr=(stat.S_IFLNK | 0o777) << 16)


def zipped(files, comment=b""):
    out = io.BytesIO()
    with ZipFile(out, "w") as archive:
        archive.comment = comment
        for name, content in files.items():
            archive.writestr(entry(name) if isinstance(name, str) else name, content)
    return out.getvalue()


def unzipped(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_all_but_the_text_stays_as_it_was(tmp_path):
    unix_time = struct.pack("<HHBI", 0x5455, 5, 1, 1_600_000_001)
    files = {
        entry("z.txt", comment=b"first", extra=unix_time, external_attr=0o100755 << 16): TEXT,
        entry("empty/"): b"",
        entry("a/####.md", compress_type=ZIP_STORED): TEXT,
        entry("a/ឆ្កែ.txt"): TEXT,
        entry("a/photo.png", compress_type=ZIP_BZIP2): b"\x89PNG",
        link("a/latest.txt"): b"../z.txt",
    }
    content = zipped(files, b"All of it").replace(b"####", "表紙".encode("shift_jis"))
    result = translated(tmp_path, "a.zip", content)

    def records(content):
        fields = ["orig_filename", "flag_bits", "date_time", "comment", "extra", "external_attr", "compress_type"]
        archive = ZipFile(io.BytesIO(content))
        return archive.comment, [[getattr(info, field) for field in fields] for info in archive.infolist()]

    assert records(result.content) == records(content)
    shouted = TEXT.upper()
    assert list(unzipped(result.content).values()) == [shouted, b"", shouted, shouted, b"\x89PNG", b"../z.txt"]
    assert result.places[0].startswith("z.txt, ") and result.places[2].startswith("a/ឆ្កែ.txt, ")
    assert not result.document.warnings


def test_the_rules_of_folders_say_what_is_copied(tmp_path):
    silent = ["__MACOSX/a/._guide.md", "a/~$report.docx", "a/photo.png"]
    named = ["LICENSE.txt", "a/robots.txt", "a/old.doc", "a/inner.zip", "node_modules/x/README.md", "a/b.tar.gz"]
    files = dict.fromkeys([*silent, *named, "a/guide.md"], TEXT)
    result = translated(tmp_path, "a.zip", zipped(files))
    assert unzipped(result.content) == files | {"a/guide.md": TEXT.upper()}
    assert [name for name in files if name in " ".join(result.document.warnings)] == named


def test_an_apps_messages_are_added_or_completed_and_other_languages_stay(tmp_path):
    files = {
        "package.json": b'{"name": "An app"}',
        "locales/en.json": b'{"open": "Open", "close": "Close"}',
        "locales/fr.json": b'{"open": "Ouvrir"}',
        "locales/de.json": b'{"open": "Auf"}',
        "res/values/strings.xml": b'<resources><string name="a">Open</string></resources>',
    }
    assert unzipped(translated(tmp_path, "a.zip", zipped(files)).content) == files | {
        "locales/de.json": b'{"open": "Auf", "close": "CLOSE"}',
        "res/values-de/strings.xml": b'<resources><string name="a">OPEN</string></resources>',
    }


def test_links_between_pages_keep_their_headings(tmp_path):
    files = {
        "mkdocs.yml": b"markdown_extensions: [attr_list]",
        "docs/a.md": b"[Go](b.md#the-dog)",
        "docs/b.md": b"# The dog",
    }
    assert b"#the-dog" in unzipped(translated(tmp_path, "a.zip", zipped(files)).content)["docs/b.md"]


def test_entries_that_cannot_be_read_are_copied_and_named(tmp_path):
    files = {
        entry("crc.txt", compress_type=ZIP_STORED): b"The cat is old.\n",
        entry("crc.png", compress_type=ZIP_STORED): b"The cat is a picture",
        "late.srt": b"1\n00:00:01,000 --> 00:00:02,000\nThe dog is old.\n\n" * 2000 + b"\0\xff",
        "late.jsonl": ROW * 3 + b"{oops\n",
        "cut.txt.gz": gzip.compress(TEXT)[:-3],
        "report.docx": b"PK\x03\x04",
        entry("bzip2.txt", compress_type=ZIP_BZIP2): TEXT,
        "good.txt": TEXT,
    }
    result = translated(tmp_path, "a.zip", zipped(files).replace(b"The cat", b"The rat"))
    assert len(result.places) == 1  # so nothing of the others is charged
    archive = ZipFile(io.BytesIO(result.content))
    assert archive.read("good.txt") == TEXT.upper()
    assert {warning.split()[0] for warning in result.document.warnings} == set(archive.namelist()) - {"good.txt"}
    with pytest.raises(BadZipFile):
        archive.read("crc.txt")
    assert list(unzipped(result.content.replace(b"The rat", b"The cat")).values())[:-1] == list(files.values())[:-1]


def test_a_zip_fails_if_none_of_its_files_can_be_read(tmp_path):
    with pytest.raises(Unreadable, match=r"No file in a\.zip .* has no column 'txet'"):
        translated(tmp_path, "a.zip", zipped({"a.jsonl": ROW, "a.png": b""}), columns=["txet"])


def test_table_options_reach_only_tables(tmp_path):
    workbook = samples.write("xlsx", tmp_path, ["The boat is small."]).read_bytes()
    files = {"a.jsonl": ROW, "b.jsonl.gz": gzip.compress(ROW), "c.txt": TEXT, "d.xlsx": workbook}
    result = translated(tmp_path, "a.zip", zipped(files), columns=["note"])
    found = unzipped(result.content)
    expected = ROW.replace(b"The river is wide", b"THE RIVER IS WIDE")
    assert (found["a.jsonl"], gzip.decompress(found["b.jsonl.gz"]), found["c.txt"]) == (
        expected,
        expected,
        TEXT.upper(),
    )
    assert b"THE BOAT" in b"".join(unzipped(found["d.xlsx"]).values())
    assert result.document.chosen_columns == ["note"]


def test_only_data_gets_confidences(tmp_path):
    files = {"a.jsonl": ROW, "b.txt": TEXT, "c.xlsx": samples.write("xlsx", tmp_path, ["A dog."]).read_bytes()}
    result = translated(tmp_path, "a.zip", zipped(files), confidence=True)
    assert b"confidence" in unzipped(result.content)["a.jsonl"]
    assert "copied" not in " ".join(result.document.warnings)


def test_what_people_wrote_is_not_marked_for_review_after_another_file(tmp_path):
    document = upload(tmp_path, "a.zip", zipped({"a.txt": TEXT, "b.po": b'msgid "Open it"\nmsgstr ""\n'}))

    def translate(unit, where):
        document.confidences.note(1, is_by_people=where.startswith("b.po"))
        return ["Auf"]

    out = io.BytesIO()
    formats.rewrite(document, out, translate)
    catalogue = unzipped(out.getvalue())["b.po"]
    assert b"Auf" in catalogue
    assert b"fuzzy" not in catalogue


def test_an_entrys_warnings_name_it(tmp_path):
    result = translated(tmp_path, "a.zip", zipped({"data/ids.csv": b"id\n1\n", "a.txt": TEXT}))
    assert [warning.split()[0] for warning in result.document.warnings] == ["data/ids.csv:"]
    assert result.document.warnings.codes == ["part_not_translated"]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [(".txt", TEXT * 2500), (".txt.gz", gzip.compress(TEXT * 2500)), (".docx", zipped({"a.xml": TEXT * 2500}))],
    ids=["plain", "compressed", "document"],
)
def test_the_limit_is_on_all_entries_together_and_what_is_in_them(tmp_path, suffix, content):
    files = {f"{number}{suffix}": content for number in range(2)}
    with pytest.raises(TooLarge, match=r"a\.zip unpacks to more than"):
        translated(tmp_path, "a.zip", zipped(files), limits=DocumentLimits(max_unpacked_bytes=60_000))


def _second_name(name):
    data = struct.pack("<BI", 1, zlib.crc32(b"a.txt")) + name
    return entry("a.txt", extra=struct.pack("<HH", 0x7075, len(data)) + data)


@pytest.mark.parametrize(
    "files",
    [
        *({name: TEXT} for name in ("../a.txt", "b/../../a.txt", "..\\a.txt", "/a.txt", "C:/a.txt", ".. /a.txt")),
        {_second_name(b"../a.txt"): TEXT},
        {link("a.txt"): b"../b"},
        {link("a.txt"): b"/b"},
        {link("b/c"): b"..", link("a.txt"): b"b/c/.."},
        {link("b"): b".", "B/a.txt": TEXT},
    ],
)
def test_a_zip_that_would_reach_outside_its_folder_is_refused_by_name(tmp_path, files):
    with pytest.raises(Unreadable, match=r"a\.txt .* Make the ZIP again without it"):
        formats.check(upload(tmp_path, "a.zip", zipped(files)))


def test_odd_names_are_kept_and_never_reach_the_disk(tmp_path):
    files = {"/": b"", "./a..b.txt": TEXT, "x\\y.txt": TEXT, "n" * 300 + ".txt": TEXT, "\x1b[2J.txt": TEXT}
    result = translated(tmp_path, "a.zip", zipped(files), scratch=tmp_path)
    assert unzipped(result.content) == {name: content.upper() for name, content in files.items()}
    assert not list(tmp_path.rglob("*.txt"))
    assert "\x1b" not in "".join(result.places)


def test_a_document_is_not_taken_for_a_zip_of_files(tmp_path):
    with pytest.raises(Unreadable, match="real extension"):
        formats.check(upload(tmp_path, "a.zip", samples.write("docx", tmp_path, ["A dog."]).read_bytes()))


SOUND = zipped({"a.txt": TEXT, "b/": b"", "b/c.png": TEXT, entry("d.txt", compress_type=ZIP_STORED): TEXT})


@settings(max_examples=30)
@given(st.integers(0, len(SOUND) - 1), st.binary(min_size=1, max_size=4))
def test_damage_anywhere_gives_a_zip_or_a_refusal(tmp_path_factory, place, damage):
    content = SOUND[:place] + damage + SOUND[place + len(damage) :]
    with suppress(Unreadable, TooLarge):
        result = translated(tmp_path_factory.mktemp("zip"), "a.zip", content)
        assert ZipFile(io.BytesIO(result.content)).namelist() == ZipFile(io.BytesIO(content)).namelist()


def test_in_a_folder_shards_are_translated_and_downloads_stay(tmp_path):
    shards = ["data/0.jsonl.gz", "data/1.json.zst"]
    others = ["data/all.zip", "LICENSE.txt.gz", "downloads/a.csv.gz", "site/files/a.csv.gz", "app/a.txt.gz"]
    for name in (*shards, *others, "site/index.html", "app/package.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    planned = [each.file for each in plan([tmp_path], None, "de") if not each.is_copied]
    assert planned == [tmp_path / name for name in (*shards, "site/index.html")]


def test_a_table_with_a_log_is_refused(tmp_path):
    with pytest.raises(Unreadable, match=r"a\.zip/t is a table of Delta Lake"):
        translated(tmp_path, "a.zip", zipped({"t/_delta_log/0.json": b"{}", "t/a.jsonl": ROW}))


def test_a_dataset_comes_out_loadable(tmp_path):
    stale = {"t/.a.jsonl.crc": b"crc", "t/_metadata": b"", "t/_temporary/0/a.jsonl": ROW}
    info = b'{"description": "The dog is old.", "features": {}}'
    files = {"t/a.jsonl": ROW, "t/dataset_info.json": info, **stale}
    found = unzipped(translated(tmp_path, "a.zip", zipped(files), beside=True).content)
    assert list(found) == ["t/a.jsonl", "t/dataset_info.json"]
    assert json.loads(found["t/dataset_info.json"]) == {"description": "The dog is old."}
