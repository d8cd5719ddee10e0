"""A Phrase file, with a pair of codes in each unit's text."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    parts = (escape(sentence).partition(" ") for sentence in sentences)
    units = "".join(
        f'<trans-unit id="{number}" m:confirmed="0" m:locked="false">'
        f"<source>{{b&gt;{first}&lt;b}} {rest}</source><target/></trans-unit>\n"
        for number, (first, _, rest) in enumerate(parts)
    )
    path.write_text(
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:m="http://www.memsource.com/mxlf/2.0" '
        'version="1.2">\n<file original="a.docx" datatype="x-undefined" source-language="en">'
        f"<body>\n{units}</body></file>\n</xliff>\n",
        "utf-8",
    )
