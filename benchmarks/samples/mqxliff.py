"""A memoQ file, with an inline code in each unit."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    parts = (escape(sentence).partition(" ") for sentence in sentences)
    units = "".join(
        f'<trans-unit id="{number}" mq:status="NotStarted"><source xml:space="preserve"><bpt id="1">{{}}</bpt>{first}'
        f'<ept id="1">{{}}</ept> {rest}</source><target xml:space="preserve"/></trans-unit>\n'
        for number, (first, _, rest) in enumerate(parts)
    )
    path.write_text(
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" version="1.2">\n'
        f'<file original="a.docx" datatype="x-docx" source-language="en"><body>\n{units}</body></file>\n</xliff>\n',
        "utf-8",
    )
