"""A tokenised corpus as a person would have typed it. As a command, it prints the text alone, a sentence a line.

python -m benchmarks.typed CONLL_FILE
"""

import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence

import spansieve
from spansieve import Document, Entity

NO_SPACE_BEFORE = (",", ".", "'s")


def typed_sentences(path: str) -> Iterator[Document]:
    """Each sentence as a raw text of its own. `extra["words"]` is how many words the corpus gives it."""
    for document in spansieve.read(path):
        yield from sentences_of(document)


def sentences_of(document: Document) -> Iterator[Document]:
    for first, last in document.sentences or ():
        text, starts, ends = "", {}, {}
        for start, end in document.words or ():
            if first <= start < last:
                word = document.text[start:end]
                text += " " if text and word not in NO_SPACE_BEFORE else ""
                starts[start] = len(text)
                text += word
                ends[end] = len(text)
        spans = [(starts[e.start], ends[e.end], e.label) for e in document.entities if e.start in starts]
        entities = [Entity(start, end, text[start:end], label) for start, end, label in spans]
        yield Document(text, entities, extra={"words": len(starts)})


def joined(sentences: Sequence[Document], separator: str) -> Document:
    text, entities = "", []
    for sentence in sentences:
        text += separator if text else ""
        entities += [Entity(e.start + len(text), e.end + len(text), e.text, e.label) for e in sentence.entities]
        text += sentence.text
    return Document(text, entities)


def retyped(document: Document, change: Callable[[str], str]) -> Document:
    """The document with its text changed, in a way that moves no character."""
    text = change(document.text)
    if len(text) != len(document.text):
        raise ValueError(f"The change moved characters in {document.text!r}.")
    return Document(text, [Entity(e.start, e.end, text[e.start : e.end], e.label) for e in document.entities])


def wrapped(text: str, columns: int) -> str:
    """Each line wrapped at spaces."""
    lines = text.split("\n")
    return "\n".join(textwrap.fill(line, columns, break_long_words=False, break_on_hyphens=False) for line in lines)


if __name__ == "__main__":
    for sentence in typed_sentences(sys.argv[1]):
        print(sentence.text)
