import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.text.khmer.legacy_fonts import legacy_family
from tonle.text.khmer.limon import is_limon, pieces_to_unicode, to_unicode

WORDS = {
    "RBHraCaNacRkkm<úCa": "ព្រះរាជាណាចក្រកម្ពុជា",
    "eRkay eQµaH eFVI enA eTot eRKÓg": "ក្រោយ ឈ្មោះ ធ្វើ នៅ ទៀត គ្រឿង",  # vowels in two halves
    "m®nþI se®gÁaH éRB": "មន្ត្រី សង្គ្រោះ ព្រៃ",  # ្រ comes last among subscripts
    "suI sIu h‘un hu‘y júaM muWn": "ស៊ី ស៊ី ហ៊ុន ហ៊ុយ ញ៉ាំ ម៉ឺន",  # shifters, also where drawn as ុ
    "b:uEnþ bu:Enþ ya:g y:ag": "ប៉ុន្តែ ប៉ុន្តែ យ៉ាង យ៉ាង",
    "Fm’ Bt'man h'un": "ធម៌ ពត៌មាន ហ៊ុន",
    "bBaða sBaØa beBa©j Bak;": "បញ្ហា សញ្ញា បញ្ចេញ ពាក់",  # ញ without its tail
    ")an R)ak; e)aH": "បាន ប្រាក់ បោះ",
    "b¤ b£s B¤ ´ [ ]Rkidæ É«": "ឬ ឫស ឮ ខ្ញុំ ឱ្យ ឧក្រិដ្ឋ ឯឪ",
    "RbyuTæ rd§": "ប្រយុទ្ធ រដ្ឋ",
    "ry³ dUcteTA³ KW ³": "រយៈ ដូចតទៅ៖ គឺ ៖",
    "maRta 12>- ¬!(*0¦ 5°/ epSg² .l.": "មាត្រា ១២.- (198០) ៥%, ផ្សេងៗ ។ល។",
    "f\u03bcI \uf066\uf0b5\uf049 Fm\x92": "ថ្មី ថ្មី ធម៌",  # as other programs store the codes
}


@pytest.mark.parametrize(("typed", "khmer"), WORDS.items())
def test_limon_becomes_khmer_in_the_order_of_unicode(typed, khmer):
    assert to_unicode(typed) == khmer
    assert is_limon(typed)


@given(st.sampled_from(list(WORDS)), st.lists(st.integers(0, 40)))
def test_where_a_text_is_cut_changes_nothing(typed, cuts):
    cuts = sorted(cuts)
    pieces = [typed[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert "".join(pieces_to_unicode(pieces)) == WORDS[typed]


def test_a_syllable_goes_to_the_piece_of_its_consonant():
    assert pieces_to_unicode(["kareR", "k", "ay"]) == ["ការ", "ក្រោ", "យ"]


def test_english_is_not_taken_for_limon():
    assert not is_limon("Please send the report before Monday.")


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("limon", "Limon S1|LIMON R1|limon f3|LimonS5|Limon-S2 Regular"),
        ("other", "ABC-TEXT-05|abc-head-01a|Khek Mool|@Riel Khek|Truth11|Tacteing|Baidok3C|Kaoh Kong"),
        (None, "Khmer OS|Khmer Limon S1|Limon S1 Unicode|Limonada|Limon Script|ABC Diatype|Truth Sans|Arial|"),
    ],
)
def test_fonts_are_known_by_name(family, names):
    assert {legacy_family(name) for name in names.split("|")} == {family}
