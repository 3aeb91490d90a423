"""Rows with one word each, from a column file, a CSV file or a workbook."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.tags import OUTSIDE, Span, Tag
from spansieve.formats.layout import Layout, Row, find_layout, is_header
from spansieve.formats.reading import Reading
from spansieve.formats.sentences import Sentence, make_document
from spansieve.formats.tag_values import is_integer, not_a_tag, parse_tag, parse_tags, weigh_bare_labels

TITLE_ROWS = 10

# `#a=b` can be a word, so any other key needs a space after the `#`.
METADATA = re.compile(
    r"# *(?:(newdoc|newpar)(?: +id)? *(?:=\s*(.*))?|((?<= )[\w.:-]+|text(?= )|sent_id) *=\s?(.*))", re.DOTALL
)
_SUBWORD_INDEX = re.compile(r"\d+[-.]\d+")


@dataclass(slots=True)
class _Block:
    """The rows of one sentence."""

    rows: list[Row] = field(default_factory=list)
    text: str | None = None
    starts_document: bool = False
    document_id: str | None = None


def read_word_rows(rows: Sequence[Row], reading: Reading) -> Iterator[Document]:
    """A blank row has no cells. A row of metadata, such as `# text = …`, has one."""
    header, rows = _split_header(rows, reading)
    filled = [row for row in rows if row[1] and not is_document_start(row[1])]
    filled = [row for row in filled if row[1][0][:1] != "#"] or [row for row in filled if len(row[1]) > 1]
    if not filled:
        return
    layout = find_layout(filled, header, reading)
    blocks = [block for block in _blocks(rows, layout) if block.rows or block.starts_document]
    meanings = {
        column: parse_tags(
            {cells[column] for block in blocks for _, cells in block.rows if column < len(cells)},
            reading.options.tag_names,
        )
        for column in layout.tags
    }
    for meaning in list(meanings.values())[:1]:
        weigh_bare_labels(dict(sorted(meaning.items())), filled[0][0], reading, reading.options.tag_names)
    has_documents = any(block.starts_document for block in blocks)
    sentences: list[Sentence] = []
    id = None
    for block in blocks:
        if block.starts_document or not has_documents:
            if sentences:
                yield make_document(sentences, reading, id)
            sentences, id = [], block.document_id
        if block.rows:
            sentences.append(_sentence(block, layout, meanings, reading))
    if sentences:
        yield make_document(sentences, reading, id)


def is_document_start(cells: Sequence[str]) -> bool:
    return "-DOCSTART-" in cells or cells[0] == "-docstart-"


def note_title(rows: Sequence[Row], reading: Reading) -> None:
    for line, cells in rows:
        message = f"{quote(' '.join(cells).strip())} stands above the header, and was taken for a title."
        reading.note("title", reading.place(line), message)


def _split_header(rows: Sequence[Row], reading: Reading) -> tuple[list[str], Sequence[Row]]:
    """Leave out the header, and a title above it."""
    above: list[Row] = []
    for index, (line, cells) in enumerate(rows):
        if not cells:
            continue
        if (found := METADATA.fullmatch(cells[0])) and found[3] == "global.columns":
            return found[4].split(), rows
        following = next((later for _, later in rows[index + 1 : index + TITLE_ROWS] if later), cells)
        is_alone = sum(map(bool, cells)) == 1
        could_be = not is_alone and (cells[0][:1] != "#" or len(cells) == len(following))
        if could_be and is_header(cells, reading) and not is_header(following, reading):
            note_title(above, reading)
            return cells, rows[index + 1 :]
        if len(above) == TITLE_ROWS or any(map(parse_tag, cells)):
            break
        above.append((line, cells))
    return [], rows


def _blocks(rows: Sequence[Row], layout: Layout) -> Iterator[_Block]:
    block = _Block()
    keys = [column for column in (layout.document, layout.sentence) if column is not None]
    current = dict.fromkeys(keys, "")
    for row in rows:
        cells = row[1]
        if not cells:
            if block.rows and layout.sentence is None:
                yield block
                block = _Block()
        elif is_document_start(cells):
            yield block
            block = _Block(starts_document=True)
        elif cells[0][:1] == "#" and _is_comment(cells, layout, bool(block.rows)):
            if found := METADATA.fullmatch(cells[0]):
                if found[1] == "newdoc":
                    yield block
                    block = _Block(starts_document=True, document_id=(found[2] or "").strip() or None)
                elif found[3] == "text":
                    block.text = found[4].strip()
        elif layout.word == 1 and _SUBWORD_INDEX.fullmatch(cells[0]) and _is_untagged(cells, layout):
            continue  # CoNLL-U's multiword tokens and empty nodes repeat or add to the words
        else:
            for column in keys:
                if column < len(cells) and cells[column] not in ("", current[column]):
                    current[column] = cells[column]
                    if block.rows:
                        yield block
                        block = _Block()
                    if column == layout.document:
                        block.starts_document, block.document_id = True, cells[column]
            block.rows.append(row)
    yield block


def _is_untagged(cells: Sequence[str], layout: Layout) -> bool:
    return len(cells) > 2 and not any(parse_tag(cells[column]) for column in layout.tags if column < len(cells))


def _is_comment(cells: Sequence[str], layout: Layout, within_sentence: bool) -> bool:
    """`#` also starts real words, so a comment is a line that could not be a word's."""
    if layout.word > 0:
        return layout.sentence != 0 and layout.document != 0
    tag = cells[layout.tags[0]] if layout.tags and layout.tags[0] < len(cells) else ""
    if parse_tag(tag) or (len(cells) == layout.width and (cells[0] != "#" or tag.isupper() or is_integer(tag))):
        return False
    return not within_sentence or cells[0].startswith("# ") or (cells[0] == "#" and len(cells) > layout.width)


def _sentence(block: _Block, layout: Layout, meanings: dict[int, dict[str, Tag | None]], reading: Reading) -> Sentence:
    needed = max([layout.word, *layout.tags[:1]]) + 1
    most = max([layout.width - 1, *layout.tags]) + 1
    ends_with_tags = not layout.has_header and (layout.width - 1 in layout.tags or layout.width == 2)
    for line, cells in block.rows:
        if len(cells) < needed or (len(cells) > most and ends_with_tags and any(cells[most:])):
            raise InputError(
                f"{reading.place(line)}: {quote(cells)} has {len(cells)} of the {layout.width} columns that other "
                "lines have. Give each word a line with its tag; if a word has a space, separate columns by tabs."
            )
    lines = [line for line, _ in block.rows]
    words = [cells[layout.word] for _, cells in block.rows]
    if "" in words:
        for line in (line for line, word in zip(lines, words, strict=True) if not word):
            reading.note("blank_word", reading.place(line), "the word is blank, and was left out.")
    spans: list[Span] = []
    for column, meaning in meanings.items():
        is_optional = column != layout.tags[0]
        tags = []
        for line, cells in block.rows:
            value = cells[column] if column < len(cells) else ""
            tag = meaning[value] if value else OUTSIDE if is_optional else None
            if tag is None and not (reading.texts_only and is_integer(value)):
                raise not_a_tag(value, reading.place(line), reading.options.tag_names)
            tags.append(tag or OUTSIDE)
        spans += reading.spans(tags, lines)
    return Sentence(words, spans, lines[0], block.text)
