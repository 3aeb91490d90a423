"""A word's shape: its letter case, which an uncased tokenizer throws away."""

SHAPE_COUNT = 7  # with 0, which stands for no word


def shape_of(word: str) -> int:
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    if word.lower() != word:  # McDonald, mRNA
        return 4
    return 5 if word[0].isalnum() else 6
