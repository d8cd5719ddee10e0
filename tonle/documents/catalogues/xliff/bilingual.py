"""Fills the empty sentences in a file of Trados, memoQ or Phrase, as drafts from machine translation.

Such a file mirrors an original, so no unit may be added to it. Its ids change whenever it is made anew, so a previous
translation is matched by the words of each sentence.
"""

from collections.abc import Iterator
from copy import deepcopy
from itertools import count

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.xliff.inline import content, inherited, plain_text, translate_content
from tonle.documents.catalogues.xliff.segments import (
    copy_content,
    is_blank,
    language_of,
    place_of,
    remove_target,
    segments_of,
    sentence_marks,
    source_of,
    units_of,
)
from tonle.documents.catalogues.xliff.tools import SDL, TRADOS, Sentence, Tool, segment_for_trados, sentences_of
from tonle.documents.document import Document
from tonle.documents.io.elements import XML_LANG, Element, child, name_of
from tonle.documents.io.escaping import xml_safe
from tonle.documents.office.runs import ensure_child
from tonle.tasks import interruptible
from tonle.text.units.unit import Translate

_UNUSED_HEADING = " Earlier translations, whose sources have changed or gone:\n"  # starts a comment after the root
_WRITTEN_ORDER = ("rep-defs", "rev-defs", "cmt-defs")  # of the lists in Trados's <doc-info>


def fill(document: Document, tool: Tool, root: Element, old_root: Element | None, translate: Translate) -> None:
    units = _translatable_units(root)
    for unit in units:
        _clear_if_foreign(document, tool, unit)
    if tool is TRADOS:
        segment_for_trados(units)
    previous = _Previous(tool, old_root)
    locked = 0
    for unit in interruptible(units):
        sentences = list(sentences_of(tool, unit))
        for sentence in sentences:
            previous.give_to(sentence)
        # Chosen before any is translated, as the sentences of a unit may share one status.
        pending = [sentence for sentence in sentences if not sentence.is_translated and not is_blank(sentence.source)]
        for sentence in pending:
            if sentence.is_locked:
                locked += 1
            else:
                _translate(document, sentence, translate)
    previous.keep_the_rest(document, root)
    if locked:
        document.warn(f"Locked segments with no translation were left: {locked}. Unlock them to have them translated.")


def _translatable_units(root: Element) -> list[Element]:
    return [
        unit for unit in units_of(root).values() if unit in segments_of(unit) and inherited(unit, "translate") != "no"
    ]


def _clear_if_foreign(document: Document, tool: Tool, unit: Element) -> None:
    """Empty the targets that are in another language. A locked copy of the source is right in any."""
    target = child(unit, "target")
    if target is None or not messages.is_foreign(document, language_of(target)):
        return
    target.attrib.pop(XML_LANG, "")
    marks = sentence_marks(source_of(unit))
    has_sentences = sentence_marks(target).keys() == marks.keys() and (bool(marks) or tool is not TRADOS)
    if not has_sentences and content(target) != content(source_of(unit)):
        remove_target(unit)
    for sentence in sentences_of(tool, unit):
        if not (sentence.is_locked and sentence.is_copy):
            sentence.clear()


def _translate(document: Document, sentence: Sentence, translate: Translate) -> None:
    draft = deepcopy(sentence.source)
    if translate_content(document, draft, sentence.tool.syntax, translate, place_of(sentence.unit)):
        copy_content(draft, sentence.target)
        sentence.set_status(sentence.tool.machine_made)


class _Previous:
    """The translated sentences of the previous file."""

    def __init__(self, tool: Tool, old_root: Element | None) -> None:
        self._old_root = old_root
        units = [] if old_root is None else _translatable_units(old_root)
        self._sentences = [old for unit in units for old in sentences_of(tool, unit) if old.is_translated]
        self._by_place = {(_place(old), _wording(old.source)): old for old in self._sentences}
        self._by_wording: dict[str, list[Sentence]] = {}  # last first, so that `pop` gives them in order
        for old in reversed(self._sentences):
            self._by_wording.setdefault(_wording(old.source), []).append(old)
        self._kept: set[Element] = set()  # the old targets that the new file has

    def give_to(self, sentence: Sentence) -> None:
        """Give a sentence the old translation of its words, unless it is locked or has a better one of its own."""
        old = self._match(sentence) if self._sentences else None
        if old is None:
            return
        if sentence.is_locked or sentence.is_confirmed or (sentence.is_translated and old.is_machine_made):
            if _wording(sentence.target) == _wording(old.target):
                self._kept.add(old.target)
            return
        translation = _with_codes_of(sentence.source, old)
        if translation is not None:
            copy_content(translation, sentence.target)
            sentence.set_status({name: old.status.get(name) for name in old.tool.not_started})
            self._kept.add(old.target)

    def _match(self, sentence: Sentence) -> Sentence | None:
        wording = _wording(sentence.source)
        if same := self._by_place.get((_place(sentence), wording)):
            return same
        candidates = self._by_wording.get(wording, [])
        return candidates.pop() if len(candidates) > 1 else next(iter(candidates), None)

    def keep_the_rest(self, document: Document, root: Element) -> None:
        """Keep reviewers' comments, and list people's translations that have no place now in a comment of XML."""
        if self._old_root is None:
            return
        _copy_definitions(self._old_root, root)
        unused = [old for old in self._sentences if old.target not in self._kept and not old.is_machine_made]
        lines = [f"{plain_text(old.source)}\n\t{plain_text(old.target)}\n" for old in unused]
        if lines:
            document.warn(
                f"Earlier translations that no longer fit a segment: {len(lines)}. They are in a comment at the end "
                "of the file, which only a text editor shows.",
                "check_file",
            )
        earlier = [comment.text or "" for comment in self._old_root.itersiblings(etree.Comment)]
        lines[:0] = [text.removeprefix(_UNUSED_HEADING) for text in earlier if text.startswith(_UNUSED_HEADING)]
        if lines:
            text = xml_safe("".join(lines)).replace("--", "- -").replace("--", "- -")  # which a comment may not hold
            root.addnext(etree.Comment(_UNUSED_HEADING + text))


def _place(sentence: Sentence) -> tuple[str | None, str | None]:
    return sentence.unit.get("id"), sentence.source.get("mid")


def _codes(element: Element) -> list[Element]:
    """The codes in a sentence. A <mrk> only annotates it."""
    return [code for code in element.iterdescendants(etree.Element) if name_of(code) != "mrk"]


def _wording(element: Element) -> str:
    return str([*plain_text(element).split(), *map(name_of, _codes(element))])


def _with_codes_of(source: Element, old: Sentence) -> Element | None:
    """A copy of an old target whose codes have the ids of this source. None if it has a code with no match."""
    old_keys = [key for key, _ in _keyed_codes(old.source)]
    new_codes = dict(zip(old_keys, _codes(source), strict=True))
    has_same_ids = old_keys == [key for key, _ in _keyed_codes(source)]
    translation = deepcopy(old.target)
    for key, code in _keyed_codes(translation):
        if key in new_codes:
            code.attrib.clear()
            code.attrib.update(dict(new_codes[key].attrib))
        elif not has_same_ids:
            return None
    return translation


def _keyed_codes(element: Element) -> Iterator[tuple[str, Element]]:
    """Each code after what a source and its target both call it.

    Trados gives locked text another id in each, so that is known by its order.
    """
    locked_numbers = count()
    for code in _codes(element):
        if code.get("xid", "").startswith("lockTU"):
            yield f"locked {next(locked_numbers)}", code
        else:
            yield f"{name_of(code)} {code.get('id')}", code


def _copy_definitions(old_root: Element, root: Element) -> None:
    """Copy the comments and tracked changes that Trados lists at the top, to which marks in targets refer."""
    used = {mark.get(SDL + name) for mark in root.iter("{*}mrk") for name in ("cid", "revid")}
    info = child(root, "doc-info")
    known = set() if info is None else {definition.get("id") for definition in info.iterfind("{*}*/{*}*")}
    for definition in old_root.findall("{*}doc-info/{*}*/{*}*[@id]"):
        if definition.get("id") in used and definition.get("id") not in known:
            if info is None:
                info = root.makeelement(SDL + "doc-info")
                root.insert(0, info)
            ensure_child(info, name_of(definition) + "s", _WRITTEN_ORDER).append(definition)
