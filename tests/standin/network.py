"""Netra's architecture in PyTorch, with the tensor names of its release."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

EPSILON = 1e-6
ROTARY_BASE = 10_000

KeysValues = tuple[Tensor, Tensor]  # each (batch, heads, length, head width)
Rotation = tuple[Tensor, Tensor]  # cosines and sines, each (length, head width)


def _rotate(x: Tensor, rotation: Rotation) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    return x * rotation[0] + torch.cat((-second, first), dim=-1) * rotation[1]


class RMSNorm(nn.Module):
    """Spelled out because `nn.RMSNorm` does not export to older ONNX operator sets."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + EPSILON) * self.weight


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = (heads, width // heads)
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(width, width, bias=False) for _ in range(4))

    def _split(self, x: Tensor) -> Tensor:
        return x.reshape(x.shape[0], x.shape[1], *self.heads).transpose(1, 2)

    def keys_values(self, x: Tensor, rotation: Rotation | None = None) -> KeysValues:
        keys = self._split(self.k_proj(x))
        return _rotate(keys, rotation) if rotation else keys, self._split(self.v_proj(x))

    def forward(self, x: Tensor, seen: KeysValues, mask: Tensor | None, rotation: Rotation | None = None) -> Tensor:
        queries = self._split(self.q_proj(x))
        if rotation:
            queries = _rotate(queries, rotation)
        return self.out_proj(F.scaled_dot_product_attention(queries, *seen, mask).transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.w1 = nn.Linear(width, 2 * inner, bias=False)
        self.w2 = nn.Linear(inner, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.w1(x).chunk(2, dim=-1)
        return self.w2(F.silu(gate) * value)


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.norm1, self.self_attn = RMSNorm(width), Attention(width, heads)
        self.norm2, self.ffn = RMSNorm(width), FeedForward(width, inner)

    def forward(self, x: Tensor, mask: Tensor, rotation: Rotation) -> Tensor:
        normed = self.norm1(x)
        x = x + self.self_attn(normed, self.self_attn.keys_values(normed, rotation), mask, rotation)
        return x + self.ffn(self.norm2(x))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.norm1, self.self_attn = RMSNorm(width), Attention(width, heads)
        self.norm2, self.cross_attn = RMSNorm(width), Attention(width, heads)
        self.norm3, self.ffn = RMSNorm(width), FeedForward(width, inner)

    def forward(
        self,
        x: Tensor,
        memory: KeysValues,
        source_mask: Tensor,
        past: KeysValues | None,
        causal_mask: Tensor | None,
        rotation: Rotation,
    ) -> tuple[Tensor, KeysValues]:
        normed = self.norm1(x)
        keys, values = self.self_attn.keys_values(normed, rotation)
        if past:
            keys, values = torch.cat((past[0], keys), dim=2), torch.cat((past[1], values), dim=2)
        x = x + self.self_attn(normed, (keys, values), causal_mask, rotation)
        x = x + self.cross_attn(self.norm2(x), memory, source_mask)
        return x + self.ffn(self.norm3(x)), (keys, values)


class Stack(nn.Module):
    def __init__(self, layer: type[EncoderLayer | DecoderLayer], depth: int, config: dict[str, Any]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            layer(config["d_model"], config["n_heads"], config["ffn_dim"]) for _ in range(depth)
        )
        self.norm = RMSNorm(config["d_model"])


class Network(nn.Module):
    """Built from a release's `config.json`. Ids are (batch, length), padded on the right."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.config = config
        width = config["d_model"]
        self.embed = nn.Embedding(config["vocab_size"], width)
        nn.init.normal_(self.embed.weight, std=width**-0.5)
        self.encoder = Stack(EncoderLayer, config["enc_layers"], config)
        self.decoder = Stack(DecoderLayer, config["dec_layers"], config)
        self.lm_head = nn.Linear(width, config["vocab_size"], bias=False)
        self.lm_head.weight = self.embed.weight
        head = width // config["n_heads"]
        frequencies = ROTARY_BASE ** (-torch.arange(0, head, 2) / head)
        self.register_buffer("frequencies", frequencies.repeat(2), persistent=False)

    @classmethod
    def load(cls, release: Path) -> "Network":
        """Read a release folder, to compute in float32."""
        network = cls(json.loads((release / "config.json").read_text()))
        tensors = load_file(release / "model.safetensors")
        network.load_state_dict({**tensors, "lm_head.weight": tensors["embed.weight"]})
        return network.eval()

    def _rotation(self, start: int, length: int) -> Rotation:
        angles = torch.arange(start, start + length, device=self.frequencies.device)[:, None] * self.frequencies
        return angles.cos(), angles.sin()

    def encode(self, source: Tensor) -> tuple[list[KeysValues], Tensor]:
        """Return the source's keys and values for each decoder layer, and the mask that hides its padding."""
        mask = (source != self.config["pad_id"])[:, None, None, :]
        rotation = self._rotation(0, source.shape[1])
        x = self.embed(source)
        for layer in self.encoder.layers:
            x = layer(x, mask, rotation)
        x = self.encoder.norm(x)
        return [layer.cross_attn.keys_values(x) for layer in self.decoder.layers], mask

    def _decode(
        self, ids: Tensor, memory: list[KeysValues], mask: Tensor, past: list[KeysValues] | None, causal: Tensor | None
    ) -> tuple[Tensor, list[KeysValues]]:
        rotation = self._rotation(past[0][0].shape[2] if past else 0, ids.shape[1])
        x = self.embed(ids)
        present = []
        for index, layer in enumerate(self.decoder.layers):
            x, seen = layer(x, memory[index], mask, past[index] if past else None, causal, rotation)
            present.append(seen)
        return self.lm_head(self.decoder.norm(x)), present

    def step(
        self, tokens: Tensor, memory: list[KeysValues], mask: Tensor, past: list[KeysValues] | None = None
    ) -> tuple[Tensor, list[KeysValues]]:
        """Feed one token a row, shaped (batch,). Return the next token's logits and the next step's `past`."""
        logits, present = self._decode(tokens[:, None], memory, mask, past, None)
        return logits[:, 0], present

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Return the logits that follow each token of `target`, which starts with BOS."""
        causal = torch.ones(target.shape[1], target.shape[1], dtype=torch.bool, device=target.device).tril()
        return self._decode(target, *self.encode(source), None, causal)[0]

    @torch.inference_mode()
    def greedy(self, source: Tensor, limit: int = 128) -> list[list[int]]:
        """Return each row's greedy translation, without BOS or EOS."""
        eos = self.config["eos_id"]
        memory, mask = self.encode(source)
        tokens = source.new_full((len(source),), self.config["bos_id"])
        done = torch.zeros_like(tokens, dtype=torch.bool)
        past, steps = None, []
        while len(steps) < limit and not done.all():
            logits, past = self.step(tokens, memory, mask, past)
            tokens = logits.argmax(-1)
            done |= tokens == eos
            steps.append(tokens)
        return [row[: row.index(eos)] if eos in row else row for row in torch.stack(steps, dim=1).tolist()]
