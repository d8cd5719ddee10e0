import tomllib

import pytest
import yaml

from tests.tonle.documents.rewriting import rewritten


@pytest.mark.parametrize("escape", [r"\ud83d", r"\ude00\ud83d", r"\U0000d83d", r"\U00110000", r"\UFFFFFFFF", r"\q"])
def test_a_value_with_a_wrong_escape_is_left_and_the_rest_is_translated(tmp_path, escape):
    front_matter = f'---\ntitle: "Hello {escape} world"\n---\n'
    warnings = []
    result, _ = rewritten(tmp_path, "a.md", front_matter + "The dog.\n", warnings=warnings)
    assert result == front_matter + "THE DOG.\n"
    assert len(warnings) == 1 and "backslash" in warnings[0]


@pytest.mark.parametrize(
    ("escape", "character"),
    [
        (r"\ud83d\ude00", "😀"),
        (r"\U0001F600", "😀"),
        (r"\x21", "!"),
        (r"\_", "\xa0"),
        (r"\u0085", "\x85"),
        (r"\u007f", "\x7f"),
        (r"\uFFFE", "\ufffe"),
        (r"\"", '"'),
        ("\t", "\t"),
    ],
)
def test_a_value_with_an_escape_is_translated_and_stays_yaml(tmp_path, escape, character):
    result, _ = rewritten(tmp_path, "a.md", f'---\ntitle: "Hello {escape} world"\n---\n')
    assert yaml.safe_load(result.removesuffix("---\n")) == {"title": f"HELLO {character} WORLD"}


def test_a_value_with_escapes_stays_toml(tmp_path):
    result, _ = rewritten(tmp_path, "a.md", '+++\ntitle = "Hello \\U0001F600 \\u007f world"\n+++\n')
    assert tomllib.loads(result.strip("+\n")) == {"title": "HELLO 😀 \x7f WORLD"}
