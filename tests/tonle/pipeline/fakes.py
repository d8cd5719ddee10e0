"""Translators that misbehave on purpose, as real backends do and with the stand-in's real tokenizer."""

import asyncio
import random
import re

from tests.standin import RELEASE
from tonle.glossary.matching import Glossary
from tonle.models.backend import Catalog, Hypothesis, ModelOutput
from tonle.models.manifest import Direction, Manifest, Search, TokenizerInfo, Tokens
from tonle.models.tokenizer import load_tokenizer
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.pipeline.rewriting import rewrite_plain

TOKENIZER = load_tokenizer("sentencepiece", (RELEASE / "spm_32k.model").read_bytes())


class Fake:
    tokenizer, capacity, device = TOKENIZER, 1024, "cpu"

    def __init__(self, write, pairs=(("en", "de"), ("en", "km"), ("km", "en"))):
        self.write, self.asked, self.decodings = write, [], []
        self.manifest = Manifest(
            name="fake",
            fingerprint="0",
            origin="",
            licence="",
            quantization="",
            tokenizer=TokenizerInfo(),
            tokens=Tokens(),
            max_tokens=256,
            directions=tuple(Direction(*pair) for pair in pairs),
            search=Search(),
        )

    async def translate(self, texts, decoding, caller=None):
        self.asked += texts
        self.decodings += [(text, decoding.beam_size) for text in texts]
        written = [self.write(text) for text in texts]
        return ModelOutput([each if isinstance(each, Hypothesis) else Hypothesis(each) for each in written])

    def pipeline(self, target="de", glossary=None, cache=None, memory=None, **options):
        catalog = Catalog([self], started=True)
        return Pipeline(
            catalog, Options(target=target, **options), glossary and Glossary(glossary), cache, memory=memory
        )

    def all(self, texts, target="de", rewrite=rewrite_plain, **options):
        return asyncio.run(self.pipeline(target, **options).translate_texts(texts, rewrite))

    def __call__(self, text, target="de", **options):
        return self.all([text], target, **options)[0]


def vandal(seed):
    """Writes in capitals, and drops, repeats and reorders words, masks and numbers, or fails altogether."""
    chance = random.Random(seed)

    def write(text):
        words = text.upper().split()
        marked = [index for index, word in enumerate(words) if re.search(r"\d", word)]
        match chance.randrange(10):
            case 0 if marked:
                del words[chance.choice(marked)]
            case 1 if marked and "X" in text:
                words.append(chance.choice([word for word in words if re.match(r"\W*X\d", word)] or ["X9"]))
            case 2 | 3:
                chance.shuffle(words)
            case 4:
                words = [word.lower() if re.fullmatch(r"X\d", word) else word for word in words]
            case 5:
                return chance.choice(["", "⁇", " ".join(words + ["LA LA"] * 40), Hypothesis(text[:3], "unfinished")])
        return " ".join(words)

    return write
