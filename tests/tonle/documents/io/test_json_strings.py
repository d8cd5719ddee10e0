import json

from hypothesis import given
from hypothesis import strategies as st

from tonle.documents.io.json_strings import find_strings, literal
from tonle.text.edits import splice

TEXT = st.text('a"\\{}[],:\nក😀\u2028', max_size=5)
VALUES = st.recursive(st.none() | st.integers() | TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


def marked(value, path=()):
    if isinstance(value, dict):
        return {key: marked(inner, (*path, key)) for key, inner in value.items()}
    if isinstance(value, list):
        return [marked(inner, (*path, index)) for index, inner in enumerate(value)]
    return f"{path}{value}" if isinstance(value, str) else value


@given(VALUES, st.booleans(), st.sampled_from([None, 2]))
def test_every_string_is_found_with_its_path(value, escaped, indent):
    source = json.dumps(value, ensure_ascii=escaped, indent=indent)
    edits = [(found.start, found.end, literal(f"{found.path}{found.text}")) for found in find_strings(source, "a")]
    assert json.loads(splice(source, edits)) == marked(value)
