"""Small checkpoints of each family, made with the original classes and trained until they know a few sentences."""

import io
import json
import math
from collections.abc import Callable
from typing import NamedTuple

import sentencepiece
import torch
import transformers
from safetensors.torch import save_file
from sentencepiece import sentencepiece_model_pb2

from tests.standin.pairs import pairs

ENGLISH, KHMER = map(list, zip(*pairs(), strict=True))
LEARNED = [("I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"), ("This book is new.", "សៀវភៅនេះថ្មី។")]
SHAPE = {"d_model": 32, "encoder_layers": 2, "decoder_layers": 2, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64}
SHAPE |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "max_position_embeddings": 256, "dropout": 0.0}
T5_SHAPE = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2, "feed_forward_proj": "gated-gelu"}


class Original(NamedTuple):
    source: str
    target: str
    encode: Callable  # a source text to the model's ids
    logits: Callable  # source ids and target ids to the logits of each target position
    labels: Callable  # a target text to ids
    learned: list = LEARNED


def pieces(path, sentences, **settings):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=(model := io.BytesIO()),
        **{"vocab_size": 400, "character_coverage": 1, "hard_vocab_limit": False, "minloglevel": 2} | settings,
    )
    path.write_bytes(model.getvalue())
    return vocabulary(path)


def vocabulary(path):
    model = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return model.id_to_piece(list(range(model.vocab_size())))


def train(model, original, examples=None):
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    examples = [(original.encode(source), original.labels(target)) for source, target in examples or original.learned]
    for _ in range(400):
        loss = sum(
            torch.nn.functional.cross_entropy(original.logits(*each), torch.tensor(each[1])) for each in examples
        )
        if loss < 0.03:
            return original
        optimizer.zero_grad(), loss.backward(), optimizer.step()
    raise AssertionError("the model did not learn")


def finish(folder, model, original, examples=None, **saving):
    def logits(source, target):
        return model(input_ids=torch.tensor([source]), labels=torch.tensor([target])).logits[0]

    model.eval()
    original = train(model, original._replace(logits=original.logits or logits), examples)
    model.save_pretrained(folder, **saving)
    return original


def through(tokenizer, source, target, prefix=""):
    return Original(
        source,
        target,
        lambda text: tokenizer(prefix + text).input_ids,
        None,
        lambda text: tokenizer(text_target=text).input_ids,
    )


def m2m_model(rows):
    return transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(vocab_size=rows, **SHAPE))


def nllb_tokenizer(folder, codes, target):
    """The original class over a SentencePiece model, with fairseq's order of ids."""
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *vocabulary(folder / "sentencepiece.bpe.model")[3:]]
    ids = {token: id for id, token in enumerate(tokens)}
    splits = ((token[:cut], token[cut:]) for token in tokens[4:] for cut in range(1, len(token)))
    merges = [(left, right) for left, right in splits if left in ids and right in ids]
    model = sentencepiece_model_pb2.ModelProto.FromString((folder / "sentencepiece.bpe.model").read_bytes())
    return transformers.NllbTokenizer(
        ids | {token: len(ids) + index for index, token in enumerate([*codes, "<mask>"])},
        merges,
        _spm_precompiled_charsmap=model.normalizer_spec.precompiled_charsmap,
        additional_special_tokens=codes,
        src_lang="eng_Latn",
        tgt_lang=target,
    )


CODES = ["deu_Latn", "eng_Latn", "khm_Khmr", "zho_Hans", "zho_Hant"]


def nllb(folder, keep_sentencepiece=True):
    pieces(folder / "sentencepiece.bpe.model", ENGLISH + KHMER, model_type="bpe")
    tokenizer = nllb_tokenizer(folder, CODES, "khm_Khmr")
    tokenizer.save_pretrained(folder)
    if not keep_sentencepiece:
        (folder / "sentencepiece.bpe.model").unlink()
    return finish(folder, m2m_model(len(tokenizer) + 2), through(tokenizer, "eng_Latn", "khm_Khmr"))


def nllb_with_only_tokenizer_json(folder):
    return nllb(folder, False)


def erzya(folder):
    """Pieces are appended inside the SentencePiece model, so the languages' ids move and tokenizer.json is stale."""
    path = folder / "sentencepiece.bpe.model"
    pieces(path, ENGLISH + KHMER, model_type="bpe")
    nllb_tokenizer(folder, CODES, "khm_Khmr").backend_tokenizer.save(str(folder / "tokenizer.json"))
    model = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())
    for index, piece in enumerate([*"ШумбратСюкпя", "ра", "ум"]):
        if piece not in {each.piece for each in model.pieces}:
            model.pieces.add(piece=piece, score=-1000.0 - index)
    path.write_bytes(model.SerializeToString())
    tokenizer = nllb_tokenizer(folder, codes := sorted([*CODES, "myv_Cyrl"]), "myv_Cyrl")
    (folder / "added_tokens.json").write_text(
        json.dumps({code: tokenizer.convert_tokens_to_ids(code) for code in codes})
    )
    original = through(tokenizer, "en", "myv")._replace(learned=[("The water.", "Шумбрат."), ("My mother.", "Сюкпря.")])
    return finish(folder, m2m_model(len(tokenizer)), original)


def m2m100(folder):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces(folder / "pieces", ENGLISH + KHMER)[:2:-1]]
    (folder / "vocab.json").write_text(json.dumps({token: id for id, token in enumerate(tokens)}))
    tokenizer = transformers.M2M100Tokenizer(str(folder / "vocab.json"), str(folder / "pieces"), "en", "km")
    tokenizer.save_pretrained(folder)
    return finish(folder, m2m_model(len(tokens) + 100 + 8), through(tokenizer, "en", "km"))


def marian(folder, markers=()):
    both = pieces(folder / "source.spm", ENGLISH)[3:] + pieces(folder / "target.spm", KHMER)[3:]
    tokens = ["</s>", "<unk>", *markers, *dict.fromkeys(both), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({token: id for id, token in enumerate(tokens)}))
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    tokenizer = transformers.MarianTokenizer(*files, source_lang="eng", target_lang="mul" if markers else "km")
    tokenizer.save_pretrained(folder)
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    pad = len(tokens) - 1
    ids = {"vocab_size": pad + 1, "pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    model = transformers.MarianMTModel(
        transformers.MarianConfig(activation_function="swish", scale_embedding=True, **ids, **SHAPE)
    )

    def logits(source, target):
        # Marian itself has no padding token: its row is zero, and it is never written.
        model.get_input_embeddings().weight.data[pad] = 0
        return model(input_ids=torch.tensor([source]), labels=torch.tensor([target])).logits[0, :, :pad]

    return finish(folder, model, through(tokenizer, "en", "km", ">>khm<< " if markers else "")._replace(logits=logits))


def marian_with_markers(folder):
    return marian(folder, (">>fra<<", ">>khm<<"))


def madlad(folder, as_published=False):
    ids = {
        "unk_id": 0,
        "bos_id": 1,
        "eos_id": 2,
        "user_defined_symbols": ["<2de>", "<2en>", "<2km>"],
        "byte_fallback": True,
    }
    rows = len(pieces(folder / "spiece.model", ENGLISH + KHMER, vocab_size=700, **ids))
    tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spiece.model"))
    ids = {"vocab_size": rows, "decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    model = transformers.T5ForConditionalGeneration(transformers.T5Config(tie_word_embeddings=False, **ids, **T5_SHAPE))
    model.lm_head.weight = torch.nn.Parameter(torch.randn(rows, 32) * 0.2)  # Transformers 5 ties every T5
    original = Original(
        "en",
        "km",
        lambda text: [*tokenizer.encode(f"<2km> {text}"), 2],
        None,
        lambda text: [*tokenizer.encode(text), 2],
    )
    original = finish(folder, model, original, max_shard_size="100KB")
    if as_published:
        save_as_published(folder, model)
    return original


def madlad_as_published(folder):
    return madlad(folder, as_published=True)


def save_as_published(folder, model):
    """As google/madlad400-3b-mt is: its one table for both inputs has the decoder's name, and its output is apart."""
    for file in folder.glob("model*.safetensors*"):
        file.unlink()
    tensors = model.state_dict()
    del tensors["shared.weight"], tensors["encoder.embed_tokens.weight"]
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    config = json.loads((folder / "config.json").read_text()) | {"tie_word_embeddings": False}
    config.pop("scale_decoder_outputs", None)
    (folder / "config.json").write_text(json.dumps(config))


KEYMAP = dict(zip("miawdulELSqnjh,?", "މިައދުލޭޅށްނޖހ،؟", strict=True))


def dhivehi(folder):
    (folder / "keymap.json").write_text(json.dumps(KEYMAP))
    model = transformers.T5ForConditionalGeneration(
        transformers.T5Config(vocab_size=384, decoder_start_token_id=0, **T5_SHAPE)
    )
    learned = [("miadhu, 12.5 https://example.org/a malah?", "މިއަދު، 12.5 https://example.org/a މަލަށް؟")]
    original = through(transformers.ByT5Tokenizer(), "dv-Latn", "dv")._replace(learned=learned)
    return finish(folder, model, original, [("miadhu", "miwadu"), ("malah", "malaSq")])


class Textbook(torch.nn.Module):
    def __init__(self, rows, pre_norm):
        super().__init__()
        self.embedding, self.output = torch.nn.Embedding(rows, 32), torch.nn.Linear(32, rows, bias=False)
        torch.nn.init.normal_(self.embedding.weight, std=0.2)
        self.output.weight = self.embedding.weight
        self.transformer = torch.nn.Transformer(32, 2, 2, 2, 64, 0.0, "gelu", norm_first=pre_norm)
        table = [
            [(math.cos if i % 2 else math.sin)(place / 10000 ** (i // 2 * 2 / 32)) for i in range(32)]
            for place in range(300)
        ]
        self.register_buffer("positions", torch.tensor(table))

    def forward(self, source, target):
        source, target = (
            self.embedding(torch.tensor(ids)) * 32**0.5 + self.positions[: len(ids)]
            for ids in (source, [1, *target[:-1]])
        )
        return self.output(
            self.transformer(source, target, tgt_mask=self.transformer.generate_square_subsequent_mask(len(target)))
        )


def textbook(folder, preset, pre_norm=True):
    """Converted with the manual's example preset, in which only the sizes and languages are changed."""
    model = Textbook(rows := len(pieces(folder / "spm.model", ENGLISH + KHMER)), pre_norm)
    tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spm.model"))
    original = train(
        model,
        Original(
            "en", "km", lambda text: [*tokenizer.encode(text), 2], model, lambda text: [*tokenizer.encode(text), 2]
        ),
    )
    torch.save(model.state_dict(), folder / "model_weights.pt")
    changes = {
        "4000": rows,
        "= 512": "= 32",
        "heads = 8": "heads = 2",
        "2048": 64,
        "s = 5": "s = 2",
        "pi-Sinh": "en",
        '"si"': '"km"',
    }
    if not pre_norm:  # and with the stored table, as if it had been learned
        changes |= {'"sinusoidal"': '"learned"\npre_norm = false', "final_norm": 'positions = "positions"\nfinal_norm'}
    for old, new in changes.items():
        preset = preset.replace(old, str(new))
    (folder / "preset.toml").write_text(preset)
    return original
