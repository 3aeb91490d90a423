"""Giving text that is all in one case the capitals that a cased model relies on."""

from collections.abc import Sequence

import regex

from spansieve.core.document import Document
from spansieve.text.abbreviations import OPENERS
from spansieve.text.pieces import PieceTokenizer

_RARE = 0.1  # of the training text; with more of it in one case, a model learns to read that as it is
_HEADING_WORDS = 7  # so few words are often in capitals on purpose, and models have learnt to read those
_LETTERS = regex.compile(r"(?<![\p{L}\p{M}\p{N}])(?<!\p{L}{2}['’]|^['’])\p{L}[\p{L}\p{M}]*+")
_INITIALS = regex.compile(r"(?:\p{L}\.){2,}")


def lacks_case(text: str, tokenizer: PieceTokenizer) -> bool:
    """Whether a whole document is in one case, and the encoder can tell. A headline in ordinary text is not."""
    return tokenizer.is_cased and (text.islower() or text.isupper())


def case_of(words: Sequence[str]) -> str | None:
    """Whether words of one case are in "lower" case or "capitals". None if too few of them have a case at all."""
    lettered = [word for word in words if word[0].isalpha()]
    lower, capitals = sum(map(str.islower, lettered)), sum(map(str.isupper, lettered))
    if 2 * max(lower, capitals) <= len(lettered):
        return None
    return "lower" if lower else "capitals"


def choose_recase(documents: Sequence[Document]) -> str:
    """Which text to recase for a model that learns from these documents: only what they do not teach it to read."""
    one_case = sum(len(each.text) for each in documents if each.text.islower() or each.text.isupper())
    if one_case > _RARE * sum(len(document.text) for document in documents):
        return "none"
    names = [entity.text for document in documents for entity in document.entities]
    return "both" if 2 * sum(not name.islower() for name in names) > len(names) else "capitals"


def recased(words: Sequence[str], tokenizer: PieceTokenizer, names_have_capitals: bool) -> Sequence[str]:
    """The words as they would most likely be written. Of a few words in capitals, only the names are changed."""
    usual = _usual_forms(words, tokenizer, names_have_capitals)
    lettered = [word for word in words if word[0].isalpha()]
    if len(lettered) > _HEADING_WORDS or not "".join(lettered).isupper() or not names_have_capitals:
        return usual
    common = {word for word in usual if word.islower()}
    # One word may be an acronym, and names with only a link between them, as in LEEDS AT HULL, are a heading.
    if len(lettered) == 1 or (common and all(word.capitalize() in OPENERS for word in common)):
        return words
    return [word if form in common else form for word, form in zip(words, usual, strict=True)]


def _usual_forms(words: Sequence[str], tokenizer: PieceTokenizer, names_have_capitals: bool) -> list[str]:
    """Each word in the casing that the encoder's vocabulary knows best. One that it lacks is taken for a name."""

    def usual(found: regex.Match[str]) -> str:
        lower = found[0].lower()
        forms = [lower, lower.capitalize(), lower.upper()]
        pieces = dict(zip(forms, tokenizer.split(forms), strict=True))
        # Vocabularies list their pieces from the most frequent down.
        best = min(pieces, key=lambda form: (len(pieces[form]), pieces[form]))
        return best if len(pieces[best]) == 1 else forms[names_have_capitals]

    form_of = {
        word: word.upper() if _INITIALS.fullmatch(word) else _LETTERS.sub(usual, word.lower()) for word in set(words)
    }
    return [form_of[word] for word in words]
