"""spaCy 2's training JSON: paragraphs of sentences of tokens, with BILUO tags."""

from collections.abc import Iterator

from spansieve.core.document import Document
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.sentences import Sentence, make_document
from spansieve.formats.common.tag_values import spans_of_tags
from spansieve.formats.records.fields import Record, as_records, as_text


def has_paragraphs(record: Record, context: ReadContext) -> bool:
    return "paragraphs" in record and "text" not in record


def read_paragraphs(record: Record, line: int, context: ReadContext) -> Iterator[Document]:
    """Read each paragraph as a document, as spaCy does."""
    place = context.place(line)
    for paragraph in as_records(record["paragraphs"], "'paragraphs'", place):
        sentences = []
        for sentence in as_records(paragraph.get("sentences"), "'sentences'", place):
            tokens = as_records(sentence.get("tokens"), "'tokens'", place)
            words = [as_text(token.get("orth"), "a token's 'orth'", place) for token in tokens]
            tags = [token.get("ner", "-") for token in tokens]
            sentences.append(Sentence(words, spans_of_tags(tags, line, context, context.options.tag_names), line))
        raw = paragraph.get("raw")
        yield make_document(sentences, context, record.get("id"), raw=raw if isinstance(raw, str) else None)
