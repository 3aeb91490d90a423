"""Rebuild a ready model, into the package.

    python -m ready.build en ../shared/corpora --work DIR
    python -m ready.build en-fast ../shared/corpora --work DIR

`en-fast` also learns from Wikipedia paragraphs that `en` labels, so build `en` first. DIR keeps each stage's result.
On one core with bfloat16 they take 50 and 25 minutes. They learn from all that `ready.teach` has put in `teacher/`.
"""

import argparse
import gc
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import spansieve
from ready.learning import Course, learn, new_model
from ready.passages import Passage, with_many_names
from ready.sentences import sentences
from ready.ship import ship
from ready.teach import Labels
from ready.variation import Variation
from spansieve.models.hardware import choose_hardware
from spansieve.options.prediction import HardwareOptions
from spansieve.options.training import FAST_ENCODER
from spansieve.storage.hub import READY
from spansieve.storage.model_folder import StoredModel, write_model

COURSES = {
    "en": Course(f"shaped:{FAST_ENCODER}", 4400, 1024, encoder_lr=2.5e-4, head_lr=2e-3, weight_decay=0.02),
    "en-fast": Course("cnn", 7000, 2048, encoder_lr=4e-3, head_lr=4e-3, weight_decay=0.02),
}
_PARAGRAPHS_BY_EN = 50_000


def labelled_by_en(corpora: Path, path: Path) -> Iterator[tuple[str, Passage, Labels]]:
    if not path.exists():
        texts = (each.text for each in islice(with_many_names(corpora), _PARAGRAPHS_BY_EN))
        spansieve.write(spansieve.load("en").annotate(texts), path)
    for record in map(json.loads, path.read_bytes().splitlines()):
        yield "wikipedia", Passage(record["text"]), [(e["start"], e["end"], e["label"]) for e in record["entities"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=COURSES)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=0, help="processes that make batches, for a GPU")
    arguments = parser.parse_args()
    name, corpora, course = arguments.name, arguments.corpora, COURSES[arguments.name]
    arguments.work.mkdir(parents=True, exist_ok=True)
    if not (trained := arguments.work / name).exists():
        more = labelled_by_en(corpora, arguments.work / "by-en.jsonl") if name == "en-fast" else ()
        sources = sentences(corpora, arguments.workers or 1, more)
        print({source: (len(own), sum(len(each.words) for each in own)) for source, own in sources.items()}, flush=True)
        variation = Variation((each for own in sources.values() for each in own), corpora)
        gc.freeze()
        model = new_model(course, choose_hardware(HardwareOptions(device=arguments.device, precision="bfloat16")))
        learn(network := model.network, course, sources, variation, arguments.workers)
        stored = StoredModel(model.config, model.tokenizer, network.encoder.configuration, network.weights())
        write_model(trained, stored, card="")
    ship(trained, READY[name], corpora)


if __name__ == "__main__":
    main()
