"""The sound inputs that are then damaged. An input's suffix says which parser reads it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks import samples
from benchmarks.samples import docx, epub, gz, xlsx
from benchmarks.samples._office import SCHEMAS, Part, package
from tonle.documents.formats import FORMATS, suffix_of

Originals = dict[str, list[bytes]]  # by suffix

_LARGEST_FILE = 120_000  # bytes. A judgement: larger ones slow the run, and have no more kinds of content
_SENTENCES = [
    "The children walk to the market in the morning, and they come home again before the rain starts.",
    "Write to help@example.org & wait 3 days.",
    "You have {count, plural, one {# new letter} other {# new letters}}.",
    "The river is wide",
    "and the boat is small.",
    "ខ្ញុំទៅផ្សារ។",
]
# Inputs that are not files of a job, and what the samples of formats lack.
_TEXTS = {
    ".request-text": [" ".join(_SENTENCES), "\n".join(_SENTENCES)],
    ".request-html": ['<p>Open the <a href="/a" title="The door"><b>blue</b> door</a>.<br>It is late.</p>'],
    ".request-xml": ['Open the <g id="1"><b>blue</b> door</g>.<x id="2"/> It is late.'],
    ".icu": ["{who, select, her {She has {n, plural, =0 {no dog} other {# dogs}}.} other {It''s {name}.}}"],
    ".glossary": ["en,km\ndog,ឆ្កែ\nriver boat,ទូក\n", 'Terms\n\nEnglish;German;Note\ndog;Hund;"a ""pet"""\n'],
    ".tsv": ["id\ttext\n1\tThe dog is old.\n2\tThe river is wide.\n"],
    ".md": [
        "---\ntitle: \"The old dog\" # a note\nsummary: 'It''s late'\ndescription: The river is wide\n---\n\nA dog.\n",
        '+++\ntitle = "The old dog"\n+++\n\n| The dog | A boat |\n|---|---|\n| It is *old*. | <b>Small</b> |\n',
    ],
    ".json": ['{"a_one": "One <b>dog</b>", "a_other": "{{count}} dogs", "list": ["The river", {"b": "%s is %d"}]}'],
    ".jsonl": [
        '{"id": 1, "messages": [{"role": "user", "content": "The dog is <b>old</b>."}]}\n"The river is wide."\n'
    ],
    ".po": [
        'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\n#, c-format\n'
        'msgid "%s has a dog."\nmsgid_plural "%s has %d dogs."\nmsgstr[0] ""\nmsgstr[1] "Hunde"\n'
    ],
    ".xliff": [
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f"><unit id="u">'
        '<segment><source>The <pc id="1">old</pc> dog<ph id="2"/>.</source></segment></unit></file></xliff>'
    ],
}
_WORD = f'xmlns:w="{SCHEMAS}wordprocessingml/2006/main"'
_WORD_STYLES = f"""<w:styles {_WORD}><w:docDefaults><w:rPrDefault><w:rPr><w:sz w:val="22"/></w:rPr></w:rPrDefault>
</w:docDefaults><w:style w:type="paragraph" w:styleId="A" w:default="1"><w:basedOn w:val="B"/></w:style>
<w:style w:type="paragraph" w:styleId="B"><w:rPr><w:b/><w:sz w:val="28"/></w:rPr></w:style></w:styles>"""
_EXCEL_TABLE = f"""<table {xlsx.NAMESPACES} name="Sales" displayName="Sales" ref="A1:B3" totalsRowCount="1">
<tableColumns><tableColumn id="1" name="Item" totalsRowLabel="Total"/><tableColumn id="2" name="Price"/></tableColumns>
</table>"""


def make_originals(folders: Iterable[Path] = ()) -> Originals:
    """A sample of each format and of each other kind of input, and the files in these folders that have a format."""
    originals = {suffix: [text.encode() for text in texts] for suffix, texts in _TEXTS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        _write_samples(Path(scratch))
        for folder in (Path(scratch), *folders):
            for path in sorted(folder.rglob("*")):
                suffix = suffix_of(path.name)
                if suffix in (*FORMATS, gz.SUFFIX) and path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                    originals.setdefault(suffix, []).append(path.read_bytes())
    return originals


def _write_samples(folder: Path) -> None:
    for name in samples.names():
        samples.write(name, folder, _SENTENCES)
    epub.make(folder / "older.epub", _SENTENCES, version=2)

    main = "word/document.xml"
    body = f"<w:document {_WORD}><w:body>{docx.paragraph(_SENTENCES[0])}</w:body></w:document>"
    styles = Part("word/styles.xml", "wordprocessingml.styles", _WORD_STYLES, main, "styles")
    package(folder / "styled.docx", [Part(main, "wordprocessingml.document.main", body), styles])

    rows = [["Item", "Price"], ["The old boat", 3], ["Total", "=SUM(Sales[Price])"]]
    table = Part("xl/tables/table1.xml", "spreadsheetml.table", _EXCEL_TABLE, "xl/worksheets/sheet1.xml", "table")
    package(folder / "table.xlsx", [*xlsx.workbook({"Orders": rows}), table])
