"""The time of each route and command that the other benchmarks leave out, on the full-shape stand-in."""

import argparse
import itertools
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import samples
from benchmarks.report import machine, publish, table
from tests.harness.processes import Server, tonle
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tests.standin.widen import widen

TEXTS = [english for english, _ in pairs() if "X1" not in english]
_LISTINGS = (
    *("/v1/jobs", "/v1/glossaries", "/v3/glossaries", "/v1/memories", "/v1/models", "/v1/languages"),
    *("/health/ready", "/metrics", "/"),
)


def medians(calls: dict[str, Callable[[int], object]], rounds: int) -> dict[str, float]:
    """In ms. The calls take turns, and each gets the round's number."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for number, (name, call) in itertools.product(range(rounds), calls.items()):
        started = time.perf_counter()
        call(number)
        seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) * 1000 for name, times in seconds.items()}


def routes(server: Server, threaded: Server, pdf: bytes) -> list[tuple[str, str, str]]:
    def post(path: str, **request: object) -> dict:
        return server.http.post(path, **request).raise_for_status().json()

    chance = random.Random(0)
    words = sorted({word for text in TEXTS for word in text.lower().split() if word.isalpha()})
    # Each begins with a word of the sentences, so the search has work to do, but none changes a translation.
    terms = {f"{chance.choice(words)} term{number}": "ពាក្យ" for number in range(10_000)}
    stored, inline = post("/v1/glossaries", json={"entries": terms})["id"], json.dumps(terms)
    memory = post("/v1/memories", json={"entries": terms, "source": "en", "target": "km"})["id"]
    own = {"target": "km", "cache": False}

    def translating(texts: Callable[[int], list[str]]) -> dict[str, Callable[[int], object]]:
        def with_inline(n: int) -> object:
            return post("/v1/translate", content=f'{json.dumps(own | {"text": texts(n)})[:-1]}, "glossary": {inline}}}')

        def tagged(n: int) -> list[str]:
            return [
                " ".join(f"<b>{word}</b>" if i == 1 else word for i, word in enumerate(text.split()))
                for text in texts(n)
            ]

        return {
            "/v1/translate": lambda n: post("/v1/translate", json=own | {"text": texts(n)}),
            "on a server with `--threads 2`": lambda n: threaded.translate(texts(n), "km", cache=False),
            "with a stored glossary of 10,000 terms": lambda n: post(
                "/v1/translate", json=own | {"text": texts(n), "glossary": stored}
            ),
            "with those terms inline": with_inline,
            "with a memory of 10,000 entries": lambda n: post(
                "/v1/translate", json=own | {"text": texts(n), "memory": memory}
            ),
            "with `segments`": lambda n: post("/v1/translate", json=own | {"text": texts(n), "segments": True}),
            "as Markdown": lambda n: post("/v1/translate", json=own | {"text": texts(n), "format": "markdown"}),
            "as HTML, with a tag in each sentence": lambda n: post(
                "/v1/translate", json=own | {"text": tagged(n), "format": "html"}
            ),
            "LibreTranslate's /translate": lambda n: post(
                "/translate", json={"q": texts(n), "source": "en", "target": "km"}
            ),
            "DeepL's /v2/translate": lambda n: post("/v2/translate", json={"text": texts(n), "target_lang": "KM"}),
            "/v1/detect": lambda n: post("/v1/detect", json={"text": texts(n)}),
        }

    singly = translating(lambda n: [TEXTS[n * 9]])
    singly["netra-nmt's /api/translate"] = lambda n: post("/api/translate", json={"text": TEXTS[n * 9], "mode": "beam"})
    one = medians(singly, 60)
    many = medians(translating(lambda n: TEXTS[n : n + 100]), 7)
    table_of_terms = "en,km\n" + "".join(f"{term},{translation}\n" for term, translation in terms.items())
    others = {
        "A job of one sentence, from upload to result": lambda n: server.result(
            server.upload("a.txt", TEXTS[n].encode(), "km").json()["id"]
        ),
        "The same as a PDF": lambda _: server.result(server.upload("a.pdf", pdf, "km").json()["id"]),
        "A preview of a table of 10,000 rows": lambda n: post(
            "/v1/previews", files={"file": ("a.csv", f"{table_of_terms}a{n},b")}, data={"target": "km"}
        ),
        "Storing a glossary of 10,000 terms from CSV": lambda n: post(
            "/v1/glossaries",
            files={"file": ("a.csv", f"{table_of_terms}a{n},b")},
            data={"source": "en", "target": "km"},
        ),
    }
    others |= {f"GET {path}": lambda _, path=path: server.http.get(path).raise_for_status() for path in _LISTINGS}
    rows = [(name, f"{ms:.1f}", f"{many[name]:.0f}" if name in many else "") for name, ms in one.items()]
    return rows + [(name, f"{ms:.1f}", "") for name, ms in medians(others, 9).items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs"))
    out = parser.parse_args().out
    with tempfile.TemporaryDirectory() as folder:
        release, model, lines = Path(folder, "release"), Path(folder, "model"), Path(folder, "lines.txt")
        widen(RELEASE, release)
        lines.write_text(TEXTS[0])
        commands = medians({"`tonle convert`": lambda _: tonle("convert", release, "--out", model, check=True)}, 1)
        with (
            Server("--model", model, "--cache-bytes", 0) as server,
            Server("--model", model, "--threads", 2) as threaded,
        ):
            rows = routes(server, threaded, samples.write("pdf", Path(folder), TEXTS[:1]).read_bytes())
            calls = {
                "`tonle --help`": ["--help"],
                "`tonle keys list`": ["keys", "list", "--data", folder],
                "`tonle translate`, one sentence": ["translate", lines, "--to", "km", "--model", model],
                "The same with `--url`": ["translate", lines, "--to", "km", "--url", server.url],
                "`tonle eval`, one sentence": ["eval", lines, lines, "--to", "km", "--model", model],
            }
            commands |= medians(
                {name: lambda _, call=call: tonle(*call, check=True) for name, call in calls.items()}, 3
            )
    rows += [(name, f"{ms:.0f}", "") for name, ms in commands.items()]
    heading = f"Median ms on the full-shape stand-in, English to Khmer, beam 5, with the cache off, on {machine()}."
    publish(out / "benchmarks.md", "routes", f"{heading}\n\n{table(['Call', 'One', '100 sentences'], rows)}")


if __name__ == "__main__":
    main()
