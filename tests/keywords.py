"""Write `options/keywords.py` from the options' declarations, since editors and mypy read only what stands in a file.

python -m tests.keywords
"""

from dataclasses import fields
from pathlib import Path

from spansieve.options import jobs, prediction, reading, redaction, spec, training
from spansieve.options.base import kind_of

PATH = Path(reading.__file__).with_name("keywords.py")
# For each name: the groups whose options it has, and the keywords that it inherits.
KEYWORDS = {
    "Read": ([reading.ReadOptions], []),
    "Hardware": ([prediction.HardwareOptions], []),
    "Predict": ([prediction.PredictOptions], []),
    "Mask": ([redaction.MaskOptions], []),
    "Evaluate": ([], ["Predict", "Read"]),
    "Suggest": ([], ["Hardware", "Predict", "Read"]),
    "Train": ([spec.ModelOptions, training.Recipe, training.TrainOptions], ["Hardware", "Read"]),
    "Pretrain": ([training.PretrainOptions], ["Hardware"]),
    "Export": ([jobs.ExportOptions], ["Read"]),
    "Corpus": ([jobs.CorpusOptions], ["Suggest"]),
    "Split": ([jobs.SplitOptions], ["Read"]),
    "Index": ([jobs.IndexOptions], ["Read"]),
    "Audit": ([jobs.FoldOptions], ["Hardware", "Read"]),
    "Label": ([jobs.LabelOptions], ["Hardware", "Read"]),
    "Redact": ([redaction.RedactOptions], ["Mask", "Hardware", "Read"]),
}
HEAD = '''"""The options as typed keywords. `python -m tests.keywords` writes this file from their declarations."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

Name = str | int | PathLike[str]
'''


def accepted(declared):
    """Give the types that `Options` takes for a field."""
    kind, facts = kind_of(declared), declared.metadata
    by_kind = {
        str: "str" if facts["choices"] else "Name",
        tuple: "Sequence[str]" if facts.get("is_ordered") else "Collection[str]",
        dict: "Mapping[str, str] | Sequence[str]",
    }
    return facts.get("takes") or by_kind.get(kind, kind.__name__)


def source():
    parts = [HEAD]
    for name, (groups, bases) in KEYWORDS.items():
        inherited = {each for base in bases for group in KEYWORDS[base][0] for each in group.names()}
        # Training takes None for any option that is to keep its default.
        lines = [
            f"    {each.name}: {accepted(each)}{' | None' if each.default is None or name == 'Train' else ''}\n"
            for group in groups
            for each in fields(group)
            if each.name not in inherited
        ]
        parents = ", ".join(f"{base}Keywords" for base in bases) or "TypedDict"
        parts.append(f"class {name}Keywords({parents}, total=False):\n" + "".join(lines or ["    pass\n"]))
    return "\n\n".join(parts)


if __name__ == "__main__":
    PATH.write_text(source())
