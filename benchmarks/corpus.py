"""Checks every document in a folder, reading each file without the format modules.

With a translator that changes nothing, a file must keep its text and structure. Translated from English into German
with t5-small, it must open, and no prose may be left as it was.
"""

import argparse
import html
import io
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from lxml import etree

from tests.harness.processes import tonle
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.encoding import decode
from tonle.errors import TonleError
from tonle.text.units.passes import recording

# What is rightly left in English: code, comments, headers of subtitles, and the source side of a catalogue.
UNTRANSLATED = {
    ".html": r"(?s)<(script|style|pre|code)\b.*?</\1>|<!--.*?-->",
    ".md": r"(?ms)^[ >]*(`{3,}|~{3,}).*?^[ >]*\1|`[^`]*`|^(?: {4}|\t)[^\n]*|<!--.*?-->|\A---\n.*?\n(?:---|\.\.\.)\n",
    ".vtt": r"(?ms)^(?:WEBVTT|NOTE|STYLE|REGION).*?\n\s*\n",
    ".po": r'(?m)^#.*|^msg(?:id|id_plural|ctxt) .*(?:\n".*)*',
    ".xliff": r"(?s)<(source|note|notes)\b.*?</\1>|<!--.*?-->",
}
TEMPLATES = re.compile(r"slideLayout|slideMaster|notesMaster|handoutMaster|glossary/|docProps/")
ENGLISH = re.compile(r"\b(?:the|and|is|are|with|this|that|you|of|to)\b")
OPENED_BY_LIBREOFFICE = (".docx", ".pptx", ".xlsx", ".odt")


def parts(data: bytes) -> dict[str, etree._Element | bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    parser = etree.XMLParser(resolve_entities=False)
    is_xml = re.compile(r"\.(?:xml|xhtml|opf|ncx)$").search
    return {name: etree.fromstring(part, parser) if part and is_xml(name) else part for name, part in contents.items()}


def outline(data: bytes, suffix: str) -> object:
    """What must not change. A file does gain its new language and encoding."""
    if formats.FORMATS[suffix].archive:
        return {
            name: part
            if isinstance(part, bytes)
            else [(node.tag, node.text, node.tail) for node in part.iter() if not str(node.tag).endswith("}language")]
            for name, part in parts(data).items()
        }
    text = decode(data, suffix)
    # These two gain targets, so the source side is compared.
    if suffix == ".xliff":
        return [
            etree.tostring(node, method="c14n", with_tail=False)
            for node in etree.fromstring(data).iter("{*}source", "{*}note")
        ]
    if suffix == ".po":
        return [match[0] for match in re.finditer(UNTRANSLATED[suffix], text) if not match[0].startswith("#,")]
    return re.sub(r""" lang=["'][\w-]+["']|<meta charset[^>]*>""", "", text) if suffix == ".html" else text


def prose(data: bytes, suffix: str) -> set[str]:
    """Paragraphs or lines that are plainly English."""
    if formats.FORMATS[suffix].archive:
        paragraphs = [
            "".join(node.itertext("{*}t") if suffix in (".docx", ".pptx", ".xlsx") else node.itertext())
            for name, part in parts(data).items()
            if not isinstance(part, bytes) and not TEMPLATES.search(name)
            for node in part.iter("{*}p", "{*}h", "{*}si", "{*}comment")
        ]
    else:
        text = re.sub(UNTRANSLATED.get(suffix, "(?!)"), "\n", decode(data, suffix).replace("\r", ""))
        paragraphs = html.unescape(re.sub(r"<[^<>]*>", "\n", text)).splitlines()
    return {each.strip() for each in paragraphs if len(each.split()) > 3 and len(ENGLISH.findall(each)) > 1}


def opens(path: Path, scratch: Path) -> bool:
    if path.suffix in OPENED_BY_LIBREOFFICE:
        profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
        subprocess.run(
            ["soffice", "--headless", profile, "--convert-to", "pdf", "--outdir", scratch, path], capture_output=True
        )
        return (scratch / f"{path.stem}.pdf").exists()
    if path.suffix == ".po":
        return subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", scratch / "mo", path]).returncode == 0
    if path.suffix in (".json", ".xliff"):
        (json.loads if path.suffix == ".json" else etree.fromstring)(path.read_bytes())
    return bool(identity(path))


def identity(path: Path) -> bytes:
    formats.check(document := Document(path, path.name, "de"))
    formats.rewrite(document, out := io.BytesIO(), recording(lambda unit, where: None))
    return out.getvalue()


def faults(source: Path, result: Path, scratch: Path, log: str) -> list[str]:
    suffix, data = source.suffix.lower(), source.read_bytes()
    found = (
        [] if outline(identity(source), suffix) == outline(data, suffix) else ["it changes when nothing is translated"]
    )
    if not result.exists():
        return [*found, "it was not translated"]
    found += [] if opens(result, scratch) else ["its translation does not open"]
    left = prose(data, suffix) & prose(result.read_bytes(), suffix)
    # What the job reported is the model's failing, and is not lost silently.
    return found + [f"left untranslated: {text[:70]!r}" for text in sorted(left) if text[:25] not in log]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the translations")
    arguments = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.keep or Path(scratch, "out")
        log = tonle("translate", arguments.folder, "--to", "de", "--model", "t5-small", "-o", out, timeout=3600).stderr
        files = [path for path in sorted(arguments.folder.rglob("*")) if formats.format_of(path.name)]
        for path in files:
            try:
                found = faults(path, out / path.relative_to(arguments.folder), Path(scratch), log)
            except TonleError as error:
                print(f"refused {path.name}: {error}")
                continue
            failed += bool(found)
            print(f"{'FAILED' if found else 'ok':7} {path.name}", *found, sep="\n        ")
    print(f"{len(files)} files, {failed} failed, {log.count('was not translated')} warnings")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
