"""Which stored table each side of an M2M100, NLLB or Marian model reads, and which one gives its output.

Tied tables are often stored once, under any of their names. Versions of Transformers fill in the others differently,
and some take the output's table for an input's with no error (github.com/huggingface/transformers/issues/48154).
"""

from converters.checkpoint import Checkpoint
from converters.weights import misfit_error

SHARED = "model.shared.weight"
_ENCODER = "model.encoder.embed_tokens.weight"
_DECODER = "model.decoder.embed_tokens.weight"
_OUTPUT = "lm_head.weight"
TABLES = (_ENCODER, _DECODER, _OUTPUT)


def find_tables(checkpoint: Checkpoint) -> dict[str, str]:
    """For each of TABLES, name the stored tensor: its own, or else one to which the configuration ties it."""
    # A model that was saved without its output layer has no "model." before its names.
    stored = {f"model.{name}": name for name in checkpoint.tensors} | {name: name for name in checkpoint.tensors}
    tables = {}
    for name, candidates in _candidates(checkpoint).items():
        found = [stored[candidate] for candidate in candidates if candidate in stored]
        if not found:
            raise misfit_error([f"{name} is missing"])
        tables[name] = found[0]
    return tables


def _candidates(checkpoint: Checkpoint) -> dict[str, list[str]]:
    """For each table, the names under which it may be stored, best first."""
    sides_are_tied = checkpoint.config.get("share_encoder_decoder_embeddings", True)
    output_is_tied = checkpoint.config.get("tie_word_embeddings", True)
    encoder = [_ENCODER]
    decoder = [_DECODER]
    output = [_OUTPUT]
    if sides_are_tied:
        encoder += [SHARED, _DECODER]
        decoder += [SHARED, _ENCODER]
    if output_is_tied:
        output += [SHARED, *decoder] if sides_are_tied else decoder
        decoder.append(_OUTPUT)
    if sides_are_tied and output_is_tied:
        encoder.append(_OUTPUT)
    return {_ENCODER: encoder, _DECODER: decoder, _OUTPUT: output}
