"""Writing the planned inputs again, each in its own form, with their strings changed."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice, tee
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError
from spansieve.core.files import companion
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.format import PLAIN_TEXT, detect, reader_of
from spansieve.formats.common.output import save
from spansieve.formats.common.stream import InputStream
from spansieve.formats.forms.fields import Form, Record, text_record
from spansieve.formats.forms.mail import mail_form, mailbox_form
from spansieve.formats.forms.tables import AS_RECORDS, csv_form, json_form, parquet_form, xlsx_form
from spansieve.formats.plan import Input, Plan

# Gives what each record is rebuilt to, in order. It may read ahead, over several files.
Change = Callable[[Iterable[tuple[Input, Record]]], Iterable[Any]]

_AS_TEXT = ("pdf", "docx", "html")
_FORMS = {
    "json": json_form,
    "csv": csv_form,
    "xlsx": xlsx_form,
    "parquet": parquet_form,
    "eml": mail_form,
    "mbox": mailbox_form,
}
_OPENING = Record((), lambda _: None, "")  # stands before each file's records, so that an empty file is written too


class Rewriting:
    """With `drops_annotation`, keys that quote the old text or point into it are left out."""

    def __init__(self, plan: Plan, text_columns: Sequence[str], drops_annotation: bool) -> None:
        """A file is written once, however many columns of texts it has."""
        inputs = {each.name: each for each in plan.inputs}.values()
        with_columns = [
            replace(each, options=replace(each.options, text_column=tuple(text_columns))) if each.column else each
            for each in inputs
        ]
        self.plan, self._drops = replace(plan, inputs=with_columns), drops_annotation

    def check(self, is_printed: bool) -> None:
        for each in self.plan.inputs:
            if is_printed and each.format in ("xlsx", "parquet"):
                raise InputError(f"{each.name}: the result is {each.format} too, which cannot be printed. Give --out.")
        self.plan.check(
            lambda each: (
                sum(len(field.text) for field in part[2].fields) for part in self._parts(each, each.context())
            )
        )

    def run(self, change: Change, target: Callable[[Input], Path]) -> None:
        ahead, behind = tee(self.plan.readable(lambda each: self._parts(each, each.context(self.plan.report))))
        values = zip(behind, change((input, record) for input, _, record in ahead), strict=True)
        for _, of_one_file in groupby(values, lambda each: each[0][0].name):
            (input, form, _), _ = next(group := iter(of_one_file))
            form.write(target(input), (value for _, value in group))

    def _parts(self, input: Input, context: ReadContext) -> Generator[tuple[Input, Form, Record]]:
        is_annotation = isinstance(input.origin, Path) and input.origin.suffix == ".ann"
        source = (is_annotation and companion(Path(input.name), ".txt")) or input.origin
        with InputStream(source, context.options.encoding, context.note) as stream:
            form = self._form(stream, context, input.format)
            first = list(islice(form.records, 1))  # a document that cannot be read fails here, before it has a file
            for record in chain([_OPENING], first, form.records):
                yield input, form, record

    def _form(self, stream: InputStream, context: ReadContext, planned: str | None) -> Form:
        format = PLAIN_TEXT if planned == PLAIN_TEXT else detect(stream, context.silent())  # which costs most for that
        if format in _FORMS:
            return _FORMS[format](stream, context, self._drops)
        if format == "brat" and stream.suffix == ".txt":
            format = PLAIN_TEXT
        if format not in (PLAIN_TEXT, *_AS_TEXT):
            raise InputError(
                f"{stream.name}: this is {format}, whose texts cannot be changed in place. {AS_RECORDS}. "
                "If it is plain text, give --format text."
            )
        end = "\n" if format in _AS_TEXT or context.options.lines else ""
        records = map(text_record, reader_of(format).read(stream, context))
        return Form(records, lambda out, texts: save(out, (text + end for text in texts)))


def output_name(input: Input) -> Path:
    """Name an input's result. PDF, Word and HTML come out as text, and of a brat pair only the text does."""
    name = input.within_folder or Path(Path(input.name).name if isinstance(input.origin, Path) else "stdin")
    if input.format in _AS_TEXT:
        return name.with_name(f"{name.name}.txt")
    return name.with_suffix(".txt") if name.suffix == ".ann" else name
