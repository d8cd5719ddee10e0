"""Which of a form's languages is translated from, and which is the target."""

from collections import Counter

from tonle.documents.document import Document
from tonle.documents.forms.language_names import new_name, stands_for
from tonle.documents.forms.sheets import MEDIA, UNNAMED, Sheet
from tonle.errors import TooLarge, Unreadable

_MOST_LANGUAGES = 100  # a judgement: real forms have up to a dozen, and it bounds the work for each cell
_LONGEST_NAMES_SHOWN = 300  # characters. A judgement: enough for a dozen languages
# A judgement: a language with less than this share of the fullest one's texts is only begun, and is a poor source.
_LEAST_SOURCE_SHARE = 0.5


class Languages:
    """A form's languages, by the names in its headers. `document.columns` may name columns of the sources."""

    def __init__(self, document: Document, sheets: dict[str, Sheet]) -> None:
        self._document = document
        columns = [column for sheet in sheets.values() for column in sheet.translatable]
        self._named = list(dict.fromkeys(column.language for column in columns if column.language))
        if len(self._named) > _MOST_LANGUAGES:
            raise TooLarge(f"{document.name} has more than {_MOST_LANGUAGES} languages. Delete the columns of some.")
        settings = sheets["settings"].values("default_language") if "settings" in sheets else {}
        self.default = next(iter(settings.values()), None)  # pyxform takes columns with no language to be in this

        self.targets = self._spellings_of_target()
        texts = _count_texts(sheets)
        # Whether columns with no language belong to one that people can choose, and are not only shared by all.
        has_no_named_text = set(texts) <= {UNNAMED}
        self.has_unnamed = has_no_named_text or self.default in texts or any(map(_mixes_labels, sheets.values()))
        candidates = [language for language in texts if language not in self.targets]
        self.others = [language for language in candidates if language]  # that have a name and text, sources too
        self._headers = _text_headers(sheets, candidates)
        self.sources = self._asked_for(self._headers) or self._ranked(candidates, texts)
        self.named_source = next(filter(None, self.sources), None)
        self.used = {*self.sources[:1], self.named_source}  # and the other sources that a cell is translated from

    def used_headers(self) -> list[str]:
        """The columns of the sources that were used, as `columns` would ask for them."""
        used = [source for source in self.sources if source in self.used]
        return [header for source in used for header, language in self._headers.items() if language == source]

    def _spellings_of_target(self) -> list[str]:
        """The form's names for the target, or else a new one."""
        target = self._document.target
        found = [name for name in self._named if stands_for(name, target)]
        # Of pt-PT and pt-BR, only the one that was asked for.
        exact = [name for name in found if f"({target.replace('_', '-')})".lower() in name.lower()]
        if found:
            return exact or found
        if self.default and stands_for(self.default, target):
            return [UNNAMED, self.default]
        return [new_name(target, self._named)]

    def _asked_for(self, headers: dict[str, str]) -> list[str]:
        """The languages of the columns that are asked for. Text with no language is for all, so it comes last."""
        document = self._document
        by_folded = {_fold(header): language for header, language in headers.items()}
        languages = []
        for asked in document.columns:
            for name in [asked] if _fold(asked) in by_folded else asked.split(","):
                language = headers.get(name, by_folded.get(_fold(name)))
                if language is None and document.optional_columns:
                    continue
                if language is None:
                    raise Unreadable(
                        f"{document.name} is an XLSForm, so `columns` can only say which language to translate from. "
                        f"Leave it out, or give one of these: {', '.join(headers)[:_LONGEST_NAMES_SHOWN]}."
                    )
                languages.append(language)
        if languages and UNNAMED in headers.values():
            languages.append(UNNAMED)
        return list(dict.fromkeys(languages))

    def _ranked(self, languages: list[str], texts: Counter[str]) -> list[str]:
        """The languages that a cell may be translated from, the best first. Models know English best."""
        if self._document.source and languages:
            return self._stated(self._document.source, languages)
        if self.default and self.default in texts:  # they are one language
            together = texts[self.default] + texts[UNNAMED]
            texts = Counter({**texts, self.default: together, UNNAMED: together})
        least = _LEAST_SOURCE_SHARE * max((texts[language] for language in languages), default=0)

        def preference(language: str) -> tuple[bool, ...]:
            return texts[language] >= least, stands_for(language, "en"), language in (self.default, UNNAMED)

        return sorted(languages, key=preference, reverse=True)

    def _stated(self, source: str, languages: list[str]) -> list[str]:
        found = [language for language in languages if language and stands_for(language, source)]
        if UNNAMED in languages:
            found.append(UNNAMED)
        if found or len(languages) == 1:
            return found or languages
        names = ", ".join(languages)[:_LONGEST_NAMES_SHOWN]
        raise Unreadable(
            f"{self._document.name} has no columns in {source}, only in {names}. "
            "Give one of those as the source language, or leave it out."
        )


def _text_headers(sheets: dict[str, Sheet], languages: list[str]) -> dict[str, str]:
    """The header of each column of text in these languages, with its language."""
    headers = {}
    for sheet in sheets.values():
        for column in sheet.translatable:
            if column.language in languages and column.kind not in MEDIA:
                headers[sheet.header[column.number]] = column.language
    return headers


def _fold(header: str) -> str:
    return "".join(header.casefold().split())


def _count_texts(sheets: dict[str, Sheet]) -> Counter[str]:
    """How many texts each language has, if any, in the order of the columns."""
    counts = Counter[str]()
    for sheet in sheets.values():
        filled = Counter(column for row in sheet.rows.values() for column in row)
        for column in sheet.translatable:
            if filled[column.number] and column.kind not in MEDIA:
                counts[column.language] += filled[column.number]
    return counts


def _mixes_labels(sheet: Sheet) -> bool:
    """Whether a row has a label with no language beside one with a language."""
    labels = [column for column in sheet.translatable if column.kind == "label"]
    unnamed = {column.number for column in labels if not column.language}
    named = {column.number for column in labels if column.language}
    return any(not unnamed.isdisjoint(row) and not named.isdisjoint(row) for row in sheet.rows.values())
