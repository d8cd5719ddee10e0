import json

import pytest

from tests.tonle.documents.catalogues.rewriting import mark, translated


def arb(folder, messages, target="de", change=mark, name="app_en.arb", **options):
    return json.loads(translated(folder, name, json.dumps(messages), target, change=change, **options))


def test_keys_and_metadata_stay(tmp_path):
    rest = {"@a_one": {"description": "Open a file"}}
    source = {"@@locale": "en", "a_one": "A file", "a_other": "{count} files"} | rest
    assert arb(tmp_path, source, "km") == {"@@locale": "km", "a_one": "A FILE", "a_other": "{count} FILES"} | rest


@pytest.mark.parametrize(
    "target, source, result",
    [
        ("de", "=1{A file} other{{n} files}", "=1{A FILE} other{{n} FILES}"),
        ("fr", "=0{No} one{A file} other{# files}", "=0{No} one{A FILE} many{# FILES} other{# FILES}"),
        ("km", "one{A file} other{{n} files}", "one{A FILE} other{{n} FILES}"),
        ("pl", "one {A file} other {# files}", "one {A FILE} few {# FILES} many {# FILES} other {# FILES}"),
        ("hr", "=0{No} =1{A file} other{# files}", "=0{No} one{# FILES} few{# FILES} other{# FILES}"),
        ("hr", "offset:1 one{# file} other{# files}", "offset:1 one{# FILE} few{# FILES} other{# FILES}"),
    ],
)
def test_plurals_get_the_targets_categories(tmp_path, target, source, result):
    def nested(branches):
        return {"a": f"{{g, select, other{{{{n, plural, {branches}}}}}}}"}

    assert arb(tmp_path, nested(source), target) == nested(result)


def test_other_json_keeps_its_exact_branch(tmp_path):
    result = arb(tmp_path, {"a": "{n, plural, =1 {A file} other {# files}}"}, "hr", name="en.json")
    assert result == {"a": "{n, plural, =1 {A FILE} one {# FILES} few {# FILES} other {# FILES}}"}


@pytest.mark.parametrize(
    "source, result",
    [
        ("the app, the {name}", "l'app, l’{name}"),
        ("{n, plural, one{the {a}} other{the app}}", "{n, plural, one{l’{a}} other{l'app}}"),
        ("Delete '{name}' in the app", "Delete '{name}' in l'app"),
        ("Don''t use the {name} or '{'", "Don’t use l''{name} or '{'"),
    ],
)
def test_apostrophes_hide_no_argument(tmp_path, source, result):
    def french(unit):
        return [part.replace("the ", "l'") if isinstance(part, str) else part for part in unit]

    assert arb(tmp_path, {"a": source}, change=french) == {"a": result}


def test_a_translation_with_a_brace_of_its_own_is_not_used(tmp_path):
    warnings = []
    assert arb(tmp_path, {"a": "Open"}, change=lambda unit: ["Auf {"], warnings=warnings) == {"a": "Open"}
    assert "key a was not translated" in warnings[0]


def test_the_models_number_sign_shows_no_count(tmp_path):
    result = arb(
        tmp_path, {"a": "{n, plural, other{No. 1}}"}, "km", change=lambda unit: ["#1"] if unit == ["No. 1"] else unit
    )
    assert result == {"a": "{n, plural, other{＃1}}"}
