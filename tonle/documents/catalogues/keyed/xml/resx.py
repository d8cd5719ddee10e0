""".NET's .resx files, and the .resw files of Windows apps."""

import re

from tonle.documents.catalogues.arguments import DOT_NET
from tonle.documents.catalogues.keyed.xml.catalogue import XmlCatalogue
from tonle.documents.catalogues.keyed.xml.content import Content, plain_text
from tonle.documents.catalogues.keyed.xml.tree import Element, Entry, container_entry, fixed_entry, text_entry
from tonle.documents.catalogues.messages import Syntax, translate_or_leave
from tonle.text.units.unit import Translate, text_of

_DESIGNER_ENTRY = ("&gt;&gt;", ">>")  # how a name starts, as in >>button1.Type
_ACCELERATORS = "&_"  # the marks of Windows Forms and of WPF
_STRING_TYPE = "System.String"
# The ends of the names of a control's properties that are written as strings, and are no text. A judgement.
_SETTING = re.compile(
    r"\.(?:Tag|\w*ImageKey|Mask|\w*Format|FormatString|\w*Member|DataPropertyName|HelpKeyword|DefaultExt"
    r"|\w*Ur[il]|Source|Glyph|Icon|Font\w*|\w*Width|\w*Height|\w*Alignment|FlowDirection|Visibility|Orientation"
    r"|TextWrapping|Foreground|Background|Language|AccessKey|Key|Modifiers|VirtualKey\w*|AutomationId)[0-9]*\Z"
)
_LOCK = re.compile(r"\{Locked(?:\s*=(?P<words>(?:\"[^\"]*+\"|[^{}\"])*+))?\}", re.IGNORECASE)  # {Locked="Git","%1"}
_QUOTED = re.compile(r'"([^"]+)"')
_MOST_LOCKED_WORDS = 100  # in a message. A judgement: more than messages have. It bounds the pattern made of them


class Catalogue(XmlCatalogue):
    root_name = "root"
    kind = "a .NET resource file"

    def read_root(self, root: Element) -> Entry:
        has_designer_entries = any(_name(element).startswith((*_DESIGNER_ENTRY, "$this.")) for element in root.children)
        names_properties = has_designer_entries or self.document.name.lower().endswith(".resw")
        entries = []
        for element in root.children:
            if element.name == "data":
                entries.append(_read_data(element, names_properties))
            else:  # the schema, a header, or an assembly that a previous translation's data may need
                entries.append(fixed_entry(f"<{element.name}> {_name(element)}", element))
        return container_entry("", "mapping", root, entries)

    def translate_entry(self, entry: Entry, translate: Translate, where: str) -> str:
        content = Content(entry.text)
        unit = content.unit()
        formatter = DOT_NET if DOT_NET.is_format_string(text_of(unit)) else None
        words = _locked_words(entry.element)
        syntax = Syntax(formatter, accelerators=_ACCELERATORS, placeholders=_any_of(words) if words else None)
        translation = translate_or_leave(self.document, unit, translate, where, syntax)
        return entry.written if translation is None else entry.with_text(content.write(translation))


rewrite = Catalogue.rewrite


def _name(element: Element) -> str:
    return element.attributes.get("name", "")


def _read_data(data: Element, names_properties: bool) -> Entry:
    """`names_properties` says that the entries are named for a control and its property, as in button1.Text."""
    name = _name(data)
    value = data.child("value")
    if name.startswith(_DESIGNER_ENTRY) or (data.children and not value):
        return fixed_entry(name.replace("&gt;", ">"), data)
    type_name, _, _ = data.attributes.get("type", _STRING_TYPE).partition(",")
    is_string = type_name.strip() == _STRING_TYPE and "mimetype" not in data.attributes
    is_setting = names_properties and _SETTING.search(name)
    is_message = is_string and not is_setting and _locked_words(data) is not None
    return text_entry(name, data, value, is_message=is_message)


def _locked_words(data: Element) -> list[str] | None:
    """The words that the comment locks against translation, or None if it locks the whole string."""
    comment = data.child("comment")
    if not comment or "{" not in comment.content:
        return []
    words: list[str] = []
    for lock in _LOCK.finditer(plain_text(comment.content)):
        if lock["words"] is None:
            return None
        words += _QUOTED.findall(lock["words"]) or lock["words"].split(",")
    return [word for word in words if word.strip()][:_MOST_LOCKED_WORDS]


def _any_of(words: list[str]) -> re.Pattern[str]:
    longest_first = sorted(words, key=len, reverse=True)
    return re.compile("|".join(map(_as_whole_word, longest_first)))


def _as_whole_word(word: str) -> str:
    """A pattern for a locked word that does not match inside a longer one, as "add" would in "address"."""
    start = "(?<![A-Za-z])" if word[0].isalpha() else ""
    end = "(?![A-Za-z])" if word[-1].isalpha() else ""
    return start + re.escape(word) + end
