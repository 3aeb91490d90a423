"""From a job and its corpus to a network that is ready to be trained, and its examples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import torch

from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.models.encoders import encoder_class
from spansieve.models.encoders.base import Encoder
from spansieve.models.hardware import Hardware
from spansieve.models.loading import load_trained
from spansieve.models.network import Network
from spansieve.options.models import split_encoder
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig
from spansieve.text.batches import Batching, group_by_length, make_batch
from spansieve.text.casing import choose_recase
from spansieve.text.fitting import count_reachable, fit_splitter
from spansieve.text.layout import lay_out
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.splitter import Splitter
from spansieve.training.cache import StudyCache
from spansieve.training.corpus import Corpus, hold_out, labels_of
from spansieve.training.defaults import resolve_recipe, resolve_spec
from spansieve.training.examples import Example, make_examples
from spansieve.training.first_weights import choose_starter, start_encoder, start_types
from spansieve.training.job import TrainJob
from spansieve.training.progress import Progress
from spansieve.training.warm_start import copy_weights, dev_filled_in, with_old_predictions


@dataclass(frozen=True)
class Setup:
    network: Network
    config: ModelConfig
    tokenizer: PieceTokenizer
    recipe: Recipe  # with nothing left open
    examples: Sequence[Example]
    dev: Sequence[Document]


def prepare(job: TrainJob, corpus: Corpus, hardware: Hardware, progress: Progress, cache: StudyCache) -> Setup:
    torch.manual_seed(job.recipe.seed)
    old = old_network = None
    if job.init is None:
        encoder, tokenizer = load_pretrained(job.recipe.encoder)
    else:
        old, old_network = load_trained(job.init, job.hardware)
        encoder, tokenizer = old_network.encoder, old.tokenizer
    if starter := choose_starter(job, encoder):
        progress.say(f"Starting from the starter for {starter.encoder}; --starter none leaves it out.")
    # A resumed run keeps its rules and sizes: an earlier release may have chosen others, and the weights fit those.
    saved = job.folder.saved_config() if job.options.resume else None
    splitter = saved.splitter if saved else _splitter(corpus, old.config.splitter if old else None, progress, cache)
    if old is not None:
        corpus = with_old_predictions(corpus, old)
    labels = tuple(dict.fromkeys([*(old.config.labels if old else ()), *labels_of(corpus.train)]))
    if corpus.dev is None:
        corpus = replace(hold_out(corpus.train, splitter, job.recipe), facts=corpus.facts)

    facts = {**({"starter": starter.checksum} if starter else {}), **corpus.facts, **dev_filled_in(corpus.dev or ())}
    recase = "none" if old and old.recase == "none" else choose_recase(corpus.train)
    layouts = [lay_out(document, splitter, tokenizer, recase) for document in corpus.train]
    sentences = sum(len(layout.sentences) for layout in layouts)
    recipe = resolve_recipe(job, sentences, corpus.dev or (), encoder)
    spec = resolve_spec(
        job,
        corpus.train,
        layouts,
        encoder,
        tokenizer,
        old.config.spec if old else None,
        recase,
        has_starter=bool(starter),
    )
    if saved is not None:
        spec = replace(spec, max_width=saved.spec.max_width, window=saved.spec.window)
    config = ModelConfig(
        labels=labels,
        spec=spec,
        splitter=splitter,
        recipe=asdict(recipe),
        training={**facts, "sentences": sentences, "entities": sum(len(each.entities) for each in corpus.train)},
    )
    examples = make_examples(corpus.train, layouts, tokenizer, config)
    network = Network.build(encoder, tokenizer, config, hardware, recipe.dropout)
    names = start_encoder(network, starter, labels, tokenizer)
    if recipe.freeze_encoder:
        network.freeze_encoder(cache.vectors_of(recipe, hardware, facts.get("starter")))
        _encode_all(network, examples)
    if old_network is not None:
        copy_weights(old_network, network)
    else:
        start_types(network, names, examples)
    _load_kernels(network, examples[0], recipe)
    return Setup(network, config, tokenizer, recipe, examples, corpus.dev or ())


def load_pretrained(name: str) -> tuple[Encoder, PieceTokenizer]:
    kind, source = split_encoder(name)
    encoder, tokenizer = encoder_class(kind).pretrained(source)
    if tokenizer.size > encoder.vocabulary_size:
        raise InputError(f"{name}: its tokenizer has more pieces than its model. Use a matching pair.")
    return encoder, tokenizer


def _splitter(corpus: Corpus, old: Splitter | None, progress: Progress, cache: StudyCache) -> Splitter:
    key = corpus.fingerprint(), old
    if key not in cache.splitters:
        cache.splitters[key] = fit_splitter(corpus.train, old)
    total = sum(len(document.entities) for document in corpus.train)
    reachable = count_reachable(corpus.train, cache.splitters[key])
    progress.say(f"From raw text, {reachable:,} of {total:,} entities ({reachable / total:.1%}) stay reachable.")
    return cache.splitters[key]


def _load_kernels(network: Network, example: Example, recipe: Recipe) -> None:
    """Have numba compile, or read its cache, now, so that the first steps are timed fairly."""
    length = example.passage.length
    words = torch.zeros(1, length, network.encoder.size, device=network.hardware.device)
    network.head.loss(network.head(words), [example.annotation], torch.tensor([length]), recipe).backward()


def _encode_all(network: Network, examples: list[Example]) -> None:
    """Fill the cache in a fixed order: padding moves the last digits, and a resumed run must get the same ones."""
    passages = [example.passage for example in examples]
    for group in group_by_length(passages, Batching()):
        network.word_vectors(make_batch([passages[index] for index in group]))
