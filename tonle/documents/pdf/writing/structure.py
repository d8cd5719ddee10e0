"""Keeps a tagged PDF's structure true, so that a screen reader gets the translation where it got the source."""

from contextlib import suppress
from typing import Any

import pikepdf

from tonle.documents.pdf.reading.content import Mark
from tonle.documents.pdf.reading.interpreter import BAD_OBJECT

_DEEPEST = 64  # levels of elements. A judgement
_INLINE = ("/Span", "/Link", "/Em", "/Strong", "/Reference", "/Quote", "/NonStruct")


class Structure:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._parents: Any = {}  # for each page and form, the element of each of its marked contents
        with suppress(*BAD_OBJECT):
            self._parents = pikepdf.NumberTree(pdf.Root.StructTreeRoot.ParentTree)

    def forget_text(self, page: pikepdf.Page, mark: Mark) -> None:
        """Drop what the elements around some marked content say of its old text."""
        element = self._element(page, mark)
        if mark.content.edited_form is not None:
            with suppress(*BAD_OBJECT):
                _lead_to_edited_form(element, mark)
        for _ in range(_DEEPEST):
            if not isinstance(element, pikepdf.Dictionary):
                return
            described = ("/Alt",) if element.get("/S") in (*_INLINE, "/P") else ()
            for key in ("/ActualText", "/E", "/Lang", *described):
                if key in element:
                    del element[key]
            element = element.get("/P")

    def add_content(self, page: pikepdf.Page, mark: Mark) -> int | None:
        """Add new marked content on the page to the paragraph that has `mark`, and give its id."""
        with suppress(*BAD_OBJECT):
            element = self._element(page, mark)
            if element.get("/S") in _INLINE and element.P.get("/S") not in (None, "/Document", "/Div"):
                return self._add_to(page, element.P, after=element)
            return self._add_to(page, element, after=mark.properties.MCID)
        return None

    def _add_to(self, page: pikepdf.Page, element: Any, after: Any) -> int:
        elements = self._parents[int(page.obj.StructParents)]
        number = len(elements)
        elements.append(element)
        children = _children(element)
        place = next((index + 1 for index, child in enumerate(children) if _is_same(child, after)), len(children))
        children.insert(place, pikepdf.Dictionary(Type=pikepdf.Name.MCR, Pg=page.obj, MCID=number))
        element.K = pikepdf.Array(children)
        return number

    def _element(self, page: pikepdf.Page, mark: Mark) -> Any:
        owner = page.obj if mark.content.form is None else mark.content.form
        with suppress(*BAD_OBJECT):
            return self._parents[int(owner.StructParents)][int(mark.properties.MCID)]
        return None


def _children(element: Any) -> list[Any]:
    return list(element.K) if isinstance(element.K, pikepdf.Array) else [element.K]


def _lead_to_edited_form(element: Any, mark: Mark) -> None:
    for child in _children(element):
        if isinstance(child, pikepdf.Dictionary) and "/Stm" in child and child.Stm.objgen == mark.content.form.objgen:
            child.Stm = mark.content.edited_form


def _is_same(child: Any, other: Any) -> bool:
    if isinstance(other, int):
        return bool(other == (child if isinstance(child, int) else child.get("/MCID")))
    return not isinstance(child, int) and child.objgen == other.objgen
