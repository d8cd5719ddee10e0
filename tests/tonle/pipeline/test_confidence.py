import asyncio
from math import log

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.pipeline.fakes import Fake, vandal
from tonle.documents.markup.html import rewrite_html
from tonle.models.backend import Hypothesis
from tonle.pipeline.rewriting import rewrite_plain

ANSWERS = {
    "The door is open.": Hypothesis("Die Tür ist offen.", score=log(0.9)),
    "The soup is odd.": Hypothesis("Die Suppe ist seltsam.", score=log(0.4)),
    "The bed was hard.": Hypothesis("Sehr gute Lage.", "invented"),
    "Press X1 now.": Hypothesis("Drücken Sie jetzt X1."),
}


def by_sentence(text, write=ANSWERS.get, rewrite=rewrite_plain, target="de"):
    pipeline = Fake(write).pipeline(target)
    return asyncio.run(pipeline.translate_texts([text], rewrite, by_sentence=True))[0], pipeline.counts


def test_a_text_has_the_confidence_of_its_weakest_sentence():
    translation, counts = by_sentence("The door is open. The soup is odd.")
    assert [(each.source, each.text, each.confidence, each.origin) for each in translation.segments] == [
        ("The door is open.", "Die Tür ist offen.", 0.9, "model"),
        ("The soup is odd.", "Die Suppe ist seltsam.", 0.4, "model"),
    ]
    assert (translation.confidence, counts["sentences"], counts["doubtful"]) == (0.4, 2, 1)


def test_each_kept_sentence_has_its_own_warning():
    translation, _ = by_sentence("The door is open.\nThe bed was hard.\nประตูบานนี้เปิดอยู่ตลอดเวลา\n2027")
    assert [(each.origin, each.confidence, each.warning_codes) for each in translation.segments] == [
        ("model", 0.9, []),
        ("kept", 0, ["invented"]),
        ("kept", 0, ["unsupported_language"]),
        ("kept", 1, []),
    ]
    assert "(characters 0 to 17)" in translation.segments[1].warnings[0]
    assert (translation.confidence, translation.warning_codes) == (0, ["invented", "unsupported_language"])


def test_text_in_the_target_language_is_right_as_it_stands():
    translation, _ = by_sentence("ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។", target="km")
    assert (translation.confidence, translation.warning_codes) == (1, ["already_in_target"])


def test_segments_show_an_object_by_its_replacement_character():
    translation, _ = by_sentence("<p>Press <code>q</code> now.</p>", rewrite=rewrite_html)
    assert [(each.source, each.text) for each in translation.segments] == [
        ("Press \ufffc now.", "Drücken Sie jetzt \ufffc.")
    ]


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 70))
def test_every_warning_has_one_code(seed, count):
    page = "".join(f"<p>We saw {number} birds at www.example.org today.</p>" for number in range(count))
    translation, _ = by_sentence(page, vandal(seed), rewrite_html)
    for each in (translation, *translation.segments):
        assert len(each.warnings) == len(each.warning_codes)
    assert translation.confidence == min(each.confidence for each in translation.segments)


def test_the_line_about_further_warnings_has_a_code():
    translation, _ = by_sentence("<p>The bed was hard.</p>" * 60, rewrite=rewrite_html)
    assert (len(translation.warnings), translation.warning_codes[-2:]) == (51, ["invented", "more_warnings"])


def test_a_request_lists_its_sentences_only_if_asked(server):
    text = "I love Cambodia. Interest rates fell again."
    (plain,) = server.post(text, "km").json()["translations"]
    (detailed,) = server.post(text, "km", segments=True).json()["translations"]
    assert "segments" not in plain
    assert [(each["source"], each["origin"], len(each["warnings"])) for each in detailed["segments"]] == [
        ("I love Cambodia.", "model", 0),
        ("Interest rates fell again.", "kept", 1),
    ]
    assert " ".join(each["text"] for each in detailed["segments"]) == plain["text"]


def test_a_job_counts_its_doubtful_sentences_and_codes_its_warnings(server):
    before = server.metric("tonle_doubtful_sentences_total"), server.metric("tonle_returned_sentences_total")
    content = "I love Cambodia.\n\nInterest rates fell again.\n\nសៀវភៅនេះថ្មី។\n"
    job = server.finished(server.upload("a.txt", content.encode(), "km").json()["id"])
    assert (job["doubtful"], job["warning_codes"]) == (1, ["invented", "already_in_target"])
    after = server.metric("tonle_doubtful_sentences_total"), server.metric("tonle_returned_sentences_total")
    assert (after[0] - before[0], after[1] - before[1]) == (1, 3)
