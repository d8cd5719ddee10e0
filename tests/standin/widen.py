"""Widen the stand-in to Netra's full shape: `python -m tests.standin.widen OUT`.

The result translates like the small model and costs the real one's arithmetic, so it serves for timing.
"""

import argparse
import json
import math
import random
import string
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tests.standin import RELEASE

FULL = {"vocab_size": 32_000, "d_model": 512, "enc_layers": 12, "dec_layers": 2, "n_heads": 8, "ffn_dim": 2048}
NOISE = 0.02

CONSONANTS = [chr(code) for code in range(0x1780, 0x17A3)]
VOWELS = [chr(code) for code in range(0x17B6, 0x17C6)]


def _filler(rng: random.Random) -> str:
    if rng.random() < 1 / 3:
        word = "".join(rng.choice(CONSONANTS) + rng.choice(VOWELS) for _ in range(rng.randint(2, 4)))
    else:
        word = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))
        if rng.random() < 0.25:
            word = word.capitalize()
    return "▁" + word if rng.random() < 0.8 else word


def _widen_tokenizer(small: bytes) -> bytes:
    model = ModelProto.FromString(small)
    real = {piece.piece for piece in model.pieces}
    taken = set(real)
    rng = random.Random(0)
    while len(taken) < FULL["vocab_size"]:
        piece = _filler(rng)
        # BPE only joins two neighbours, so it never forms a piece that no two real pieces or characters add up to.
        cuts = ((piece[:cut], piece[cut:]) for cut in range(1, len(piece)))
        if piece not in taken and not any(all(len(half) == 1 or half in real for half in cut) for cut in cuts):
            model.pieces.add(piece=piece, score=-len(taken))
            taken.add(piece)
    model.trainer_spec.vocab_size = FULL["vocab_size"]
    return model.SerializeToString()


def _shapes() -> dict[str, tuple[int, ...]]:
    """Return the full shape of every tensor but the embedding."""
    width, inner = FULL["d_model"], FULL["ffn_dim"]
    shapes: dict[str, tuple[int, ...]] = {}
    for stack, depth, attentions in (
        ("encoder", FULL["enc_layers"], ["self_attn"]),
        ("decoder", FULL["dec_layers"], ["self_attn", "cross_attn"]),
    ):
        layer = {
            **{f"norm{number + 1}": (width,) for number in range(len(attentions) + 1)},
            **{f"{name}.{part}_proj": (width, width) for name in attentions for part in ("q", "k", "v", "out")},
            "ffn.w1": (2 * inner, width),
            "ffn.w2": (width, inner),
        }
        shapes |= {f"{stack}.layers.{n}.{name}.weight": shape for n in range(depth) for name, shape in layer.items()}
        shapes[f"{stack}.norm.weight"] = (width,)
    return shapes


def _widen_tensors(small: dict[str, np.ndarray], config: dict[str, Any]) -> dict[str, np.ndarray]:
    width, inner = config["d_model"], config["ffn_dim"]
    rng = np.random.default_rng(0)
    # The new residual dimensions stay at zero, which would shrink RMSNorm's mean square but not its epsilon. Scaling
    # all that writes to the residual restores the mean square exactly, and the norm weights take the scale out again.
    gain = math.sqrt(FULL["d_model"] / width)

    embed = np.zeros((FULL["vocab_size"], FULL["d_model"]), np.float16)
    embed[:, :width] = small["embed.weight"][config["pad_id"]] * gain
    embed[: config["vocab_size"], :width] = small["embed.weight"] * gain
    tensors = {"embed.weight": embed}

    for name, shape in _shapes().items():
        # Noise wherever it cannot matter, so that no runtime can share or skip a tensor.
        wide = NOISE * rng.standard_normal(shape, dtype=np.float32)
        old = small.get(name)
        if len(shape) == 1:
            wide += 1
            if old is not None:
                # The last norm also undoes the gain of the tied output projection.
                wide[:width] = old / (gain**2 if name == "decoder.norm.weight" else gain)
        elif name.endswith(("out_proj.weight", "w2.weight")):
            # Nothing new may reach the residual. An extra layer keeps the column of its dead unit, see below.
            wide[:, : -1 if old is None else None] = 0
            if old is not None:
                wide[:width, : old.shape[1]] = old * gain
        elif old is not None and name.endswith("w1.weight"):
            # Gates and values each start their own half.
            wide[:inner, :width] = old[:inner]
            wide[FULL["ffn_dim"] : FULL["ffn_dim"] + inner, :width] = old[inner:]
        elif old is not None:
            wide[:width, :width] = old
        tensors[name] = wide.astype(np.float16)

    # Outputs that are all zero would be equal across the extra layers. So give each one unit that is always zero,
    # and let it write noise.
    for name in tensors.keys() - small.keys():
        if name.endswith(("v_proj.weight", "w1.weight")):
            tensors[name][-1] = 0
    return tensors


def widen(small: Path, out: Path) -> None:
    """Write the release in `small`, at full size, to the folder `out`."""
    config = json.loads((small / "config.json").read_text())
    out.mkdir(parents=True, exist_ok=True)
    save_file(_widen_tensors(load_file(small / "model.safetensors"), config), out / "model.safetensors")
    (out / "spm_32k.model").write_bytes(_widen_tokenizer((small / "spm_32k.model").read_bytes()))
    (out / "config.json").write_text(json.dumps(config | FULL, indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Widen the stand-in to Netra's full shape.")
    parser.add_argument("out", type=Path, help="folder to write the release to")
    widen(RELEASE, parser.parse_args().out)
