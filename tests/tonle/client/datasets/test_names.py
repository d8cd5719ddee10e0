from pathlib import PurePath

import pytest

from tonle.client.datasets.names import languages_in, series_of
from tonle.client.files.planning import plan


@pytest.mark.parametrize(
    ("one", "other", "is_same_series", "is_same_language"),
    [
        ("data/train-00000-of-00002.parquet", "data/test-00001-of-00009.parquet", True, True),
        ("region=eu/part-0-0de1c2af-1b2c.parquet", "region=us/part-7-9f00ab12-ca77.parquet", True, True),
        ("lang=en/0.parquet", "lang=fr/0.parquet", True, False),
        ("eng_Latn/train.jsonl", "fra_Latn/train.jsonl", False, False),
        ("english.csv", "french.csv", False, False),
        ("orders.csv", "reviews.csv", False, True),
    ],
)
def test_paths_tell_series_and_languages(one, other, is_same_series, is_same_language):
    paths = (PurePath(one), PurePath(other))
    assert len(set(map(series_of, paths))) == (1 if is_same_series else 2)
    assert len(set(map(languages_in, paths))) == (1 if is_same_language else 2)


def test_a_download_from_the_hub_is_read_through_its_links_but_no_other(tmp_path):
    repository = tmp_path / "datasets--a--b"
    snapshot = repository / "snapshots/1"
    snapshot.mkdir(parents=True)
    (repository / "blobs").mkdir()
    for name, content in (("a.jsonl", repository / "blobs/1"), ("b.jsonl", repository / "other")):
        content.touch()
        (snapshot / name).symlink_to(content)
    assert [each.file.name for each in plan([snapshot], str(tmp_path / "out"), "km")] == ["a.jsonl"]
