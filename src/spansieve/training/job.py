"""What a caller asks of a training run. It is checked before torch is imported, so that a mistake shows at once."""

import logging
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import chardet

from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote, suggest
from spansieve.core.files import Location
from spansieve.core.guard import check_output
from spansieve.formats.rules import read_rules
from spansieve.options.base import flag
from spansieve.options.models import DEFAULT_ENCODER_KIND, ENCODERS, MODELS, split_encoder
from spansieve.options.prediction import HardwareOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.rules import Rules
from spansieve.options.settings import split_settings, take_settings, warn_of_idle
from spansieve.options.spec import ModelOptions
from spansieve.options.training import MULTILINGUAL, Recipe, TrainOptions, process_count
from spansieve.privacy.words import FUNCTION_WORDS
from spansieve.storage import export_folder, model_folder
from spansieve.storage.config import CONFIG, read_config
from spansieve.storage.file_names import CHECKPOINT_CONFIG
from spansieve.storage.hub import Source
from spansieve.storage.sources import is_only_a_graph
from spansieve.storage.starter import find_starters
from spansieve.text.rules import Matcher
from spansieve.training.run_folder import RunFolder

logger = logging.getLogger(__name__)

_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 100, 400
_LEAST_ENGLISH = 0.08  # of the words: English function words of three letters or more. Prose has over twice that
_GROUPS = (ModelOptions, Recipe, TrainOptions, HardwareOptions, ReadOptions)
# With --init, the first of these are fixed by the old model's weights, and the others start from its values.
_FIXED_BY_INIT = (
    "encoder",
    "model",
    "span",
    "hidden_size",
    "word_evidence",
    "evidence",
    "nested",
    "global_loss",
    "span_selection",
    "word_shape",
)
_TAKEN_FROM_INIT = ("transitions", "free_null", "decoder", "context", "block", "null_weight")


@dataclass(frozen=True)
class TrainJob:
    model: ModelOptions
    recipe: Recipe  # like `model`, still with None where the data or the encoder decides
    options: TrainOptions
    hardware: HardwareOptions
    read_options: Mapping[str, Any]
    init: Path | None
    has_default_encoder: bool
    earlier: Mapping[str, Any] | None  # the record of the run that this one resumes

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.model) | asdict(self.recipe)

    @property
    def can_probe(self) -> bool:
        """Whether a probe is a model of the kind that is asked for."""
        has_evidence = self.model.word_evidence and "null_weight" in MODELS[self.model.model].settings
        return has_evidence and self.init is None and ENCODERS[split_encoder(self.recipe.encoder)[0]].is_pretrained

    @property
    def starts_from_ready_cnn(self) -> bool:
        """Whether the encoder of `en-fast` is its starter."""
        return (self.recipe.encoder, self.recipe.starter, self.init) == ("cnn", "auto", None) and not self.is_old()

    def is_old(self, up_to: int = 2) -> bool:
        """Say whether it resumes a run of that stored format, or of an earlier one."""
        return self.earlier is not None and self.earlier.get("rules", up_to + 1) <= up_to

    def record(self, data: str | None) -> dict[str, Any]:
        """Give what the run's folder keeps for `--resume`. `data` is the corpus's fingerprint, once it is known."""
        if data is not None and (rules := self.read_rules()):
            data += f" {rules.digest()}"
        return {**(self.earlier or {"settings": self.settings}), "data": data, "resolved": None}

    def read_rules(self) -> Rules | None:
        names = self.recipe.rules
        return None if names is None else read_rules(*([names] if isinstance(names, str) else names))

    def for_language(self, documents: Sequence[Document]) -> "TrainJob":
        """Give a default encoder's place to a multilingual one, if the text is not English."""
        if not self.has_default_encoder or is_english(documents):
            return self
        encoder = MULTILINGUAL[self.recipe.encoder]
        logger.warning(f"The text is not English, so the encoder is {encoder}. --encoder chooses another.")
        return replace(self, recipe=replace(self.recipe, encoder=encoder), has_default_encoder=False)

    def check(self) -> None:
        """Refuse an encoder, a starter or rules that cannot serve."""
        find_starters(self.recipe.starter)
        Matcher(self.read_rules() or ())  # it checks the regular expressions
        kind, name = split_encoder(self.recipe.encoder)
        needs_pretraining = {
            "--probe": self.recipe.probe,
            "--freeze-encoder": self.recipe.freeze_encoder,
            "--evidence boundaries": self.model.evidence == "boundaries",
            "--starter": self.recipe.starter not in ("auto", "none"),
        }
        for option, is_given in needs_pretraining.items():
            if is_given and self.init is None and not ENCODERS[kind].is_pretrained:
                raise InputError(f"{option} needs a pretrained encoder, and a {kind} starts untrained. Leave it out.")
        if self.recipe.probe and (not self.can_probe or self.model.evidence == "tags"):
            raise InputError(
                "A probe is a new filtered-semi-crf or local model with --evidence boundaries. "
                "Leave out --probe, or the options that ask for another model, such as --model and --init."
            )
        is_checkpoint = self.init is None and kind == DEFAULT_ENCODER_KIND
        if is_checkpoint and Source(name, role="encoder").find(CHECKPOINT_CONFIG) is None:
            raise InputError(
                f"The encoder {name} has no {CHECKPOINT_CONFIG}. If it is a spansieve model, give it as --init."
            )

    def protect_inputs(self, out: Path, written: Sequence[Path], data: Iterable[object], teacher: str = "") -> None:
        """Refuse a run that would write over its data, its configuration or a model that it starts from."""
        models = [self.init or split_encoder(self.recipe.encoder)[1], teacher]
        folders = [folder for model in models if model and (folder := Path(model).expanduser()).is_dir()]
        files = [path for folder in folders for path in folder.iterdir() if path.is_file()]
        check_output(out, [*data, self.recipe.rules, *files], also=written, outside=bool(teacher))


@contextmanager
def opened_job(
    folder: RunFolder, config: Location | None, keywords: Mapping[str, Any], **defaults: Any
) -> Iterator[TrainJob]:
    """Give a job whose folder no other run can write to during the block."""
    with folder.held():
        yield make_job(_read_toml(None if config is None else Path(config)) | _known(keywords, ""), folder, **defaults)


def make_job(keywords: Mapping[str, Any], folder: RunFolder | None = None, **defaults: Any) -> TrainJob:
    values, earlier = _known(keywords, ""), None
    options = TrainOptions(**TrainOptions.take(values))
    settings = given = take_settings(values)
    if folder is not None:
        folder.check_free(options)
        if options.resume and (earlier := folder.record()) is not None:
            remedy = "Leave it out, or start a new run."
            settings = _agreeing(given, earlier["settings"], f"the run in {folder.path}", remedy)
    init = _find_init(str(settings["init"]), folder) if settings.get("init") else None
    if init is not None:
        old = read_config(init).settings
        fixed, taken = (
            {name: old[name] for name in names if name in old} for names in (_FIXED_BY_INIT, _TAKEN_FROM_INIT)
        )
        settings = taken | _agreeing(settings, fixed, str(init), "Leave it out.")
    has_default_encoder = "encoder" not in settings
    settings = defaults | settings
    kind = ENCODERS[split_encoder(str(settings.get("encoder", "")))[0]]
    model, recipe = split_settings({**kind.defaults, **settings})
    hardware = HardwareOptions(**HardwareOptions.take(values))
    job = TrainJob(model, recipe, options, hardware, values, init, has_default_encoder, earlier)
    warn_of_idle(given, job.settings)
    return job


def is_english(documents: Sequence[Document]) -> bool:
    some = documents[:: len(documents) // _SAMPLED_TEXTS + 1]
    text = " ".join(document.text[: _SAMPLED_CHARACTERS * _SAMPLED_TEXTS // len(some)] for document in some)
    words = text.lower().split()
    # The library's guess goes by pairs of letters, and a few sentences full of names mislead it.
    if sum(word in FUNCTION_WORDS for word in words if len(word) > 2) >= _LEAST_ENGLISH * len(words):
        return True
    return chardet.detect(text.encode(errors="replace"))["language"] == "en"


def check_alone(work: str) -> None:
    if process_count() > 1:
        raise InputError(f"{work} runs in one process, and several would write over each other. Start just one.")


def _read_toml(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}. Give a TOML file with lines such as: epochs = 10") from error
    return _known({name.replace("-", "_"): value for name, value in values.items()}, f"{path}: ")


def _known(values: Mapping[str, Any], place: str) -> dict[str, Any]:
    names = [name for group in _GROUPS for name in group.names()]
    for name in values:
        if name not in names:
            raise InputError(f"{place}there is no training option {quote(name)}. {suggest(name, names)}")
    return {name: str(v) if isinstance(v, Path) else v for name, v in values.items() if v is not None}


def _agreeing(given: Mapping[str, Any], fixed: Mapping[str, Any], owner: str, remedy: str) -> dict[str, Any]:
    for name, value in given.items():
        if fixed.get(name, value) != value:
            had = "its default" if fixed[name] is None else quote(fixed[name])
            raise InputError(f"{flag(name)} is {quote(value)}, but {owner} has {had}. {remedy}")
    return {**given, **fixed}


def _find_init(name: str, folder: RunFolder | None) -> Path:
    source = Source(name)
    if is_only_a_graph(source):
        raise InputError(f"--init is {quote(name)}, which is an export. Give the model that it was made from.")
    if source.find(CONFIG) is None:
        raise InputError(f"--init is {quote(name)}, which is not a spansieve model. Give other models as --encoder.")
    path = source.folder({*model_folder.FILES, *export_folder.FILES})
    if folder is not None and path.resolve() == folder.path.resolve():
        raise InputError(f"--init and --out are both {name}. Resuming needs the old model, so choose another --out.")
    return path
