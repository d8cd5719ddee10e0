"""Gives an input to its parser as Tonle would, and raises unless the outcome is a sound result or a refusal."""

import io
import random
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack

from benchmarks.fuzz.translator import scramble
from tests.tonle.pipeline.fakes import Fake, vandal
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.xml import rewrite_xml
from tonle.encoding import decode
from tonle.errors import TonleError
from tonle.glossary.importing import read_text
from tonle.glossary.matching import Glossary
from tonle.pipeline.rewriting import rewrite_plain, rewritten, units_of
from tonle.text.units.passes import recording, replaying
from tonle.text.units.unit import Tag, Unit
from tonle.warning_list import WarningList

_REQUESTS = {
    ".request-text": rewrite_plain,
    ".request-html": rewrite_html,
    ".request-xml": rewrite_xml,
    ".icu": rewrite_plain,
}
_ALWAYS_WELL_FORMED = (".txt", ".md", ".html")
# Bytes of text. A judgement: moving the tags of a long run may take it past a limit, or change how a table is split.
_LONGEST_READ_AGAIN = 8000
_CONTROL_CODE = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")
_PIPELINE_SHARE = 0.3  # of the marked-up requests. A judgement: the pipeline is far slower than their parsers


class Case(NamedTuple):
    suffix: str
    seed: int  # chooses the options and the translations
    content: bytes

    @property
    def name(self) -> str:
        return f"{self.seed}{self.suffix}"


def parse(case: Case) -> bool:
    """True for a result, and False for a refusal."""
    chance = random.Random(case.seed)
    try:
        if case.suffix in _REQUESTS:
            _request(case, chance)
        elif case.suffix == ".glossary":
            _glossary(case, chance)
        else:
            _file(case, chance)
    except TonleError as error:
        assert error.status < 500, "the input is refused as if the server were at fault"
        _send(str(error))
        return False
    return True


def _send(value: object) -> None:
    """Raise for what could not pass between processes or go into a reply, such as half of a surrogate pair."""
    msgpack.encode(value)


def _request(case: Case, chance: random.Random) -> None:
    """The text's format alone, or the whole pipeline with a model that misbehaves: its rules are parsers too."""
    text = case.content.decode(errors="replace")
    rewrite = _REQUESTS[case.suffix]
    if case.suffix == ".request-text" or chance.random() < _PIPELINE_SHARE:
        source, target = chance.choice([("en", "de"), ("en", "km"), ("km", "en"), ("auto", "km")])
        _send(Fake(vandal(case.seed)).all([text], target, rewrite, source=source))
        return
    units = [placed.unit for placed in units_of(text, rewrite)]
    for unit in units:
        _check_tags(unit)
    _send(rewritten(text, rewrite, [scramble(unit, chance) for unit in units]))


def _glossary(case: Case, chance: random.Random) -> None:
    source, target = chance.choice([("en", "km"), ("en", "de"), (None, None), (None, None)])
    columns = chance.choice([None, None, None, ("en", "km")])
    terms = read_text(decode(case.content, case.name), source, target, columns)
    _send(terms)
    Glossary(terms.entries)


def _file(case: Case, chance: random.Random) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, case.name)
        path.write_bytes(case.content)
        document = Document(path, case.name, chance.choice(["km", "de", "ru"]), chance.choice(["en", "km", None]))
        found = formats.check(document)
        if found.table:
            document.columns = chance.choice([[], [], ["text"], ["1,2"]])
            document.beside = chance.choice([False, True])
        if found.messages:
            document.previous = chance.choice([None, path])
        result = _translate(replace(document), chance)
        has_control_codes = not found.archive and _CONTROL_CODE.search(result)  # which may now pass for binary
        is_near_limits = not found.archive and len(case.content) > _LONGEST_READ_AGAIN
        if case.suffix not in _ALWAYS_WELL_FORMED and not has_control_codes and not is_near_limits:
            path.write_bytes(result)
            _check_readable(document)


def _check_readable(result: Document) -> None:
    """Tonle reads only what is well-formed, and so must read its own result."""
    try:
        _extract(replace(result, source=None, previous=None, collecting=True))
    except TonleError as error:
        raise AssertionError("the result cannot be read") from error


def _translate(document: Document, chance: random.Random) -> bytes:
    """Both passes, as the sandbox runs them."""
    first_pass = replace(document, collecting=True, warnings=WarningList())
    translations = iter([scramble(unit, chance) for unit in _extract(first_pass)])
    out = io.BytesIO()
    formats.rewrite(document, out, replaying(translations))
    assert next(translations, None) is None, "the second pass found fewer units than the first"
    _send([document.chosen_columns, list(document.warnings)])
    return out.getvalue()


def _extract(document: Document) -> list[Unit]:
    units = []

    def record(unit: Unit, where: str) -> None:
        _send([unit, where])
        _check_tags(unit)
        units.append(list(unit))

    formats.rewrite(document, io.BytesIO(), recording(record))
    return units


def _check_tags(unit: Unit) -> None:
    """The pipeline relies on what `Tag` promises."""
    tags = [part for part in unit if isinstance(part, Tag)]
    assert len(set(tags)) == len(tags), "a tag comes twice"
    open_ids = []
    for tag in tags:
        if tag.kind == "open":
            open_ids.append(tag.id)
        elif tag.kind == "close":
            assert open_ids[-1:] == [tag.id], "pairs of tags overlap"
            open_ids.pop()
    assert not open_ids, "a pair of tags is left open"
