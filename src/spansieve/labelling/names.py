"""What a label's name says before anything has been labelled."""

from spansieve.models.type_vectors import plain_words

# The labels of the model `en`, under the names that people give them. The first name is the one in plain words.
_OF_READY_MODEL: dict[tuple[str, ...], tuple[str, ...]] = {
    ("PERSON",): ("person", "per", "pers", "people", "name", "person name"),
    ("ORG",): ("organisation", "org", "organization", "company"),
    ("GPE", "LOC", "FAC"): ("location", "loc", "place"),
    ("GPE",): ("country or city", "gpe", "country", "city"),
    ("FAC",): ("building", "fac", "facility"),
    ("NORP",): ("nationality", "norp"),
}
_OF_READY_MODEL |= {
    (name.upper().replace(" ", "_"),): (name,)
    for name in ("product", "event", "work of art", "law", "language", "date", "time", "percent", "money", "quantity")
}
_SHORT_FORMS = ("per", "pers", "org", "loc", "gpe", "fac", "norp")

# A starter finds entities of every kind. These names take those that are of none of the labels.
OTHER_TYPES = (
    *("person", "organisation", "location", "nationality", "date", "money", "product", "work of art", "event"),
    *("gene or gene product", "cell", "organism", "organ", "chemical", "disease", "medical procedure", "food"),
)


def in_plain_words(label: str) -> str:
    own = " ".join(plain_words(label))
    return next(names[0] for names in _OF_READY_MODEL.values() if own in names) if own in _SHORT_FORMS else own


def of_ready_model(labels: tuple[str, ...]) -> dict[str, str]:
    """Map each label of `en` that one of these means to that one. The narrower meaning wins."""
    meanings = [
        (theirs, label)
        for label in reversed(labels)
        for theirs, names in _OF_READY_MODEL.items()
        if " ".join(plain_words(label)) in names
    ]
    return {each: label for theirs, label in sorted(meanings, key=lambda pair: -len(pair[0])) for each in theirs}
