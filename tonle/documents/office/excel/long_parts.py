"""A sheet or a table of strings, which is mostly one long list, read without holding the list as a tree."""

from collections.abc import Iterator

from lxml import etree

from tonle.documents.io.archive import LONGEST_SHOWN_NAME, Archive, unreadable
from tonle.documents.io.elements import Element, name_of

_GAP = "the list"  # the text of a comment that stands where the items were taken out
_PARENT_NAMES = {"row": "sheetData", "si": "sst"}  # checked because a button's position has a `row` too
_OTHER_NAMES = {"si": ["sstItem"]}  # as the beta of Excel 2007 wrote them


class LongPart:
    """Iterate over the items, editing them if `writing`. Then `root` is the rest, and `content()` the whole.

    The last item stays in `root`, so that more can be added after it.
    """

    root: Element

    def __init__(self, archive: Archive, part: str, item_name: str, writing: bool = False) -> None:
        self._archive = archive
        self._part = part
        self._item_name = item_name
        self._writing = writing
        self._written: list[bytes] = []

    def __iter__(self) -> Iterator[Element]:
        document = self._archive.document
        shown_name = self._part[:LONGEST_SHOWN_NAME]
        parent_name = _PARENT_NAMES[self._item_name]
        tag = ["{*}" + name for name in (self._item_name, *_OTHER_NAMES.get(self._item_name, ()))]
        parser = etree.XMLPullParser(tag=tag, resolve_entities=False, no_network=True, load_dtd=False)
        items: list[Element] = []
        try:
            for block in self._archive.blocks(self._part):
                parser.feed(block)
                for _, item in parser.read_events():
                    assert isinstance(item, Element)
                    parent = item.getparent()
                    if parent is not None and name_of(parent) == parent_name:
                        if items and parent is not items[-1].getparent():
                            raise unreadable(document, f"{shown_name} has more than one {parent_name}")
                        yield item
                        items.append(item)
                self._take_out(items[:-1])  # the parser may still be adding to the last one's tail
                del items[:-1]
            self.root = parser.close()
        except etree.XMLSyntaxError as error:
            raise unreadable(document, f"{shown_name} is not well-formed XML at line {error.lineno}") from error
        if self.root.getroottree().docinfo.internalDTD is not None:
            raise unreadable(document, f"{shown_name} declares a document type, which is not allowed")
        if items:
            items[0].addprevious(etree.Comment(_GAP))

    def content(self) -> bytes:
        """The whole part, with the edits to its items and to `root`."""
        rest = etree.tostring(self.root, encoding="UTF-8", xml_declaration=True, standalone=True)
        before, _, after = rest.partition(f"<!--{_GAP}-->".encode())
        return b"".join([before, *self._written, after])

    def _take_out(self, items: list[Element]) -> None:
        """Remove items from the tree, and keep them as bytes if writing."""
        if not items:
            return
        # Under a holder with their parent's namespaces, the items need not each declare them.
        parent = next(items[0].iterancestors())
        holder = etree.Element("list", nsmap=parent.nsmap)  # type: ignore[arg-type]
        holder.extend(items)
        if self._writing:
            xml = etree.tostring(holder, encoding="UTF-8")
            content_start = xml.index(b">") + 1
            content_end = xml.rindex(b"<")
            self._written.append(xml[content_start:content_end])
