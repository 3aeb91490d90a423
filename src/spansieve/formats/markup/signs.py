"""Signs of annotation in a text that no reader took, so that it is not mistaken for plain text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spansieve.core.errors import quote
from spansieve.formats.markup.brackets import find_brackets, is_evident
from spansieve.formats.markup.elements import survey, tokens

REWRITE = 'write the data as JSON Lines, such as {"text": "Ada left.", "entities": [[0, 3, "PER"]]}'

_SAMPLE = 1_000_000
_FEWEST = 3
_LABEL = r"(?:[BIESLU]-)?(?:PER|PERS|PERSON|ORG|ORGANI[SZ]ATION|LOC|LOCATION|GPE|MISC)"
# Labels that hang on a word or a bracket: Oslo/LOC, [[Oslo|LOC]], {LOC:Oslo}, (LOC Oslo).
_JOINED = re.compile(rf"(?<=[^\sA-Z])[/|_\\#]{_LABEL}\b(?![/_])|[{{(<]{_LABEL}[:| ](?=\S)|(?<=\S)/[BI]-\w+")
_HEADING = re.compile(r"\s*(?:#FORMAT=WebAnno|#begin document|#id=\d+\s+#text=).*")
_OFFSET_ATTRIBUTES = {"charoffset", "startnode", "spans", "offset", "begin", "start"}
_OFFSET_ROW = re.compile(r"(?:^|[\t|,])\d++[\t|, ]\d++[\t|,].*?[A-Za-z]")


class Signs(NamedTuple):
    line: int
    seen: str
    remedy: str


def signs_of_annotation(text: str) -> Signs | None:
    """The marks that a text seems to have. A few brackets or tags, as prose has them, are not enough."""
    text = text[:_SAMPLE]
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if found := _HEADING.match(text):
        return Signs(1, f"the heading {quote(found[0].strip())}", f"export it as WebAnno TSV 3 or CoNLL, or {REWRITE}")
    for signs in (_elements(text, len(lines)), _brackets(lines), _other_marks(lines)):
        if first := next(signs, None):
            return first
    return None


def _elements(text: str, lines: int) -> Iterator[Signs]:
    if "<" not in text:
        return
    found = survey(text)
    opened = [token for token in tokens(text) if token.kind in ("open", "empty")]
    entities, evident = found.entities(), found.evident_entities()
    inline = [token for token in opened if token.name in entities]
    is_xml = text.lstrip().startswith("<") and not {"html", "body"} & found.first.keys()
    is_repeated = len({token.name for token in inline}) < len(inline) or all(t.value.isupper() for t in inline)
    is_dense = len(inline) > 1 and is_repeated and 2 * len(inline) >= lines and "html" not in found.first
    if inline and (is_xml or is_dense or sum(token.name in evident for token in inline) >= _FEWEST):
        names = list(dict.fromkeys(f"<{token.value}>" for token in inline))
        yield Signs(inline[0].line, f"the elements {quote(names)}", "give --format xml")
    placed = [token for token in opened if any(token.attributes.get(a, "")[:1].isdigit() for a in _OFFSET_ATTRIBUTES)]
    if placed and is_xml:
        names = list(dict.fromkeys(f"<{token.value}>" for token in placed))
        seen = f"the elements {quote(names)}, with offsets apart from the text, as in BioC XML, GATE or UIMA XMI"
        yield Signs(placed[0].line, seen, f"export it as BioC JSON, WebAnno TSV 3 or brat, or {REWRITE}")


def _brackets(lines: Sequence[tuple[int, str]]) -> Iterator[Signs]:
    pairs = [(number, pair) for number, line in lines if "[" in line or "<" in line for pair in find_brackets(line)]
    labels = Counter(pair.label() for _, pair in pairs)
    is_dense = 2 * len({number for number, _ in pairs}) >= len(lines) and len(labels) < len(pairs) >= _FEWEST
    if is_dense or sum(is_evident(pair) for _, pair in pairs) >= _FEWEST:
        seen = f"marks such as {quote([pair.spelling() for _, pair in pairs[:2]])}"
        yield Signs(pairs[0][0], seen, "give --format brackets")


def _other_marks(lines: Sequence[tuple[int, str]]) -> Iterator[Signs]:
    joined = [(number, line, found) for number, line in lines for found in _JOINED.finditer(line)]
    if len(joined) > 1 and 5 * len(joined) >= len(lines):
        number, line, found = joined[0]
        yield Signs(number, f"marks such as {quote(line[max(found.start() - 15, 0) : found.end() + 15])}", REWRITE)
    rows = [(number, line) for number, line in lines if "\t" in line and _OFFSET_ROW.search(line[:300])]
    if len(rows) >= _FEWEST and 2 * len(rows) >= len(lines) and _are_ranges([line for _, line in rows]):
        yield Signs(rows[0][0], f"rows with offsets, such as {quote(rows[0][1])}", REWRITE)


def _are_ranges(rows: Sequence[str]) -> bool:
    """Whether each row has a word as long as the distance between two of its numbers."""

    def quotes_its_range(row: str) -> bool:
        cells = row.rstrip("\r").split("\t")[:12]
        numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
        return any(end - start == len(cell) for start in numbers for end in numbers for cell in cells if cell)

    return all(map(quotes_its_range, rows[:20]))
