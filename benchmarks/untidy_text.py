"""What a model loses when typed text is wrapped, or all in one case.

python -m benchmarks.untidy_text CONLL_FILE [--model NAME] [--every N] [--units NAME ...] [--forms NAME ...]
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import spansieve
from benchmarks.typed import joined, retyped, sentences_of, wrapped
from spansieve import Document

# What is given as one text, made from the sentences of a document.
UNITS: dict[str, Callable[[Sequence[Document]], Sequence[Document]]] = {
    "sentences": lambda sentences: sentences,
    "lines": lambda sentences: [joined(sentences, "\n")],
    "paragraph": lambda sentences: [joined(sentences, " ")],
}
FORMS: dict[str, Callable[[str], str]] = {
    "written": str,
    "72": partial(wrapped, columns=72),
    "40": partial(wrapped, columns=40),
    "lower": str.lower,
    "capitals": str.upper,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", default="dslim/bert-base-NER")
    parser.add_argument("--every", type=int, default=1, help="take every Nth document")
    parser.add_argument("--units", nargs="+", choices=UNITS, default=list(UNITS))
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    documents = [list(sentences_of(each)) for each in spansieve.read(arguments.corpus)][:: arguments.every]
    model = spansieve.load(arguments.model, threads=arguments.threads)
    print("| Text | " + " | ".join(arguments.forms) + " |\n|---|" + "---|" * len(arguments.forms))
    for unit in arguments.units:
        texts = [text for sentences in documents for text in UNITS[unit](sentences)]
        print(f"| {unit} |", end="")
        for form in arguments.forms:
            result = model.evaluate([retyped(text, FORMS[form]) for text in texts])
            print(f" {100 * result.f1:.2f} |", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
