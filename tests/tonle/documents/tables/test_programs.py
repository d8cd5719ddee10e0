import json

import pytest

from tests.tonle.documents.tables.translating import translated

TASK = "Return the sum of all the numbers in the list, or zero if it has none.\n"


def comment(mark):
    """One that is longer than what is sampled of a value."""
    return f"{mark} {TASK}" * 5


@pytest.mark.parametrize(
    ("prompt", "is_program"),
    [
        (comment("#") + "def total(numbers)\n", True),
        (comment("#") + "sub total {\n    my($numbers) = @_;\n", True),
        (f"# {TASK * 5}def total(numbers)\n", True),
        ("#lang racket\n\n" + comment(";;") + "(define (total numbers)\n", True),
        ("module Shop\n  LIMIT\nend\n", True),
        (f"package Shop;\n\n=head1 NAME\n\n{TASK}", True),
        (f"{TASK}def total(numbers)\n", False),
        (f"# The sum\n\n{TASK}", False),
        (f"# Lists\n# The sum\n{TASK}", False),
    ],
)
def test_a_comment_is_part_of_its_program_but_a_heading_is_none(tmp_path, prompt, is_program):
    _, document = translated(tmp_path / "a.jsonl", json.dumps({"prompt": prompt}))
    assert document.chosen_columns == ([] if is_program else ["prompt"])
