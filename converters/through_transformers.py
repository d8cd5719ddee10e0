"""CTranslate2's own converter, given a vocabulary that has been checked and a model that has loaded whole."""

from types import SimpleNamespace
from typing import Any

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.lexicon import Lexicon
from tonle.errors import ModelError


def import_transformers(checkpoint: Checkpoint) -> Any:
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
    import_transformers(checkpoint).logging.set_verbosity_error()
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **settings: Any) -> Any:
            # Transformers fills what is missing with random numbers, and only logs it.
            model, report = model_class.from_pretrained(
                path, output_loading_info=True, ignore_mismatched_sizes=True, **settings
            )
            faults = [f"  {name} is missing" for name in sorted(report["missing_keys"])]
            faults += [f"  {name} is unused" for name in sorted(report["unexpected_keys"])]
            faults += [
                f"  {name} has shape {[*got]}, not {[*wanted]}"
                for name, got, wanted in sorted(report["mismatched_keys"])
            ]
            if faults:
                raise ModelError("\n".join(["The checkpoint's tensors do not fit its architecture:", *faults[:24]]))
            return model

        def load_tokenizer(self, *_: object, **__: object) -> Any:
            tokens = description.tokens
            return SimpleNamespace(
                get_vocab=lambda: {token: index for index, token in enumerate(vocabulary)},
                convert_ids_to_tokens=vocabulary.__getitem__,
                bos_token=tokens.start,
                pad_token="<pad>" if "<pad>" in vocabulary else tokens.start,
                eos_token=tokens.end,
                unk_token=tokens.unknown,
                special_tokens_map={},
            )

    spec = Converter(str(checkpoint.weights.parent))._load()
    if lexicon.target_tokens:
        spec._vocabularies["target"] = [lexicon.target_tokens[: spec.get_target_vocabulary_size()]]
    # The stock choice is one head of the last layer. All heads of a later-middle one place tags better.
    spec.decoder.alignment_layer = type(spec.decoder.alignment_layer)(len(spec.decoder.layer) * 2 // 3)
    spec.decoder.alignment_heads = type(spec.decoder.alignment_heads)(0)
    return spec
