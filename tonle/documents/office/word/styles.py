"""Writes Word runs in the target language, so that a complex script is as large and bold as the text it replaces."""

import regex

from tonle.documents.io.archive import Element
from tonle.documents.office.fonts import Writing, ensure
from tonle.documents.office.runs import child, leading, name_of, run_like

_RUN = """rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof snapToGrid
vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign rtl cs em lang"""
_PARAGRAPH = """pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs
suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi"""
RUN_ORDER, PARAGRAPH_ORDER = _RUN.split(), _PARAGRAPH.split()
_LATIN = regex.compile(r"(\p{Latn}(?:[ -~]*[\p{Latn}0-9])?)")
_ON = ("1", "true", "on")
Values = dict[str, str]


def attribute(element: Element, name: str) -> str:
    """Word's attributes are in their element's namespace."""
    return element.tag.removesuffix(name_of(element)) + name


def value(element: Element | None, name: str = "val", default: str = "") -> str:
    return "" if element is None else element.get(attribute(element, name), default)


def is_on(element: Element | None) -> bool:
    return value(element, default="1") in _ON


class Styles:
    def __init__(self, root: Element | None, writing: Writing) -> None:
        self._writing = writing
        styles = [] if root is None else root.findall("{*}style")
        self._styles = {value(style, "styleId"): style for style in styles}
        self._usual = {value(each, "type"): value(each, "styleId") for each in styles if value(each, "default") in _ON}
        self._defaults = _values(child(child(root, "docDefaults"), "rPrDefault"))
        self._resolved: dict[str, Values] = {}

    def around(self, paragraph: Element) -> list[Values]:
        """What a paragraph's table and its own style give to its runs."""
        table = next(paragraph.iterancestors("{*}tbl"), None)
        levels = [] if table is None else [self._style(leading(table, "tblPr"), "tblStyle", "table")]
        return [*levels, self._style(leading(paragraph, "pPr"), "pStyle", "paragraph")]

    def write(self, around: list[Values], model: Element, text: str) -> list[Element]:
        """A run is marked as complex script as a whole, so Latin words amid one get runs of their own."""
        stretches = _LATIN.split(text) if self._writing.font else [text]
        return [self._run(around, model, each, latin=i % 2 == 1) for i, each in enumerate(stretches) if each]

    def direct(self, paragraph: Element) -> None:
        if self._writing.right_to_left or is_on(child(child(paragraph, "pPr"), "bidi")):
            _set(ensure(ensure(paragraph, "pPr"), "bidi", PARAGRAPH_ORDER), str(int(self._writing.right_to_left)))

    def _run(self, around: list[Values], model: Element, text: str, latin: bool) -> Element:
        run, writing = run_like(model, text), self._writing
        run[-1].set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        properties = ensure(run, "rPr")
        for flag in list(properties.iterchildren("{*}cs", "{*}rtl")):
            properties.remove(flag)
        slot = "bidi" if writing.font else "eastAsia" if writing.east_asian else "val"
        _set(ensure(properties, "lang", RUN_ORDER), writing.tag, slot)
        if writing.font and not latin:
            ensure(properties, "rtl" if writing.right_to_left else "cs", RUN_ORDER)
            fonts = ensure(properties, "rFonts", RUN_ORDER)
            fonts.attrib.pop(attribute(fonts, "cstheme"), "")
            _set(fonts, writing.font, "cs")
            levels, own = [*around, self._style(properties, "rStyle", "character")], _values(run)
            given = {name: setting for level in (self._defaults, *levels, own) for name, setting in level.items()}
            _set(ensure(properties, "szCs", RUN_ORDER), given.get("sz", "20"))
            for name in ("b", "i"):
                if name in given or name + "Cs" in given:
                    # Each style that is bold or italic reverses the one before it.
                    styled = sum(level.get(name) in _ON for level in levels) % 2 or self._defaults.get(name) in _ON
                    _set(
                        ensure(properties, name + "Cs", RUN_ORDER),
                        str(int(own[name] in _ON if name in own else styled)),
                    )
        return run

    def _style(self, properties: Element | None, reference: str, kind: str) -> Values:
        name = value(child(properties, reference))
        name = name if name in self._styles else self._usual.get(kind, "")
        chain = []
        while name not in self._resolved:
            self._resolved[name] = {}  # ends a circle of styles
            chain.append(name)
            name = value(child(self._styles.get(name), "basedOn"))
        values = self._resolved[name]
        for name in reversed(chain):
            values = self._resolved[name] = values | _values(self._styles.get(name))
        return values


def _values(owner: Element | None) -> Values:
    properties = child(owner, "rPr")
    found = () if properties is None else properties.iterchildren("{*}sz", "{*}b", "{*}i", "{*}bCs", "{*}iCs")
    return {name_of(each): value(each, default="1") for each in found}


def _set(element: Element, setting: str, name: str = "val") -> None:
    element.set(attribute(element, name), setting)
