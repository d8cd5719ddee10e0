"""A gettext catalogue's entries, each with the text it was written as.

polib is not used to read them: it doubles the backslash of an escape such as \\033, which changes the key.
"""

import re
from dataclasses import dataclass, field

import polib

from tonle.errors import Unreadable

_STRING = r'"(?:[^"\\]++|\\(?:[abfnrtv"\\]|[0-7]|x[0-9a-fA-F]{2}))*+"'
_LINE = re.compile(rf"\s*+(?:#~\s*+)?(msgctxt|msgid_plural|msgid|msgstr(?:\[[0-9]+\])?)?((?:\s*+{_STRING})++)\s*+")
_COMMENT = re.compile(r"\s*+(?:#(?!~\s*+[m\"])|$)")


@dataclass(slots=True)
class Entry:
    line: int = 1
    comments: list[str] = field(default_factory=list)  # lines, with the blank ones before the entry
    lines: dict[str, list[str]] = field(default_factory=dict)  # by keyword, without the mark of an obsolete entry
    texts: dict[str, str] = field(default_factory=dict)
    obsolete: bool = False

    @property
    def key(self) -> tuple[str | None, str | None]:
        return self.texts.get("msgctxt"), self.texts.get("msgid")

    @property
    def forms(self) -> list[str]:
        return [keyword for keyword in self.lines if keyword.startswith("msgstr")]

    @property
    def translated(self) -> bool:
        return any(self.texts[form] for form in self.forms)

    @property
    def flags(self) -> list[str]:
        return [flag.strip() for line in self.comments if line.startswith("#,") for flag in line[2:].split(",")]

    def set(self, keyword: str, text: str) -> None:
        parts = [f'"{polib.escape(part)}"' for part in re.findall(r".*\n|.+", text)]
        self.lines[keyword] = [f"{keyword} {parts[0]}"] if len(parts) == 1 else [f'{keyword} ""', *parts]
        self.texts[keyword] = text

    def set_fuzzy(self, fuzzy: bool) -> None:
        if fuzzy != ("fuzzy" in self.flags):
            flags = ["fuzzy"] * fuzzy + [flag for flag in self.flags if flag not in ("fuzzy", "")]
            rest = [line for line in self.comments if not line.startswith("#,")]
            place = next((i for i, line in enumerate(rest) if line.startswith(("#|", "#~|"))), len(rest))
            self.comments = rest[:place] + ["#, " + ", ".join(flags)] * bool(flags) + rest[place:]

    def written(self) -> list[str]:
        return self.comments + ["#~ " * self.obsolete + line for lines in self.lines.values() for line in lines]


def parse(text: str, name: str) -> list[Entry]:
    """The last entry has only the comments that follow the others."""

    def refuse(number: int, cause: str) -> Unreadable:
        return Unreadable(f"{name}, line {number}, is not valid PO: {cause}. `msgfmt --check` lists what to correct.")

    entries, keyword = [Entry()], ""
    strings: dict[str, list[str]] = {}

    def finish() -> None:
        entry = entries[-1]
        if "msgid" not in strings or not entry.forms:
            raise refuse(entry.line, "an entry needs both msgid and msgstr")
        for field_name, parts in strings.items():
            joined = "".join(parts)
            if "\\" in joined:  # the escapes stand for bytes
                joined = joined.encode().decode("unicode_escape").encode("latin-1", "replace").decode(errors="replace")
            entry.texts[field_name] = joined
        strings.clear()
        entries.append(Entry())

    for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip()), 1):
        if _COMMENT.match(line):
            if strings and line.strip():
                finish()
                entries[-1].comments.append("")
            if not strings:
                entries[-1].comments.append(line.lstrip())
            continue
        if not (match := _LINE.fullmatch(line)) or not (match[1] or strings):
            raise refuse(number, "a keyword or a complete quoted string was expected")
        if match[1] in ("msgctxt", "msgid") and keyword.startswith("msgstr") and strings:
            finish()
            entries[-1].comments.append("")
        if match[1] in strings:
            raise refuse(number, f"the entry already has a {match[1]}")
        keyword, entry = match[1] or keyword, entries[-1]
        if not strings:
            entry.line, entry.obsolete = number, line.lstrip().startswith("#~")
        entry.lines.setdefault(keyword, []).append(line.strip().removeprefix("#~").lstrip())
        strings.setdefault(keyword, []).extend(string[1:-1] for string in re.findall(_STRING, match[2]))
    if strings:
        finish()
    return entries
