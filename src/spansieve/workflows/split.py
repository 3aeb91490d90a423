"""Dividing labelled documents into training, dev and test sets."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import Location, replacing_together
from spansieve.core.guard import check_output
from spansieve.options.base import listing_options
from spansieve.options.jobs import SplitOptions
from spansieve.options.keywords import SplitKeywords
from spansieve.options.reading import ReadOptions
from spansieve.training.splitting import divide, duplicate_groups

logger = logging.getLogger(__name__)

_FILES = {part: f"{part}.jsonl" for part in ("train", "dev", "test")}


@listing_options(SplitOptions, ReadOptions)
def split(
    data: formats.Data, *, out: Location | None = None, **options: Unpack[SplitKeywords]
) -> dict[str, list[Document]]:
    """Divide `data`, which is whatever `read` takes, into "train", "dev" and "test".

    They are also written to any folder `out`. Near-duplicates stay together, and each part gets every label.

        print(len(spansieve.split("train.jsonl")["dev"]))
    """
    rest: dict[str, Any] = dict(options)
    read_options = ReadOptions.take(rest)
    chosen = SplitOptions.of(rest)
    shares = {"train": 1 - chosen.dev - chosen.test, "dev": chosen.dev, "test": chosen.test}
    if shares["train"] < 1e-9:
        raise InputError(f"--dev {chosen.dev} and --test {chosen.test} leave nothing to train on. Give smaller shares.")
    if out is not None:
        _check_out(Path(out), data, chosen.overwrite)
    documents = formats.read_annotated(data, read_options)
    parts = _divided(documents, {part: share for part, share in shares.items() if share}, chosen.seed)
    _warn_of_absent_labels(parts)
    if out is not None:
        with replacing_together(Path(out), _FILES.values()) as new:
            for part, own in parts.items():
                formats.write(own, new / _FILES[part])
    return parts


def _check_out(out: Path, data: formats.Data, overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"--out is {out}, which is a file. Give a folder.")
    written = [out / name for name in _FILES.values()]
    check_output(out, [data], also=written)
    if not overwrite and (taken := [path for path in written if path.exists()]):
        raise InputError(f"{taken[0]} exists. Choose another --out, or add --overwrite to replace it.")


def _divided(documents: Sequence[Document], shares: Mapping[str, float], seed: int) -> dict[str, list[Document]]:
    members = dict(zip(shares, divide(documents, list(shares.values()), seed), strict=True))
    if empty := [part for part, own in members.items() if not own]:
        if (count := len(duplicate_groups(documents))) < len(shares):
            raise InputError(
                f"{documents[0].source or 'The data'}: there are {count} different documents, too few for "
                f"{len(shares)} parts. Divide the text into more documents."
            )
        raise InputError(f"The labels are so rare that no document is left for {empty[0]}. Give --{empty[0]} 0.")
    return {part: [documents[index] for index in own] for part, own in members.items()}


def _warn_of_absent_labels(parts: Mapping[str, Sequence[Document]]) -> None:
    labels = {part: {entity.label for each in own for entity in each.entities} for part, own in parts.items()}
    for part, own in labels.items():
        if absent := sorted(set().union(*labels.values()) - own):
            logger.warning(f"The {part} set has no {quote(absent, 200)}: too few different documents have them.")
