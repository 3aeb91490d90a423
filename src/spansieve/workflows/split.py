"""Dividing labelled documents into training, dev and test sets."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import Location, replacing_together
from spansieve.core.guard import check_output
from spansieve.options.reading import ReadOptions
from spansieve.options.workflows import SplitKeywords, SplitOptions
from spansieve.text.duplicates import DuplicateIndex, Signature, signature

logger = logging.getLogger(__name__)

_FILES = {part: f"{part}.jsonl" for part in ("train", "dev", "test")}
_DOCUMENTS = None  # counted beside the labels

_Counts = Counter[str | None]


def split(
    data: formats.Data, *, out: Location | None = None, **options: Unpack[SplitKeywords]
) -> dict[str, list[Document]]:
    """Divide whatever `read` takes into "train", "dev" and "test", and write them to the folder `out` if it is given.

    Near-duplicates stay together, and each part gets its share of every label.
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
    """Iterative stratification (Sechidis et al., 2011): the groups with the rarest labels choose first."""
    groups = _duplicate_groups(documents)
    if len(groups) < len(shares):
        raise InputError(
            f"{documents[0].source or 'The data'}: there are {len(groups)} different documents, too few for "
            f"{len(shares)} parts. Divide the text into more documents."
        )
    random.Random(seed).shuffle(groups)
    counts = [_counts([documents[index] for index in group]) for group in groups]
    spread = Counter(key for own in counts for key in own)
    totals, held = _counts(documents), {part: _Counts() for part in shares}
    # A group is dealt by its rarest label, or if it has none by the count of documents, which every group has.
    rarest = [min(own, key=lambda key: (spread[key], key is _DOCUMENTS, str(key))) for own in counts]
    members: dict[str, list[int]] = {part: [] for part in shares}
    for number in sorted(range(len(groups)), key=lambda n: (spread[rarest[n]], rarest[n] is _DOCUMENTS)):
        key, own = rarest[number], counts[number]
        lacking = [part for part in shares if not held[part][key]]
        emptiest = min(shares, key=lambda part: (held[part][key] + own[key] / 2) / (shares[part] * totals[key]))
        part = lacking[0] if lacking else emptiest
        held[part] += own
        members[part] += groups[number]
    if empty := [part for part in shares if not members[part]]:
        raise InputError(f"The labels are so rare that no document is left for {empty[0]}. Give --{empty[0]} 0.")
    return {part: [documents[index] for index in sorted(own)] for part, own in members.items()}


def _counts(documents: Sequence[Document]) -> _Counts:
    return _Counts(entity.label for each in documents for entity in each.entities) + _Counts(
        {_DOCUMENTS: len(documents)}
    )


def _duplicate_groups(documents: Sequence[Document]) -> list[list[int]]:
    """The indices of documents that are linked by likeness, directly or through others."""
    index, signatures = DuplicateIndex(), [signature(document.text) for document in documents]
    parent: dict[Signature, Signature] = {}

    def root(text: Signature) -> Signature:
        while (above := parent.setdefault(text, text)) != text:
            parent[text] = text = parent[above]
        return text

    for text in signatures:
        for other in index.near(text):
            parent[root(text)] = root(other)
        index.add(text)
    groups = defaultdict(list)
    for number, text in enumerate(signatures):
        groups[root(text)].append(number)
    return list(groups.values())


def _warn_of_absent_labels(parts: Mapping[str, Sequence[Document]]) -> None:
    labels = {part: {entity.label for each in own for entity in each.entities} for part, own in parts.items()}
    for part, own in labels.items():
        if absent := sorted(set().union(*labels.values()) - own):
            logger.warning(f"The {part} set has no {quote(absent, 200)}: too few different documents have them.")
