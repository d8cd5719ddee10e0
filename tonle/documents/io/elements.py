"""Working with lxml's elements, whatever namespace they are in."""

from lxml import etree

from tonle.documents.io.escaping import xml_safe
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate, text_of, translate_if_changed

Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def name_of(element: Element) -> str:
    """The name without its namespace, which differs between versions of a format. Empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def qualified(element: Element, name: str) -> str:
    """The name in this element's namespace."""
    return element.tag.removesuffix(name_of(element)) + name


def child(element: Element | None, name: str) -> Element | None:
    """The first child of that name, in any namespace."""
    return None if element is None else next(element.iterchildren("{*}" + name), None)


def translate_value(element: Element, attribute: str | None, translate: Translate, where: str) -> bool:
    """Translate an attribute, or else the element's plain text. True if it changed."""
    source = element.get(attribute) if attribute else element.text
    if not source or not has_words(source):
        return False
    translation = translate_if_changed([source], translate, where)
    if translation is None:
        return False
    text = xml_safe(text_of(translation))
    if attribute:
        element.set(attribute, text)
    else:
        element.text = text
    return True
