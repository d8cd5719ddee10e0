"""A memory's translations, through the pipeline and the real store. The entries are model-written."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.pipeline.fakes import Fake, vandal
from tonle.documents.markup.html import rewrite_html
from tonle.memory.entry import Entry
from tonle.storage.memories.store import Memories
from tonle.text.units.markers import MARKER, unmarked
from tonle.text.units.unit import Tag, count_items, slices, text_of

TAGS = {f"<{id}>": Tag("open", id) for id in (1, 2)} | {f"</{id}>": Tag("close", id) for id in (1, 2)}
TAGS["<3/>"] = Tag("object", 3)
GERMAN = {
    "The house is old.": "Das Haus ist  alt - sehr!",
    "Thanks. See you soon.": "Danke und bis bald.",
    "Thanks.": "Danke.",
    "Do open the door.": "Öffne doch die Tür.",
    "Press <1>Save</1> or <2>Cancel</2> now.": "Jetzt <2>Abbrechen</2> oder <1>Speichern</1> drücken.",
    "Run <3/> again.": "Führe erneut <3/> aus.",
    "{user} wrote to {friend}.": "An {friend} schrieb {user}.",
    "%d files were moved.": "Die Dateien wurden verschoben.",
    "We have 12 cows and 30 hens.": "30 Hühner und 12 Kühe haben wir.",
    "It costs 1,250.50 dollars.": "Es kostet 1.250,50 Dollar.",
    "Walk 5 miles.": "Geh 5 Meilen (8 km).",
    "Take 3 tablets.": "Nimm drei Tabletten.",
    "Come at 5 pm.": "Komm um 5 am Nachmittag.",
    "Move 7 of 7 boxes.": "Trage 7 von 7 Kisten.",
    "First line\nsecond line": "Erste Zeile\nzweite Zeile",
    "One long line": "Eine lange\nZeile",
    "Well done 🎉": "🎉 Gut gemacht",
}


def memory_of(folder, source, target, pairs):
    memories = Memories(folder, "owner")
    memory = memories.open(memories.create("", source, target).id)
    memory.save([Entry(unmarked(one, TAGS), unmarked(other, TAGS)) for one, other in pairs.items()])
    return memory


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    return memory_of(tmp_path_factory.mktemp("data"), "en", "de", GERMAN)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The house is old.", "Das Haus ist  alt - sehr!"),
        ("  The\u00a0house  is old .\r\n", "  Das Haus ist  alt - sehr!\r\n"),
        ("Thanks. See you soon.", "Danke und bis bald."),
        ("Thanks.\nThanks. See you soon.\nThanks.", "Danke.\nDanke und bis bald.\nDanke."),
        ("Thanks. The house is old.", "Danke. Das Haus ist  alt - sehr!"),
        ("{a} wrote to %(b)s.", "An %(b)s schrieb {a}."),
        ("{friend} wrote to {user}.", "An {user} schrieb {friend}."),
        ("%d files were moved.", "Die Dateien wurden verschoben."),
        ("We have 30 cows and 450 hens.", "450 Hühner und 30 Kühe haben wir."),
        ("It costs 9,876.54 dollars.", "Es kostet 9.876,54 Dollar."),
        ("Move 9 of 9 boxes.", "Trage 9 von 9 Kisten."),
        ("First line \r\n second line", "Erste Zeile \r\n zweite Zeile"),
        ("First line second line", "Erste Zeile zweite Zeile"),
        ("One long line", "Eine lange Zeile"),
        ("One\tlong line", "Eine\tlange Zeile"),
        ("Well done 🎉", "🎉 Gut gemacht"),
    ],
)
def test_a_match_is_used_as_written_and_never_reaches_the_model(memory, text, wanted):
    model = Fake(str.upper)
    translation = model(text, memory=memory)
    assert (translation.text, translation.confidence, translation.warnings, model.asked) == (wanted, 1, [], [])


@pytest.mark.parametrize(
    "text",
    [
        "Do not open the door.",
        "the house is old.",
        "The house is old?",
        "We have 1 cows and 30 hens.",  # another plural
        "We have 0 cows and 30 hens.",
        "We have 1,200 cows and 30 hens.",  # nothing shows the separator
        "It costs 12.50 dollars.",
        "Walk 8 miles.",
        "Take 4 tablets.",
        "Come at 11 pm.",
        "Move 5 of 7 boxes.",
        "%s wrote to %s.",  # they would change places
        "{count} files were moved.",
    ],
)
def test_what_is_only_near_goes_to_the_model(memory, text):
    model = Fake(str.upper)
    model(text, memory=memory)
    assert model.asked


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            'Press <i>Save</i> or <a href="/x">Cancel</a> now.',
            'Jetzt <a href="/x">Abbrechen</a> oder <i>Speichern</i> drücken.',
        ),
        (
            "<p><b>Press Save or <i>Cancel</i> now.</b></p>",
            "<p><b>Jetzt <i>Abbrechen</i> oder Speichern drücken.</b></p>",
        ),
        ("Press Save or Cancel now.", "Jetzt Abbrechen oder Speichern drücken."),
        ("We have <b>14</b> cows and 30 hens.", "30 Hühner und <b>14</b> Kühe haben wir."),
        ("Run <code>make all</code> again.", "Führe erneut <code>make all</code> aus."),
        ("Run {tool} again.", "Führe erneut {tool} aus."),
        ("First line<br>second line", "Erste Zeile<br>zweite Zeile"),
    ],
)
def test_a_match_carries_the_new_texts_tags(memory, text, wanted):
    assert Fake(str.upper)(text, rewrite=rewrite_html, memory=memory).text == wanted


def test_only_the_other_sentences_reach_the_model(memory):
    model = Fake(lambda text: "Ein neuer Satz.")
    pipeline = model.pipeline(memory=memory)
    (translation,) = asyncio.run(pipeline.translate_texts(["Thanks. A new sentence. Thanks."], by_sentence=True))
    assert (translation.text, model.asked) == ("Danke. Ein neuer Satz. Danke.", ["A new sentence."])
    assert [segment.origin for segment in translation.segments] == ["memory", "model", "memory"]


def test_khmer_matches_in_any_typing_order_and_spacing(tmp_path):
    pairs = {"ខ្ញុំរៀន ប្រវត្តិសាស្ត្រ។": "I study history.", "មានកូន ៥ នាក់": "Has 5 children", "ថ្ងៃទី ៥": "The 5th day"}
    memory = memory_of(tmp_path, "km", "en", pairs)
    model = Fake(lambda text: "The 2nd day")
    texts = ["ខ្ញុំ\u200bរៀនប្រវត្តិសាស្រ្ត ។", "មានកូន៧នាក់", "ថ្ងៃទី ២"]
    translations = model.all(texts, "en", memory=memory)
    assert [each.text for each in translations] == ["I study history.", "Has 7 children", "The 2nd day"]
    assert len(model.asked) == 1


def test_a_new_number_takes_the_translations_digits(tmp_path):
    memory = memory_of(tmp_path, "en", "km", {"Wait 15 days.": "រង់ចាំ១៥ថ្ងៃ។"})
    assert Fake(str.upper)("Wait 120 days.", "km", memory=memory).text == "រង់ចាំ១២០ថ្ងៃ។"


PIECES = [
    *GERMAN,
    "A new one. ",
    "Das ist schon ein ganz deutscher Satz. ",
    "ខ្ញុំរៀន។",
    "你好。",
    "42",
    " ",
    "\n",
    "\u200b",
]


@st.composite
def units(draw):
    """Pieces with tags anywhere among their characters, well nested."""
    items = list(MARKER.sub("", "".join(draw(st.lists(st.sampled_from(PIECES), max_size=5)))))
    positions = sorted(draw(st.lists(st.integers(0, len(items)), max_size=6)))
    kinds = draw(st.sampled_from(["open open close close", "open close anchor open break close", "object break"]))
    kinds = kinds.split() if len(kinds.split()) <= len(positions) else []
    tags, open_ids = [], []
    for id, kind in enumerate(kinds):
        tags.append(Tag(kind, open_ids.pop() if kind == "close" else id))
        open_ids += [id] * (kind == "open")
    for position, tag in reversed(list(zip(positions, tags, strict=False))):
        items.insert(position, tag)
    (unit,) = slices([*items, ""], [(0, len(items))])
    return unit


def tags_in(unit):
    return sorted(part for part in unit if isinstance(part, Tag))


@given(units(), st.integers(0, 99))
def test_each_sentence_has_its_place_in_the_unit_and_in_its_translation(memory, unit, seed):
    pipeline = Fake(vandal(seed)).pipeline(memory=memory, source="en")
    (result,) = asyncio.run(pipeline.translate_units([unit], by_sentence=True))
    (translation,) = result.versions
    assert tags_in(translation) == tags_in(unit)
    assert text_of(translation).count("\n") == text_of(unit).count("\n")
    sources = slices(unit, [place.source for place in result.places])
    texts = slices(translation, [place.translation for place in result.places])
    for sentence, source, text in zip(result.sentences, sources, texts, strict=True):
        assert text_of(source) == sentence.source.replace("\ufffc", "")
        assert text_of(text) == sentence.text.replace("\ufffc", "")
        assert tags_in(text) == tags_in(source)
    assert all(place.translation[1] <= count_items(translation) for place in result.places)
