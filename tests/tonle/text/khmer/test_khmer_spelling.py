import io

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from sentencepiece import SentencePieceTrainer

from tests.tonle.pipeline.fakes import Fake
from tonle.models.codec import Codec
from tonle.models.tokenizer import load_tokenizer
from tonle.text.khmer.khmer_spelling import normalize
from tonle.text.segmenting.sentences import split_sentences


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("ថី្ម", "ថ្មី"),
        ("សាស្រ្ត", "សាស្ត្រ"),
        ("ផ្ដល់", "ផ្តល់"),
        ("ខ្ញំុ", "ខ្ញុំ"),
        ("ចំា", "ចាំ"),
        ("ស់់", "ស់"),
        ("រេាគ", "រោគ"),
        ("សុី", "ស៊ី"),
        ("ម៉្យាង", "ម្យ៉ាង"),
        ("ពា៌", "ព៌ា"),
        ("ប៊\u200cិក", "ប៊ិក"),
        ("ឲ្យ", "ឱ្យ"),
    ],
)
def test_look_alikes_come_to_the_usual_spelling(typed, usual):
    assert normalize(typed) == normalize(usual) == usual


@seed(0)
@given(st.permutations(["្ត", "្រ", "៊", "ី", "ះ"]))
def test_the_order_of_typing_makes_no_difference(keys):
    assert normalize("ស" + "".join(keys)) == "ស្ត្រ៊ីះ"


def test_other_scripts_keep_their_joiners():
    assert normalize("ក می\u200cروم") == "ក می\u200cروم"


def tokens_of(model, text):
    """What a model with no text steps is given for a Khmer text."""
    codec = Codec(model.manifest, model.tokenizer, ())
    decoding = model.pipeline("en").planner.route("km").decoding
    return "".join(codec.encode([text], decoding)[0].tokens).lstrip("▁")


def test_a_model_reads_the_usual_order_and_kept_text_stays_as_typed():
    model = Fake(lambda text: "Run X1 now.")
    assert tokens_of(model, "សៀវភៅនេះថី្ម។") == "សៀវភៅនេះថ្មី។"
    assert model("សៀវភៅនេះថី្ម។", "km").text == "សៀវភៅនេះថី្ម។"
    assert model("សៀវភៅនេះ `ថី្ម` ថ្មី។", "en").text == "Run `ថី្ម` now."


@pytest.fixture(scope="module")
def lacking():
    """A tokenizer that has only the letters of a few words."""
    data = io.BytesIO()
    sentences = iter(["ខ្ញុំលឺ ឪពុក មក រៀល ។"])
    SentencePieceTrainer.train(sentence_iterator=sentences, model_writer=data, model_type="char", minloglevel=2)
    return load_tokenizer("sentencepiece", data.getvalue())


@pytest.mark.parametrize(("text", "read"), [("ខ្ញុំឮ។", "ខ្ញុំលឺ។"), ("ឳពុកមក៎", "ឪពុកមក"), ("មក៛", "មករៀល"), ("ខ្ញុំឍ", "ខ្ញុំឍ")])
def test_a_letter_that_the_tokenizer_lacks_leaves_no_khmer(lacking, text, read):
    model = Fake(lambda text: "I hear.")
    assert tokens_of(model, text) == text  # the stand-in has every letter
    model.tokenizer = lacking
    assert tokens_of(model, text) == read
    assert model(text, "en").text == "I hear."
    assert model.asked == [text]


@pytest.mark.parametrize("gap", ["", " ", "\u200b"])
@pytest.mark.parametrize("marker", ["ក-", "២-", "១/", "ខ/", "ក -", "១.២-", "2-", "IV-", "(ក)", "១២)", "ក.", "-"])
def test_khmer_list_markers_are_layout(marker, gap):
    text = f"{marker}{gap}សៀវភៅនេះថ្មី។"
    assert [text[start:end] for start, end in split_sentences(text, "km")] == ["សៀវភៅនេះថ្មី។"]


@pytest.mark.parametrize("text", ["២-៣ នាក់មក។", "១/២ នៃប្រជាជន។", "គ.ស. ១៩៥៣", "១.៥ លាននាក់", "២ - ៣ នាក់"])
def test_ranges_fractions_and_abbreviations_are_no_markers(text):
    assert split_sentences(text, "km") == [(0, len(text))]
