"""The choices whose labels are more than words for people, or are not in the form at all."""

import re

from tonle.documents.document import Document
from tonle.documents.forms.sheets import Sheet

_SELECT = re.compile(
    r"(?:select[ _]?(?:one|1|multiple|all that apply)|rank)"
    r"(?P<from_file>[ _]from[ _]file)?(?: from)?"
    r" (?P<list>\S+)"
    r"(?P<or_other> or[ _](?:specify )?other)?"
)
_READS_LABEL = re.compile(r"(?<![\w{$:'\"-])label(?![\w'\"-])")  # as a step of a path, and not ${label} or 'label'
_INSTANCE = re.compile(r"""instance\(\s*+['"‘’“”]([^'"‘’“”()]++)""")  # instance('crops')
_LONGEST_NAMES_SHOWN = 200  # characters. A judgement: enough to show the user where to look


class ChoiceLists:
    """What the survey does with its lists of choices."""

    def __init__(self, survey: Sheet) -> None:
        self._searched: set[str] = set()
        self._read_by_logic: set[str] = set()
        self._with_other: list[str] = []
        self._files: list[str] = []

        appearances = survey.values("appearance")
        filters = survey.values("choice_filter")
        for number, question_type in survey.values("type").items():
            select = _SELECT.fullmatch(" ".join(question_type.split()))
            if not select:
                continue
            if "search(" in appearances.get(number, ""):
                self._searched.add(select["list"])
            if _READS_LABEL.search(filters.get(number, "")):
                self._read_by_logic.add(select["list"])
            if select["or_other"]:
                self._with_other.append(select["list"])
            if select["from_file"]:
                self._files.append(select["list"])
        for row in survey.rows.values():
            for text in row.values():
                if "instance(" in text and _READS_LABEL.search(text):
                    self._read_by_logic.update(_INSTANCE.findall(text))

    def column_names(self, choices: Sheet) -> set[int]:
        """The rows whose label names a column of the file that search() reads. One with a number is a plain choice."""
        names = choices.values("name")
        searched = [number for number, name in choices.values("list_name").items() if name in self._searched]
        return {number for number in searched if not names.get(number, "").lstrip("-").isdigit()}

    def untranslatable(self, document: Document, choices: Sheet) -> set[int]:
        """The rows of lists whose `label` an expression reads. A list in two languages has no `label` to read."""
        lists = choices.values("list_name")
        with_language = {column.number for column in choices.translatable if column.language}
        multilingual = {name for number, name in lists.items() if not with_language.isdisjoint(choices.rows[number])}
        kept = self._read_by_logic.intersection(lists.values()) - multilingual
        if kept:
            document.warn(
                f"These lists of choices were left, as the form's logic reads their `label`: {_listed(sorted(kept))}. "
                "To have them translated, use jr:choice-name() there, or a column of another name."
            )
        return {number for number, name in lists.items() if name in kept}

    def warn_of_labels_elsewhere(self, document: Document) -> None:
        if self._with_other:
            document.warn(
                f'The "Other" that or_other adds to these lists cannot be translated: {_listed(self._with_other)}. '
                "Put a choice and a question of your own in its place."
            )
        if self._files or self._searched:
            names = _listed([*self._files, *sorted(self._searched)])
            document.warn(f"These choices come from other files, so their labels were not translated: {names}.")


def _listed(names: list[str]) -> str:
    return ", ".join(dict.fromkeys(names))[:_LONGEST_NAMES_SHOWN]
