import json

import pytest

from tests.tonle.documents.tables.translating import translated
from tonle.documents.tables.nested.written_data import with_calls_kept
from tonle.errors import Unreadable

CALL = {"id": "a", "function": {"name": "find", "arguments": {"query": "where the bus is now"}}}
SCHEMA = {"name": "find", "description": "Finds the next bus.", "parameters": {"type": "object"}}


@pytest.fixture
def run(tmp_path):
    """Gives a row's translation, which must be the same when the chosen columns are asked for."""

    def run(row):
        result, document = translated(tmp_path / "a.jsonl", json.dumps(row))
        assert translated(tmp_path / "a.jsonl", columns=document.chosen_columns)[0] == result
        return json.loads(result)

    return run


@pytest.mark.parametrize(
    "make",
    [
        lambda text: {
            "messages": [
                {"role": "user", "name": "the first user", "content": text},
                {"role": "assistant", "content": None, "reasoning_content": text, "tool_calls": [CALL]},
                {"content": "The bus is late.", "role": "tool"},
            ],
            "tools": [{"function": SCHEMA}],
        },
        lambda text: {
            "messages": [
                {"role": "user", "content": text},
                {"role": "user", "content": [{"type": "text", "text": text}, {"type": "image", "value": "a red bus"}]},
                {"role": "assistant", "content": [{"type": "tool_use", "input": {"text": "Find the bus."}}]},
                {"role": "user", "content": [{"type": "tool_result", "content": [{"text": "It is late."}]}]},
            ]
        },
        lambda text: {"conversations": [{"from": "human", "value": text}, {"from": "observation", "value": "Late."}]},
        lambda text: {"contents": [{"role": "user", "parts": [{"text": text}, {"functionCall": SCHEMA}]}]},
        lambda text: {"query": "1", "prompt": text, "tool_definitions": [SCHEMA]},
        lambda text: {"instruction": text, "input": "", "output": text},
        lambda text: {"question": text + "?", "answer": "yes"},
        lambda text: {"a,b": {"c.d": {"text": text}}, "a": "stays", "c": "stays"},
        lambda text: {"k" * 400: {"text": text}},
        # No conversations
        lambda text: {"tools": [{"name": "saw", "description": text}]},
        lambda text: {"staff": [{"role": "developer", "function": {"description": text}}]},
    ],
)
def test_only_what_is_said_is_translated(run, make):
    assert run(make("Where is the bus")) == make("WHERE IS THE BUS")


@pytest.mark.parametrize(
    "data",
    [
        '{"city": "Phnom Penh is large."}',
        "[{'city': 'It is [large.'}]",
        '<tool_call>\n{"name": "find it"}\n</tool_call>',
        '<functioncall> {"name": "find", "arguments": \'{"a": "the bus"}\'}',
    ],
)
@pytest.mark.parametrize("around", ["{}", "Use this:\n{}\nThen go on.", "Use this: {}"])
def test_data_inside_a_message_stays(run, data, around):
    result = run({"messages": [{"role": "assistant", "content": around.format(data)}]})
    assert result["messages"][0]["content"] == around.upper().format(data)


@pytest.mark.parametrize(
    "call",
    [
        'search(query = "the best rice :)", limit = 3)',
        'Book(hotel=Hotel(name="It is old. Go there."), nights=[1, 2])',
        "mail.send('the bus is late')",
        "set_alarm(hour = 7)",
        '[{"name": "find", "arguments": {"query": "the bus"}}]',
    ],
)
@pytest.mark.parametrize("around", ["I ran {0} and then {0} again.", "<p>I <b>ran</b> {0} now.</p>"])
def test_a_call_inside_a_sentence_stays(run, call, around):
    result = run({"messages": [{"role": "assistant", "content": around.format(call)}]})["messages"][0]["content"]
    assert result.count(call) == around.count("{0}")
    assert "RAN" in result


@pytest.mark.parametrize(
    "text",
    [
        """Use <button onclick="show('it')">this</button> here.""",
        'Write {{ url_for("home") }} or `find("it")` here.',
        'Use this:\n\ndef find(name="it"):\n    return name',
    ],
)
def test_a_call_in_markup_or_code_does_not_part_it(text):
    assert with_calls_kept(lambda unit, where: unit[::-1])([text], "") == [text]


@pytest.mark.parametrize("argument", ["the best rice", '{"query": "the best rice"}'])
def test_an_agents_action_stays(run, argument):
    around = "I must look.\n{}\nIt is found."
    action = f"Action: web search\nAction Input: {argument}"
    assert run({"text": around.format(action)})["text"] == around.upper().format(action)


@pytest.mark.parametrize(
    "text",
    [
        "Put it in <tools></tools> tags.",
        '["Yes"] is what he said.',
        '{"Open and gone',
        'We asked farmers(n = 30, all of them "poor") for results(p = 0.05).',
        'The Seller("the Farmer") agrees.',
        "Action: mend the roof",
    ],
)
def test_prose_that_looks_like_data_is_translated(run, text):
    assert run({"messages": [{"role": "user", "content": text}]})["messages"][0]["content"] == text.upper()


def test_blank_fields_of_instructions_are_chosen_for_other_shards(tmp_path):
    row = {"instruction": "Add two and two.", "input": "", "output": "4", "category": "open math"}
    assert translated(tmp_path / "a.jsonl", json.dumps(row))[1].chosen_columns == ["instruction", "input", "output"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id": "a b"}\n'),
        ("a.jsonl", '{"text": null}\n'),
        ("a.jsonl", ""),
        ("a.csv", "id\n1\n"),
        ("a.csv", ""),
    ],
)
def test_a_shard_may_lack_optional_columns(tmp_path, name, content):
    with pytest.raises(Unreadable, match="no column"):
        translated(tmp_path / name, content, columns=["text", "title"])
    result, document = translated(tmp_path / name, columns=["text", "title"], optional_columns=True)
    assert (result.decode(), document.warnings.codes) == (content, ["nothing_translated"])


def test_a_name_that_a_job_has_cut_finds_its_column(tmp_path):
    name = "Say more. " * 40
    assert translated(tmp_path / "a.jsonl", json.dumps({name: "Go."}), columns=[name[:300]])[0].endswith(b'"GO."}')


@pytest.mark.parametrize(
    ("other", "chosen"),
    [
        ("    return first if first else second", ["description"]),
        ("It cannot be done in one pass.", ["description", "completion"]),
        ("total = sum(rows)\n\nThis adds all the rows up.", ["description", "completion"]),
    ],
)
def test_a_column_of_programs_is_left_unless_it_has_prose_too(tmp_path, other, chosen):
    program = "def add(first, second):\n    # the sum of both\n    return first + second"
    rows = [json.dumps({"description": "Add two numbers.", "completion": text}) for text in (program, program, other)]
    _, document = translated(tmp_path / "a.jsonl", "\n".join(rows))
    assert document.chosen_columns == chosen
    assert ("source code: 'completion'" in " ".join(document.warnings)) == ("completion" not in chosen)
