"""Masking personal data in files and texts, and turning pseudonyms back."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import tee
from pathlib import Path
from typing import Any, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, without_quotes
from spansieve.core.files import Location
from spansieve.core.guard import check_output_file, is_file_name, listed_paths
from spansieve.formats.common.problems import Warnings
from spansieve.formats.forms.fields import Record, Role, tree_record
from spansieve.formats.forms.rewriting import Rewriting, output_name
from spansieve.formats.plan import Input, plan_inputs
from spansieve.inference.masking import MaskedRecord, Masker
from spansieve.options.base import listing_options
from spansieve.options.keywords import ReadKeywords, RedactKeywords
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions, for_labelled
from spansieve.options.redaction import RedactOptions
from spansieve.privacy.keys import Key, opened_key
from spansieve.storage.hub import ModelTags
from spansieve.workflows.file_names import FileNames, as_file_name
from spansieve.workflows.inputs import Model, opened
from spansieve.workflows.outputs import Outputs
from spansieve.workflows.recall import chosen_threshold
from spansieve.workflows.review import Review

logger = logging.getLogger(__name__)


@dataclass
class Redaction:
    threshold: float
    records: int = 0
    masks: int = 0
    left: Counter[str] = field(default_factory=Counter)  # what was found under labels that were not asked for
    documents: list[Document] = field(default_factory=list)  # only if they were not written

    def add(self, masked: MaskedRecord) -> None:
        for own, found, masks in zip(masked.record.fields, masked.findings, masked.masks, strict=True):
            if own.role is not Role.FILE_NAME:
                self.masks += len(masks)
                self.left += found.unwanted
        self.records += any(own.text and own.role in (Role.TEXT, Role.VALUE) for own in masked.record.fields)


@dataclass
class Restoration:
    restored: int
    unknown: int  # pseudonyms that the key lacks, which are left as they are
    documents: list[Document]  # only if they were not written


@listing_options(RedactOptions, HardwareOptions, ReadOptions)
def redact(
    model: Model,
    *inputs: formats.Data,
    out: Location | None = None,
    key: Location | None = None,
    review: Location | None = None,
    keep_file_names: bool = False,
    dev: formats.Data | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[RedactKeywords],
) -> Redaction:
    """Mask names and identifiers in every string of the inputs. This is not anonymisation.

    `model` is a `Recognizer`, or with `revision` and `model_tags` what `load` takes. Each of `inputs` is a file, a
    folder, or a list of files, texts or records. With `out`, files are written again in their own form, under masked
    names unless `keep_file_names`. Without it, the result holds the masked documents. `key` is the file of pseudonyms,
    which is made if need be, `review` a page on which to check the masks, and `dev` the labelled data for `recall`.

        print(spansieve.redact("en", "reports/", key="key.jsonl").documents[0].text)
    """
    rest: dict[str, Any] = dict(options)
    hardware, read_options = HardwareOptions.take(rest), ReadOptions.take(rest)
    chosen, warnings = RedactOptions.of(rest), Warnings()
    chosen.style_with(key is not None)
    ReadOptions.of(read_options)
    _check_inputs(inputs)
    read = [*inputs, dev, rest.get("rules")]
    with without_quotes():
        gold = _dev_documents(dev, chosen, read_options)
        if out is None:
            documents, outputs = formats.read_texts(*inputs, **read_options), None
        else:
            rewriting, outputs = _prepared(inputs, Path(out), [*read, key], read_options, warnings, True)
    _check_secrets(key, review, read, outputs)
    with ExitStack() as opening:
        pseudonyms = None if key is None else opening.enter_context(opened_key(Path(key)))
        page = None if review is None else opening.enter_context(Review(Path(review)))
        loaded = opened(model, revision, model_tags, hardware, [*(outputs.files if outputs else ()), review, key])
        masker = Masker(loaded, chosen, pseudonyms)
        if chosen.recall is not None:
            masker.threshold = chosen_threshold(masker.finder, gold, chosen.recall)
        result = Redaction(masker.threshold)

        def mask(records: Iterable[Record]) -> Iterator[MaskedRecord]:
            for masked in masker.mask(records, with_near_misses=page is not None):
                result.add(masked)
                if page:
                    page.add(masked, masker.finder.vocabulary.is_common)
                yield masked

        with without_quotes():
            if outputs is None:
                result.documents += map(_document, mask(map(_record, documents)))
            else:
                names = FileNames(is_masked=outputs.is_folder and not keep_file_names)

                def change(parts: Iterable[tuple[Input, Record]]) -> Iterator[Any]:
                    ahead, behind = tee(parts)
                    for (input, _), masked in zip(behind, mask(names.added(*part) for part in ahead), strict=True):
                        names.note(input, masked)
                        yield masked.value

                with outputs.targets(names.masked) as target:
                    rewriting.run(change, target)
        if page:
            page.write(masker.finder.person)
    warnings.summarise()
    return result


@listing_options(ReadOptions)
def restore(
    *inputs: formats.Data, key: Location, out: Location | None = None, **options: Unpack[ReadKeywords]
) -> Restoration:
    """Turn the pseudonyms of `key` back, in what `redact` wrote or in any text that quotes them.

    `inputs` and `out` are as for `redact`.

        print(spansieve.restore(["Thank [PERSON_1] for me."], key="key.jsonl").documents[0].text)
    """
    _check_inputs(inputs)
    pseudonyms, counts, warnings = Key(Path(key)), Counter[str](), Warnings()

    def restored(record: Record) -> Any:
        return record.rebuild(pseudonyms.restored(each.text, counts) for each in record.fields)

    documents = []
    if out is None:
        for each in formats.read_texts(*inputs, **options):
            documents.append(_from_tree(restored(_record(each, drops_annotation=False))))
    else:
        rewriting, outputs = _prepared(inputs, Path(out), [*inputs, key], options, warnings, False)

        def final_name(input: Input) -> Path:
            return Path(*(as_file_name(pseudonyms.restored(part, Counter())) for part in output_name(input).parts))

        with outputs.targets(final_name) as target:
            rewriting.run(lambda parts: (restored(record) for _, record in parts), target)
    warnings.summarise()
    if counts["unknown"]:
        logger.warning(f"{counts['unknown']:,} pseudonyms are not in {key}, and stay. Was the text masked with it?")
    return Restoration(counts["restored"], counts["unknown"], documents)


def _check_inputs(inputs: Sequence[formats.Data]) -> None:
    """A string is a path. One that is neither there nor like a file's name may be a text, so it is not shown."""
    if not inputs:
        raise InputError("There is no input. Give files, folders or lists of texts.")
    for number, source in enumerate(inputs, 1):
        for name in [source] if isinstance(source, str) else listed_paths(source) or ():
            if isinstance(name, str) and not is_file_name(name):
                raise InputError(f"Input {number} is no file or folder. Check the path; a text goes in a list.")


def _prepared(
    inputs: Sequence[formats.Data],
    out: Path,
    read: Sequence[object],
    read_options: Mapping[str, Any],
    warnings: Warnings,
    drops_annotation: bool,
) -> tuple[Rewriting, Outputs]:
    paths: list[Location] = []
    for source in inputs:
        if (listed := [source] if isinstance(source, str | os.PathLike) else listed_paths(source)) is None:
            raise InputError(
                "With out, give files or folders. For texts, leave it out and take the result's documents."
            )
        paths += listed
    options = ReadOptions.of(read_options)
    rewriting = Rewriting(plan_inputs(paths, options, warnings.add), options.text_columns, drops_annotation)
    outputs = Outputs(rewriting.plan, out, read)
    rewriting.check(outputs.is_printed)
    return rewriting, outputs


def _check_secrets(
    key: Location | None, review: Location | None, read: Sequence[object], outputs: Outputs | None
) -> None:
    """Both files hold what is masked, so neither may go where the output is handed over from."""
    if review is not None and Path(review).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--review is {review}. End its name in .html.")
    for flag, name in (("--key", key), ("--review", review)):
        if name is not None and outputs and outputs.is_handed_over(Path(name), if_beside=flag == "--key"):
            raise InputError(
                f"{flag} is {name}, where it would be handed over with the output. It holds the personal data: "
                "keep it in another folder."
            )
        check_output_file(None if name is None else Path(name), read, flag=flag, outside=True)


def _dev_documents(dev: formats.Data | None, options: RedactOptions, read_options: Mapping[str, Any]) -> list[Document]:
    if (dev is None) != (options.recall is None):
        raise InputError("--recall is met by choosing the threshold on --dev. Give both, or neither.")
    if options.recall is not None and options.threshold is not None:
        raise InputError("--recall chooses the threshold. Leave --threshold out.")
    return [] if dev is None else formats.read_annotated(dev, for_labelled(read_options))


def _record(document: Document, drops_annotation: bool = True) -> Record:
    tree = {"text": document.text, "id": document.id} | {
        k: v for k, v in document.extra.items() if k not in ("text", "id")
    }
    return tree_record(tree, document.place(), ["text"], drops_annotation)


def _from_tree(tree: dict[str, Any]) -> Document:
    return Document(tree.pop("text"), id=tree.pop("id"), extra=tree)


def _document(masked: MaskedRecord) -> Document:
    """Its entities are the placeholders in its text."""
    text = next(
        result for own, result in zip(masked.record.fields, masked.results, strict=True) if own.role is Role.TEXT
    )
    return replace(_from_tree(masked.value), entities=text.entities)
