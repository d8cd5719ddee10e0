"""Faults that keep every digit, or add some. The sentences are model-written."""

import pytest

from tonle.text.edits import splice
from tonle.text.numbers.check import masked_numbers_fit, numbers_to_mask, repair_numbers


def repaired(pair, source, translation):
    edits = repair_numbers(source, translation, *pair.split("-"))
    return None if edits is None else splice(translation, edits)


@pytest.mark.parametrize(
    ("pair", "source", "translation"),
    [
        ("en-km", "This phone costs dollars.", "ទូរស័ព្ទនេះតម្លៃ ៣០០ ដុល្លារ។"),
        ("en-de", "It opened last year.", "Es wurde 2018 eröffnet."),
        ("en-de", "six cats", "7 Katzen"),
        ("en-de", "We have 40 rooms.", "Wir haben 40 Zimmer und 3 Suiten."),
        ("en-de", "We have 40 rooms.", "Wir haben 40 40 Zimmer."),
        ("es-en", "Abrió el año pasado.", "It opened in 2018."),
        ("en-de", "5 million people", "5 Menschen"),
        ("en-de", "5 million people", "fünf Menschen"),
        ("en-de", "5 people", "5 Millionen Menschen"),
        ("en-de", "It costs $5 for 10 people.", "Es kostet 10 $ für 5 Personen."),
        ("en-de", "I have 3 cats and 5 dogs.", "Ich habe 5 Katzen und 3 Hunde."),
        ("en-fr", "It rose from 5 to 10.", "Il est passé de 10 à 5."),
        ("en-de", "It had 183 faults in 24 hours.", "In 183 Stunden hatte es 24 Fehler."),
        ("en-de", "About 400 came in 2018.", "Im Jahr 400 kamen etwa 2018."),
        ("en-km", "We need 3 days and 20 dollars.", "យើងត្រូវការ ២០ ថ្ងៃ និង ៣ ដុល្លារ។"),
        ("en-de", "Take pages 5-10.", "Nehmen Sie die Seiten 10-5."),
    ],
)
def test_a_fault_with_no_clear_repair_is_refused(pair, source, translation):
    assert repaired(pair, source, translation) is None


@pytest.mark.parametrize(
    ("pair", "source", "translation"),
    [
        ("en-de", "a dozen eggs, two dozen rolls", "12 Eier, 24 Brötchen"),
        ("en-de", "It opened last year.", "Es wurde letztes Jahr eröffnet."),
        ("en-de", "half an hour", "30 Minuten"),
        ("en-de", "at half past five", "um 17:30 Uhr"),
        ("en-de", "at five", "um 17 Uhr"),
        ("en-de", "two and a half million", "2,5 Millionen"),
        ("en-de", "half a billion", "500 Millionen"),
        ("en-de", "in nineteen eighty-four", "1984"),
        ("en-de", "a century ago", "vor 100 Jahren"),
        ("en-de", "on May 5", "am 5.5."),
        ("en-fr", "40 percent", "40 p. 100"),
        ("en-de", "Shares closed at 2.25.", "Die Aktien schlossen bei 2,25."),
        ("en-de", "3.125 people a house", "3,125 Personen je Haus"),
        ("es-en", "doscientos gatos", "200 cats"),
        ("zh-en", "二〇一九年", "2019"),
        ("en-de", "3 trillion", "3 Billionen"),
        ("en-de", "a 5-million-dollar deal", "ein 5-Millionen-Dollar-Geschäft"),
        ("en-de", "between 2 million and 3 million", "zwischen 2 und 3 Millionen"),
        ("en-de", "a 100m race", "ein 100-Meter-Lauf"),
        ("en-fr", "It costs 50¢", "Il coûte 50 cents"),
        ("en-km", "tens of thousands, and half a million", "រាប់ម៉ឺន និង ប្រាំសែន"),
        ("en-zh", "3.5 billion", "35亿"),
        ("en-es", "3 billion", "3 mil millones"),
        ("en-de", "She won 3 medals in 5 races.", "In 5 Rennen gewann sie 3 Medaillen."),
        ("en-de", "He bought 3 apples on 5 May.", "Am 5. Mai kaufte er 3 Äpfel."),
        ("en-de", "Prices rose to 10 from 5.", "Die Preise stiegen von 5 auf 10."),
        ("en-de", "If 4 fail, call 112.", "Rufen Sie 112 an, wenn 4 ausfallen."),
        ("en-fr", "on 3/5/2020", "le 5/3/2020"),
        ("en-ja", "on May 7, 2020", "2020年5月7日"),
        ("km-en", "មាន 16.700 នាក់", "16,700 people"),
        ("km-en", "ស្លាប់ 3.405", "3,405 died"),
    ],
)
def test_another_way_to_say_the_same_is_left(pair, source, translation):
    assert repaired(pair, source, translation) == translation


@pytest.mark.parametrize(
    ("pair", "source", "translation", "expected"),
    [
        ("en-de", "3.5 billion euros", "3.5 Billionen Euro", "3,5 Milliarden Euro"),
        ("en-de", "£5m", "5 Mrd. £", "5 Mio. £"),
        ("de-en", "2 Billionen", "2 billion", "2 trillion"),
        ("en-fr", "two billion people", "deux millions de personnes", "deux milliards de personnes"),
        ("en-ro", "billions of people", "milioane de oameni", "miliarde de oameni"),
        ("en-km", "5 billion dollars", "៥ លានដុល្លារ", "៥ ពាន់លានដុល្លារ"),
        ("en-km", "five billion dollars", "៥ លានដុល្លារ", "៥ ពាន់លានដុល្លារ"),
        ("km-en", "៣ ម៉ឺននាក់", "3 thousand people", "30,000 people"),
        ("en-es", "3 billion", "3 billones", "3.000.000.000"),
        ("en-de", "\ufffc billion", "\ufffc Millionen", "\ufffc Milliarden"),
        ("en-de", "It costs $3.50, not 3,500.", "Es kostet $3.50, nicht 3,500.", "Es kostet $3,50, nicht 3.500."),
        ("en-fr", "1,204.50", "1,204.50", "1\u202f204,50"),
        ("en-ro", "3500 lei", "3,500 lei", "3500 lei"),
        ("de-en", "3.500 Euro und 1,250 kg", "3.500 euros and 1,250 kg", "3,500 euros and 1.250 kg"),
        ("km-en", "មាន 16.700 នាក់", "16.700 people", "16,700 people"),
        ("en-de", "Use version 3.10.", "Nutze Version 3,10.", "Nutze Version 3.10."),
    ],
)
def test_a_wrong_scale_or_separator_is_repaired(pair, source, translation, expected):
    assert repaired(pair, source, translation) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Python 3.12 is out", "Use iOS 17.2", "Upgrade to 2.4", "see sections 3.1, 3.2 and 4.10", "in Fig. 2.1",
        "under § 4.2", "under 4.2(a)", "2.1 Methods", "at 5.30", "by 5.30pm", "open 9.30 to 17.00 on Monday", "17:30",
        "on 12.10.2027", "192.168.100.200", "v1.2 or 2.10.x", "GPT-3.5", "HTTP/1.1", "numbers 1,2,3", "in 2027",
        "2.1 People and places",
    ],
)  # fmt: skip
@pytest.mark.parametrize("target", ["de", "fr"])
def test_what_is_no_quantity_keeps_its_separators(text, target):
    assert repaired(f"en-{target}", text, text) == text
    assert splice(text, numbers_to_mask(text, "en", target)) == text


def test_each_number_is_masked_once():
    assert [edit.text for edit in numbers_to_mask("12 345 million 5 thousand", "en", "de")] == ["12 345", "5"]


def test_a_masked_number_comes_back_in_the_targets_way():
    text = "About 3.5 million paid $1,204.50 in 2027, or 12,04,000 in all."
    expected = "About 3,5 million paid $1.204,50 in 2027, or 1.204.000 in all."
    assert splice(text, numbers_to_mask(text, "en", "de")) == expected


@pytest.mark.parametrize(
    ("translation", "fits"),
    [
        ("3 Millionen in 5 Tagen", True),
        ("in 5 Tagen 3 Millionen", True),
        ("5 Millionen in 3 Tagen", False),
        ("3 in 5 Tagen", False),
    ],
)
def test_masked_numbers_are_checked_once_they_are_restored(translation, fits):
    assert masked_numbers_fit("3 million in 5 days", translation, "en", "de") is fits
