import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonle.text.khmer.khmer import join_words, separate_words, words


@pytest.mark.parametrize("number", ["47.7", "100,000", "១.០០០", "៥:៣០", "1,204.50", "3/4", "X1", "X១"])
def test_numbers_stay_whole(number):
    assert number in separate_words([f"តម្លៃ{number}ដុល្លារ។"])[0].split()


def test_zero_width_spaces_change_nothing():
    assert separate_words(["ខ្ញុំ\u200bទៅ\u200bផ្សារ។", "ខ្ញុំទៅផ្សារ។"]) == ["ខ្ញុំ ទៅ ផ្សារ ។"] * 2


def test_many_texts_are_separated_as_each_is_alone():
    texts = ["ខ្ញុំ\u200bទៅផ្សារ។", "", " ", "តម្លៃ47.7ដុល្លារ"]
    assert separate_words(texts) == [separate_words([text])[0] for text in texts]
    assert separate_words([]) == []


@settings(deadline=None)  # The first example loads the model.
@given(st.text("កខ្ាំ។ 12.,a\u200b"))
def test_words_add_up_to_the_text(text):
    assert "".join(words(text)) == text


@pytest.mark.parametrize(
    ("segmented", "joined"),
    [
        ("ខ្ញុំ ទៅ ផ្សារ ។", "ខ្ញុំទៅផ្សារ។"),
        ("មាន ៧០០ នាក់ និង 12 ក្រុម ។", "មាន ៧០០ នាក់និង 12 ក្រុម។"),
        ("គាត់ ប្រើ Google ។ ខ្ញុំ ទេ ?", "គាត់ប្រើ Google។ ខ្ញុំទេ?"),
        ("គាត់ ថា ៖ « ទៅ ផ្សារ » , ហើយ ( ម្សិលមិញ )", "គាត់ថា៖ «ទៅផ្សារ», ហើយ (ម្សិលមិញ)"),
        ('គាត់ ថា " ទៅ ផ្សារ " ហើយ', 'គាត់ថា "ទៅផ្សារ" ហើយ'),
        ("អង្គការ U . N . និង u. s. a. បាន", "អង្គការ U.N. និង u.s.a. បាន"),
        ("ម៉ោង 5 p . m . នៅ U . S . A ។", "ម៉ោង 5 p.m. នៅ U.S.A។"),
        ("លោក J . Smith និង Mr . X . ទៅ", "លោក J. Smith និង Mr. X. ទៅ"),
        ("ត្រី សាច់ ។ ល ។", "ត្រីសាច់។ល។"),
        ("47 . 7 និង 100 ,000 ម៉ោង 5 : 30", "47.7 និង 100,000 ម៉ោង 5:30"),
    ],
)
def test_joining_keeps_only_the_spaces_that_people_write(segmented, joined):
    assert join_words(segmented) == joined
