import pytest

from tests.tonle.documents.catalogues.rewriting import backwards, translated
from tests.tonle.documents.rewriting import rewritten
from tonle.errors import Unreadable

NAME = "Localizable.strings"
SOURCE = r"""/* The "open" = "menu"; */
"open" = "Open the \"file\"\n\U00e9"; // a file
NSCameraUsageDescription='Scan a file' ;
CFBundleName = "Open file";
"Open a file";
"""
RESULT = r"""/* The "open" = "menu"; */
"open" = "OPEN the \"FILE\"\né"; // a file
NSCameraUsageDescription="Scan a FILE" ;
CFBundleName = "Open file";
"Open a file" = "OPEN a FILE";
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_values_change(tmp_path, line_end):
    assert translated(tmp_path, NAME, SOURCE.replace("\n", line_end)) == RESULT.replace("\n", line_end)


def test_utf16_is_read(tmp_path):
    assert rewritten(tmp_path, NAME, '"a" = "Open the café";'.encode("utf-16"))[0] == '"a" = "OPEN THE CAFÉ";'


def test_arguments_that_change_places_are_numbered(tmp_path):
    assert translated(tmp_path, NAME, '"a" = "%@ has %lld";', change=backwards) == '"a" = "%2$lld has %1$@";'


def test_the_models_signs_stay_text(tmp_path):
    result = translated(tmp_path, NAME, '"a" = "Open %@";', change=lambda unit: ['"; \\ 5 % \x1b%@'])
    assert result == r'"a" = "\"; \\ 5 %% \U001B%@";'


def test_a_previous_entry_is_not_swallowed_by_a_comment(tmp_path):
    source = '"a" = "Open";\n"b" = "A file"; // last'
    result = translated(tmp_path, NAME, source, previous='old="Alt";a="Auf";b="";')
    assert result == '"a" = "Auf";\n"b" = "A FILE"; // last\nold="Alt";'


@pytest.mark.parametrize("entry", ['"b" = "c"\n"d" = "e";', '"b" = "c;', "/* open", r'"b" = "\UD83D";'])
def test_an_error_names_its_line(tmp_path, entry):
    with pytest.raises(Unreadable, match="line 2,"):
        translated(tmp_path, NAME, '"a" = "b";\n' + entry)
