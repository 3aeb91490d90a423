"""Making a starter: an encoder and a boundary tagger learn from many corpora, and only the change is stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from spansieve.core.document import Document
from spansieve.models.hardware import choose_hardware
from spansieve.models.heads.pretraining import PretrainingHead
from spansieve.models.low_rank import adapt
from spansieve.models.network import Network
from spansieve.models.type_vectors import name_vectors
from spansieve.options.spec import ModelOptions
from spansieve.storage.config import ModelConfig
from spansieve.storage.starter import write_starter
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter
from spansieve.training.corpus import labels_of
from spansieve.training.defaults import resolve_spec
from spansieve.training.distributed import joined
from spansieve.training.examples import make_examples
from spansieve.training.first_weights import encoder_checksum, parameter_count
from spansieve.training.job import TrainJob
from spansieve.training.loop import Loop
from spansieve.training.preparation import Setup, load_pretrained
from spansieve.training.progress import Progress, duration
from spansieve.training.run import fit


def make_starter(
    job: TrainJob, corpora: Sequence[Sequence[Document]], rank: int, record: dict[str, Any], facts: dict[str, Any]
) -> None:
    """`facts` are kept in the starter's manifest."""
    hardware = choose_hardware(job.hardware)
    with joined(hardware.device) as processes:
        torch.manual_seed(job.recipe.seed)
        encoder, tokenizer = load_pretrained(job.recipe.encoder)
        manifest = {
            "encoder": job.recipe.encoder,
            "encoder_parameters": parameter_count(encoder),
            "encoder_checksum": encoder_checksum(encoder),
            **facts,
        }
        types = [(number, label) for number, corpus in enumerate(corpora) for label in labels_of(corpus)]
        names = name_vectors([label for _, label in types], encoder.eval(), tokenizer, torch.device("cpu"))
        sentences = [_with_own_types(each, number) for number, corpus in enumerate(corpora) for each in corpus]
        layouts = [lay_out(sentence, Splitter()) for sentence in sentences]
        # Like a crf, this head has no limit on width.
        spec = resolve_spec(replace(job, model=ModelOptions(model="crf")), sentences, layouts, encoder, tokenizer, None)
        config = ModelConfig(labels=tuple(_own_type(*each) for each in types), spec=spec, splitter=Splitter())
        adapt(encoder, rank)
        head = PretrainingHead(encoder.size, config, names, [number for number, _ in types])
        network = Network(encoder, tokenizer, head, config, hardware, job.recipe.dropout)
        setup = Setup(
            network, config, tokenizer, job.recipe, make_examples(sentences, layouts, tokenizer, config), dev=()
        )

        def save(epoch: int, _: float) -> dict[str, float]:
            if processes.is_main_process:
                write_starter(job.folder.path, _learnt(network), manifest)
            return {}

        progress = Progress(job.options.quiet or not processes.is_main_process)
        progress.say(
            f"Pretraining {job.recipe.encoder} ({hardware.device}): {len(sentences):,} sentences, {len(types)} types."
        )
        history = fit(job, Loop(setup, save, job.folder, progress, processes), record, processes)
    progress.say(f"Done in {duration(history[-1]['seconds'])}. The starter is in {job.folder.path}.")


def _own_type(corpus: int, label: str) -> str:
    return f"{corpus}/{label}"


def _with_own_types(sentence: Document, corpus: int) -> Document:
    entities = [replace(entity, label=_own_type(corpus, entity.label)) for entity in sentence.entities]
    # Boundaries are shared, so a record that leaves out some label leaves open all that it does not mark.
    return replace(sentence, entities=entities, annotated_labels=None if sentence.annotated_labels is None else ())


def _learnt(network: Network) -> dict[str, Any]:
    trained = {name for name, tensor in network.named_parameters() if tensor.requires_grad}
    return {
        name: array.astype(np.float16)
        for name, array in network.weights().items()
        if name in trained or not name.startswith("encoder.")
    }
