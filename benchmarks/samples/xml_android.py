"""Android strings, each under a comment."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    escapes = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\""})
    texts = (escape(sentence, quote=False).translate(escapes) for sentence in sentences)
    body = "".join(
        f'    <!-- Screen {number} -->\n    <string name="message{number}">{text}</string>\n'
        for number, text in enumerate(texts)
    )
    path.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n<resources>\n{body}</resources>\n', "utf-8")
