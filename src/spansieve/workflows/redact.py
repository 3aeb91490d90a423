"""Masking names in files and texts."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, quote
from spansieve.core.files import Location, companion
from spansieve.core.guard import check_output, check_output_file, listed_paths
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.problems import Problem, Warnings
from spansieve.formats.common.stream import STANDARD_INPUT
from spansieve.formats.folders import list_folder, no_data
from spansieve.formats.reading import existing
from spansieve.formats.rewriting import OF_THE_OLD_TEXT, rewrite
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions, for_labelled
from spansieve.options.workflows import MASK_THRESHOLD, RedactKeywords, RedactOptions
from spansieve.storage.hub import ModelTags
from spansieve.text.tokens import spaced
from spansieve.workflows.inputs import Model, opened
from spansieve.workflows.masking import Masker
from spansieve.workflows.recall import check_enough, name_probabilities, threshold_for

logger = logging.getLogger(__name__)

_SHORTEST_NAME = 3  # characters; a shorter one is in many a column by chance


@dataclass
class Redaction:
    threshold: float
    records: int = 0
    masks: int = 0
    documents: list[Document] = field(default_factory=list)  # only if they were not written


def redact(
    model: Model,
    *inputs: formats.Data,
    out: Location | None = None,
    dev: formats.Data | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[RedactKeywords],
) -> Redaction:
    """Mask the words that may lie in an entity. This is not anonymisation.

    Each input is a file, a folder or a list of strings. With `out`, files are written again in their own form: one to
    that file, several into that folder. Without it, the result holds the masked documents.
    """
    rest: dict[str, Any] = dict(options)
    hardware, read_options = HardwareOptions.take(rest), ReadOptions.take(rest)
    chosen, warnings = RedactOptions.of(rest), Warnings()
    if not inputs:
        raise InputError("There is nothing to mask. Give files, folders or lists of texts.")
    files = None if out is None else _destinations(inputs, Path(out), [dev, rest.get("rules")], warnings)
    gold = _dev_documents(dev, chosen, read_options)
    masker = Masker(opened(model, revision, model_tags, hardware, [target for _, target in files or ()]), chosen)
    result = Redaction(chosen.threshold or MASK_THRESHOLD)
    if chosen.recall is not None:
        check_enough(sum(any(e.label in masker.labels for e in each.entities) for each in gold), chosen.recall)
        names = [name_probabilities(words, masker.labels) for words in masker.probabilities(gold)]
        result.threshold = threshold_for(names, chosen.recall)

    def change(documents: Iterable[Document]) -> Iterator[Document]:
        named: set[str] = set()
        for words in masker.probabilities(documents):
            document, stretches = words.prediction.document, masker.stretches(words, result.threshold)
            result.records += bool(document.text)
            result.masks += len(stretches)
            _warn_of_other_columns(document, stretches, named)
            yield masker.masked(document, stretches)

    if files is None:
        for source in inputs:
            result.documents += change(map(_without_old_text, formats.read_texts(source, **read_options)))
    for path, target in files or ():
        target.parent.mkdir(parents=True, exist_ok=True)
        context = ReadContext(str(path or STANDARD_INPUT), ReadOptions.of(read_options), warnings.add, texts_only=True)
        rewrite(path, target, context, change)
    warnings.summarise()
    return result


def _dev_documents(dev: formats.Data | None, options: RedactOptions, read_options: Mapping[str, Any]) -> list[Document]:
    if (dev is None) != (options.recall is None):
        raise InputError("--recall is met by choosing the threshold on --dev. Give both, or neither.")
    if options.recall is not None and options.threshold is not None:
        raise InputError("--recall chooses the threshold. Leave --threshold out.")
    return [] if dev is None else formats.read_annotated(dev, for_labelled(read_options))


def _destinations(
    inputs: Sequence[formats.Data], out: Path, others: Sequence[object], warnings: Warnings
) -> list[tuple[Path | None, Path]]:
    """Each file, or None for standard input, with where its result goes."""
    paths = []
    for source in inputs:
        if (listed := [source] if isinstance(source, str | os.PathLike) else listed_paths(source)) is None:
            raise InputError(
                "With out, give files or folders. For texts, leave it out and take the result's documents."
            )
        paths += [None if path == "-" else existing(path) for path in listed]
    files = [pair for path in paths for pair in ([(None, Path("stdin"))] if path is None else _files(path, warnings))]
    if str(out) == "-":
        check_output(out, inputs, flag="The output")
        return [(path, out) for path, _ in files]
    if len(paths) == 1 and not out.is_dir() and not (paths[0] and paths[0].is_dir()):
        check_output_file(out, [*inputs, *others])
        return [(paths[0], out)]
    if out.exists() and not out.is_dir():
        raise InputError(f"--out is {out}, which is a file. For several files, give a folder.")
    source_of: dict[Path, Path | None] = {}
    for path, name in files:
        if source_of.setdefault(out / name, path) != path:
            raise InputError(
                f"{source_of[out / name]} and {path} would both be {out / name}. Give their folder instead."
            )
    check_output(out, [*inputs, *others], also=source_of, outside=True)
    return [(path, target) for target, path in source_of.items()]


def _files(path: Path, warnings: Warnings) -> list[tuple[Path, Path]]:
    """The files to mask, each with its name in an output folder. Of a brat pair, that is the text alone."""
    if not path.is_dir():
        return [(path, Path(path.name))]
    files, skipped = list_folder(path)
    if not files:
        raise no_data(path, skipped)
    for other, reason in skipped.items():
        warnings.add(Problem("skipped_file", str(other), f"not copied, because it {reason}."))
    texts = [(file.suffix == ".ann" and companion(file, ".txt")) or file for file in files]
    return [(file, file.relative_to(path)) for file in texts]


def _without_old_text(document: Document) -> Document:
    return replace(document, extra={key: value for key, value in document.extra.items() if key not in OF_THE_OLD_TEXT})


def _warn_of_other_columns(document: Document, stretches: Sequence[Entity], named: set[str]) -> None:
    """Name, once each, the columns that hold a word of a masked name. The warning does not quote it."""
    words = {
        word for each in stretches for word in _words(each.text) if len(word) >= _SHORTEST_NAME or not word.isascii()
    }
    for key, value in {"id": document.id, **document.extra}.items() if words else ():
        if key not in named and value is not None and not words.isdisjoint(_words(formats.to_json(value))):
            named.add(key)
            logger.warning(
                f"{document.place()}: {quote(key)} holds a masked name, and is not masked. Remove or mask it."
            )


def _words(text: str) -> list[str]:
    return [word for word in spaced(text.replace("_", " ").replace("\\n", " ")).casefold().split() if word.isalnum()]
