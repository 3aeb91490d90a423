"""Putting a run together: model, examples and loop."""

from typing import Any

import torch

from spansieve.core.errors import InputError, SpansieveError
from spansieve.inference.recognizer import Recognizer
from spansieve.models.encoders.transformer import load_encoder, load_tokenizer
from spansieve.models.hardware import choose_hardware
from spansieve.models.loading import restore_network
from spansieve.models.network import Network
from spansieve.storage import model_folder
from spansieve.storage.config import ModelConfig
from spansieve.storage.hub import Source
from spansieve.text.batches import Batching, group_by_length, make_batch
from spansieve.text.fitting import count_reachable, fit_splitter
from spansieve.text.layout import lay_out
from spansieve.training.best_model import Selection
from spansieve.training.corpus import Corpus, hold_out, labels_of
from spansieve.training.defaults import complete_settings
from spansieve.training.distributed import Team
from spansieve.training.examples import Example, make_examples
from spansieve.training.job import Request
from spansieve.training.loop import Loop
from spansieve.training.progress import Progress, duration
from spansieve.training.start import Shared
from spansieve.training.warm_start import copy_weights, with_old_predictions


def run(request: Request, corpus: Corpus, record: dict[str, Any], shared: Shared) -> None:
    team = Team.join(request.running)
    progress, out = Progress(request.training.quiet or not team.is_first), request.folder.path
    examples, selection = prepare(request, corpus, record, progress, shared, team)
    loop = Loop(examples, selection, request.folder, progress)
    try:
        _begin(request, record, team)
        history = loop.run(60 * request.training.checkpoint_minutes)
        if team.is_first:
            request.folder.finish()
        team.gather(None)  # nobody loads the model before it is whole
    except OSError as error:
        raise SpansieveError(
            f"Cannot write to {out}: {error}. What was saved before is whole. Make room, then add --resume."
        ) from error
    best = max(reversed(history), key=lambda line: line["dev_f1"])
    progress.say(
        f"Done in {duration(history[-1]['seconds'])}. The model of epoch {best['epoch']}, "
        f"with dev F1 {100 * best['dev_f1']:.1f}, is in {out}."
    )


def _begin(request: Request, record: dict[str, Any], team: Team) -> None:
    if any(other != record for other in team.gather(record)):
        raise InputError("The processes were given different data or settings. Start each with the same command.")
    if team.is_first:
        request.folder.begin(record, request.training.resume)
    team.gather(None)
    if not all(team.gather(request.folder.record() is not None)):
        raise InputError(f"--out is {request.folder.path}, which not every machine sees. Give a shared folder.")


def prepare(
    request: Request, corpus: Corpus, record: dict[str, Any], progress: Progress, shared: Shared, team: Team
) -> tuple[list[Example], Selection]:
    settings, hardware = request.settings, choose_hardware(request.running)
    torch.manual_seed(settings.seed)
    old = old_network = None
    if request.init is None:
        tokenizer, encoder = load_tokenizer(Source(settings.encoder)), load_encoder(Source(settings.encoder))
        if tokenizer.size > encoder.vocabulary_size:
            raise InputError(f"{settings.encoder}: its tokenizer has more pieces than its model. Use a matching pair.")
    else:
        stored = model_folder.read_model(request.init)
        old, tokenizer, old_network = stored.config, stored.tokenizer, restore_network(request.init, stored, hardware)
        encoder = old_network.encoder

    key = corpus.fingerprint(), old.splitter if old else None
    if key not in shared.splitters:
        shared.splitters[key] = fit_splitter(corpus.train, key[1])
    splitter = shared.splitters[key]
    total = sum(len(document.entities) for document in corpus.train)
    reachable = count_reachable(corpus.train, splitter)
    progress.say(f"From raw text, {reachable:,} of {total:,} entities ({reachable / total:.1%}) stay reachable.")
    facts = {**corpus.facts, "request": record}
    if old is not None and old_network is not None:
        corpus = with_old_predictions(corpus, Recognizer(old, tokenizer, old_network))
    labels = tuple(dict.fromkeys([*(old.labels if old else ()), *labels_of(corpus.train)]))
    if corpus.dev is None:
        corpus = hold_out(corpus.train, splitter, settings)

    layouts = [lay_out(document, splitter) for document in corpus.train]
    settings = complete_settings(settings, corpus.train, layouts, encoder, tokenizer, old)
    facts |= {
        "sentences": sum(len(layout.sentences) for layout in layouts),
        "entities": sum(len(document.entities) for document in corpus.train),
    }
    config = ModelConfig(labels=labels, settings=settings, splitter=splitter, training=facts)
    examples = make_examples(corpus.train, layouts, tokenizer, config)
    network = Network.build(encoder, config, hardware)
    if old_network is not None:
        copy_weights(old_network, network)
    place = f"{hardware.device}, {team.size} processes" if team.size > 1 else hardware.device
    progress.say(
        f"Training {settings.model} on {settings.encoder} ({place}): {facts['sentences']:,} sentences, "
        f"{len(labels)} labels, {settings.epochs} epochs."
    )
    _load_kernels(network, examples[0])
    if settings.freeze_encoder:
        network.freeze_encoder(shared.vectors_of(settings, hardware))
        _encode_all(network, examples)
    return examples, Selection(network, config, tokenizer, corpus.dev or (), request.folder.path, team)


def _load_kernels(network: Network, example: Example) -> None:
    """Numba compiles, or reads its cache, on first use. Do that now, so that the first steps are timed fairly."""
    words = torch.zeros(1, example.passage.length, network.encoder.size, device=network.hardware.device)
    network.head.loss(network.head(words), [example.annotation], torch.tensor([example.passage.length])).backward()


def _encode_all(network: Network, examples: list[Example]) -> None:
    """Fill the cache in a fixed order: padding moves the last digits, and a resumed run must get the same ones."""
    passages = [example.passage for example in examples]
    for group in group_by_length(passages, Batching()):
        network.word_vectors(make_batch([passages[index] for index in group]))
