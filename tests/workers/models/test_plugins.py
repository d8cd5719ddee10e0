"""Plug-ins that are found through real package metadata, behind the real batcher and pipeline."""

import asyncio
import json
import math
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec import msgpack

from service.cli.evaluate import Evaluation, evaluate
from tests.harness.plugins import Talkative, Toy, install, scrambled
from tonle.documents.markup.html import rewrite_html
from tonle.errors import BadRequest, ModelError, Unavailable
from tonle.models.manifest import read_manifest
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.plugin import Result
from tonle.settings import Hardware
from workers.models.loading import EmbeddedBackend
from workers.models.plugins import find_plugin

SENTENCE = "The river is wide and the boat is slow."


@pytest.fixture
def load(tmp_path, monkeypatch):
    """A function that installs classes as plug-ins by name, and loads the models that it is given, or else those."""
    monkeypatch.syspath_prepend(tmp_path)

    async def load(*models, timeout=60, **plugins):
        monkeypatch.setitem(sys.modules, "toys", SimpleNamespace(**plugins))
        install(tmp_path, {name: f"toys:{name}" for name in plugins})
        backend = EmbeddedBackend([*map(str, models or plugins)], Hardware(replicas=2, plugin_timeout=timeout))
        await backend.load()
        return backend

    return load


def toy(write=scrambled, **attributes):
    """A plug-in that writes each sentence with a function, and keeps its batches."""

    class Plugin(Toy):
        def translate(self, texts, source, target):
            self.batches.append(texts)
            return [write(text) for text in texts]

    return type("Plugin", (Plugin,), {"batches": [], **attributes})


async def translate(backend, text, *rewrite, **options):
    pipeline = Pipeline(backend.catalog, Options(**{"source": "en", "target": "vi"} | options))
    (translation,) = await pipeline.translate_texts([text], *rewrite)
    return translation


async def test_it_gets_masks_and_tags(load):
    plugin = toy()
    backend = await load(toy=plugin)
    result = await translate(backend, "<p>Write to help@example.org about <b>25</b> boats.</p>", rewrite_html)
    assert result.text == "<p>Jevgr gb help@example.org nobhg <b>25</b> obngf.</p>"
    assert plugin.batches[-1] == ["Write to X1 about 25 boats."]
    assert (result.model, result.warnings) == ("toy", [])


async def test_a_changed_number_is_not_returned(load):
    backend = await load(toy=toy(lambda text: scrambled(text).replace("25", "52")))
    assert (await translate(backend, "We saw 25 boats and 31 birds.")).text == "Jr fnj 25 obngf naq 31 oveqf."


async def test_callers_share_batches_in_the_one_thread_that_made_it(load):
    threads = set()

    def write(text):
        threads.add(threading.get_ident())
        return scrambled(text)

    plugin = toy(write, __init__=lambda self: threads.add(threading.get_ident()))
    backend = await load(toy=plugin)
    texts = [f"The boat has {number} seats." for number in range(400)]
    modes = ["greedy", "beam"] * 200  # which mean the same to it
    results = await asyncio.gather(*(translate(backend, t, mode=mode) for t, mode in zip(texts, modes, strict=True)))
    assert [result.text for result in results] == [scrambled(text) for text in texts]
    assert any({texts[0], texts[1]} <= set(batch) for batch in plugin.batches)
    assert len(threads) == 1


async def test_a_long_sentence_is_divided_and_never_cut(load):
    plugin = toy(max_characters=60)
    backend = await load(toy=plugin)
    text = ", ".join(f"then boat {number} left the harbour" for number in range(30)) + "."
    assert (await translate(backend, text)).text == scrambled(text)
    assert max(len(text) for batch in plugin.batches for text in batch) <= 60


@pytest.mark.parametrize("status", ["too_long", "unfinished"])
async def test_what_it_reports_as_incomplete_is_tried_in_parts(load, status):
    backend = await load(toy=toy(lambda text: Result("Half", status=status) if len(text) > 50 else scrambled(text)))
    text = "The river was wide and very deep, but the boat crossed it before night."
    assert (await translate(backend, text)).text == scrambled(text)


@pytest.mark.parametrize(("attributes", "word"), [({}, "東京"), ({"alphabet": "".join(map(chr, range(128)))}, "Öland")])
async def test_what_it_cannot_read_is_masked(load, attributes, word):
    backend = await load(toy=toy(lambda text: scrambled(text).encode("ascii", "ignore").decode(), **attributes))
    assert (await translate(backend, f"We saw the {word} from the boat.")).text == f"Jr fnj gur {word} sebz gur obng."


@pytest.mark.parametrize(("score", "confidence"), [(None, 0.5), (np.float32(math.log(0.9)), 0.9), (-2, 0.14)])
async def test_confidence_is_one_half_without_a_score_which_is_not_doubtful(load, score, confidence):
    backend = await load(toy=toy(lambda text: Result(np.str_(scrambled(text)), score)))
    pipeline = Pipeline(backend.catalog, Options(source="en", target="vi"))
    (result,) = await pipeline.translate_texts([SENTENCE])
    assert (result.confidence, pipeline.counts["doubtful"]) == (confidence, confidence < 0.5)


@pytest.mark.parametrize("mode", ["beam", "adaptive"])
@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("", "broken_output"),
        ("Con sông <unk> rộng và thuyền chậm.", "broken_output"),
        ("Con sông \ud800 rộng và thuyền chậm.", "broken_output"),
        ("Con sông rộng 700 và thuyền chậm.", "changed_number"),
        (SENTENCE, "copied"),
    ],
)
async def test_it_is_not_asked_again_for_the_same_faulty_output(load, mode, output, code):
    plugin = toy(lambda text: output)
    result = await translate(await load(toy=plugin), SENTENCE, mode=mode)
    assert (result.text, result.warning_codes, result.confidence) == (SENTENCE, [code], 0)
    assert plugin.batches.count([SENTENCE]) == 1


async def test_options_that_it_does_not_take_are_refused_or_mean_nothing(load):
    backend = await load(toy=Toy)
    result = await translate(backend, SENTENCE, beam_size=8, alternatives=2)
    assert (result.text, result.alternatives) == (scrambled(SENTENCE), [])
    with pytest.raises(BadRequest, match="toy cannot sample"):
        await translate(backend, SENTENCE, mode="sample")


async def test_it_is_given_the_options_that_it_names_and_its_own_codes(load):
    calls = []

    class Able(Toy):
        pairs = (("eng_Latn", "vie_Latn"),)

        def translate(self, texts, source, target, beam_size, alternatives, temperature, top_p):
            calls.append((source, target, beam_size, alternatives, temperature, top_p))
            if beam_size == 1 and not temperature:
                return [""] * len(texts)
            return [Result(scrambled(text), -0.1, [scrambled(text).replace("naq", "va")]) for text in texts]

    backend = await load(able=Able)
    result = await translate(backend, SENTENCE, beam_size=3, alternatives=1)
    assert result.alternatives == [scrambled(SENTENCE).replace("naq", "va")]
    await translate(backend, SENTENCE, mode="sample", temperature=0.7, top_p=0.9)
    assert calls[-2:] == [("eng_Latn", "vie_Latn", 3, 1, 0, 1), ("eng_Latn", "vie_Latn", 1, 0, 0.7, 0.9)]
    assert (await translate(backend, SENTENCE, mode="greedy")).text == scrambled(SENTENCE)  # by a retry with beams


async def test_it_pivots_with_a_built_in_family(load, standin):
    backend = await load(standin, "toy", toy=toy(lambda text: "I love Cambodia." if "Campuchia" in text else "Hello."))
    direct = await translate(backend, "I love Cambodia.", target="km")
    result = await translate(backend, "Tôi yêu Campuchia.", source="vi", target="km")
    assert (result.text, result.model, result.via) == (direct.text, "toy+standin", "en")
    assert result.confidence <= 0.5


def _raises(texts):
    raise ValueError(texts)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (_raises, r"raised ValueError in test_plugins.py:\d+\)"),
        (lambda texts: sys.exit(), "raised SystemExit"),
        (lambda texts: texts[1:], "0 translations for a batch of 1"),
        (lambda texts: texts * 2, "2 translations for a batch of 1"),
        (lambda texts: texts.clear() or texts, "0 translations for a batch of 1"),
        (lambda texts: "x" * len(texts), "str in place of a list"),
        (lambda texts: [None] * len(texts), "NoneType in place of a string"),
        (lambda texts: [Result("Yes.", 0.9)] * len(texts), "0.9, which is no log-probability"),
        (lambda texts: [Result("Yes.", math.nan)] * len(texts), "nan, which is no log-probability"),
        (lambda texts: [Result("Yes.", alternatives="No.")] * len(texts), "str in place of a list of alternatives"),
    ],
)
async def test_a_bad_answer_fails_only_its_own_caller(load, caplog, answer, cause):
    class Faulty(Toy):
        def translate(self, texts, source, target):
            return answer(texts) if "A secret word." in texts else super().translate(texts, source, target)

    backend = await load(faulty=Faulty)
    texts = ["The boat is slow.", "A secret word.", "The river is wide."]
    before, failing, after = [asyncio.create_task(translate(backend, text)) for text in texts]
    with pytest.raises(Unavailable, match=cause):
        await failing
    assert [(await before).text, (await after).text] == [scrambled(texts[0]), scrambled(texts[2])]
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        (lambda: open("no-weights"), "raised FileNotFoundError.*no-weights"),  # noqa: SIM115
        (object, "missing required field `version`"),
        (toy(version=1), r"Expected `str`, got `int` - at `\$.version`"),
        (toy(pairs=("en", "vi")), r"\$.pairs"),
        (toy(pairs=[("en", "*")]), r"\$.pairs"),
        (toy(pairs=[("en", "eng")]), "en and eng are one language"),
        (toy(translate=lambda self, texts: texts), "raised TypeError.*positional argument"),
        (toy(translate=lambda self, texts, source, target: texts[:1]), "1 translations for a batch of 3"),
        (toy(translate=lambda self, texts, source, target: sorted(texts, key=len)), "in another order"),
    ],
)
async def test_a_broken_one_is_unavailable_and_the_others_load(load, plugin, cause):
    with pytest.raises(ModelError, match=f"broken: .*{cause}.*toys 1.0"):
        await load(broken=plugin)
    backend = await load(broken=plugin, toy=Toy)
    assert [failure.name for failure in backend.catalog.failures] == ["broken"]
    assert (await translate(backend, SENTENCE)).model == "toy"


async def test_one_that_hangs_is_given_up(load):
    released = threading.Event()
    with pytest.raises(ModelError, match="did not return within --plugin-timeout"):
        await load(stuck=released.wait, timeout=0.01)

    backend = await load(toy=toy(lambda text: released.wait() if text == SENTENCE else text))
    backend.batchers[0]._engine._thread._timeout = 0.01  # only now, so that a slow machine has time to load it
    with pytest.raises(Unavailable, match="did not return within --plugin-timeout"):
        await translate(backend, SENTENCE)
    with pytest.raises(Unavailable, match="Restart it"):
        await backend.run()
    released.set()


async def test_those_that_nobody_asks_for_are_not_imported(load, tmp_path):
    install(tmp_path, {"missing": "no_such_module:Model"}, package="missing")
    install(tmp_path, {}, package="damaged")
    (tmp_path / "damaged-1.0.dist-info" / "entry_points.txt").write_text("[tonle.models]\nno value\n")
    assert not (await load(toy=Toy)).catalog.failures
    with pytest.raises(ModelError, match=r"Nor is it an installed plug-in \(.*missing, .*toy"):
        await load("tyo", toy=Toy)


def test_none_takes_another_models_name(tmp_path, monkeypatch, standin):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(standin.parent)
    taken = ["netra", "T5-Small", "google-t5/t5-small", "facebook/m2m100_418M", "standin"]
    install(tmp_path, dict.fromkeys([*taken, "toy"], "toys:Toy"))
    assert [name for name in [*taken, "toy"] if find_plugin(name)] == ["toy"]
    install(tmp_path, {"toy": "others:Toy"}, package="others")
    with pytest.raises(ModelError, match="others, toys"):
        find_plugin("toy")


async def test_its_version_decides_its_fingerprint(load):
    backends = [await load(toy=toy(version=version)) for version in ("1", "1", "2")]
    first, same, other = [backend.catalog.models[0].manifest.fingerprint for backend in backends]
    assert first == same != other


def test_other_models_manifests_have_no_field_that_an_older_sender_would_refuse(standin):
    assert "plugin" not in msgpack.decode(msgpack.encode(read_manifest(standin)))


async def test_it_can_be_scored_whatever_it_prints(load, tmp_path, capsys):
    await load(toy=Talkative)
    (tmp_path / "en").write_text(SENTENCE)
    (tmp_path / "vi").write_text(scrambled(SENTENCE))
    capsys.readouterr()
    options = Options(source="en", target="vi")
    await evaluate(Evaluation(tmp_path / "en", tmp_path / "vi", ["toy"], ["beam"], options, Hardware(), as_json=True))
    assert json.loads(capsys.readouterr().out)["chrF++"]["score"] == 100
