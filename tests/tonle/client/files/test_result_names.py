from pathlib import Path

from tonle.client.files.result_names import check_result_name
from tonle.errors import BadRequest

FALSE = "pdf:txt docx:pdf docx:doc csv:xlsx csv:tsv srt:vtt md:html txt:docx json:jsonl jsonl:parquet po:mo"
FALSE += " jsonl.gz:jsonl jsonl:jsonl.gz jsonl.gz:jsonl.zst jsonl.gz:csv.gz csv:gz csv:csv.bz2"
HARMLESS = "md:txt txt:csv pot:po xlf:xliff xlf:xml arb:json html:htm jsonl:json pdf:docx docx:DOCX docx:de docx:zip"
HARMLESS += " jsonl.gz:json.gz jsonl.gz:gz jsonl.gz:part"


def test_only_a_name_that_says_something_false_is_refused():
    def is_refused(pair):
        own, wanted = pair.split(":")
        try:
            check_result_name(f"a.{own}", Path(f"b.{wanted}"))
        except BadRequest:
            return True
        return False

    assert list(filter(is_refused, f"{FALSE} {HARMLESS}".split())) == FALSE.split()
