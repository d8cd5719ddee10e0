"""Plural messages, each with two of the sentences as its forms."""

import plistlib
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "NSStringFormatValueTypeKey": "d"}
    messages = {}
    for start in range(0, len(sentences), 2):
        forms = dict(zip(("other", "one"), sentences[start : start + 2], strict=False))
        messages[f"message{start}"] = {"NSStringLocalizedFormatKey": "%#@count@", "count": rule | forms}
    path.write_bytes(plistlib.dumps(messages, sort_keys=False))
