"""Results as flat rows, one for each run and decoder, from which tables and plots are made."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spansieve.studies.results import Result


@dataclass(frozen=True)
class Row:
    choices: Mapping[str, Any]  # corpus, size, decoder and the settings that any run's plan gives
    scores: Mapping[str, Any]
    result: Result

    def name(self, keys: Iterable[str]) -> str:
        named = (
            str(value) if key in ("corpus", "model", "span", "decoder") else f"{key}={value}"
            for key in keys
            if (value := self.choices[key]) is not None
        )
        return ", ".join(named) or "defaults"


def rows_of(results: Sequence[Result]) -> list[Row]:
    planned = list(dict.fromkeys(["model", "decoder", *(name for result in results for name in result["settings"])]))
    rows = []
    for result in results:
        # A default that follows the data or the encoder is no choice, so it shows as None.
        settings = {name: result["settings"].get(name) for name in planned} | {
            "model": result["used_settings"]["model"]
        }
        for scores in result["scores"]:
            choices = {"corpus": result["corpus"], "size": result["size"], **settings, "decoder": scores["decoder"]}
            rows.append(Row(choices, scores, result))
    return rows


def varying(rows: Sequence[Row], *without: str) -> list[str]:
    """The choices that tell the rows apart. Seeds are always averaged."""
    corpora = {row.choices["corpus"] for row in rows}

    def varies(key: str) -> bool:  # a setting that only follows the corpus adds nothing to the corpus's name
        pairs = {(row.choices["corpus"], row.choices[key]) for row in rows}
        return key == "model" or len(pairs) > (1 if key == "corpus" else len(corpora))

    return [key for key in rows[0].choices if key not in ("seed", *without) and varies(key)]


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.name(keys)].append(row)
    return groups


def once_per_run(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.scores is row.result["scores"][0]]
