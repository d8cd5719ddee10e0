import json

import pytest

from tests.tonle.documents.catalogues.rewriting import translated
from tonle.errors import Unreadable

NAME = "Localizable.xcstrings"


def unit(value, state="needs_review"):
    return {"stringUnit": {"state": state, "value": value}}


def varied(kind, **cases):
    return {"variations": {kind: cases}}


def catalog(strings):
    return json.dumps({"sourceLanguage": "en", "strings": strings, "version": "1.0"}, indent=2, separators=(",", " : "))


def entry(**localizations):
    return {"localizations": localizations}


def completed(folder, strings, target="de", previous=None, **options):
    result = translated(folder, NAME, catalog(strings), target, previous and catalog(previous), **options)
    return json.loads(result)["strings"]


def test_the_target_is_added_in_xcodes_layout(tmp_path):
    english, french = unit("A file", "translated"), unit("Un fichier", "translated")
    left = {"file": {"shouldTranslate": False}, "Old file": {"extractionState": "stale"}}
    source = catalog({"": {}, "Open": {}, "a": entry(en=english, fr=french)} | left)
    result = catalog(
        {"": {}, "Open": entry(de=unit("OPEN")), "a": entry(de=unit("A FILE"), en=english, fr=french)} | left
    )
    warnings = []
    assert translated(tmp_path, NAME, source, warnings=warnings) == result.replace("{}", "{\n\n    }")
    assert warnings == ["key Old file was not translated, as Xcode has marked it stale."]


def test_variations_and_substitutions_are_completed(tmp_path):
    def localization(text, **forms):
        return unit(text) | {"substitutions": {"n": {"argNum": 1} | varied("plural", **forms)}}

    english = localization("Open %#@n@", one=unit("a file"), other=unit("%arg files"))
    started = localization("Otwórz %#@n@", one=unit("plik", "translated"), few=unit("", "new"))
    strings = {"a": entry(en=english, pl=started), "b": entry(en=varied("device", mac=english, other=unit("Open")))}
    files = unit("%arg FILES")
    rest = {"few": files, "many": files, "other": files}
    result = completed(tmp_path, strings, "pl")
    assert result["a"]["localizations"]["pl"] == localization("Otwórz %#@n@", one=unit("plik", "translated"), **rest)
    mac = localization("OPEN %#@n@", one=unit("a FILE"), **rest)
    assert result["b"]["localizations"]["pl"] == varied("device", mac=mac, other=unit("OPEN"))


def test_a_translation_of_another_shape_is_kept(tmp_path):
    strings = {"a": entry(de=unit("Dateien"), en=varied("plural", one=unit("file"), other=unit("files")))}
    assert completed(tmp_path, strings) == strings


def test_phrases_and_inflection_marks_are_kept(tmp_path):
    result = completed(
        tmp_path, {"^[%lld file](inflect: true)": {}, "b": entry(en={"stringSet": {"values": ["Open"]}})}
    )
    german = [entry["localizations"]["de"] for entry in result.values()]
    assert german == [unit("^[%lld FILE](inflect: true)"), {"stringSet": {"state": "needs_review", "values": ["OPEN"]}}]


def test_the_previous_catalog_loses_nothing(tmp_path):
    new, old, reviewed = unit("New file"), unit("Old"), unit("Geprüft", "translated")
    strings = {"same": entry(en=old), "changed": entry(en=new), "reviewed": entry(en=new)}
    previous = {
        "same": entry(de=unit("Alt"), en=old, fr=unit("Vieux")),
        "changed": entry(de=unit("Alt"), en=old),
        "reviewed": entry(de=reviewed, en=old),
        "gone": entry(de=reviewed),
    }
    warnings = []
    assert completed(tmp_path, strings, previous=previous, warnings=warnings) == {
        "same": previous["same"],
        "changed": entry(de=unit("New FILE"), en=new),
        "reviewed": entry(de=reviewed, en=new),
        "gone": {"extractionState": "stale"} | entry(de=reviewed),
    }
    assert "key reviewed has a new source text" in warnings[0]


@pytest.mark.parametrize(
    "source, cause",
    [("{\n,", "line 2,"), ("[]", "not a string catalog"), (catalog({"a": entry(en=unit(1))}), "line 4,")],
)
def test_bad_input_is_refused(tmp_path, source, cause):
    with pytest.raises(Unreadable, match=cause):
        translated(tmp_path, NAME, source)
