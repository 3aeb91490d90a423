"""Rebuild the list of ordinary English words, by which `redact` judges a word where a vocabulary has no capitals.

python -m ready.words ../shared/corpora
"""

import re
import sys
from collections import Counter
from pathlib import Path

from ready.passages import paragraphs, sources
from spansieve.privacy.words import WORD_LIST

_WITHIN_A_SENTENCE = re.compile(r"(?<=[\w,] )[A-Za-z][a-z]+\b")
_LEAST_COUNT, _LEAST_SHARE = 12, 0.04  # in lower case
_OTHER_SOURCES = ("sec_filings", "snips", "bionlp13cg", "wnut17")
_OTHERS_WEIGHT = 3  # they are small, and have the words that an encyclopedia lacks


def main(corpora: Path) -> None:
    counts: Counter[str] = Counter()
    for path in corpora.glob("wikipedia/part-*.jsonl.xz"):
        for text in paragraphs(path):
            counts.update(_WITHIN_A_SENTENCE.findall(text))
    others = sources(corpora)
    for passage in (passage for name in _OTHER_SOURCES for passage in others[name]):
        counts.update(_WITHIN_A_SENTENCE.findall(passage.text) * _OTHERS_WEIGHT)
    lower = sorted(word for word, count in counts.items() if word.islower() and count >= _LEAST_COUNT)
    shares = {word: counts[word] / (counts[word] + counts[word.title()]) for word in lower}
    words = [word if share > 0.5 else word.title() for word, share in shares.items() if share >= _LEAST_SHARE]
    WORD_LIST.write_text("\n".join(words) + "\n", encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
