"""Netra's forward pass in plain NumPy and float64, to check conversions against. It shares no code with them."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file


def _log_softmax(x: np.ndarray) -> np.ndarray:
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def _rotate(x: np.ndarray) -> np.ndarray:
    """Rotary positions on (heads, length, width): a head's two halves are real and imaginary parts."""
    half = x.shape[-1] // 2
    angles = np.outer(np.arange(x.shape[1]), 10_000.0 ** (-np.arange(half) / half))
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
    return np.concatenate((turned.real, turned.imag), axis=-1)


def log_probs(release_folder: Path, source_ids: Sequence[int], target_ids: Sequence[int]) -> np.ndarray:
    """Return the log-probability of each target token. `target_ids` ends with EOS; decoding starts from BOS."""
    config = json.loads((release_folder / "config.json").read_text())
    tensors = load_file(release_folder / "model.safetensors")

    def weight(name: str) -> np.ndarray:
        return tensors[f"{name}.weight"].astype(np.float64)

    def norm(name: str, x: np.ndarray) -> np.ndarray:
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * weight(name)

    def heads(name: str, x: np.ndarray) -> np.ndarray:
        return (x @ weight(name).T).reshape(len(x), config["n_heads"], -1).swapaxes(0, 1)

    def attend(name: str, x: np.ndarray, memory: np.ndarray | None = None, causal: bool = False) -> np.ndarray:
        seen = x if memory is None else memory
        q, k, v = heads(f"{name}.q_proj", x), heads(f"{name}.k_proj", seen), heads(f"{name}.v_proj", seen)
        if memory is None:
            q, k = _rotate(q), _rotate(k)
        scores = q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1])
        if causal:
            scores = np.where(np.tri(len(x), dtype=bool), scores, -np.inf)
        return (np.exp(_log_softmax(scores)) @ v).swapaxes(0, 1).reshape(x.shape) @ weight(f"{name}.out_proj").T

    def feed_forward(name: str, x: np.ndarray) -> np.ndarray:
        gate, value = np.split(x @ weight(f"{name}.w1").T, 2, axis=-1)
        return (gate / (1 + np.exp(-gate)) * value) @ weight(f"{name}.w2").T

    embed = weight("embed")
    x = embed[list(source_ids)]
    for index in range(config["enc_layers"]):
        layer = f"encoder.layers.{index}"
        x = x + attend(f"{layer}.self_attn", norm(f"{layer}.norm1", x))
        x = x + feed_forward(f"{layer}.ffn", norm(f"{layer}.norm2", x))
    memory = norm("encoder.norm", x)

    x = embed[[config["bos_id"], *target_ids[:-1]]]
    for index in range(config["dec_layers"]):
        layer = f"decoder.layers.{index}"
        x = x + attend(f"{layer}.self_attn", norm(f"{layer}.norm1", x), causal=True)
        x = x + attend(f"{layer}.cross_attn", norm(f"{layer}.norm2", x), memory)
        x = x + feed_forward(f"{layer}.ffn", norm(f"{layer}.norm3", x))
    return _log_softmax(norm("decoder.norm", x) @ embed.T)[np.arange(len(target_ids)), list(target_ids)]
