"""Flutter's ARB files: JSON with an ICU message under each key, and its metadata under @key."""

import re
from functools import cached_property

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed import json
from tonle.documents.catalogues.keyed.icu_plurals import with_target_branches
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.catalogues.stand_ins import with_stand_ins
from tonle.text.units.unit import Translate

_QUOTED = re.compile(r"(?<!')'(?:\{[^{}']*+\}|[{}#])'(?!')")  # '{name}' or '{'
_APOSTROPHES = re.compile("''?")
_READ_AS_SYNTAX = re.compile(r"''|'(?=[{}#<>]|\Z)")


class Catalogue(json.Catalogue):
    def is_configuration(self) -> bool:
        return False

    def with_target_plurals(self, node: Node) -> list[Node]:
        """The same keys, since each is a name in the program."""
        return node.children

    @cached_property
    def _doubles_apostrophes(self) -> bool:
        """Whether the app has `use-escaping` on. Without it, Flutter shows each apostrophe as it is."""
        return any("''" in node.text for node in self.translatable(self.root))

    def translate_message(self, text: str, translate: Translate, where: str) -> str:
        syntax = messages.Syntax(accelerators=self.accelerators)

        def change(message: str) -> str:
            plain = message.replace("''", "’")
            translation = messages.translate_or_empty(self.document, plain, translate, where, syntax)
            return message if translation == plain else self._with_safe_apostrophes(translation)

        source = with_target_branches(self.document, text, is_flutter=True)
        translation = with_stand_ins(source, _QUOTED, change)
        if translation and any(translation.count(brace) != source.count(brace) for brace in "{}"):
            self.document.warn(f"{where} was not translated: its translation has other braces, which Flutter refuses.")
            return source
        return translation

    def _with_safe_apostrophes(self, translation: str) -> str:
        if self._doubles_apostrophes:
            return _APOSTROPHES.sub("''", translation)
        return _READ_AS_SYNTAX.sub("’", translation)  # Flutter and ICU read a curly one alike


rewrite = Catalogue.rewrite
