"""A sheet or a table of strings, which is mostly one long list, read without holding the list as a tree."""

from collections.abc import Iterator

from lxml import etree

from tonle.documents.io.archive import Archive, Element, unreadable
from tonle.documents.office.runs import name_of

_GAP = "the list"
_LISTS = {"row": "sheetData", "si": "sst"}  # a button's position has a `row` too


class LongPart:
    """Iterate over the items, editing them if `writing`. Then `root` is the rest, and `content()` the whole."""

    root: Element

    def __init__(self, archive: Archive, part: str, item: str, writing: bool = False) -> None:
        self._archive, self._part, self._item, self._writing = archive, part, item, writing
        self._written: list[bytes] = []

    def __iter__(self) -> Iterator[Element]:
        document, part = self._archive.document, self._part[:100]
        parser = etree.XMLPullParser(tag="{*}" + self._item, resolve_entities=False, no_network=True, load_dtd=False)
        items: list[Element] = []
        try:
            for block in self._archive.blocks(self._part):
                parser.feed(block)
                for _, item in parser.read_events():
                    if isinstance(item, Element) and name_of(next(item.iterancestors(), item)) == _LISTS[self._item]:
                        yield item
                        items.append(item)
                self._set_aside(items[:-1])  # the parser may still be adding to the last one's tail
                del items[:-1]
            self.root = parser.close()
        except etree.XMLSyntaxError as error:
            raise unreadable(document, f"{part} is not well-formed XML at line {error.lineno}") from error
        if self.root.getroottree().docinfo.internalDTD is not None:
            raise unreadable(document, f"{part} declares a document type, which is not allowed")
        if items:
            items[0].addprevious(etree.Comment(_GAP))

    def content(self) -> bytes:
        rest = etree.tostring(self.root, encoding="UTF-8", xml_declaration=True, standalone=True)
        before, _, after = rest.partition(f"<!--{_GAP}-->".encode())
        return b"".join([before, *self._written, after])

    def _set_aside(self, items: list[Element]) -> None:
        if items:
            # Under a parent with the same namespaces, the items need not each declare them.
            holder = etree.Element("list", nsmap=next(items[0].iterancestors()).nsmap)  # type: ignore[arg-type]
            holder.extend(items)
            if self._writing:
                self._written.append(etree.tostring(holder, encoding="UTF-8").partition(b">")[2].rpartition(b"<")[0])
