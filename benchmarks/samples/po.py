"""A catalogue with references and contexts, and no translations."""

import json
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    entries = (
        f'#: views.py:{number}\nmsgctxt "page {number}"\nmsgid {json.dumps(sentence, ensure_ascii=False)}\nmsgstr ""\n'
        for number, sentence in enumerate(sentences, 1)
    )
    path.write_text("\n".join(['msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n', *entries]), "utf-8")
