"""A manual: headings, wrapped paragraphs with emphasis and links, lists, quotes and code."""

from pathlib import Path
from textwrap import fill


def make(path: Path, sentences: list[str]) -> None:
    blocks = ["---\nlayout: page\n---"]
    for number, sentence in enumerate(sentences):
        first, _, rest = sentence.partition(" ")
        blocks.append(
            [
                f"## {sentence}",
                fill(f"**{first}** {rest}", 60),
                fill(sentence, 60, initial_indent="- ", subsequent_indent="  "),
                fill(f"[{first}](page-{number}.md) {rest}", 60, initial_indent="> ", subsequent_indent="> "),
                f"{sentence}\n\n```sh\nmake step-{number}\n```",
            ][number % 5]
        )
    path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
