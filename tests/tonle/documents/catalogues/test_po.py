import shutil
import subprocess

import polib
import pytest

from tests.tonle.documents.catalogues.rewriting import backwards, translated
from tonle.errors import Unreadable

TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. A verb
#: menu.c:1
msgctxt "menu"
msgid "\nOpen \033[1m\n"
msgstr ""

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Gone"
#~ msgstr "Weg"
"""


def catalogue(language, body):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\n{body}'


@pytest.mark.parametrize(
    ("target", "forms"),
    [("km", ["%d FILES"]), ("de", ["One FILE", "%d FILES"]), ("ro", ["One FILE", "%d FILES", "%d FILES"])],
)
def test_a_template_becomes_a_fuzzy_catalogue_with_the_targets_plurals(tmp_path, target, forms):
    result = translated(tmp_path, "a.pot", TEMPLATE, target)
    read = polib.pofile(result)
    assert read.metadata["Language"] == target
    assert list(read[1].msgstr_plural.values()) == forms
    assert read[1].flags == ["fuzzy", "c-format"]
    assert '#. A verb\n#: menu.c:1\n#, fuzzy\nmsgctxt "menu"\nmsgid "\\nOpen \\033[1m\\n"\n' in result
    assert result.endswith('#~ msgid "Gone"\n#~ msgstr "Weg"\n')
    assert translated(tmp_path, "a.pot", TEMPLATE, target, previous=result, change=None) == result
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt for its last check")
    subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", tmp_path / "mo", "-"], input=result.encode(), check=True)


@pytest.mark.parametrize(("language", "expected"), [("de_CH", "Auf"), ("fr", "OPEN")])
def test_only_translations_into_the_target_are_kept(tmp_path, language, expected):
    result = translated(tmp_path, "a.po", catalogue(language, 'msgid "Open"\nmsgstr "Auf"\n'))
    assert polib.pofile(result)[0].msgstr == expected


def test_previous_work_is_kept_even_if_its_message_is_gone(tmp_path):
    source = catalogue("en", 'msgid "Open"\nmsgstr ""\nmsgid "A file"\nmsgstr ""\n')
    previous = catalogue("de", '# Checked\nmsgid "Open"\nmsgstr "Auf"\n\nmsgid "Shut"\nmsgstr "Zu"\n')
    read = polib.pofile(translated(tmp_path, "a.po", source, previous=previous))
    assert [(e.msgstr, e.fuzzy, bool(e.obsolete), e.tcomment) for e in read] == [
        ("Auf", False, False, "Checked"),
        ("A FILE", True, False, ""),
        ("Zu", False, True, ""),
    ]


@pytest.mark.parametrize(("flag", "expected"), [("c-format", "%2$s of %1$s"), ("python-format", "")])
def test_arguments_that_change_places_never_get_the_wrong_values(tmp_path, flag, expected):
    source, warnings = catalogue("de", f'#, {flag}\nmsgid "%s of %s"\nmsgstr ""\n'), []
    assert polib.pofile(translated(tmp_path, "a.po", source, change=backwards, warnings=warnings))[0].msgstr == expected
    assert bool(warnings) == (not expected)


@pytest.mark.parametrize(("previous", "cause"), [(catalogue("fr", ""), "is in fr, not de"), ("{}", "not valid PO")])
def test_the_wrong_previous_file_is_refused(tmp_path, previous, cause):
    with pytest.raises(Unreadable, match=f"previous translation.*{cause}"):
        translated(tmp_path, "a.po", TEMPLATE, previous=previous)
