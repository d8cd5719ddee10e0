import asyncio
import json

import pytest
from msgspec.structs import replace

from tests.harness.processes import Server, tonle
from tests.standin.pairs import pairs
from tests.tonle.pipeline.fakes import Fake
from tonle.errors import BadRequest, Unavailable
from tonle.languages import base_code, language_name
from tonle.models.backend import Catalog
from tonle.models.routing import Router, parse_route
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline


@pytest.mark.parametrize(
    ("given", "code"),
    {
        **dict.fromkeys(["km", "KM-kh", "khm_Khmr", "khm"], "km"),
        "EN-US": "en",
        "arb_Arab": "ar",
        "zho_Hans": "zh",
        "zh-TW": "zh-Hant",
        "kor_Hang": "ko",
        "pt_BR": "pt",
        "dv-latn": "dv-Latn",
        "div_Thaa": "dv",
        "myv_Cyrl": "myv",
        "twi_Latn": "tw",
        "auto": "auto",
        "*": "*",
    }.items(),
)
def test_codes_come_to_one_form(given, code):
    assert base_code(given) == code == base_code(code)


def test_a_script_shows_in_a_name():
    assert language_name("dv-Latn") == "Divehi (Latin)"


def named(name, *ways):
    model = Fake(str.upper, ways)
    model.manifest = replace(model.manifest, name=name)
    return model


def test_each_direction_can_have_its_own_model():
    both = ("en", "km"), ("km", "en")
    catalog = Catalog([named("netra", *both), named("nllb", *both)], started=True)
    catalog.routes = dict(map(parse_route, ["khm_Khmr:*=nllb"]))
    assert [Router(catalog, target).model(source).manifest.name for source, target in both] == ["netra", "nllb"]
    assert Router(catalog, "en", "netra").model("km").manifest.name == "netra"
    catalog.models.pop()
    with pytest.raises(Unavailable, match="nllb"):
        Router(catalog, "en").model("km")
    with pytest.raises(BadRequest, match="SOURCE:TARGET=MODEL"):
        parse_route("km=nllb")


def test_a_pair_with_no_model_goes_through_english_and_says_so(standin, t5):
    with Server("--model", standin, "--model", t5) as server:
        pivoted, direct = server.post(["សៀវភៅនេះថ្មី។", "This book is new."], "de").json()["translations"]
        assert (pivoted["text"], pivoted["model"], pivoted["via"]) == (direct["text"], "standin+t5-small", "en")
        assert ("through English" in pivoted["warnings"][0], "via" in direct) == (True, False)
        languages = {each["code"]: each["targets"] for each in server.http.get("/v1/languages").json()["languages"]}
        assert languages["km"] == ["de", "en", "fr", "ro"]
        job = server.finished(server.upload("a.txt", "សៀវភៅនេះថ្មី។\n".encode() * 3, "de").json()["id"])
        assert job["warnings"] == pivoted["warnings"]


def test_a_model_of_phrases_gets_ten_words_at_most_and_no_numbers():
    model = Fake(str.upper, [("en", "de", "", (), (), (), (), (), 10)])
    text = " ".join("abcdefghijklm") + ", at 5.30 on {day}; ok?"
    (result,) = asyncio.run(Pipeline(Catalog([model], started=True), Options(target="de")).translate_texts([text]))
    assert result.text == text.upper().replace("DAY", "day")
    assert model.asked == ["a b c d e f g h i j", "k l m", "at", "on", "ok"]


def test_eval_scores_through_the_pipeline(standin, tmp_path):
    english, khmer = zip(*pairs()[:50], strict=True)
    (tmp_path / "en").write_text("\r\n".join(english), "utf-16")
    (tmp_path / "km").write_text("\u200b\n".join(khmer) + "\n")
    (tmp_path / "other").write_text("\n".join(khmer[::-1]))
    (tmp_path / "short").write_text(khmer[0])

    def evaluate(reference):
        return tonle("eval", "--model", standin, "--from", "en", "--to", "km", "--json", "en", reference, cwd=tmp_path)

    scores = json.loads(evaluate("km").stdout)
    assert (scores["chrF++"]["score"], scores["BLEU"]["score"], scores["speed"]["lines"]) == (100, 100, 50)
    assert "nw:2" in scores["chrF++"]["signature"]
    assert json.loads(evaluate("other").stdout)["chrF++"]["score"] < 60
    assert "has 50 lines" in evaluate("short").stderr
