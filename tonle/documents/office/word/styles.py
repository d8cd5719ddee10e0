"""Writes Word runs in the target language, so that a complex script is as large and bold as the text it replaces."""

import regex

from tonle.documents.io.elements import XML_SPACE, Element, child, name_of, qualified
from tonle.documents.office.fonts import OfficeLanguage
from tonle.documents.office.runs import ensure_child, leading_child, run_like

# The schema's order of a run's and a paragraph's properties, as far as the last that is written here.
# The first four occur only in those of a paragraph's mark.
_RUN_PROPERTIES = """ins del moveFrom moveTo
rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof
snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign rtl cs
em lang"""
_PARAGRAPH_PROPERTIES = """pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers
pBdr shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi"""
RUN_ORDER = _RUN_PROPERTIES.split()
_PARAGRAPH_ORDER = _PARAGRAPH_PROPERTIES.split()
# From a Latin letter, over any printable ASCII, to a Latin letter or a digit: "COVID-19" or "Bank of Asia".
_LATIN_STRETCH = regex.compile(r"(\p{Latn}(?:[ -~]*[\p{Latn}0-9])?)")
_ON = ("1", "true", "on")
_DEFAULT_SIZE = "20"  # in half-points: Word's size for text that nothing gives one

# The size, bold, italic and fonts that a style or run sets, such as {"sz": "24", "b": "1", "ascii": "Arial"}.
# A theme's font is given by its place in the theme, such as "minorHAnsi".
FontSettings = dict[str, str]
_FONT_THEME_ATTRIBUTES = {"ascii": "asciiTheme", "hAnsi": "hAnsiTheme", "cs": "cstheme"}


def value(element: Element | None, name: str = "val", default: str = "") -> str:
    """An attribute of a Word element, which is in the element's namespace. Empty if there is no element."""
    return "" if element is None else element.get(qualified(element, name), default)


def is_on(element: Element | None) -> bool:
    """Whether a switch such as <w:b/> is there and is not turned off."""
    return value(element, default="1") in _ON


class WordStyles:
    """A document's style sheet, and the writing of runs that depends on it."""

    def __init__(self, sheet: Element | None, language: OfficeLanguage) -> None:
        self._language = language
        styles = [] if sheet is None else sheet.findall("{*}style")
        self._styles = {value(style, "styleId"): style for style in styles}
        self._default_ids = {
            value(style, "type"): value(style, "styleId") for style in styles if value(style, "default") in _ON
        }
        self._defaults = _font_settings(child(child(sheet, "docDefaults"), "rPrDefault"), with_fonts=True)
        self._resolved: dict[str, FontSettings] = {}

    def inherited_by(self, paragraph: Element) -> list[FontSettings]:
        """What a paragraph's runs get from its table's style, if it is in a table, and then from its own style."""
        inherited = []
        table = next(paragraph.iterancestors("{*}tbl"), None)
        if table is not None:
            inherited.append(self._style_settings(leading_child(table, "tblPr"), "tblStyle", "table"))
        inherited.append(self._style_settings(leading_child(paragraph, "pPr"), "pStyle", "paragraph"))
        return inherited

    def write_runs(self, inherited: list[FontSettings], template: Element, text: str) -> list[Element]:
        """Make the runs for a text. A run is marked as complex script as a whole, so Latin words get their own."""
        if not self._language.font:
            return [self._new_run(template, text)]
        runs = []
        for index, stretch in enumerate(_LATIN_STRETCH.split(text)):
            if not stretch:
                continue
            run = self._new_run(template, stretch)
            is_latin = index % 2 == 1  # `split` alternates between what did not match and what did
            if not is_latin:
                self.set_complex_script(run, self._language.font, inherited)
            runs.append(run)
        return runs

    def settings_of(self, run: Element, inherited: list[FontSettings]) -> FontSettings:
        """The size and fonts in effect for a run, or for a paragraph's mark if `run` is the paragraph's properties."""
        character_style = self._style_settings(child(run, "rPr"), "rStyle", "character")
        combined = {"sz": _DEFAULT_SIZE}
        for settings in (self._defaults, *inherited, character_style, _font_settings(run, with_fonts=True)):
            combined.update(settings)
        return combined

    def set_direction(self, paragraph: Element) -> None:
        """Make a paragraph run in the direction of the target language."""
        right_to_left = self._language.right_to_left
        was_right_to_left = is_on(child(child(paragraph, "pPr"), "bidi"))
        if right_to_left or was_right_to_left:
            properties = ensure_child(paragraph, "pPr")
            _set_switch(ensure_child(properties, "bidi", _PARAGRAPH_ORDER), right_to_left)

    def _new_run(self, template: Element, text: str) -> Element:
        """A run in the target language that is not marked as complex script."""
        run = run_like(template, text)
        run[-1].set(XML_SPACE, "preserve")
        properties = ensure_child(run, "rPr")
        for switch in list(properties.iterchildren("{*}cs", "{*}rtl")):
            properties.remove(switch)
        language = ensure_child(properties, "lang", RUN_ORDER)
        _set_value(language, self._language.tag, _language_attribute(self._language))
        return run

    def set_complex_script(self, run: Element, font: str, inherited: list[FontSettings]) -> None:
        """Mark a run as complex script, with a font, and with the size, bold and italic of Latin text there."""
        properties = ensure_child(run, "rPr")
        ensure_child(properties, "rtl" if self._language.right_to_left else "cs", RUN_ORDER)
        fonts = ensure_child(properties, "rFonts", RUN_ORDER)
        fonts.attrib.pop(qualified(fonts, "cstheme"), "")  # the theme's font would win
        _set_value(fonts, font, "cs")

        styles = [*inherited, self._style_settings(properties, "rStyle", "character")]
        own = _font_settings(run)
        combined: FontSettings = {}
        for settings in (self._defaults, *styles, own):
            combined.update(settings)
        _set_value(ensure_child(properties, "szCs", RUN_ORDER), combined.get("sz", _DEFAULT_SIZE))
        for latin_name, complex_name in (("b", "bCs"), ("i", "iCs")):
            if latin_name in combined or complex_name in combined:
                switch = ensure_child(properties, complex_name, RUN_ORDER)
                _set_switch(switch, self._is_in_effect(latin_name, own, styles))

    def _is_in_effect(self, name: str, own: FontSettings, styles: list[FontSettings]) -> bool:
        """Whether a run is bold ("b") or italic ("i"). Each style that turns it on reverses the one before it."""
        if name in own:
            return own[name] in _ON
        styles_with_it = [settings for settings in styles if settings.get(name) in _ON]
        return len(styles_with_it) % 2 == 1 or self._defaults.get(name) in _ON

    def _style_settings(self, properties: Element | None, reference: str, style_type: str) -> FontSettings:
        """The settings of the style that the properties refer to, or else of the default style of that type."""
        style_id = value(child(properties, reference))
        if style_id not in self._styles:
            style_id = self._default_ids.get(style_type, "")
        return self._resolve(style_id)

    def _resolve(self, style_id: str) -> FontSettings:
        """A style's settings, over those of the styles that it is based on."""
        unresolved = []
        while style_id not in self._resolved:
            self._resolved[style_id] = {}  # ends a circle of styles
            unresolved.append(style_id)
            style_id = value(child(self._styles.get(style_id), "basedOn"))
        settings = self._resolved[style_id]
        for derived_id in reversed(unresolved):
            settings = settings | _font_settings(self._styles.get(derived_id), with_fonts=True)
            self._resolved[derived_id] = settings
        return settings


def _language_attribute(language: OfficeLanguage) -> str:
    """Which of a run's three languages this is: the complex script's, the East Asian one, or the ordinary one."""
    if language.font:
        return "bidi"
    return "eastAsia" if language.east_asian else "val"


def _font_settings(owner: Element | None, with_fonts: bool = False) -> FontSettings:
    properties = child(owner, "rPr")
    if properties is None:
        return {}
    elements = properties.iterchildren("{*}sz", "{*}b", "{*}i", "{*}bCs", "{*}iCs")
    settings = {name_of(element): value(element, default="1") for element in elements}
    if with_fonts:
        fonts = child(properties, "rFonts")
        for name, theme_name in _FONT_THEME_ATTRIBUTES.items():
            if font := value(fonts, theme_name) or value(fonts, name):
                settings[name] = font
    return settings


def _set_value(element: Element, setting: str, name: str = "val") -> None:
    element.set(qualified(element, name), setting)


def _set_switch(element: Element, on: bool) -> None:
    _set_value(element, "1" if on else "0")
