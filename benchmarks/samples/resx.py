""".NET strings, laid out as Visual Studio saves them."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    body = "".join(
        f'  <data name="Message{number}" xml:space="preserve">\n'
        f"    <value>{escape(sentence, quote=False)}</value>\n  </data>\n"
        for number, sentence in enumerate(sentences)
    )
    path.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n<root>\n{body}</root>\n', "utf-8")
