from tests.tonle.pipeline.fakes import Fake
from tonle.documents.markup.html import rewrite_html


def test_a_pair_around_a_long_run_of_one_character_finds_its_copy():
    """A search that is not linear would run into the suite's timeout."""
    pair = f"<b>{'9' * 20_000}</b>"
    translation = Fake(str.upper)(f"{pair}Open the door.", rewrite=rewrite_html, source="en")
    assert translation.text.lower() == f"{pair}open the door."


def test_thousands_of_tags_in_one_sentence_keep_their_order():
    signs = "😀<!--a-->" * 20_000
    translation = Fake(str.upper)(f"Open the <b>{signs}blue</b> door.", rewrite=rewrite_html, source="en")
    assert translation.text.count("😀") == translation.text.count("<!--a-->") == 20_000
    assert translation.text.index("<b>") < translation.text.index("</b>")
