"""Everyday inputs that a bare model gets wrong, English to German with t5-small. Expectations are model-labelled."""

import json
import re
from pathlib import Path

import pytest

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


def edges(text):
    return [(line[: len(line) - len(line.lstrip())], line[len(line.rstrip()) :]) for line in text.split("\n")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(german, case):
    text = case["text"]
    (result,) = german.translate([text], "de", **{key: case[key] for key in ("format", "glossary") if key in case})
    assert "⁇" not in result
    assert "format" in case or edges(result) == edges(text)
    assert [result.count(kept) for kept in case.get("keep", [])] == [text.count(kept) for kept in case.get("keep", [])]
    assert [pattern for pattern in case.get("has", []) if not re.search(pattern, result)] == [], result
    assert result == text or not case.get("same")
    assert len(result) <= case.get("most", len(result))
