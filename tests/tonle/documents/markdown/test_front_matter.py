import json
import re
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


YAML = """---
title: 'Cat' # why
slug: cat
tags: [cat, {title: cat}]
sidebar_label: Cat
description: >-
  A cat
  sleeps

abstract: |
  A cat
  sleeps

  Cat
summary: A cat
  sleeps
titleTemplate: ":title | Cat"
next: /cat
hero:
  name: cat
  actions:
  - {theme: cat, text: Cat, link: cat}
features:
  - icon: cat
    details: "A cat
      sleeps"
menu: {main: {name: cat}, foot: {name: Cat, identifier: cat}}
---
"""
TOML = """+++
linkTitle = 'Cat' # title = "cat"
slug = "cat"
description = \"\"\"
A cat \\
  sleeps\"\"\"
cover = {alt = "Cat", image = "cat"}
layout = '''
title = "cat"'''
[[resources]]
title = "Cat"
[author]
title = "cat"
+++
"""
JSON = '{\n  "title": "Cat",\n  "slug": "cat",\n  "params": {"subtitle": "A cat sleeps"}\n}\n'


def with_prose_as(words, value):
    """The data, with `words` in the place of what the samples have as prose."""
    if isinstance(value, dict):
        return {key: with_prose_as(words, each) for key, each in value.items()}
    if isinstance(value, list):
        return [with_prose_as(words, each) for each in value]
    return re.sub(r"(\| )?Cat|A cat\ssleeps", lambda _: words, value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("words", ["ឆ្មា", "- a: \"b\", 'c' \\ #d {e}", "no", "---"])
@pytest.mark.parametrize(("source", "load"), [(YAML, yaml.safe_load), (TOML, tomllib.loads), (JSON, json.loads)])
def test_prose_is_translated_and_nothing_else_changes(tmp_path, source, load, words, line_end):
    def data(front_matter):
        return load(re.sub(r"(?m)^(---|\+\+\+)\r?\n", "", front_matter))

    result, _ = rewritten(tmp_path, "a.md", source.replace("\n", line_end), lambda unit: [words])
    assert data(result) == with_prose_as(words, data(source))


def test_a_mistake_in_one_entry_spoils_no_other(tmp_path):
    warnings = []
    source = "---\ntitle: Note: this\ndate: {{ .Date }\nsummary: &a cat\nslug: *a\ndescription: A cat\n---\n"
    result, _ = rewritten(tmp_path, "a.md", source, warnings=warnings)
    assert result == source.replace("Note: this", '"NOTE: THIS"').replace("A cat", "A CAT")
    assert len(warnings) == 1 and "`summary`" in warnings[0]


def test_a_page_of_nothing_but_front_matter_needs_no_end_to_it(tmp_path):
    source = "---\nlayout: home\n\nhero:\n  text: A cat\n"
    assert rewritten(tmp_path, "a.md", source)[0] == source.replace("A cat", "A CAT")
    assert rewritten(tmp_path, "a.md", "---\nnote: a\n\nA cat.\n")[0] == "---\nNOTE: A\n\nA CAT.\n"


def test_a_sentence_under_an_unknown_key_is_named(tmp_path):
    warnings = []
    rewritten(tmp_path, "a.md", "---\nlayout: home page\ncta: Join us today.\n---\n", warnings=warnings)
    assert warnings == ["These keys of the front matter seem to hold text, and were left: cta."]
