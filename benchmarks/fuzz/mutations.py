"""Damages an input. The same seed always does the same damage."""

import copy
import gzip
import io
import random
import re
from collections.abc import Sequence
from contextlib import suppress
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile, ZipInfo

from lxml import etree

from benchmarks.fuzz.pieces import INSIDE, ODD_VALUES, SERIAL, element_pieces, names_in_pieces, text_pieces
from tonle.documents.formats import FORMATS
from tonle.documents.io.elements import Element
from tonle.documents.io.json_strings import STRING_LITERAL, literal

_ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "cp1251", "shift_jis"]
_WORD_OR_SIGN = re.compile(r"\w+|\W")
_COMMON_WORD = re.compile(r"\b(?:dog|river|and|letter)\b")  # in each kind of place that the samples have text in
_NUMBER = re.compile(r"\d+")
_WORDS = "The old dog"
_BINARY = (".parquet", ".arrow")
_LONGEST_ENTRY_NAME = 10_000  # characters, so that it fits the 65,535 bytes that a ZIP allows
_PARSER = etree.XMLParser(resolve_entities=False, strip_cdata=False)


class Mutator:
    """Makes a few small changes, or with `repeat`, one run of about that many characters of the same thing."""

    def __init__(self, suffix: str, seed: int, repeat: int = 0, names: Sequence[str] = ()) -> None:
        """`names` are for new elements and attributes. By default they are those in the pieces."""
        self._names = names or names_in_pieces(suffix)
        self._suffix = suffix
        self._random = random.Random(f"{suffix} {seed}")
        self._repeat = repeat

    def mutate(self, originals: list[bytes]) -> bytes:
        content = self._random.choice(originals)
        if _is_archive(self._suffix):
            content = self._archive(content)
        elif self._suffix.endswith(".gz"):
            content = gzip.compress(self._string(gzip.decompress(content)), mtime=0)
        elif self._suffix in _BINARY:
            content = self._overwritten(content)
        elif self._suffix in (".xliff", ".xml") and self._chance(0.6):
            content = self._xml(content)
        elif self._suffix in (".json", ".jsonl", ".po") and self._chance(0.5):
            content = self._string(content)
        else:
            content = self._text(content)
        if not self._repeat and self._chance(0.05):
            content = self._bytes(content)
        return content

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _changes(self) -> range:
        return range(self._random.choice([0, 0, 1, 2] if self._repeat else [1, 1, 2, 3, 5, 8, 20]))

    def _bytes(self, content: bytes) -> bytes:
        """Cut the content short, or overwrite a few bytes."""
        place = self._random.randint(0, len(content))
        if self._chance(0.3):
            return content[:place]
        damage = self._random.randbytes(self._random.randint(1, 4))
        return content[:place] + damage + content[place + len(damage) :]

    def _overwritten(self, content: bytes) -> bytes:
        """Write pieces over a binary file. Its length stays, so that its offsets still hold."""
        for _ in self._changes():
            place = self._random.randrange(len(content))
            piece = self._piece().encode()[: len(content) - place]
            content = content[:place] + piece + content[place + len(piece) :]
        return content

    # Text

    def _text(self, content: bytes) -> bytes:
        text = content.decode(errors="replace")
        for _ in self._changes():
            text = self._change_text(text)
        if self._repeat:
            text = self._repeat_text(text)
        elif self._chance(0.05):
            return text.encode(self._random.choice(_ENCODINGS), "replace")
        return text.encode()

    def _string(self, content: bytes) -> bytes:
        """Change the text of one string and quote it again, so that the damage gets past the file's syntax."""
        text = content.decode(errors="replace")
        strings = list(re.finditer(STRING_LITERAL, text))
        if not strings:
            return self._text(content)
        string = self._random.choice(strings)
        changed = self._text(string[0][1:-1].encode()).decode(errors="replace")
        return (text[: string.start()] + literal(changed) + text[string.end() :]).encode()

    def _piece(self) -> str:
        return self._random.choice(self._random.choice(text_pieces(self._suffix)))

    def _phrase(self, depth: int = 0) -> str:
        """A few pieces, with more inside each pair."""
        parts = []
        for _ in range(self._random.randint(1, 3)):
            piece = self._piece() if self._chance(0.7) else _WORDS
            if INSIDE in piece:
                inside = self._phrase(depth + 1) if depth < 2 else _WORDS
                piece = piece.replace(INSIDE, self._random.choice(ODD_VALUES) if self._chance(0.2) else inside)
            parts.append(piece.replace(SERIAL, str(self._random.randrange(4))))
        return self._random.choice(["", " "]).join(parts)

    def _stretch(self, text: str) -> tuple[str, str, str]:
        """The text before, in and after a stretch of whole words and signs, which may be empty."""
        tokens = _WORD_OR_SIGN.findall(text)
        start = 0 if self._chance(0.05) else self._random.randint(0, len(tokens))
        end = start + self._random.choice([0, 1, 1, 2, 5, 20, 100])
        return "".join(tokens[:start]), "".join(tokens[start:end]), "".join(tokens[end:])

    def _at_word(self, text: str) -> tuple[str, str, str]:
        """Like `_stretch`, for a word that will be translated."""
        words = list(_COMMON_WORD.finditer(text))
        if not words:
            return self._stretch(text)
        word = self._random.choice(words)
        return text[: word.start()], word[0], text[word.end() :]

    def _change_text(self, text: str) -> str:
        before, stretch, after = self._stretch(text)
        match self._random.randrange(12):
            case 0:
                return before + after
            case 1:
                return before + stretch + stretch + after
            case 2:
                return before + self._stretch(text)[1] + after
            case 3:
                return before + _NUMBER.sub(self._random.choice(ODD_VALUES), stretch + after, count=1)
            case 4:
                opening, _, closing = self._piece().partition(INSIDE)
                return before + opening + stretch + closing + after
            case 5:
                return before + self._random.choice(self._piece().split(INSIDE)) + stretch + after
            case 6 | 7 | 8:
                phrase = self._phrase()
                return _COMMON_WORD.sub(lambda word: f"{word[0]} {phrase}", text)
            case _:
                return before + self._phrase() + stretch + after

    def _repeat_text(self, text: str) -> str:
        """Repeat a stretch or a piece. A pair is repeated whole, nested, left open, or filled with another piece."""
        before, stretch, after = self._stretch(text)
        piece = stretch if stretch and self._chance(0.2) else self._piece()
        opening, _, closing = piece.partition(INSIDE)
        filling = self._random.choice(["", "", " ", "a ", "\n", self._piece().replace(INSIDE, "a")])
        match self._random.randrange(6):
            case 0:
                run = self._copies(opening + filling) + _WORDS + self._copies(closing, len(opening + filling))
            case 1:
                run = opening + self._copies(filling or " ") + closing
            case 2:
                run = self._copies(opening + filling)
            case 3:
                run = self._copies(opening, len(piece)) + self._copies(filling or closing, len(piece + filling))
            case _:
                run = self._copies(opening + filling + closing)
        if self._chance(0.1):
            return run + _WORDS
        if self._chance(0.4):
            before, stretch, after = self._at_word(text)
        return before + run + stretch + after

    def _copies(self, piece: str, length: int = 0) -> str:
        count = self._repeat // max(length or len(piece), 1)
        return "".join(piece.replace(SERIAL, str(serial + 1)) for serial in range(count))

    # Archives, and trees of XML

    def _archive(self, content: bytes) -> bytes:
        parts = _unpack(content)
        names = [name for name, part in parts.items() if b"<" in part[:4] and "theme" not in name]
        weights = [1 + min(parts[name].count(b"</"), 30) for name in names]  # most of the time, a part with content
        (name,) = self._random.choices(names, weights)
        if self._chance(0.03):
            del parts[name]
        elif self._chance(0.03):
            parts[name] = parts[self._random.choice(names)]
        elif self._suffix == ".zip" and self._chance(0.6):
            new_name = self._phrase() + self._random.choice(list(FORMATS))
            parts[new_name[:_LONGEST_ENTRY_NAME]] = parts[name]
        elif self._chance(0.5 if self._suffix in (".epub", ".zip") else 0.1):
            parts[name] = self._text(parts[name])
        else:
            parts[name] = self._xml(parts[name])
        return _pack(parts)

    def _xml(self, content: bytes) -> bytes:
        """Change the tree and keep it well-formed, so that the damage gets past lxml."""
        try:
            root = etree.fromstring(content, _PARSER)
        except etree.XMLSyntaxError:
            return self._text(content)
        for _ in self._changes():
            with suppress(ValueError, etree.XMLSyntaxError):  # a change that XML cannot hold
                self._change_tree(root)
        if self._repeat:
            with suppress(ValueError, etree.XMLSyntaxError):
                self._repeat_in_tree(root)
        return etree.tostring(root, encoding="UTF-8")

    def _element(self, root: Element) -> Element:
        """An element, with the same chance for each name, so that rare ones are changed too."""
        by_name: dict[str, list[Element]] = {}
        for element in root.iter("{*}*"):
            by_name.setdefault(element.tag, []).append(element)
        return self._random.choice(self._random.choice(list(by_name.values())))

    def _holder_of_text(self, root: Element) -> Element:
        holders = [element for element in root.iter("{*}*") if element.text and element.text.strip()]
        return self._random.choice(holders or [root])

    def _near_text(self, root: Element) -> Element:
        """An element that has text, or one of the three around it, such as its run or its paragraph."""
        holder = self._holder_of_text(root)
        return self._random.choice([holder, *holder.iterancestors()][:4])

    def _insert(self, parent: Element, children: list[Element]) -> None:
        place = self._random.randint(0, len(parent))
        parent[place:place] = children

    def _new_element(self) -> str:
        piece = self._random.choice(element_pieces(self._suffix))
        inside = self._new_element() if self._chance(0.3) else _WORDS
        return piece.replace(INSIDE, inside)

    def _name(self, like: str) -> str:
        """A name that the parser may know, in the namespace of another."""
        namespace, brace, _ = like.rpartition("}")
        return namespace + brace + self._random.choice(self._names)

    def _value(self) -> str:
        return self._random.choice([*self._random.choices(ODD_VALUES, k=4), self._name(""), self._phrase()])

    def _change_tree(self, root: Element) -> None:
        element = self._element(root)
        match self._random.randrange(14):
            case 0 if element is not root:
                element.getparent().remove(element)
            case 1:
                self._insert(self._element(root), [copy.deepcopy(element)])
            case 2:
                element.tag = self._name(element.tag)
            case 3:
                self._insert(element, [etree.Element(self._name(element.tag))])
            case 4:
                self._insert(element, [self._random.choice([etree.Comment("a"), etree.PI("a", "b")])])
            case 5 if element.attrib:
                del element.attrib[self._random.choice(element.keys())]
            case 6 | 7 | 8:
                element.set(self._random.choice(element.keys() or [self._name(element.tag)]), self._value())
            case 9:
                element.text = self._value()
            case 10:
                holder = self._holder_of_text(root)
                holder.text = self._change_text(holder.text or "")
            case _:
                parent = self._near_text(root) if self._chance(0.7) else element
                self._insert(parent, _parse(self._new_element().replace(SERIAL, "1"), parent))

    def _repeat_in_tree(self, root: Element) -> None:
        """Repeat something in a text or an attribute, a new element, or one that is there."""
        element = self._element(root)
        match self._random.randrange(6):
            case 0 | 1:
                holder = self._holder_of_text(root)
                holder.text = self._repeat_text(holder.text or "")
            case 2 if element.attrib:
                name = self._random.choice(element.keys())
                element.set(name, self._repeat_text(element.get(name)))
            case 3 if element is not root:
                length = len(re.sub(rb' xmlns[:\w]*="[^"]*"', b"", etree.tostring(element)))
                self._insert(element.getparent(), [copy.deepcopy(element) for _ in range(self._repeat // length)])
            case _:
                parent = self._near_text(root)
                self._insert(parent, _parse(self._copies(self._new_element()), parent))


def _parse(xml: str, parent: Element) -> list[Element]:
    """The elements in some XML, read with the namespaces that a parent knows."""
    names = {f"xmlns:{prefix}" if prefix else "xmlns": uri for prefix, uri in parent.nsmap.items()}
    declarations = " ".join(f"{name}={quoteattr(uri)}" for name, uri in names.items())
    return list(etree.fromstring(f"<all {declarations}>{xml}</all>", _PARSER))


def with_piece(suffix: str, content: bytes, piece: str) -> bytes:
    """A sample with this piece, as it is, in each kind of place that has text."""

    def add(part: bytes) -> bytes:
        text = part.decode(errors="surrogateescape")
        return _COMMON_WORD.sub(lambda word: f"{word[0]} {piece}", text).encode(errors="surrogateescape")

    if suffix.endswith(".gz"):
        return gzip.compress(add(gzip.decompress(content)), mtime=0)
    if not _is_archive(suffix):
        return add(content)
    return _pack({name: add(part) for name, part in _unpack(content).items()})


def _is_archive(suffix: str) -> bool:
    return suffix in FORMATS and FORMATS[suffix].archive


def _unpack(content: bytes) -> dict[str, bytes]:
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _pack(parts: dict[str, bytes]) -> bytes:
    out = io.BytesIO()
    with ZipFile(out, "w") as archive:
        for name, part in parts.items():
            archive.writestr(ZipInfo(name), part)  # with no date, so that the bytes are always the same
    return out.getvalue()
