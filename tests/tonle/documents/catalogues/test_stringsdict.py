import plistlib

import pytest

from tests.tonle.documents.catalogues.rewriting import backwards, translated
from tests.tonle.documents.rewriting import rewritten
from tonle.errors import Unreadable
from tonle.text.masking.protection_rules import PROTECTED

RULE = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "NSStringFormatValueTypeKey": "lld"}


def message(format_key="%#@count@", **forms):
    return {"NSStringLocalizedFormatKey": format_key, "count": RULE | forms}


def written(messages):
    return plistlib.dumps(messages, sort_keys=False).decode()


def run(folder, messages, previous=None, **options):
    return translated(folder, "a.stringsdict", written(messages), previous=previous and written(previous), **options)


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", {"one": "A FILE", "other": "%lld FILES"}),
        ("km", {"other": "%lld FILES"}),
        ("ru", dict.fromkeys(["one", "few", "many", "other"], "%lld FILES")),
    ],
)
def test_plurals_take_the_targets_categories(tmp_path, target, forms):
    source = message("Open %#@count@", zero="No file", one="A file", other="%lld files") | {"comment": "Open"}
    expected = message("OPEN %#@count@", zero="No FILE", **forms) | {"comment": "Open"}
    assert run(tmp_path, {"Open": source}, target=target) == written({"Open": expected})


def test_width_and_device_rules_keep_their_variants(tmp_path):
    def rules(text):
        return {
            "a": {"NSStringVariableWidthRuleType": {"1": text, "20": f"{text} & go"}},
            "b": {"NSStringDeviceSpecificRuleType": {"mac": text, "other": message(text, one=text, other=text)}},
        }

    assert run(tmp_path, rules("Open")) == written(rules("OPEN"))


def test_variables_that_change_places_are_numbered(tmp_path):
    result = run(tmp_path, {"a": {"NSStringLocalizedFormatKey": "%@ has %#@count@"}}, change=backwards)
    assert result == written({"a": {"NSStringLocalizedFormatKey": "%2$#@count@ has %1$@"}})


def test_an_added_percent_sign_is_escaped(tmp_path):
    result = run(tmp_path, {"a": message(one="One", other="%lld off")}, change=lambda unit: [*unit, " %"])
    assert result == written({"a": message(one="One %%", other="%lld off %%")})


def test_only_what_previous_lacks_is_translated(tmp_path):
    source = {"a": message(one="A file", other="%lld files")}
    previous = {"gone": message(other="Alt"), "a": message(one="", other="%lld Akten")}
    expected = {"a": message(one="A FILE", other="%lld Akten"), "gone": message(other="Alt")}
    assert run(tmp_path, source, previous) == written(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (plistlib.dumps({"a": "b"}, fmt=plistlib.FMT_BINARY), "plutil -convert xml1"),
        ("<plist><array/></plist>", "has no <dict>"),
        ("<plist>\n<dict><key>a</key></dict></plist>", "line 2"),
    ],
)
def test_another_file_is_refused(tmp_path, content, cause):
    with pytest.raises(Unreadable, match=cause):
        rewritten(tmp_path, "a.stringsdict", content)


@pytest.mark.parametrize("specifier", ["%@", "%1$@", "%lld", "%qu", "%#@count@", "%2$#@new_files@", "%,d", "%1$tB"])
def test_a_specifier_is_protected_whole(specifier):
    assert [found[0] for found in PROTECTED.finditer(f"See {specifier} now")] == [specifier]
