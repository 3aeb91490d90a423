"""Numbered tags for the heads that work word by word."""

from dataclasses import dataclass

# An imported tagger's scheme. Its tags are BIO's, and its scores are rewritten to BIO where they turn out to be IOB1.
BIO_OR_IOB1 = "BIO or IOB1"

_PREFIXES = {"BIO": "BI", BIO_OR_IOB1: "BI", "BIOES": "BIES"}
TAGSET_SCHEMES = tuple(_PREFIXES)
# For each set of prefixes: an entity's only, first, middle and last word, as places among its label's tags.
_PLACES = {"BI": (0, 0, 1, 1), "BIES": (3, 0, 1, 2)}


@dataclass(frozen=True)
class TagSet:
    """Tag 0 is O. Each label's tags follow in the scheme's order, so a new label only adds tags at the end."""

    scheme: str
    label_count: int  # without null

    @property
    def prefixes(self) -> str:
        return _PREFIXES[self.scheme]

    @property
    def size(self) -> int:
        return 1 + len(self.prefixes) * self.label_count

    @property
    def labels(self) -> list[int]:
        """Each tag's label."""
        return [0] + [label for label in range(1, self.label_count + 1) for _ in self.prefixes]

    def roles(self, label: int) -> tuple[int, ...]:
        """The tags of an entity's only, first, middle and last word. For null they are all O."""
        return tuple(1 + (label - 1) * len(self.prefixes) + place if label else 0 for place in _PLACES[self.prefixes])

    def tags(self, label: int, width: int) -> list[int]:
        only, first, middle, last = self.roles(label)
        return [only] if width == 1 else [first, *[middle] * (width - 2), last]

    def openers(self) -> list[bool]:
        """Which tags may come first in a sentence, or after a finished entity."""
        return self._in_roles(0, 1)

    def closers(self) -> list[bool]:
        """Which tags may come last in a sentence, or before a new entity."""
        return self._in_roles(0, 3)

    def legal(self) -> list[list[bool]]:
        """`legal[a][b]`: whether tag b may follow tag a."""
        openers = self.openers()
        legal = [[closes and opens for opens in openers] for closes in self.closers()]
        for label in range(1, self.label_count + 1):
            _, first, middle, last = self.roles(label)
            for tag in (first, middle):
                legal[tag][middle] = legal[tag][last] = True
        return legal

    def _in_roles(self, *roles: int) -> list[bool]:
        tags = {self.roles(label)[role] for label in range(self.label_count + 1) for role in roles}
        return [tag in tags for tag in range(self.size)]
