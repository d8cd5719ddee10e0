"""A page of a Docusaurus site: an import, admonitions, tabs with indented children, and expressions."""

from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    blocks = ["import Tabs from '@theme/Tabs';"]
    for number, sentence in enumerate(sentences):
        blocks.append(
            [
                sentence,
                f":::note\n{sentence}\n:::",
                f'<Tabs groupId={{{number}}}>\n  <TabItem value="a">\n    {sentence}\n  </TabItem>\n</Tabs>',
                f"- {sentence} {{/* step {number} */}}",
                f"{sentence}\n\n```sh\nmake step-{number}\n```",
            ][number % 5]
        )
    path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
