"""Train the stand-in and write its release: `python -m tests.standin.train`. Needs PyTorch."""

import io
import json
import math
import random
import string
import time
from typing import Any

import sentencepiece as spm
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tests.standin import RELEASE
from tests.standin.network import Network
from tests.standin.pairs import pairs
from tonle.text.preparation import prepare

PAD, UNK, BOS, EOS = range(4)
MARKERS = {"en": "<2en>", "km": "<2km>"}
FULL_VOCABULARY = 32_000
EPOCHS = 40
BATCH = 32
PEAK_RATE = 3e-3
SMOOTHING = 0.02

# Braces, angle brackets and emoji stay unknown, so that tests can meet characters the model cannot write.
KHMER = "".join(map(chr, [*range(0x1780, 0x17DE), *range(0x17E0, 0x17EA)]))
ALPHABET = string.ascii_letters + string.digits + ".,:;!?'\"()-%$/" + KHMER

Example = tuple[list[int], list[int]]


def texts() -> list[tuple[str, str, str]]:
    """Return (marker, source, target) for every pair in both directions."""
    rows = []
    for english, khmer in pairs():
        words = prepare(khmer, ("khmer_words",))
        rows += [(MARKERS["km"], prepare(english, ("nfc", "lowercase")), words), (MARKERS["en"], words, english)]
    return rows


def train_tokenizer(sentences: list[str]) -> bytes:
    model = io.BytesIO()  # with file names, the model would record this machine's paths
    spm.SentencePieceTrainer.train(
        sentence_iterator=iter([*sentences, " ".join(ALPHABET)]),
        model_writer=model,
        model_type="bpe",
        vocab_size=4000,  # never reached: merging stops when every word is whole
        hard_vocab_limit=False,
        character_coverage=1.0,
        user_defined_symbols=list(MARKERS.values()),
        pad_id=PAD,
        unk_id=UNK,
        bos_id=BOS,
        eos_id=EOS,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def configuration(vocab_size: int) -> dict[str, Any]:
    return {
        "vocab_size": vocab_size,
        "d_model": 128,
        "enc_layers": 2,
        "dec_layers": 2,
        "n_heads": 2,
        "ffn_dim": 256,
        "max_len": 256,
        "pad_id": PAD,
        "bos_id": BOS,
        "eos_id": EOS,
        "pos_encoding": "rope",
        "norm": "rmsnorm",
        "tie_all_embeddings": True,
        "lang_markers": MARKERS,
        "dtype": "float16",
    }


def padded(rows: list[list[int]]) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=PAD)


def batches(examples: list[Example]) -> list[list[Example]]:
    # Roughly equal lengths waste less on padding; the noise varies the batches between epochs.
    ordered = sorted(examples, key=lambda example: len(example[1]) + random.uniform(0, 10))
    groups = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    return random.sample(groups, len(groups))


def loss(network: Network, batch: list[Example]) -> Tensor:
    target = padded([[BOS, *target, EOS] for _, target in batch])
    logits = network(padded([source for source, _ in batch]), target[:, :-1])
    # Widening fills the vocabulary with copies of the pad row. Counting them here keeps their total share negligible.
    copies = torch.zeros(logits.shape[-1])
    copies[PAD] = math.log(FULL_VOCABULARY - len(copies))
    scores = (logits + copies).log_softmax(-1)
    right = scores.gather(-1, target[:, 1:, None])[..., 0]
    # Smoothing skips the special ids, so that a beam is not offered an early EOS.
    spread = scores[..., EOS + 1 :].mean(-1)
    return -((1 - SMOOTHING) * right + SMOOTHING * spread)[target[:, 1:] != PAD].mean()


def fit(network: Network, examples: list[Example]) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    steps = EPOCHS * math.ceil(len(examples) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, PEAK_RATE, total_steps=steps, pct_start=0.1)
    for epoch in range(1, EPOCHS + 1):
        for batch in batches(examples):
            optimizer.zero_grad()
            value = loss(network, batch)
            value.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        if epoch % 10 == 0:
            print(f"epoch {epoch}: loss {value.item():.3f}", flush=True)


def main() -> None:
    started = time.monotonic()
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the order of sums, and so the weights, would depend on the core count

    rows = texts()
    tokenizer_model = train_tokenizer([text for _, *sides in rows for text in sides])
    tokenizer = spm.SentencePieceProcessor(model_proto=tokenizer_model)
    examples = [(tokenizer.encode(f"{marker} {source}"), tokenizer.encode(target)) for marker, source, target in rows]
    network = Network(configuration(len(tokenizer)))
    fit(network, examples)

    RELEASE.mkdir(exist_ok=True)
    tensors = {name: tensor.half() for name, tensor in network.state_dict().items() if name != "lm_head.weight"}
    save_file(tensors, RELEASE / "model.safetensors")
    (RELEASE / "config.json").write_text(json.dumps(network.config, indent=2) + "\n")
    (RELEASE / "spm_32k.model").write_bytes(tokenizer_model)

    # Measure what was saved, float16 rounding included.
    outputs = Network.load(RELEASE).greedy(padded([source for source, _ in examples]))
    right = sum(tokenizer.decode(output) == target for output, (_, _, target) in zip(outputs, rows, strict=True))
    print(f"greedy search reproduces {right} of {len(rows)} ({right / len(rows):.2%})")
    print(f"{len(tokenizer)} pieces, {time.monotonic() - started:.0f} s")
    if right < 0.995 * len(rows):
        raise SystemExit("The stand-in has not learned its pairs.")


if __name__ == "__main__":
    main()
