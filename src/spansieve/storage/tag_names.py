"""What the names of a tagger's outputs mean."""

import re
from collections import Counter
from collections.abc import Sequence

from spansieve.core.tags import OUTSIDE, Tag, split_tag

_UNTYPED = "ENTITY"
# Outputs for padding, special pieces and the later pieces of a word, and those that were never given a name.
_NO_WORDS_TAG = re.compile(r"\[.*\]|<.*>|X|PAD|IGN(ORE)?|LABEL_\d+|[-_]?|-100")


def read_tag_names(names: Sequence[str]) -> list[Tag | None]:
    """The tag of each output, or None for one that tags no word.

    A name may be `B-PER`, `PER-B`, `B` alone, or a bare label, which counts as `I-`. The names are read together,
    since `E-MAIL` or `VITAMIN-B` alone could be either a tag or a label.
    """
    outside = {"O", "o"}.intersection(names) or {"0"}
    used = [name for name in names if name not in outside and not _NO_WORDS_TAG.fullmatch(name)]
    spellings = (split_tag, _suffixed, _untyped)
    readings = ({name: tag for name in used if (tag := read(name))} for read in spellings)
    tags = _without_lookalikes(max(readings, key=len), len(used))
    meanings = {name: tags.get(name, ("I", name)) for name in used} | dict.fromkeys(outside, OUTSIDE)
    return [meanings.get(name) for name in names]


def _suffixed(name: str) -> Tag | None:
    return split_tag(name[-1] + name[-2:-1] + name[:-2])


def _untyped(name: str) -> Tag | None:
    return split_tag(f"{name}-{_UNTYPED}") if len(name) == 1 else None


def _without_lookalikes(tags: dict[str, Tag], name_count: int) -> dict[str, Tag]:
    """Leave out the bare labels that only look like tags."""
    sizes = Counter(label for _, label in tags.values())
    if 2 * len(tags) < name_count and all(size == 1 for size in sizes.values()):
        return {}
    return {name: (prefix, label) for name, (prefix, label) in tags.items() if prefix != "E" or sizes[label] > 1}
