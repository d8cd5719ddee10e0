"""Parquet and Arrow."""

import io
import json
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.documents.tables.translating import translated
from tonle.documents.document import Document
from tonle.documents.formats import check_at_a_glance
from tonle.documents.tables.nested import batches, parquet
from tonle.errors import TooLarge, Unreadable
from tonle.settings import DocumentLimits

KINDS = ["parquet", "file", "stream"]


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(batches, "WINDOW_ROWS", 2)


def saved(folder, table, kind="parquet", **options):
    path = folder / ("a.parquet" if kind == "parquet" else "a.arrow")
    if kind == "parquet":
        pq.write_table(table, path, **options)
    else:
        new_writer = pa.ipc.new_file if kind == "file" else pa.ipc.new_stream
        with new_writer(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
            writer.write_table(table, max_chunksize=3)
    return path


def loaded(data, kind="parquet"):
    if kind == "parquet":
        return pq.read_table(io.BytesIO(data))
    return (pa.ipc.open_file if kind == "file" else pa.ipc.open_stream)(data).read_all()


def through(folder, table, kind="parquet", **options):
    return loaded(translated(saved(folder, table, kind), **options)[0], kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("string", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary("int8", "string")])
def test_all_but_the_prose_stays(tmp_path, kind, string):
    texts = ["The house is wonderful.", None, "", "The children need a school.", "The bus was late again."]
    table = pa.table(
        {
            "text": pa.array(texts, string),
            "price": pa.array([Decimal("1.50"), None, 3, 4, 5], pa.decimal128(9, 2)),
            "image": [{"bytes": b"\xff\0", "path": "a.png"}] * 4 + [None],
            "seen": pa.array(range(5), pa.timestamp("ns", "Asia/Phnom_Penh")),
            "comment": pa.array(['"It is written as JSON."'] * 5, pa.json_()),
        },
        metadata={"origin": "survey"},
    )
    path = saved(tmp_path, table, kind)
    before, after = loaded(path.read_bytes(), kind), loaded(translated(path)[0], kind)
    assert after.schema.equals(before.schema, check_metadata=True)
    assert after["text"].to_pylist() == [text and text.upper() for text in texts]
    assert after.drop_columns("text") == before.drop_columns("text")


_TEXT = st.sampled_from([None, "", "Go on.", "It is late."])
_MESSAGE = st.fixed_dictionaries({"role": st.sampled_from(["user", "tool"]), "content": _TEXT})
_ROW = st.fixed_dictionaries(
    {
        "messages": st.none() | st.lists(st.none() | _MESSAGE, max_size=3),
        "notes": st.none() | st.lists(st.none() | st.lists(_TEXT, max_size=2), max_size=2),
        "titles": st.none() | st.lists(_TEXT, max_size=2),
        "titles_de": st.none() | st.lists(_TEXT, max_size=2),
    }
)
_SCHEMA = pa.schema(
    {
        "messages": pa.large_list(pa.struct({"role": pa.string(), "content": pa.string()})),
        "notes": pa.list_(pa.list_(pa.string())),
        "titles": pa.list_(pa.string()),
        "titles_de": pa.list_(pa.string()),
    }
)


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


@settings(max_examples=40, derandomize=True, deadline=None)
@given(rows=st.lists(_ROW, max_size=6), kind=st.sampled_from(KINDS), beside=st.booleans())
def test_nested_columns_are_translated_as_in_json_lines(tmp_path_factory, rows, kind, beside):
    folder = tmp_path_factory.mktemp("nested")
    message = {"role": "user", "content": "Hello there."}
    rows = [*rows, {"messages": [message], "notes": [["Read it."]], "titles": ["A title."], "titles_de": None}]
    options = {"columns": ["messages.content", "notes", "titles"], "beside": beside, "confidence": True}
    lines, _ = translated(folder / "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows), **options)
    result = through(folder, pa.Table.from_pylist(rows, _SCHEMA), kind, **options).to_pylist()
    expected = [json.loads(line) for line in lines.splitlines()]
    for row, line in zip(result, expected, strict=True):
        if beside and "notes_de" not in line:  # a line gets no copy of a list with no strings
            del row["notes_de"]
        assert without_nulls(row) == without_nulls(line)


@pytest.mark.parametrize("kind", KINDS)
def test_the_keys_of_a_map_are_columns(tmp_path, kind):
    rows = [None, [("sku", "ab"), ("title", "A red hat")], [("title", "A cap"), ("title_de", "Eine Kappe")], []]
    table = pa.table({"about": pa.array(rows, pa.map_(pa.string(), pa.string()))})
    filled = [None, [*rows[1], ("title_de", "A RED HAT")], rows[2], []]
    assert through(tmp_path, table, kind)["about"].to_pylist() == filled
    assert through(tmp_path, table.slice(0, 2), kind, beside=True)["about"].to_pylist() == filled[:2]
    assert through(tmp_path, table, kind, columns=["about.sku"])["about"][1].as_py()[0] == ("sku", "AB")


@pytest.mark.parametrize("kind", ["file", "stream"])
def test_structs_inside_maps_and_lists_of_fixed_size(tmp_path, kind):
    item = pa.struct({"text": pa.string(), "n": pa.int8()})
    hat, shouted = {"text": "A hat.", "n": 1}, {"text": "A HAT.", "n": 1}
    pairs = pa.array([None, [hat, None]] * 3, pa.list_(item, 2))
    by_key = pa.array([[("a", hat), ("b", hat)], None] * 3, pa.map_(pa.string(), item))
    result = through(tmp_path, pa.table({"pair": pairs, "by": by_key}), kind, columns=["pair.text", "by.b.text"])
    assert result.to_pydict() == {"pair": [None, [shouted, None]] * 3, "by": [[("a", hat), ("b", shouted)], None] * 3}


def test_a_partner_with_only_nulls_gets_a_type(tmp_path):
    table = pa.table({"text": ["Go on.", None], "text_de": [None, None], "notes": [["Stop it."], None]})
    result = through(tmp_path, table.append_column("notes_de", pa.nulls(2)))
    assert result.select(["text_de", "notes_de"]).to_pylist()[0] == {"text_de": "GO ON.", "notes_de": ["STOP IT."]}


@pytest.mark.parametrize("kind", KINDS)
def test_categories_are_labels_unless_asked_for_and_keep_their_order(tmp_path, kind):
    scale = ["not at all", "hardly ever", "very much so"]
    table = pa.table({"reply": pa.DictionaryArray.from_arrays([2, 0, None, 2, 0], scale, ordered=True)})
    assert through(tmp_path, table, kind)["reply"].to_pylist() == table["reply"].to_pylist()
    result = through(tmp_path, table, kind, columns=["reply"], numbered=True)["reply"].combine_chunks()
    assert result.dictionary.to_pylist() == ["NOT AT ALL1", "HARDLY EVER2", "VERY MUCH SO3"]
    assert result.indices.to_pylist() == [2, 0, None, 2, 0]


def test_notes_describe_new_columns(tmp_path):
    string, label = {"dtype": "string", "_type": "Value"}, {"names": ["bad", "good"], "_type": "ClassLabel"}
    features = {"turns": [{"text": string, "label": label}]}
    described = [{"name": "key", "field_name": "key"}, {"name": "turns", "field_name": "turns"}]
    notes = {
        "huggingface": json.dumps({"info": {"features": features}}),
        "pandas": json.dumps({"index_columns": ["key"], "columns": described}),
        "org.apache.spark.sql.parquet.row.metadata": "{}",
    }
    table = pa.table({"turns": [[{"text": "Go on.", "label": 1}]], "key": ["the first of all"]}, metadata=notes)
    after = through(tmp_path, table, beside=True, confidence=True).schema.metadata
    assert set(after) == {b"huggingface", b"pandas"}
    assert [column["name"] for column in json.loads(after[b"pandas"])["columns"]] == ["turns", "key", "confidence"]
    assert json.loads(after[b"huggingface"])["info"]["features"] == {
        "turns": [{"text": string, "text_de": string, "label": label}],
        "key": string,
        "confidence": {"dtype": "float64", "_type": "Value"},
    }


@pytest.mark.parametrize("time", [pa.scalar(datetime(9999, 12, 31), "timestamp[us]"), pa.scalar(1, "timestamp[ns]")])
def test_parquet_is_stored_as_it_was(tmp_path, time):
    table = pa.table({"text": ["Go on."] * 3, "at": [time] * 3, "price": [Decimal("1.5")] * 3})
    options = {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True, "store_schema": False}
    path = saved(tmp_path, table, compression={"text": "zstd", "at": "gzip"}, row_group_size=2, **options)
    result = pq.ParquetFile(io.BytesIO(translated(path)[0]), coerce_int96_timestamp_unit=time.type.unit)
    assert result.schema == pq.ParquetFile(path).schema
    assert result.read()["at"] == table["at"]
    codecs = [column["compression"] for column in result.metadata.row_group(1).to_dict()["columns"]]
    assert codecs == ["ZSTD", "GZIP", "UNCOMPRESSED"]


def test_a_huge_row_group_is_written_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES_A_COLUMN", 1)
    texts = [f"Go to {number}." for number in range(5)]
    result = pq.ParquetFile(io.BytesIO(translated(saved(tmp_path, pa.table({"text": texts})))[0]))
    assert (result.num_row_groups, result.read()["text"].to_pylist()) == (3, [text.upper() for text in texts])


@pytest.mark.parametrize("kind", ["file", "stream"])
@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_arrow_with_nothing_to_translate_comes_back_byte_for_byte(tmp_path, kind, codec):
    path = saved(tmp_path, pa.table({"n": range(7)}), kind, compression=codec)
    assert translated(path)[0] == path.read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_shard_with_no_rows_gets_the_schema_of_the_others(tmp_path, kind):
    table = pa.table({"messages": [[{"role": "user", "content": [{"type": "text", "text": "Go on."}]}]]})
    options = {"columns": ["messages.content"], "optional_columns": True, "beside": True, "confidence": True}
    assert (
        through(tmp_path, table.slice(0, 0), kind, **options).schema == through(tmp_path, table, kind, **options).schema
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data.replace(b"Go on", b"Go \xff\xff")],
)
def test_a_damaged_file_is_refused(tmp_path, kind, damage):
    path = saved(tmp_path, pa.table({"text": ["Go on."]}), kind, compression=None)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(Unreadable, match="is damaged"):
        translated(path)


def test_parquet_that_is_cut_short_is_refused_before_it_is_parsed(tmp_path):
    path = saved(tmp_path, pa.table({"text": ["Go on."]}))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(Unreadable, match="cut short"):
        check_at_a_glance(Document(path, path.name, "de"))


def test_a_damaged_length_is_not_taken_for_a_lack_of_memory(tmp_path):
    path = saved(tmp_path, pa.table({"number": range(3)}), "stream")
    body_length = (3 * 8).to_bytes(8, "little")
    path.write_bytes(path.read_bytes().replace(body_length, (2**60).to_bytes(8, "little")))
    with pytest.raises(Unreadable, match="is damaged"):
        translated(path)


def test_streams_that_are_joined_are_refused(tmp_path):
    path = saved(tmp_path, pa.table({"text": ["Go on."]}), "stream")
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(Unreadable, match="after the end"):
        translated(path)


def test_an_encrypted_file_is_refused(tmp_path):
    path = saved(tmp_path, pa.table({"text": ["Go on."]}))
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PARE"))
    with pytest.raises(Unreadable, match="is encrypted"):
        translated(path)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("string", [pa.binary(), pa.dictionary("int8", "string")])
def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path, kind, string):
    path = saved(tmp_path, pa.table({"text": pa.array(["a" * 5000] * 30, string)}), kind, compression="zstd")
    with pytest.raises(TooLarge, match="unpacks to more"):
        translated(path, limits=DocumentLimits(max_unpacked_bytes=100_000))


def test_strings_that_cannot_be_reached_are_named(tmp_path):
    table = pa.table({"text": ["Go on."], "notes": pa.array([["Stop it."]], pa.list_view(pa.string()))})
    assert "'notes'" in next(iter(translated(saved(tmp_path, table, "file"))[1].warnings))


@pytest.mark.parametrize("kind", KINDS)
def test_bytes_are_text_in_a_file_that_has_no_strings(tmp_path, kind):
    def table(text):
        images = [b"It starts as text."] * 3 + [b"\xff"]
        return pa.table({"text": [text, None] * 2, "replies": [[{"body": [text]}], None] * 2, "content": images})

    assert through(tmp_path, table("The café is old.".encode()), kind) == table("THE CAFÉ IS OLD.".encode())


def test_bytes_beside_strings_are_named_and_can_be_asked_for(tmp_path):
    table = pa.table({"text": ["Go on."], "raw": [b"The bus is late."], "hash": [b"a1"]})
    result, document = translated(saved(tmp_path, table))
    assert loaded(result)["raw"] == table["raw"]
    assert "binary: 'raw'. " in " ".join(document.warnings)
    assert through(tmp_path, table, columns=["raw"], beside=True)["raw_de"].to_pylist() == [b"THE BUS IS LATE."]
