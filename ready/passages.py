"""The text that the teacher labels: passages of the corpora that may go into shipped weights.

The same corpora always give the same passages in the same order, so the teacher's labels are stored without text.
"""

import json
import lzma
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

_CLOSES = re.compile(r"""[.,;:!?%)\]}…]+|''|”|n['’]t|['’](?:s|m|d|re|ve|ll)?""", re.IGNORECASE)
_OPENS = re.compile(r"[(\[{$£€#@“‘]|``")
_QUOTES = {"``": '"', "''": '"'}
_PASSAGE_WORDS = 70  # most such passages fit in one of the teacher's windows, which overlap and so cost more
_PARAGRAPH_WORDS = range(8, 200)
_WHOLE_PARTS = 3  # of Wikipedia's eight; the others give only paragraphs with signs of rare labels
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
# Signs of the labels that Wikipedia's openings seldom have: money, times, percentages, laws, events and the like.
_RARE = re.compile(
    r"[$£€%]|\b(?:percent|per cent|dollars|euros|[ap]\.m|[ap]m|o'clock|hours|minutes|morning|evening|tonnes|Act|"
    r"Treaty|Amendment|Hurricane|Airport|Bridge|Inc|Ltd|Corp|said|told|announced|spoken|speak|manufactured)\b"
)


class Passage(NamedTuple):
    text: str
    words: Sequence[tuple[int, int]] = ()  # the corpus's own, where it has them
    tags: Sequence[str] = ()  # and its label for each


def typed(words: Sequence[str], tags: Sequence[str]) -> Passage:
    """Words spaced as a person would type them."""
    text, ranges, is_quoting, is_attached = "", [], False, True
    for word in (_QUOTES.get(word, word) for word in words):
        is_quoting ^= word == '"'
        closes = not is_quoting if word == '"' else bool(_CLOSES.fullmatch(word))
        text += "" if is_attached or closes else " "
        ranges.append((len(text), len(text) + len(word)))
        text += word
        is_attached = is_quoting if word == '"' else bool(_OPENS.fullmatch(word))
    return Passage(text, ranges, tags)


def _columns(paths: Sequence[Path], joins_sentences: bool) -> Iterator[Passage]:
    for path in paths:
        held: list[list[str]] = []
        for block in [*re.split(r"\n[ \t]*\n", path.read_text(encoding="utf-8")), "-DOCSTART- O"]:
            rows = [cells for line in block.split("\n") if len(cells := line.split()) > 1]
            opens_document = bool(rows) and rows[0][0] == "-DOCSTART-"
            if held and (opens_document or not joins_sentences or len(held) + len(rows) > _PASSAGE_WORDS):
                yield typed([row[0] for row in held], [row[-1] for row in held])
                held = []
            held += rows[opens_document:]


def _commands(path: Path) -> Iterator[Passage]:
    for line in path.read_text(encoding="utf-8").splitlines():
        yield Passage(json.loads(line)["text"].strip())


def paragraphs(path: Path) -> Iterator[str]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            yield from filter(None, map(str.strip, json.loads(line)["text"].split("\n")))


def _wikipedia(paths: Sequence[Path], is_rare: bool) -> Iterator[Passage]:
    texts = (text for path in paths for text in paragraphs(path) if text.count(" ") in _PARAGRAPH_WORDS)
    return (Passage(text) for text in texts if bool(_RARE.search(text)) == is_rare)


def with_many_names(corpora: Path) -> Iterator[Passage]:
    """Yield paragraphs that are not among the teacher's. First sentences are all much alike, so each has more."""
    paths = sorted(corpora.glob("wikipedia/part-*.jsonl.xz"))[_WHOLE_PARTS:]
    for passage in _wikipedia(paths, is_rare=False):
        if len(_NAME.findall(passage.text)) * 10 >= passage.text.count(" ") and ". " in passage.text:
            yield passage


def sources(corpora: Path) -> dict[str, Iterator[Passage]]:
    """Each source's passages, lazily. Text that is least like Wikipedia comes first."""
    wikipedia = sorted(corpora.glob("wikipedia/part-*.jsonl.xz"))
    return {
        "wnut17": _columns([corpora / "wnut17/train.txt"], joins_sentences=False),
        "broad_twitter": _columns(sorted(corpora.glob("broad_twitter/?.txt")), joins_sentences=False),
        "sec_filings": _columns(sorted(corpora.glob("sec_filings/*.txt")), joins_sentences=True),
        "snips": _commands(corpora / "snips/train.jsonl"),
        "wikigold": _columns([corpora / "wikigold/all.txt"], joins_sentences=True),
        "redocred": _columns([corpora / "redocred/all.txt"], joins_sentences=True),
        "fewnerd_inter": _columns(sorted(corpora.glob("fewnerd_inter/part_*.txt")), joins_sentences=False),
        "bionlp13cg": _columns([corpora / "bionlp13cg/train.txt"], joins_sentences=True),
        "wikipedia_rare": _wikipedia(wikipedia, is_rare=True),
        "wikipedia": _wikipedia(wikipedia[:_WHOLE_PARTS], is_rare=False),
    }
