"""Where DrawingML text gets its font and size from: its shape, the slide's layout and master, and the theme."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, child
from tonle.documents.office.legacy.reading import names_legacy_font
from tonle.documents.office.relationships import Relationships
from tonle.documents.office.runs import leading_child

_DEFAULT_SIZE = "1800"  # in hundredths of a point: PowerPoint's size for text that nothing gives one
_THEME_FONTS = {"+mj": "major", "+mn": "minor"}  # by the start of a typeface such as +mn-lt
_LEVEL_NAMES = {str(level): f"lvl{level + 1}pPr" for level in range(9)}
_TITLES = ("title", "ctrTitle")
_MARGIN_PLACEHOLDERS = ("hdr", "ftr", "dt", "sldNum")


class Theme:
    """A theme's two Latin fonts: the major one is for headings, and the minor one for the rest."""

    def __init__(self, archive: Archive, part: str | None) -> None:
        root = archive.parse(part) if part else None
        scheme = child(child(root, "themeElements"), "fontScheme")
        self.names_legacy_font = names_legacy_font(scheme, "latin")
        self.fonts = {name: _typeface(child(scheme, name + "Font")) for name in _THEME_FONTS.values()}


class Template:
    """A layout or a master: the text styles of its placeholders."""

    def __init__(self, root: Element) -> None:
        self.names_legacy_font = names_legacy_font(root, "latin")
        self.text_styles = child(root, "txStyles")
        self.notes_style = child(root, "notesStyle")
        self.is_layout = child(root, "clrMap") is None
        self.by_index: dict[str, Element] = {}
        self.by_role: dict[str, Element] = {}
        for shape in root.iter("{*}sp"):
            placeholder = _placeholder_of(shape)
            styles = shape.find("{*}txBody/{*}lstStyle")
            if placeholder is not None and styles is not None:
                self.by_index.setdefault(placeholder.get("idx", "0"), styles)
                self.by_role.setdefault(_role_of(placeholder), styles)

    def styles_for(self, placeholder: Element) -> Iterator[Element | None]:
        """The lists of styles that a placeholder takes from here, nearest first."""
        role = _role_of(placeholder)
        if self.is_layout:
            yield self.by_index.get(placeholder.get("idx", "0"), self.by_role.get(role))
        else:
            yield self.by_role.get(role)
            yield child(self.text_styles, role + "Style")
            yield self.notes_style


@dataclass
class DrawingStyles:
    """All that lies outside a part and formats its text."""

    theme: Theme
    templates: list[Template] = field(default_factory=list)  # nearest first
    defaults: Element | None = None  # the presentation's

    @property
    def names_legacy_font(self) -> bool:
        in_templates = any(template.names_legacy_font for template in self.templates)
        return in_templates or self.theme.names_legacy_font or names_legacy_font(self.defaults, "latin")

    def font_and_size(self, paragraph: Element, properties: Element | None) -> tuple[str, str]:
        """The Latin font and the size of a run of this paragraph that has these properties."""
        font = ""
        size = ""
        for source in self._sources(paragraph, properties):
            if source is not None:
                font = font or _typeface(source) or _referenced_font(source)
                size = size or source.get("sz", "")
        theme_font = _THEME_FONTS.get(font[:3]) if font else "minor"
        return self.theme.fonts[theme_font] if theme_font else font, size or _DEFAULT_SIZE

    def _sources(self, paragraph: Element, properties: Element | None) -> Iterator[Element | None]:
        """The elements that may give a run's font or size, nearest first."""
        yield properties
        paragraph_properties = leading_child(paragraph, "pPr")
        yield child(paragraph_properties, "defRPr")

        level = "0" if paragraph_properties is None else paragraph_properties.get("lvl", "0")
        level_name = _LEVEL_NAMES.get(level, "lvl1pPr")
        body = next(paragraph.iterancestors(), paragraph)
        shape = body.getparent()
        yield child(child(leading_child(body, "lstStyle"), level_name), "defRPr")
        yield child(child(shape, "style"), "fontRef")
        for styles in self._placeholder_styles(shape):
            yield child(child(styles, level_name), "defRPr")
        yield child(child(self.defaults, level_name), "defRPr")

    def _placeholder_styles(self, shape: Element | None) -> list[Element | None]:
        placeholder = None if shape is None else _placeholder_of(shape)
        if placeholder is None:
            return []
        return [styles for template in self.templates for styles in template.styles_for(placeholder)]


class SlideStyles:
    """Finds the styles of each part of a presentation. Each layout, master and theme is read once."""

    def __init__(self, archive: Archive, main: str) -> None:
        self._defaults = child(archive.parse(main), "defaultTextStyle")
        self._target = cache(Relationships(archive).target)
        self._template = cache(lambda part: Template(archive.parse(part)))
        self._theme = cache(lambda part: Theme(archive, part))
        self._main_theme = self._target(main, "theme")

    def of(self, part: str) -> DrawingStyles:
        # A master refers to its layouts too, but takes nothing from them.
        is_master = self._target(part, "theme") is not None
        layout = None if is_master else self._target(part, "slideLayout")
        master = part if is_master else self._target(layout or part, "slideMaster") or self._target(part, "notesMaster")
        templates = [self._template(template) for template in (layout, master) if template]
        theme = self._theme(self._target(master, "theme") or self._main_theme)
        return DrawingStyles(theme, templates, self._defaults)


def _typeface(properties: Element | None) -> str:
    font = child(properties, "latin")
    return "" if font is None else font.get("typeface", "")


def _referenced_font(reference: Element) -> str:
    """The theme's font that a shape's style refers to, as a typeface."""
    return {"major": "+mj-lt", "minor": "+mn-lt"}.get(reference.get("idx", ""), "")


def _placeholder_of(shape: Element) -> Element | None:
    return child(child(child(shape, "nvSpPr"), "nvPr"), "ph")


def _role_of(placeholder: Element) -> str:
    """Which of a master's placeholders this one follows."""
    kind = placeholder.get("type", "body")
    if kind in _TITLES:
        return "title"
    return kind if kind in _MARGIN_PLACEHOLDERS else "body"
