"""CTranslate2's own converter, given a vocabulary that has been checked and a model that has loaded whole."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from converters.builder import ALL_HEADS, later_middle_layer
from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.embeddings import SHARED, TABLES, find_tables
from converters.lexicon import Lexicon
from converters.weights import misfit_error
from tonle.errors import ModelError
from tonle.models.manifest import Tokens

_MOST_LISTED = 24  # A judgement: an error of about one screen.


def import_transformers(checkpoint: Checkpoint) -> Any:
    """Return the `transformers` module, or raise a ModelError that says how to install it."""
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError as error:
        raise ModelError(
            f"Converting a {checkpoint.config['model_type']} model needs PyTorch and Transformers. Install the extra: "
            "pip install '.[transformers]' in Tonle's checkout. Serving the result needs neither."
        ) from error
    return transformers


def build(description: Description, checkpoint: Checkpoint, lexicon: Lexicon, vocabulary: list[str]) -> Any:
    """Return the model's CTranslate2 specification, as read by Transformers."""
    import_transformers(checkpoint).logging.set_verbosity_error()
    from ctranslate2.converters import TransformersConverter

    tables = find_tables(checkpoint)

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **settings: Any) -> Any:
            # Given the folder, Transformers would choose a weights file for itself.
            state = {name: _torch_tensor(checkpoint, name) for name in checkpoint.tensors}
            model, report = model_class.from_pretrained(
                None, state_dict=state, output_loading_info=True, ignore_mismatched_sizes=True, **settings
            )
            _check_loading(report)
            _set_tables(model, checkpoint, tables)
            return model

        def load_tokenizer(self, *_: object, **__: object) -> Any:
            return _tokenizer_of(vocabulary, description.tokens)

    spec = Converter(str(checkpoint.weights.parent))._load()
    if lexicon.target_tokens:
        spec._vocabularies["target"] = [lexicon.target_tokens[: spec.get_target_vocabulary_size()]]
    _choose_alignment(spec.decoder)
    return spec


def _check_loading(report: dict[str, Any]) -> None:
    """Refuse a model that did not load whole. Transformers fills any gap with random numbers, and only logs it."""
    missing = set(report["missing_keys"]) - {SHARED, *TABLES}  # `find_tables` has found these
    problems = [f"{name} is missing" for name in sorted(missing)]
    problems += [f"{name} is unused" for name in sorted(report["unexpected_keys"])]
    for name, found, wanted in sorted(report["mismatched_keys"]):
        problems.append(f"{name} has shape {list(found)}, not {list(wanted)}")
    if problems:
        raise misfit_error(problems[:_MOST_LISTED])


def _torch_tensor(checkpoint: Checkpoint, name: str) -> Any:
    import torch

    array = checkpoint.tensors[name]
    if array.dtype.name == "bfloat16":  # PyTorch takes only its bits from NumPy
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _set_tables(model: Any, checkpoint: Checkpoint, tables: dict[str, str]) -> None:
    """Give the model the tables that `find_tables` named, wherever Transformers has chosen another."""
    import torch

    for name, stored_name in tables.items():
        module = model.get_submodule(name.removesuffix(".weight"))
        wanted = _torch_tensor(checkpoint, stored_name).to(module.weight.dtype)
        if wanted.shape != module.weight.shape:
            raise misfit_error([f"{name} has shape {list(wanted.shape)}, not {list(module.weight.shape)}"])
        if not torch.equal(wanted, module.weight):
            module.weight = torch.nn.Parameter(wanted.clone())  # a copy, since CTranslate2 quantizes in place


def _tokenizer_of(vocabulary: list[str], special: Tokens) -> SimpleNamespace:
    """As much of a Transformers tokenizer as CTranslate2's converter reads."""
    return SimpleNamespace(
        get_vocab=lambda: {token: index for index, token in enumerate(vocabulary)},
        convert_ids_to_tokens=vocabulary.__getitem__,
        bos_token=special.start,
        pad_token="<pad>" if "<pad>" in vocabulary else special.start,
        eos_token=special.end,
        unk_token=special.unknown,
        special_tokens_map={},
    )


def _choose_alignment(decoder: Any) -> None:
    """Choose the attention that shows which words correspond, by which tags are placed.

    The stock choice is one head of the last layer. All heads of a later-middle one place tags better.
    """
    layer = later_middle_layer(len(decoder.layer))
    # Each value keeps its NumPy type, which decides how it is stored.
    decoder.alignment_layer = type(decoder.alignment_layer)(layer)
    decoder.alignment_heads = type(decoder.alignment_heads)(ALL_HEADS)
