"""Code with no fence, and prose that looks like it. The examples are model-written."""

import pytest

from tests.tonle.documents.rewriting import rewritten
from tests.tonle.pipeline.fakes import Fake

CODE = [
    "for item in items:\n    if item is not None:\n        return item",
    '# Add them up\ndef add(a, b):\n    """Give the sum.\n\n    It is exact.\n    """\n    return a + b',
    "import numpy as np\nfrom math import floor",
    "total = price * count  # with the tax",
    'print("Open the door.")',
    "const total = items.map(item => item.price);",
    "function greet(name) {\n  // say it\n  return name;\n}",
    "/*\n * Starts the program.\n */\n#include <stdio.h>\nint main() {\n  int count;\n}",
    "public class Door {\n    private boolean open;\n}",
    "def greet\n  puts name\nend",
    "SELECT name FROM users WHERE age > 18 ORDER BY name;",
    "select name from users where age > 18",
    "SELECT name, age\nFROM users\nORDER BY age",
    "body {\n  color: dark red;\n}",
    '{"city": "New York", "unit": "degrees of heat"}',
    '{\n  "note": "Open the door."\n}',
    'git commit -m "Open the door"',
    "pip install requests",
    "cd my-project && npm start",
    "FROM python:3.9\nRUN pip install flask",
    "$ make install",
    "while read line; do\n  echo $line\ndone",
    'Traceback (most recent call last):\n  File "a.py", line 3, in main\n    open it\nValueError: the door is shut',
    "java.io.IOException: the door is shut\n\tat org.app.Door.open(Door.java:3)",
    "~~~\nopen the door\n~~~",
    "\\[\nwide = long\n\\]",
    'services:\n  web:\n    image: nginx:latest\n    ports:\n      - "80:80"\n\n    # on failure\n    restart: always',
    "steps:\n- uses: actions/checkout@v4\n- name: Run the tests\n  run: |\n    make all\n    test it",
    "apiVersion: v1\nkind: Service\nmetadata:\n  name: shop",
    "max_size: 10\ncolor: green\ndebug: false",
    'line-length = 120\nselect = ["E"]',
    "GET /doors HTTP/1.1\nHost: shop\nContent-Type: text/plain\nCache-Control: private",
    "--- a/notes\n+++ b/notes\n@@ -1,2 +1,2 @@\n The same line.\n-the old line\n+the new line",
]
PROSE = [
    "import duties on cars",
    "import contacts",
    "for use in schools:\n    books and pens",
    "if necessary:\n    call a doctor",
    "return home",
    "select one from the list;",
    "Select a name from the list",
    "delete from history",
    "(a) food and shelter;",
    "the child(ren) and parent(s);",
    "n = number of people",
    "Profit = sales - costs",
    "git is hard to learn",
    "make tea",
    "see section 4(a);",
    "E = mc^2 is famous",
    "find my keys",
    "# A heading",
    "    An indented remark",
    "open() failed with error (5)",
    "name: Dara\nage: 30\ncity: the old town",
    "pros:\n  - cheap\n  - fast\ncons:\n  - loud",
    "monday:\n  morning: gym\n  evening: dinner",
    "answer: true\nreason: rain",
    "- rice: cooked\n- beans:\n  - red: soaked",
    "Name: Dara\nAddress:\n  Home:\n    Street: main road",
    "Host: a good friend\nFollow-Up: tomorrow",
]


@pytest.mark.parametrize("code", CODE)
def test_code_is_kept_and_the_prose_around_it_is_translated(tmp_path, code):
    text = f"Try this:\n{code}\nIt works well."
    expected = f"TRY THIS:\n{code}\nIT WORKS WELL."
    assert Fake(str.upper)(text).text == expected
    assert rewritten(tmp_path, "a.txt", text)[0] == expected
    assert Fake(str.upper)(code).text == code


@pytest.mark.parametrize("prose", PROSE)
def test_prose_that_looks_like_code_is_translated(tmp_path, prose):
    assert rewritten(tmp_path, "a.txt", prose)[0] == prose.upper()


def test_messages_with_keys_are_no_settings():
    text = "save_label: Save\nlost_file: The file is gone."
    assert Fake(lambda text: text.replace("Save", "Sichern").replace("gone", "weg"))(text).text == (
        "save_label: Sichern\nlost_file: The file is weg."
    )


def test_a_heading_beside_code_is_no_comment():
    text = "# First steps\n\nimport os\n\n# Next steps\n\nRead on."
    assert Fake(str.upper)(text).text == "# FIRST STEPS\n\nimport os\n\n# NEXT STEPS\n\nREAD ON."


def test_a_list_below_a_patch_is_not_part_of_it():
    patch = "@@ -1,3 +1,3 @@\n def main():\n\n-    return one\n+    return two"
    assert Fake(str.upper)(f"{patch}\n\n- Check it.\n- Ship it.").text == f"{patch}\n\n- CHECK IT.\n- SHIP IT."


def test_words_beside_a_fence_are_translated_in_a_file(tmp_path):
    _, units = rewritten(tmp_path, "a.txt", "Like this: ```\nx = 1\n```\nThe end.")
    assert [unit[0][:9] for unit, _ in units] == ["Like this", "The end."]
