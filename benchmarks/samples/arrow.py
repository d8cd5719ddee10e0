"""Conversations of two messages, as a stream in batches of a thousand, which is how `datasets` writes them."""

from pathlib import Path

import pyarrow as pa


def make(path: Path, sentences: list[str]) -> None:
    roles = ("user", "assistant")
    messages = [{"role": roles[number % 2], "content": sentence} for number, sentence in enumerate(sentences)]
    table = pa.table({"messages": [messages[start : start + 2] for start in range(0, len(messages), 2)]})
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=1000)
