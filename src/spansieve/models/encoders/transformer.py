"""Everything that spansieve asks of the transformers library."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import sentencepiece
import torch
import transformers
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.activations import GELUActivation

from spansieve.core.errors import InputError, quote
from spansieve.models.encoders.base import Encoder
from spansieve.storage.checkpoint import case_options, checkpoint_folder
from spansieve.storage.hub import Source
from spansieve.storage.integrity import IncompatibleError
from spansieve.text.features.shape import WordShape
from spansieve.text.featurisers import SHAPE_STEP
from spansieve.text.pieces import PieceTokenizer

_IS_VERSION_4 = transformers.__version__.startswith("4.")
_USUAL_LIMIT = 512
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
# From version 5, these take a mask between pieces and the pieces' positions, and mix pieces in no other way.
_PACKING_TYPES = () if _IS_VERSION_4 else ("bert", "distilbert", "roberta", "xlm-roberta")


class _UncachedGelu(nn.Module):
    """GELU that avoids oneDNN, which builds and keeps a kernel for each new shape of a contiguous tensor.

    Those kernels split up the heap, so a long stream or a busy server would grow by hundreds of megabytes.
    """

    def forward(self, values: Tensor) -> Tensor:
        if values.is_cpu and not self.training and not torch.compiler.is_exporting():
            return nn.functional.gelu(values.mT).mT
        return nn.functional.gelu(values)


class TransformerEncoder(Encoder):
    """A Hugging Face model. A word's vector is its first piece's: a hidden state, or a tagger's logits."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        _check_relative_positions(model)
        if getattr(model, "pooler", None) is not None:
            model.pooler = None  # unused, so it would get no gradient
        configuration = json.loads(model.config.to_json_string(use_diff=False))
        configuration.pop("_name_or_path", None)
        self.configuration = configuration
        self.size = model.config.hidden_size
        self.cost = model.config.num_hidden_layers * self.size**2
        self.default_rate = default_rate(self.size, model.config.num_hidden_layers)
        self.vocabulary_size = model.get_input_embeddings().num_embeddings
        self.packs = model.config.model_type in _PACKING_TYPES and not self.configuration.get("is_decoder")
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        for name in [name for name, module in self.model.named_modules() if type(module) is GELUActivation]:
            self.model.set_submodule(name, _UncachedGelu())
        positions = configuration.get("max_position_embeddings") or configuration.get("n_positions") or 0
        self.limit = int(positions - self._first_position) if positions > 0 else _USUAL_LIMIT

    @classmethod
    def pretrained(cls, name: str) -> tuple[Self, PieceTokenizer]:
        folder = checkpoint_folder(Source(name, role="encoder"))
        return cls._load(transformers.AutoModel, name, folder), _load_tokenizer(name, folder)

    @classmethod
    def _load(cls, auto: Any, name: str, folder: Path, **options: Any) -> Self:
        """Refuse a checkpoint that lacks a weight which is used: transformers would draw it at random."""
        with _loading(name):
            options |= {"dtype": torch.float32, "output_loading_info": True, "ignore_mismatched_sizes": True}
            config = _for_this_version(transformers.AutoConfig.from_pretrained(folder, **_LOCAL))
            # Left to itself, transformers would fetch compiled kernels from the Hub, and run them.
            model, report = auto.from_pretrained(folder, config=config, use_kernels=False, **_LOCAL, **options)
            encoder = cls(model)
        used = {id(weight) for weight in encoder.model.state_dict(keep_vars=True).values()}
        needed = {key: weight.shape for key, weight in model.state_dict(keep_vars=True).items() if id(weight) in used}
        _check_weights(name, needed, report)
        return encoder

    @classmethod
    def empty(cls, configuration: Mapping[str, Any]) -> Self:
        with import_module(f"transformers.{'modeling_utils' if _IS_VERSION_4 else 'initialization'}").no_init_weights():
            config = _for_this_version(transformers.AutoConfig.for_model(**configuration))
            return cls(transformers.AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False))

    def forward(self, pieces: Tensor, mask: Tensor, firsts: Tensor) -> Tensor:
        return _at_words(self._run(pieces, mask)[0], firsts)

    def last_and_middle(self, arrays: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        outputs = self._run(arrays["pieces"], arrays["mask"], output_hidden_states=True)
        middle = outputs.hidden_states[(len(outputs.hidden_states) - 1) // 2]
        return _at_words(outputs[0], arrays["firsts"]), _at_words(middle, arrays["firsts"])

    def freeze_pieces(self) -> None:
        self.model.get_input_embeddings().requires_grad_(False)

    def _run(self, pieces: Tensor, mask: Tensor, **options: bool) -> Any:
        inputs = self._keeping_apart(mask) if self.packs else {"attention_mask": mask}
        # On a CPU, the fused attention's gradient in half precision takes as long as all the rest of an update.
        is_slow = self.training and pieces.is_cpu and torch.is_autocast_enabled("cpu")
        with sdpa_kernel(SDPBackend.MATH) if is_slow else nullcontext():
            return self.model(**self._looked_up(pieces), **inputs, **options)

    def _looked_up(self, pieces: Tensor) -> dict[str, Tensor]:
        return {"input_ids": pieces}

    @property
    def piece_table(self) -> Tensor:
        table: Tensor = self.model.get_input_embeddings().weight.detach()
        return table

    @property
    def _first_position(self) -> int:
        table = getattr(getattr(self.model.base_model, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        return 0 if padding is None else int(padding) + 1  # RoBERTa counts from after its padding index

    def _keeping_apart(self, mask: Tensor) -> dict[str, Tensor]:
        """Each window of a row sees itself alone, and counts its own positions."""
        together = mask[:, :, None] == mask[:, None, :]
        positions = together.long().tril(-1).sum(-1) * (mask > 0) + self._first_position
        return {"attention_mask": torch.where(together, 0.0, -torch.inf)[:, None], "position_ids": positions}


class ShapedEncoder(TransformerEncoder):
    """Adds a vector for the word's shape to each piece, so that an uncased encoder can learn to read capitals."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.shapes = nn.Parameter(torch.zeros(WordShape.size, self.piece_table.shape[1]))

    def _looked_up(self, pieces: Tensor) -> dict[str, Tensor]:
        shapes = nn.functional.embedding(pieces // SHAPE_STEP, self.shapes)
        return {"inputs_embeds": self.model.get_input_embeddings()(pieces % SHAPE_STEP) + shapes}


def _at_words(vectors: Tensor, firsts: Tensor) -> Tensor:
    return vectors.flatten(0, 1).index_select(0, firsts.flatten()).view(*firsts.shape, -1)


def default_rate(size: int, depth: int) -> float:
    """The learning rate: 1.5e-4 for MiniLM-L6, 3.8e-5 for a base model and 1.7e-5 for a large one."""
    rate = 1.5e-4 * (384 / size) ** 1.5 * (6 / depth) ** 0.5
    return float(f"{min(rate, 1e-3):.1e}")


def load_tagger(name: str, folder: Path) -> tuple[Encoder, PieceTokenizer]:
    encoder = TransformerEncoder._load(transformers.AutoModelForTokenClassification, name, folder, use_safetensors=True)
    return encoder, _load_tokenizer(name, folder)


def _for_this_version(config: Any) -> Any:
    """Restate version 5's rotary positions for version 4, which would ignore them and use its defaults."""
    if not _IS_VERSION_4 or not (rope := getattr(config, "rope_parameters", None)):
        return config
    bases, is_same = {"rope_theta": rope}, hasattr(config, "rope_theta")
    if config.model_type == "modernbert":
        bases = {"global_rope_theta": rope["full_attention"], "local_rope_theta": rope["sliding_attention"]}
        is_global = [kind == "full_attention" for kind in config.layer_types]
        config.global_attn_every_n_layers = step = [*is_global, True].index(True, 1)
        is_same = is_global == [layer % step == 0 for layer in range(len(is_global))]
    for name, stated in bases.items():
        if not is_same or stated != {"rope_type": "default", "rope_theta": stated.get("rope_theta")}:
            raise _other_version(config, "rotary positions", "transformers>=5")
        setattr(config, name, stated["rope_theta"])
    return config


def _check_relative_positions(model: Any) -> None:
    """Refuse a BERT with relative positions on version 5, which builds it without them."""
    is_relative = getattr(model.config, "position_embedding_type", None) in ("relative_key", "relative_key_query")
    if is_relative and not _IS_VERSION_4 and not any("distance_embedding" in name for name, _ in model.named_modules()):
        raise _other_version(model.config, "relative positions", "transformers<5")


def _other_version(config: Any, what: str, wanted: str) -> IncompatibleError:
    return IncompatibleError(
        f"transformers {transformers.__version__} would ignore the {what} of this {config.model_type} encoder, "
        f"and give other vectors than it was trained to. Run `pip install '{wanted}'`."
    )


def _check_weights(name: str, needed: Mapping[str, torch.Size], report: Mapping[str, Any]) -> None:
    if missing := [key for key in needed if key in report["missing_keys"]]:
        others = report["unexpected_keys"]
        instead = (
            f" It has others that its config.json does not call for, such as {quote(min(others))}." if others else ""
        )
        raise InputError(
            f"Cannot load {quote(name, 300)}: it has no weights for {len(missing)} of its {len(needed)} tensors, such "
            f"as {quote(missing[0])}, so they would be random.{instead} "
            "Save it with save_pretrained, from the transformers class that its config.json names."
        )
    for key in sorted(each if _IS_VERSION_4 else each[0] for each in report["mismatched_keys"]):
        if key in needed:
            raise InputError(
                f"Cannot load {quote(name, 300)}: its weight {quote(key)} does not have the shape {list(needed[key])}, "
                "which its config.json calls for. Give the config.json that was saved with these weights."
            )


def _load_tokenizer(name: str, folder: Path) -> PieceTokenizer:
    with _loading(name):
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL, **case_options(folder))
        except Exception:
            # transformers tries other readers when SentencePiece fails, and reports only the last failure.
            for path in folder.glob("*.model"):
                _check_sentencepiece(path)
            raise
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ValueError("it has no fast tokenizer")
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers builds when the files are missing
            raise ValueError("it has no tokenizer files")
        return PieceTokenizer(tokenizer.backend_tokenizer.to_str())


def _check_sentencepiece(path: Path) -> None:
    try:
        sentencepiece.SentencePieceProcessor(model_file=str(path))
    except (OSError, RuntimeError) as error:
        raise ValueError(f"its {path.name} cannot be read as a SentencePiece model") from error


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Silence the reports on unused weights, which are expected, and make any failure one message."""
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    set_hook = getattr(logging, "set_tqdm_hook", lambda _: None)  # version 4 has neither it nor a bar to hide
    hook = set_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    except IncompatibleError as error:
        raise InputError(f"Cannot load {quote(name, 300)}: {error}") from error
    except Exception as error:  # each of its libraries has errors of its own
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"Cannot load {quote(name, 300)}: {cause.rstrip('.')}. "
            "Give a Hugging Face model with its weights and a fast tokenizer, and no code of its own."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        set_hook(hook)
