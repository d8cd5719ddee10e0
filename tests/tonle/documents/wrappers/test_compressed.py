import gzip
import io
import json

import pyarrow
import pytest
from pyarrow import parquet

from tests.tonle.documents.wrappers.passes import translated, upload
from tonle.documents import formats
from tonle.documents.wrappers.compressed import zstd
from tonle.errors import TooLarge, Unreadable
from tonle.settings import DocumentLimits
from tonle.storage.jobs.job import result_name

ROW = b'{"id": 1, "text": "The dog is old and the river is wide."}\n'
SHOUTED = b'{"id": 1, "text": "THE DOG IS OLD AND THE RIVER IS WIDE."}\n'
each_compression = pytest.mark.parametrize(("suffix", "codec"), [(".gz", gzip), (".zst", zstd)])


@each_compression
def test_every_member_is_translated_even_if_a_line_runs_across_two(tmp_path, suffix, codec):
    content = codec.compress(ROW + ROW[:20]) + codec.compress(b"") + codec.compress(ROW[20:])
    result = translated(tmp_path, f"DATA.JSONL{suffix.upper()}", content)
    assert codec.decompress(result.content) == SHOUTED * 2
    assert result.document.chosen_columns == ["text"]


@each_compression
def test_a_file_that_is_cut_anywhere_inside_a_member_is_refused(tmp_path, suffix, codec):
    member = codec.compress(ROW)
    for length in set(range(2 * len(member))) - {len(member)}:
        with pytest.raises(Unreadable, match=r"cut short|damaged"):
            translated(tmp_path, f"a.jsonl{suffix}", (member * 2)[:length])


@each_compression
def test_what_is_not_compressed_as_its_name_says_is_refused(tmp_path, suffix, codec):
    for content in (ROW, codec.compress(ROW) + ROW):
        with pytest.raises(Unreadable, match=f"take {suffix} off"):
            formats.check(upload(tmp_path, f"a.jsonl{suffix}", content))
    with pytest.raises(Unreadable, match=f"end its name with {suffix}"):
        formats.check(upload(tmp_path, "a.jsonl", codec.compress(ROW)))
    with pytest.raises(Unreadable, match="Unpack it"):
        formats.check(upload(tmp_path, f"a.tar{suffix}", codec.compress(ROW)))


@each_compression
def test_the_limit_is_on_all_that_is_unpacked(tmp_path, suffix, codec):
    name = f"a.jsonl{suffix}"
    limits = DocumentLimits(max_upload_bytes=500, max_unpacked_bytes=len(ROW) * 20)
    member = codec.compress(ROW * 10)
    assert codec.decompress(translated(tmp_path, name, member * 2, limits=limits).content) == SHOUTED * 20
    with pytest.raises(TooLarge, match="unpacks to more"):
        formats.check(upload(tmp_path, name, member * 3, limits=limits))
    with pytest.raises(TooLarge, match="unpacks to more"):
        translated(tmp_path, name, member * 3, limits=limits)


@each_compression
def test_a_binary_formats_result_is_that_of_the_file_itself(tmp_path, suffix, codec):
    sample = tmp_path / "a.parquet"
    parquet.write_table(pyarrow.Table.from_pylist([json.loads(ROW)] * 3), sample)
    plain = translated(tmp_path, sample.name, sample.read_bytes())
    result = translated(tmp_path, sample.name + suffix, codec.compress(sample.read_bytes()))
    assert plain.places and (codec.decompress(result.content), result.places) == (plain.content, plain.places)


def test_json_is_told_from_json_lines_by_its_content(tmp_path):
    def through(content, **options):
        return gzip.decompress(translated(tmp_path, "a.json.gz", gzip.compress(content), **options).content)

    assert through(ROW + b"\n" + ROW) == SHOUTED + b"\n" + SHOUTED
    assert through(ROW, columns=["text"]) == SHOUTED
    assert through(b"") == b""
    for indent in (None, 2):
        assert json.loads(through(json.dumps({"open": "Open"}, indent=indent).encode())) == {"open": "OPEN"}


def test_a_job_unpacks_once_into_its_scratch_folder(tmp_path):
    result = translated(tmp_path, "a.jsonl.gz", gzip.compress(ROW), scratch=tmp_path)
    result.document.path.unlink()
    out = io.BytesIO()
    formats.rewrite(result.document, out, lambda unit, where: unit)
    assert gzip.decompress(out.getvalue()) == ROW


def test_table_options_are_only_for_compressed_tables(tmp_path):
    with pytest.raises(Unreadable, match="Only tables"):
        formats.check(upload(tmp_path, "a.txt.gz", gzip.compress(ROW), columns=["text"]))


def test_the_language_goes_before_the_whole_suffix():
    names = ["data.jsonl.gz", "v1.2.TXT.ZST", "site.v2.zip", "report.docx", "notes"]
    expected = ["data.de.jsonl.gz", "v1.2.de.TXT.ZST", "site.v2.de.zip", "report.de.docx", "notes.de"]
    assert [result_name(name, "de") for name in names] == expected
