"""A Tonle plug-in: T5 on ONNX Runtime, with greedy search. docs/plugins.md shows how to run it.

T5_ONNX_FOLDER names the folder that `optimum-cli export onnx` wrote.
"""

import hashlib
import os
from pathlib import Path

import numpy as np
import onnxruntime
from sentencepiece import SentencePieceProcessor

from tonle.plugin import Result

LANGUAGES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
PAD = 0  # T5 also starts its output with this token
END = 1
UNKNOWN = 2
MOST_TOKENS = 512  # T5 was trained on no more


class T5:
    pairs = (("en", "de"), ("en", "fr"), ("en", "ro"))
    licence = "Apache-2.0"

    def __init__(self) -> None:
        if "T5_ONNX_FOLDER" not in os.environ:
            raise ValueError("set T5_ONNX_FOLDER to the folder of an ONNX export of T5")
        folder = Path(os.environ["T5_ONNX_FOLDER"])
        self.encoder = Graph(folder / "encoder_model.onnx")
        self.first_step = Graph(folder / "decoder_model.onnx")
        self.next_step = Graph(folder / "decoder_with_past_model.onnx")
        self.tokenizer = SentencePieceProcessor(model_file=str(folder / "spiece.model"))
        self.version = self.encoder.digest + self.next_step.digest  # other weights give other translations
        # T5 has no braces, for one. Tonle keeps words with such characters away from it.
        self.alphabet = "".join(map(self.tokenizer.id_to_piece, range(UNKNOWN + 1, self.tokenizer.vocab_size())))

    def translate(self, texts: list[str], source: str, target: str) -> list[Result]:
        prefix = f"translate {LANGUAGES[source]} to {LANGUAGES[target]}: "
        sources = [[*self.tokenizer.encode(prefix + text), END] for text in texts]
        # Never cut a source. Say that it is too long, and Tonle divides it.
        results = [Result("", status="too_long")] * len(texts)
        fitting = [index for index, tokens in enumerate(sources) if len(tokens) <= MOST_TOKENS]
        if fitting:
            found = self.search([sources[index] for index in fitting])
            for index, result in zip(fitting, found, strict=True):
                results[index] = result
        return results

    def search(self, sources: list[list[int]]) -> list[Result]:
        """Write the likeliest next token of every sentence, until each has ended."""
        longest = max(map(len, sources))
        ids = np.array([tokens + [PAD] * (longest - len(tokens)) for tokens in sources], np.int64)
        mask = (ids != PAD).astype(np.int64)
        encoded = self.encoder.run({"input_ids": ids, "attention_mask": mask})["last_hidden_state"]
        state = {"encoder_hidden_states": encoded, "encoder_attention_mask": mask}

        results = [Result("", status="unfinished")] * len(sources)
        outputs: list[list[int]] = [[] for _ in sources]
        scores = np.zeros(len(sources))
        running = np.arange(len(sources))  # which sentence each row of the state belongs to
        tokens = np.full(len(sources), PAD, np.int64)
        for step in range(min(3 * longest, MOST_TOKENS)):  # a longer output is a loop
            graph = self.next_step if step else self.first_step
            computed = graph.run(state | {"input_ids": tokens[:, None]})
            logits = computed.pop("logits")[:, -1, : self.tokenizer.vocab_size()]  # the tokens beyond are no text
            logits[:, UNKNOWN] = -np.inf
            tokens, log_probabilities = likeliest(logits)
            state |= {name.replace("present", "past_key_values"): cache for name, cache in computed.items()}
            scores[running] += log_probabilities
            for index, token in zip(running, tokens.tolist(), strict=True):
                outputs[index].append(token)
                if token == END:
                    results[index] = Result(self.tokenizer.decode(outputs[index]), score=scores[index] / (step + 1))

            goes_on = tokens != END
            if not goes_on.any():
                break
            if not goes_on.all():  # drop the rows of the sentences that have ended
                running = running[goes_on]
                tokens = tokens[goes_on]
                state = {name: array[goes_on] for name, array in state.items()}
        return results


class Graph:
    """An ONNX file, which takes the arrays that it needs by name."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()[:8]
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the server needs the cores too
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.inputs = [each.name for each in self.session.get_inputs()]
        self.outputs = [each.name for each in self.session.get_outputs()]

    def run(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        computed = self.session.run(self.outputs, {name: arrays[name] for name in self.inputs})
        return dict(zip(self.outputs, computed, strict=True))


def likeliest(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest token, and its log-probability."""
    below_best = logits - logits.max(axis=1, keepdims=True)
    return logits.argmax(axis=1), -np.log(np.exp(below_best).sum(axis=1))
