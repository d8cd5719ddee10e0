import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.text.segmenting.sentences import split_sentences

BREAKS = ["\n", "\r", "\r\n", "\v", "\f", "\x85", "\u2028", "\u2029", "\t"]

# A bar marks each place where a sentence ends and another begins.
EXAMPLES = {
    "en": [
        "The market opens early.| My brother sells fish there.",
        'She said: "The road is closed.| The bridge is broken.| Take the train."| Then the rain began.',
        "We left.| (It was late.| It rained.)| Nobody came.",
        '"Why?" he asked.',
        '"It is late.| Go home. "',
        "Yahoo! is a company.",
        "We fund A.I research.",
        "It was cheap (!) and good.",
        "Dr. Sok met Mrs. Lim at No. 5 in the U.S. embassy.| The meeting was short.",
        "Ms. Dvořák and Mr. So read J. K. Rowling, e.g. The Ickabog.",
        "She lives in the U.S.| He does not.",
        "It weighs approx. five tons, see Fig. 3 on p. 12.",
        "He said no.| Dara agreed.| So did I.| Sok didn't.| Nor did Lim.",
        "It ends in May.| Farmers know.| Count to 5.| Sok will hide.| It was 30°C.| Rain fell.",
        "Bring rice, fish, etc.| Dara will cook.",
        "the market opens early.| my brother sells fish.| call me.| are you there?| wow!| we cook.",
        "Well... maybe . . . or not…| Nobody knows.",
        "Open https://example.org/a?q=1.| Write to help.desk@example.org.| Read notes.txt in 2.10.x.| Done.",
        "Ask \ufffc\ufffc.| \ufffc knows.| Open \ufffc.\ufffc now.\ufffc| Then stop.",
        "It rained.[2]| Rivers rose.|The road closed.|ខ្ញុំនៅផ្ទះ។",
        "你好。|再见！|好",
        "नमस्ते।| كيف حالك؟| Fine.",
    ],
    "km": [
        "ខ្ញុំទៅផ្សារ។|គាត់នៅផ្ទះ៕| តើអ្នកទៅណា?|ទៅ!|iPhone ថ្លៃ ។|៣ នាក់មក។| We left.| ភ្លៀងធ្លាក់។",
        "គាត់ថា «ផ្លូវបិទ។| ស្ពានបាក់។»| យើងត្រឡប់។",
        'គាត់មក។|"ផ្លូវបិទ។"|យើងត្រឡប់។',
        "មានត្រី សាច់។ល។ នៅផ្សារ ។ ល ។ និងផ្ទះ។\u200bល\u200b។ ដែរ។| លោកមក។",
        "នៅ គ.ស. ១៩៥៣ ឬព.ស. ២៤៩៧ ស.រ.អ. ឱ្យ ៣.៥ លាន។",
        "ខ្ញុំទៅផ្សារ.| គាត់នៅផ្ទះ",
        "មើលhttps://example.org/ផ្សារ?q=ត្រី នេះ។",
    ],
    "de": [
        "Am 3. Oktober kam z. B. Herr Lim zum 25. Geburtstag.| Er ist 25.| Dann ging er.",
        "z. B. Reis bzw. Fisch für ca. 5 Euro.| Das freut mich.| Sok kocht.",
        "„Es regnet.| Bleib hier.“| Sie blieb.| der markt öffnet.| wir kochen.",
    ],
    "fr": ["« Il pleut.| Reste ici ! »| M. Sok part.| « Pourquoi ? » demande-t-il."],
    "ro": ["Dl. Popescu stă la nr. 5.| Lucrează opt ore.| Apoi pleacă."],
}


def sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in split_sentences(text, language)]


@pytest.mark.parametrize(("language", "marked"), [(code, text) for code in EXAMPLES for text in EXAMPLES[code]])
def test_boundaries(language: str, marked: str) -> None:
    assert sentences(marked.replace("|", ""), language) == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("language", ["en-GB", "de", "fr", "km", "zh_Hans", "xx", ""])
def test_any_language_code_handles_mixed_text(language: str) -> None:
    assert sentences("Dr. Sok left. ភ្លៀង។we ran.", language) == ["Dr. Sok left.", "ភ្លៀង។", "we ran."]


@pytest.mark.parametrize("gap", BREAKS)
def test_breaks_and_tabs_separate(gap: str) -> None:
    assert sentences(f"\ufeff  name {gap}\u200b village\u200b{gap}") == ["name", "village"]


@pytest.mark.parametrize(
    "marker",
    ["-", "*", "+", "•", "◦", "–", "1.", "1)", "(a)", "a)", "b.", "iv.", "1.2.3", "១.", "ក.", ">", "##", "> 2. - [x]"],
)
def test_list_markers_are_layout(marker: str) -> None:
    assert sentences(f"{marker} Wash the rice.\n  {marker}\tBoil it") == ["Wash the rice.", "Boil it"]


@pytest.mark.parametrize(
    "text", ["A. Smith said", "-5 degrees", "3.5 million people", "1.000.000 people", "1999 was dry", "1999.", "#1 fan"]
)
def test_lookalikes_are_not_markers(text: str) -> None:
    assert sentences(text) == [text]


def test_long_unpunctuated_text_stays_whole() -> None:
    text = "word " * 20_000 + "end"
    assert sentences(f"{text}. Next.") == [f"{text}.", "Next."]


FRAGMENTS = [*BREAKS, *" .?!…។ល\"'»“()-1\u200b\ufeff\ufffc\ud800", ". ", "Dr", "Word", "word", "ផ្សារ"]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join) | st.text(), st.sampled_from(["en", "de", "km"]))
def test_spans_are_ordered_trimmed_and_complete(text: str, language: str) -> None:
    position, outside = 0, ""
    for start, end in split_sentences(text, language):
        assert position <= start < end <= len(text)
        span = text[start:end]
        assert span == span.strip().strip("\u200b\ufeff")
        assert not any(gap in span for gap in BREAKS)
        position, outside = end, f"{outside} {text[position:start]}"
    assert not any(word in outside + text[position:] for word in ("Dr", "ord", "ផ្សារ", "\ufffc"))


@given(st.lists(st.sampled_from(["ផ្សារ", "ទៅ", "គ.ស.", "។ល។", "។", "?", "!", ". ", " ", "»", '"', "៣.៥", "ok"])))
def test_zero_width_spaces_change_nothing(words: list[str]) -> None:
    marked = sentences("\u200b".join(["ខ្ញុំ", *words]), "km")
    assert [part.replace("\u200b", "") for part in marked] == sentences("".join(["ខ្ញុំ", *words]), "km")
