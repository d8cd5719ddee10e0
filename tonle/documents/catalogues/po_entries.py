"""A gettext catalogue's entries, each with the text it was written as.

polib is not used to read them: it doubles the backslash of an escape such as \\033, which changes the key.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polib

from tonle.errors import Unreadable

_ESCAPE = r'\\(?:[abfnrtv"\\]|[0-7]|x[0-9a-fA-F]{2})'  # \n, \033, \x1b
_STRING = re.compile(rf'"(?:[^"\\]++|{_ESCAPE})*+"')
_LINE = re.compile(
    r"\s*+(?:#~\s*+)?"  # the mark of an obsolete entry
    r"(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\[[0-9]+\])?)?"  # none if the line continues another
    rf"(?P<strings>(?:\s*+{_STRING.pattern})++)\s*+"  # "one" "or more"
)
# A blank line or a comment, but not a line of an obsolete entry, such as: #~ msgid "Open"
_COMMENT = re.compile(r"\s*+(?:#(?!~\s*+[m\"])|$)")
_FLAGS = "#,"  # as in: #, fuzzy, c-format
_EARLIER_MSGID = ("#|", "#~|")  # what a fuzzy translation is of. These comments come last


@dataclass(slots=True)
class PoEntry:
    line: int = 1
    comments: list[str] = field(default_factory=list)  # lines, with the blank ones before the entry
    lines: dict[str, list[str]] = field(default_factory=dict)  # by keyword, without the mark of an obsolete entry
    texts: dict[str, str] = field(default_factory=dict)  # by keyword, unescaped
    obsolete: bool = False

    @property
    def key(self) -> tuple[str | None, str | None]:
        """What no two entries of a catalogue may share."""
        return self.texts.get("msgctxt"), self.texts.get("msgid")

    @property
    def forms(self) -> list[str]:
        """The keywords of its translations: msgstr, or msgstr[0], msgstr[1] and so on."""
        return [keyword for keyword in self.lines if keyword.startswith("msgstr")]

    @property
    def translated(self) -> bool:
        return any(self.texts[form] for form in self.forms)

    @property
    def flags(self) -> list[str]:
        flag_lists = [line.removeprefix(_FLAGS) for line in self.comments if line.startswith(_FLAGS)]
        return [flag.strip() for flags in flag_lists for flag in flags.split(",")]

    def set(self, keyword: str, text: str) -> None:
        """Give a keyword a text, written with a string for each of its lines."""
        strings = [f'"{polib.escape(line)}"' for line in re.findall(r".*\n|.+", text)]
        if len(strings) == 1:
            self.lines[keyword] = [f"{keyword} {strings[0]}"]
        else:
            self.lines[keyword] = [f'{keyword} ""', *strings]
        self.texts[keyword] = text

    def clear_translations(self) -> None:
        for form in self.forms:
            del self.lines[form]
            del self.texts[form]

    def set_fuzzy(self, fuzzy: bool) -> None:
        """Add or remove the flag that asks for review."""
        is_fuzzy = "fuzzy" in self.flags
        if fuzzy == is_fuzzy:
            return
        flags = [flag for flag in self.flags if flag not in ("fuzzy", "")]
        if fuzzy:
            flags.insert(0, "fuzzy")
        comments = [line for line in self.comments if not line.startswith(_FLAGS)]
        if flags:
            earlier_msgids = (index for index, line in enumerate(comments) if line.startswith(_EARLIER_MSGID))
            place = next(earlier_msgids, len(comments))
            comments.insert(place, f"{_FLAGS} {', '.join(flags)}")
        self.comments = comments

    def written(self) -> list[str]:
        """Its lines, as they go in the file."""
        mark = "#~ " if self.obsolete else ""
        return self.comments + [mark + line for lines in self.lines.values() for line in lines]


def parse(text: str, name: str) -> list[PoEntry]:
    """A catalogue's entries, and then one that has only the comments that follow them."""
    return list(parse_lines(re.split(r"\r\n?|\n", text.rstrip()), name))


def parse_lines(lines: Iterable[str], name: str) -> Iterator[PoEntry]:
    """The same, as a stream, from lines without their ends."""
    parser = _PoParser(name)
    for number, line in enumerate(lines, 1):
        if _COMMENT.match(line):
            parser.read_comment(line)
        else:
            parser.read_strings(line, number)
        if parser.finished:
            yield parser.finished.pop()
    yield from parser.finish()


class _PoParser:
    def __init__(self, name: str) -> None:
        self._name = name
        self.finished: list[PoEntry] = []
        self._entry = PoEntry()
        self._strings: dict[str, list[str]] = {}  # of that entry, by keyword, still escaped
        self._keyword = ""  # the latest, which a line without one continues

    def read_comment(self, line: str) -> None:
        """Read a comment, which begins the next entry, or a blank line, which is dropped inside an entry."""
        if self._strings and line.strip():
            self._start_next_entry()
        if not self._strings:
            self._entry.comments.append(line.lstrip())

    def read_strings(self, line: str, number: int) -> None:
        """Read a line of quoted strings, with or without a keyword before them."""
        match = _LINE.fullmatch(line)
        if not match or not (match["keyword"] or self._strings):
            raise self._refuse(number, "a keyword or a complete quoted string was expected")
        keyword = match["keyword"]
        if keyword in ("msgctxt", "msgid") and self._keyword.startswith("msgstr") and self._strings:
            self._start_next_entry()
        if keyword in self._strings:
            raise self._refuse(number, f"the entry already has a {keyword}")
        if keyword:
            self._keyword = keyword

        entry = self._entry
        if not self._strings:
            entry.line = number
            entry.obsolete = line.lstrip().startswith("#~")
        unmarked = line.strip().removeprefix("#~").lstrip()
        entry.lines.setdefault(self._keyword, []).append(unmarked)
        unquoted = [string[1:-1] for string in _STRING.findall(match["strings"])]
        self._strings.setdefault(self._keyword, []).extend(unquoted)

    def finish(self) -> list[PoEntry]:
        if self._strings:
            self._finish_entry()
        return [*self.finished, self._entry]

    def _start_next_entry(self) -> None:
        self._finish_entry()
        self._entry.comments.append("")

    def _finish_entry(self) -> None:
        entry = self._entry
        if "msgid" not in self._strings or not entry.forms:
            raise self._refuse(entry.line, "an entry needs both msgid and msgstr")
        for keyword, strings in self._strings.items():
            entry.texts[keyword] = _unescape("".join(strings))
        self.finished.append(entry)
        self._entry = PoEntry()
        self._strings = {}

    def _refuse(self, number: int, cause: str) -> Unreadable:
        return Unreadable(
            f"{self._name}, line {number}, is not valid PO: {cause}. `msgfmt --check` lists what to correct."
        )


def _unescape(text: str) -> str:
    """Undo C's escapes. They stand for bytes, so several may make up one UTF-8 character."""
    if "\\" not in text:
        return text
    bytes_as_characters = text.encode().decode("unicode_escape")
    return bytes_as_characters.encode("latin-1", "replace").decode(errors="replace")
