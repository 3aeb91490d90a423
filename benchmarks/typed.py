"""A tokenised corpus as a person would have typed it. As a command, it prints the text alone, a sentence a line.

python -m benchmarks.typed CONLL_FILE
"""

import sys
from collections.abc import Iterator

import spansieve
from spansieve import Document, Entity

NO_SPACE_BEFORE = (",", ".", "'s")


def typed_sentences(path: str) -> Iterator[Document]:
    """Each sentence as a raw text of its own. `extra["words"]` is how many words the corpus gives it."""
    for document in spansieve.read(path):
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


if __name__ == "__main__":
    for sentence in typed_sentences(sys.argv[1]):
        print(sentence.text)
