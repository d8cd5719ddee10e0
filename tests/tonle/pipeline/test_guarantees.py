import asyncio
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.pipeline.fakes import Fake, vandal
from tonle.documents.markup.html import rewrite_html
from tonle.errors import Unavailable
from tonle.models.backend import Hypothesis
from tonle.pipeline.cache import Cache
from tonle.text.units.unit import Tag

SPANS = [
    "https://example.org/a_b?x=1&y=%20",
    "help@example.org",
    "/usr/local/bin",
    r"C:\Users\me\notes.txt",
    "user_id",
    "`make all`",
    "%1$s",
    "{count}",
    "{{user.name}}",
    "${order}",
    "👨‍👩‍👧",
    "Dvořák",
    "X1",
    "<2km>",
    "INV-2027-00913",
]
WORDS = ["the", "river", "is", "wide", "and", "we", "cross", "it", "slowly", "today"]
NUMBERS = ["47.7", "1,204.50", "2027", "150"]
sentences = st.lists(st.sampled_from(WORDS * 3 + SPANS + NUMBERS), min_size=1, max_size=14).map(" ".join)
layouts = st.sampled_from([". ", "? ", ".\n", "\r\n", "\n\n  - ", "\t", ".\n1. "])
texts = st.lists(st.tuples(sentences, layouts), min_size=1, max_size=4).map(lambda parts: "".join(map("".join, parts)))
upper = Fake(str.upper)


@settings(max_examples=400)
@given(texts, st.integers())
def test_spans_numbers_and_layout_survive_a_bad_translator(text, seed):
    result = Fake(vandal(seed))(text).text
    for span in SPANS:
        assert result.count(span) == text.count(span)
    assert Counter(re.findall(r"[Xx]\d+|⁇|\b\d{4}\b", result)) == Counter(re.findall(r"[Xx]\d+|⁇|\b\d{4}\b", text))
    in_german = str.maketrans(".,", ",.")
    assert all(number in result or number.translate(in_german) in result for number in NUMBERS if number in text)
    assert re.findall(r"[\r\n\t]+(?: *- |1\. )?", result) == re.findall(r"[\r\n\t]+(?: *- |1\. )?", text)
    assert "LA LA" not in result


@settings(max_examples=300)
@given(st.text() | st.text("ab X1{}%<>.\n។ក\u200b⁇😀"), st.integers(), st.sampled_from(["de", "km", "en"]))
def test_no_text_is_an_error_or_loses_a_line(text, seed, target):
    assert Fake(vandal(seed))(text, target).text.count("\n") == text.count("\n")


@st.composite
def units(draw):
    unit, stack, ids = [], [], iter(range(99))
    for choice in draw(st.lists(st.sampled_from(["open", "close", "object", "anchor", "break", *"wwww"]), max_size=24)):
        if choice == "w":
            unit.append(draw(st.sampled_from(["river ", "wide", " ", ". Then ", "we cross ", "{n} ", "12 ", "."])))
        elif choice != "close":
            unit.append(Tag(choice, next(ids)))
            stack += [unit[-1].id] * (choice == "open")
        elif stack:
            unit.append(Tag("close", stack.pop()))
    return unit + [Tag("close", id) for id in reversed(stack)]


@settings(max_examples=500)
@given(units(), st.integers())
def test_every_tag_comes_back_once_and_well_nested(unit, seed):
    (translated,) = asyncio.run(Fake(vandal(seed)).pipeline().translate_units([unit]))
    tags, stack = [part for part in translated.versions[0] if isinstance(part, Tag)], []
    assert sorted(tags) == sorted(part for part in unit if isinstance(part, Tag))
    for tag in tags:
        if tag.kind == "open":
            stack.append(tag.id)
        elif tag.kind == "close":
            assert stack.pop() == tag.id
    assert "".join(part for part in translated.versions[0] if isinstance(part, str)).encode().count(
        b"{n}"
    ) == unit.count("{n} ")


@pytest.mark.parametrize("text", ["", " \n", "12:45 ???", "🎉", "https://example.org", "{a} %s", "- 1.\n"])
def test_text_with_nothing_to_translate_never_reaches_the_model(text):
    model = Fake(str.upper)
    assert (model(text).text, model(text).warnings, model.asked) == (text, [], [])


def test_a_lost_mask_is_retried_as_a_number_and_then_translated_around():
    model = Fake(lambda text: re.sub(r"X?\d+", "", text).upper())
    assert model("Send {count} files, please.").text == "SEND {count} FILES, PLEASE."
    assert model.asked == ["Send X1 files, please.", "Send 4237 files, please.", "Send", "files, please."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Walk {n}km now", "WALK {n}KM NOW"),
        ("So good😀 and more", "SO GOOD😀 AND MORE"),
        ("It is 10² wide", "IT IS 10² WIDE"),
    ],
)
def test_a_span_that_touches_a_word_still_does(text, expected):
    assert upper(text).text == expected


def test_emphasis_typed_into_plain_text_is_not_lost():
    model = Fake(lambda text: text.upper().replace("*", "").replace("-", " "))
    assert model("This is **very** *new* on 12-Mar-2024 too").text == "THIS IS **VERY** *NEW* ON 12-Mar-2024 TOO"


def test_a_wrong_number_is_repaired_and_a_lost_one_is_masked():
    assert Fake(lambda text: "Es kostet $1,204,50.")("It costs $1,204.50.").text == "Es kostet $1.204,50."
    assert Fake(lambda text: text.upper().replace("150 ", ""))("We saw 150 boats.").text == "WE SAW 150 BOATS."


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        ("", "wrote nothing"),
        ("ja " * 9, "repeated itself"),
        ("x" * 300, "far too much"),
        (Hypothesis("Der", "unfinished"), "did not stop"),
    ],
)
def test_a_sentence_that_cannot_be_translated_is_returned_with_where_and_why(bad, why):
    result = Fake(lambda text: bad if "odd" in text else text.upper())("All is well.\nThis one is odd. So on.")
    assert result.text == "ALL IS WELL.\nThis one is odd. SO ON."
    (warning,) = result.warnings
    assert warning.startswith('"This one is odd." (line 2,')
    assert why in warning


def test_a_sentence_that_the_model_only_copies_is_reported():
    assert "left it as it was" in Fake(str)("Boil the water.").warnings[0]
    assert Fake(str)("Phnom Penh").warnings == []


def test_an_engine_fault_is_an_error_and_never_a_fallback():
    with pytest.raises(Unavailable):
        Fake(lambda text: Hypothesis("RuntimeError", "failed"))("Hello")


def test_a_long_sentence_is_cut_at_clauses_and_loses_nothing():
    text = ", ".join(f"then boat {number} crossed the river" for number in range(100)) + "."
    model = Fake(lambda text: text.upper().rstrip(",.") + ".")
    assert model(text).text == text.upper()
    assert max(len(model.tokenizer.encode(piece)) for piece in model.asked) <= 128


def test_icu_messages_keep_their_syntax():
    message = (
        "You have {n, plural, =0 {no files} one {# file} other {{who, select, me {# of mine} other {# in {dir}}}}} now."
    )
    expected = (
        "YOU HAVE {n, plural, =0 {NO FILES} one {# FILE} other {{who, select, me {# OF MINE} other {# IN {dir}}}}} NOW."
    )
    assert upper(message).text == expected
    french = Fake(lambda text: text.replace("the ", "l'"))("{n, select, other {of the {item}}}").text
    assert french == "{n, select, other {of l''{item}}}"


def test_a_glossary_term_beats_an_identifier_but_not_an_address():
    glossary = {"COVID-19": "Corona", "bank": "Ufer"}
    assert upper("No COVID-19 at the bank or bank.org/bank now", glossary=glossary).text == (
        "NO Corona AT THE Ufer OR bank.org/bank NOW"
    )


@pytest.mark.parametrize(
    ("source", "written", "options", "expected"),
    [
        ("Save", "រក្សាទុក ។", {}, "រក្សាទុក"),
        ("Go home.", "ទៅផ្ទះ .", {}, "ទៅផ្ទះ។"),
        ("Go home.", "ទៅផ្ទះ", {}, "ទៅផ្ទះ។"),
        ("Name:", "ឈ្មោះ។", {}, "ឈ្មោះ:"),
        ("He said: go home.", "គាត់ថា ៖« ទៅផ្ទះ » ។", {}, "គាត់ថា៖ «ទៅផ្ទះ»។"),
        ("I go home.", "ខ្ញុំទៅផ្ទះ។", {"word_breaks": True}, "ខ្ញុំ\u200bទៅ\u200bផ្ទះ។"),
        ("12 or 700", "១២ ឬ 700", {}, "12 ឬ 700"),
        ("12 or 700 in {x1}", "១២ ឬ 700 X១", {"digits": "native"}, "១២ ឬ ៧០០ {x1}"),
        ("I like rice.", "ខ្ញុំចូលចិត្ត x1 ។", {"glossary": {"rice": "បាយ"}}, "ខ្ញុំចូលចិត្តបាយ។"),
    ],
)
def test_khmer_is_written_as_people_write_it(source, written, options, expected):
    assert Fake(lambda text: written)(source, "km", **options).text == expected


def test_khmer_digits_become_latin_and_sentences_get_a_space_in_english():
    model = Fake(lambda text: "It has ១២." if "១២" in text else "I go.")
    for text in ("មាន ១២។ខ្ញុំទៅ។", "\u200bមាន\u200b ១២។\u200bខ្ញុំ\u200bទៅ។"):
        assert model(text, "en").text == "It has 12. I go."
    assert "\u200b" not in "".join(model.asked)


def test_a_mixed_message_comes_out_in_the_target_and_an_odd_row_fails_nothing():
    model = Fake(lambda text: "ទៅផ្ទះ។")
    mixed, thai, plain = model.all(["Go home. ខ្ញុំប្រើ Google Chrome។", "สวัสดีครับ", "Go home."], "km")
    assert (mixed.text, mixed.source) == ("ទៅផ្ទះ។ ខ្ញុំប្រើ Google Chrome។", "en")
    assert "already in Khmer" in mixed.warnings[0]
    assert (thai.text, len(thai.warnings)) == ("สวัสดีครับ", 1)
    assert (plain.text, plain.warnings) == ("ទៅផ្ទះ។", [])


def test_tags_follow_equal_strings_when_words_change_places():
    model = Fake(lambda text: "Gestern sah Boris die Marta.")
    assert model("<b>Marta</b> was seen by <i>Boris</i>.", rewrite=rewrite_html).text == (
        "Gestern sah <i>Boris</i> die <b>Marta</b>."
    )


@pytest.mark.parametrize(
    "inner", ["10<sup>24</sup>", "m<sup>2</sup>", "H<sub>2</sub>O", "CO<sub>2</sub>", "<b>1</b>50"]
)
def test_tags_inside_a_copied_word_stay_inside_it(inner):
    model = Fake(lambda text: " ".join(reversed(text.upper().split())))
    assert model(f"we measured {inner} here", rewrite=rewrite_html).text == f"HERE {inner} MEASURED WE"


def test_adaptive_mode_searches_again_only_for_a_poor_score():
    model = Fake(lambda text: Hypothesis(text.upper(), score=-2 if "hard" in text else -0.1))
    model.all(["An easy one.", "A hard one."], mode="adaptive")
    assert sorted(model.decodings) == [("A hard one.", 1), ("A hard one.", 4), ("An easy one.", 1)]


def test_repeats_are_asked_once_and_only_good_replies_are_cached():
    model, cache = Fake(lambda text: "" if "odd" in text else text.upper()), Cache(10_000)
    model.all(["Go home.", "Go home.", "Too odd."], cache=cache)
    assert model.asked.count("Go home.") == 1
    model.asked.clear()
    model.all(["Go home.", "Too odd."], cache=cache)
    assert set(model.asked) == {"Too odd."}
    for options in ({"mode": "greedy"}, {"mode": "sample"}, {"mode": "sample"}, {"target": "km"}):
        model.asked.clear()
        model("Go home.", cache=cache, **options)
        assert model.asked[0] == "Go home."


def test_the_cache_keeps_to_its_size_and_drops_the_oldest():
    cache = Cache(5000)
    keys = [("", "", None, str(number)) for number in range(100)]
    for key in keys:
        cache.put(key, Hypothesis("x"))
    assert [bool(cache.get(key)) for key in keys] == [False] * 92 + [True] * 8
