"""Label passages with spaCy's `en_core_web_trf`, and store its labels without their text.

    python -m ready.teach ../shared/corpora [--device cuda --workers 16]

A shard that exists is kept, so a stopped run goes on where it was. The teacher's encoder runs in bfloat16. In int8 it
kept only 84% of its own entities.
"""

import argparse
import json
import lzma
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from ready.passages import Passage, sources

SHARDS = Path(__file__).with_name("teacher")
LABELS = (
    *("PERSON", "NORP", "FAC", "ORG", "GPE", "LOC", "PRODUCT", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"),
    *("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"),
)
_SHARD_WORDS = 250_000

Labels = list[tuple[int, int, str]]  # start, end and label, in characters


def shards(corpora: Path) -> Iterator[tuple[Path, list[Passage]]]:
    """Yield each shard's file and passages."""
    for name, passages in sources(corpora).items():
        taken, words, number = [], 0, 0
        for passage in passages:
            taken.append(passage)
            if (words := words + passage.text.count(" ") + 1) >= _SHARD_WORDS:
                yield SHARDS / f"{name}-{number:02}.json.xz", taken
                taken, words, number = [], 0, number + 1
        if taken:
            yield SHARDS / f"{name}-{number:02}.json.xz", taken


def labelled(corpora: Path) -> Iterator[tuple[str, Passage, Labels]]:
    """Yield every passage that the teacher has labelled, with its source."""
    for path, passages in shards(corpora):
        if not path.exists():
            continue
        shard = json.loads(lzma.decompress(path.read_bytes()))
        if shard["checksum"] != _checksum([passage.text for passage in passages]):
            raise SystemExit(f"{path} was made from other text. Restore the corpora, or delete it.")
        source, rows = path.name.rpartition("-")[0], zip(shard["gaps"], shard["sizes"], shard["labels"], strict=True)
        for passage, count in zip(passages, shard["counts"], strict=True):
            labels, end = [], 0
            for gap, size, label in islice(rows, count):
                labels.append((end + gap, end := end + gap + size, LABELS[label]))
            yield source, passage, labels


def write_shard(path: Path, texts: Sequence[str], found: Sequence[Labels]) -> None:
    """Store columns, and each entity's distance from the one before, since those compress best."""
    shard: dict[str, Any] = {"checksum": _checksum(texts), "counts": list(map(len, found))}
    shard["gaps"] = [own[i][0] - (own[i - 1][1] if i else 0) for own in found for i in range(len(own))]
    shard["sizes"] = [end - start for own in found for start, end, _ in own]
    shard["labels"] = [LABELS.index(label) for own in found for _, _, label in own]
    partial = path.with_suffix(".partial")
    partial.write_bytes(lzma.compress(json.dumps(shard, separators=(",", ":")).encode()))
    partial.replace(path)


def _checksum(texts: Sequence[str]) -> int:
    return zlib.crc32("\n".join(texts).encode())


@cache
def load_teacher(device: str) -> Any:
    """Load it with its encoder on a device. spaCy's own way to a GPU needs CuPy, and has no bfloat16."""
    import spacy
    import torch

    teacher = spacy.load("en_core_web_trf", exclude=["tagger", "parser", "attribute_ruler", "lemmatizer"])
    (shim,) = (shim for layer in teacher.get_pipe("transformer").model.walk() for shim in layer.shims)
    encoder = shim._model.curated_encoder.to(device)

    def forward(pieces: torch.Tensor) -> Any:
        with torch.autocast(device, torch.bfloat16):
            outputs = encoder(pieces.to(device))
        outputs.all_outputs = [outputs.all_outputs[-1].float().cpu()]
        return outputs

    shim._model.forward = forward
    return teacher


def _label(path: Path, texts: Sequence[str], device: str) -> None:
    distinct = sorted(set(texts), key=lambda text: (len(text), text))  # for less padding
    documents = load_teacher(device).pipe(distinct, batch_size=16 if device == "cpu" else 128)
    found = {
        text: [(entity.start_char, entity.end_char, entity.label_) for entity in document.ents]
        for text, document in zip(distinct, documents, strict=True)
    }
    write_shard(path, texts, [found[text] for text in texts])
    print(f"{path.name}: {len(texts):,} passages", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        jobs = [
            pool.submit(_label, path, [passage.text for passage in passages], arguments.device)
            for path, passages in shards(arguments.corpora)
            if not path.exists()
        ]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
