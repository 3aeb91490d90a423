"""Options of masking."""

from collections.abc import Iterable
from dataclasses import dataclass

from spansieve.core.errors import InputError, quote, suggest
from spansieve.options.base import Options, option, parsed_option
from spansieve.options.rules import RuleFiles, Rules, checked_rules

STYLES = ("label", "numbered", "blocks")
LEAST_MASK_THRESHOLD = 1e-5
MASK_THRESHOLD = 0.05


@dataclass(frozen=True, kw_only=True)
class MaskOptions(Options):
    labels: tuple[str, ...] | None = option(
        None,
        "Mask only these labels, separated by commas, and what --rules match. "
        "Default: all, and all identifiers; but not the dates and numbers of en and en-fast.",
    )
    identifiers: bool = option(True, "Mask e-mail addresses, phones, cards, codes, addresses and the like.")
    style: str | None = option(
        None, "[PER], [PER_1], or a block for each character. Default: label, or numbered with --key.", choices=STYLES
    )
    threshold: float | None = option(
        None,
        f"Mask the words that lie in such an entity with at least this probability. Default: {MASK_THRESHOLD}.",
        at_least=LEAST_MASK_THRESHOLD,
        at_most=1,
    )
    rules: RuleFiles | Rules | None = parsed_option(  # noqa: RUF009
        "Phrases and regular expressions to mask as well, or to leave. May be repeated.",
        checked_rules,
        "FILE",
        takes="Name | Iterable[Mapping[str, Any] | Name]",
    )
    consistent: bool | None = option(
        None, "Let a name's other mentions in its document vote on its label. Default: if that helped on dev."
    )

    def check_labels(self, labels: Iterable[str]) -> None:
        known = dict.fromkeys(labels)
        for label in self.labels or ():
            if label not in known:
                raise InputError(f"The model has no label {quote(label)}. {suggest(label, known)}")

    def style_with(self, has_key: bool) -> str:
        if has_key and self.style not in (None, "numbered"):
            raise InputError(f"--key gives numbered pseudonyms, which --style {self.style} has not. Leave one out.")
        return self.style or ("numbered" if has_key else "label")


@dataclass(frozen=True, kw_only=True)
class RedactOptions(MaskOptions):
    """Masking, with what concerns files and a dev set."""

    keep: tuple[str, ...] | None = option(None, "Columns, keys or mail headers to copy unmasked. May be repeated.")
    recall: float | None = option(
        None, "Choose the threshold on --dev, so that this share of names is wholly masked.", above=0, below=1
    )
