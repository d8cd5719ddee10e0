import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.documents.rewriting import rewritten, shout
from tonle.errors import Unreadable
from tonle.text.units.unit import Tag

OPEN, CLOSE = Tag("open", 0), Tag("close", 0)


def cues(*texts, step=2):
    return "".join(
        f"{n + 1}\n00:00:{n * step:02},000 --> 00:00:{n * step + 1:02},800\n{text}\n\n" for n, text in enumerate(texts)
    )


def units(folder, content, name="a.srt"):
    return [unit for unit, _ in rewritten(folder, name, content)[1]]


def test_only_cue_text_changes_in_webvtt(tmp_path):
    form = (
        "WEBVTT a title\nKind: captions\n\nSTYLE\n::cue {{ color: red }}\n\nintro\n00:01.000 --> 00:02.000 align:left\n"
        " \n<v Dara>{}\n\nNOTE a remark\nthat goes on\n\nthe end\n00:03.000 --> 00:04.000\n{}"
    )
    text, found = rewritten(tmp_path, "a.vtt", form.format("Fish &amp; rice.", "Yes."))
    assert text == form.format("FISH &amp; RICE.", "YES.")
    assert found == [(["Fish & rice."], "line 10"), (["Yes."], "line 17")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("old", "new"),
    [("\n", "\r\n"), ("\n", "\r"), ("\n", "\r\r\n"), ("\n", " \n"), (",", "."), ("\n\n", "\n"), ("\n2\n", "\n")],
)
def test_untidy_files_give_the_same_units(tmp_path, encoding, old, new):
    source = cues("The café\nis open", "Come in.").replace(old, new).rstrip()
    text, found = rewritten(tmp_path, "a.srt", source.encode(encoding))
    assert [unit for unit, _ in found] == [["The café is open"], ["Come in."]]
    assert text.lstrip("\ufeff") == source.upper()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Dr.\nSok.", [["Ask Dr. Sok."]]),
        ("Stop.\nWait.", [["Stop."], ["Wait."]]),
        ("- Stop\n-Why", [["Stop"], ["Why"]]),
        ("<v A>Stop\n<v B>why", [["Stop"], ["why"]]),
        ("DARA:\nStop", [["DARA:"], ["Stop"]]),
        ("{\\an8}<i>It is\nlate.</i>", [["It is late."]]),
        ("<i>It is</i>\n<i>late.</i>", [["It is late."]]),
        ("I read\n<i>the book</i>", [["I read ", OPEN, "the book", CLOSE]]),
        ("<b>It</b> is <i>late", [[OPEN, "It", CLOSE, " is ", Tag("anchor", 1), "late"]]),
        ("A <ruby>word<rt>note</rt></ruby>.", [["A ", OPEN, "word", Tag("anchor", 1), CLOSE, "."]]),
        ("♪ 123 ♪", []),
    ],
)
def test_a_cue_is_read_as_sentences(tmp_path, text, expected):
    assert units(tmp_path, cues(text)) == expected


def test_a_sentence_is_shared_out_between_its_cues(tmp_path):
    source = cues("<i>We all went</i>", "<i>down to the\nriver today.</i>")
    text, found = rewritten(tmp_path, "a.srt", source, lambda unit: ["Wir sind heute alle zum Fluss gegangen."])
    assert found == [(["We all went down to the river today."], "line 3")]
    assert text == cues("<i>Wir sind heute</i>", "<i>alle zum Fluss\ngegangen.</i>")


@pytest.mark.parametrize(
    "source",
    [
        cues("We went", "down.", step=9),
        cues("We went", "Down."),
        cues("We went...", "down."),
        cues("we went", "down"),
        cues("<v A>We went", "<v B>down."),
        cues("We <00:00:01.000>went", "down."),
        cues("We", "all", "went", "down."),
    ],
)
def test_cues_are_joined_only_when_it_is_plain(tmp_path, source):
    assert len(units(tmp_path, source)) == 2


def test_too_few_words_leave_no_cue_or_line_empty(tmp_path):
    text, _ = rewritten(tmp_path, "a.srt", cues("<i>Thank\nyou</i>", "<i>so much.</i>"), lambda unit: ["Danke."])
    assert text == cues("<i>Danke.</i>", "<i>Danke.</i>")


def test_timestamps_keep_their_order(tmp_path):
    text, _ = rewritten(tmp_path, "a.vtt", cues("a<00:00.500> b<00:00.900> c"), lambda unit: unit[::-1])
    assert text == cues(" c<00:00.500> b<00:00.900>a")


@pytest.mark.parametrize(("name", "safe"), [("a.srt", "a → ‹b› c"), ("a.vtt", "a --&gt; &lt;b&gt; c")])
def test_a_translation_cannot_make_markup(tmp_path, name, safe):
    assert rewritten(tmp_path, name, cues("Hello"), lambda unit: ["a --> <b>\n\nc"])[0] == cues(safe)


def test_text_before_the_first_cue_is_reported(tmp_path):
    warnings = []
    rewritten(tmp_path, "a.srt", "A title\n\n" + cues("Hello"), warnings=warnings)
    assert warnings == ["line 1: text before the first timing was not translated."]


@pytest.mark.parametrize("content", ["", "WEBVTT\n", "Just some text.\n"])
def test_a_file_with_no_cues_is_refused(tmp_path, content):
    with pytest.raises(Unreadable, match=r"a\.vtt has no cues"):
        rewritten(tmp_path, "a.vtt", content)


PARTS = ["We ", "go ", "go", "go\n", ". ", "- ", "<i>", "</i>", "<b>", "</b>", "<v A>", "{\\an8}", "<00:01.000>", "♪"]


@given(texts=st.lists(st.lists(st.sampled_from(PARTS), max_size=9).map("".join), min_size=1, max_size=4))
def test_tags_words_and_cues_survive(tmp_path_factory, texts):
    folder, source = tmp_path_factory.getbasetemp(), cues(*texts)
    assert rewritten(folder, "a.srt", source, list)[0] == source
    text, found = rewritten(folder, "a.srt", source, shout)
    for pattern in (r"<[^<>]+>|\{.*?\}", r".*-->.*|(?<=\n)\n", "GO|WE"):
        assert set(re.findall(pattern, text.upper())) == set(re.findall(pattern, source.upper()))
    assert text.count("\n\n") == source.count("\n\n")
    for unit, _ in found:
        opened = []
        for tag in (part for part in unit if isinstance(part, Tag)):
            opened += [tag.id] * (tag.kind == "open")
            assert tag.kind != "close" or opened.pop() == tag.id
        assert not opened
