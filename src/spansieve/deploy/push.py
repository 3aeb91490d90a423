"""Publishing a model on the Hugging Face Hub."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spansieve.core.errors import InputError, SpansieveError, quote
from spansieve.core.files import Location
from spansieve.storage import export_folder, model_folder
from spansieve.storage.config import CONFIG
from spansieve.storage.file_names import CHECKPOINT_CONFIG
from spansieve.storage.hub import HUB_NAME, READY, Source, name_of
from spansieve.storage.sources import is_export, model_files
from spansieve.text.features.rules import RuleMatches

logger = logging.getLogger(__name__)


def push_to_hub(
    model: Location, name: str, *, private: bool = True, publish_rules: bool = False, token: str | None = None
) -> str:
    """Upload the folder `model` to the repository `name`, as one commit, and return the commit.

    A new repository is `private` unless you say otherwise, and one that exists keeps its visibility. A model that was
    trained with rules holds their text, and goes to a public repository only with `publish_rules`. `token` is the
    Hub's, by default from `hf auth login`. It refuses an unfinished run, and another library's repository.

        commit = spansieve.push_to_hub("shipping", "you/your-model")
    """
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    path = READY[str(model)] if Source(name_of(model)).is_ready else Path(name_of(model)).expanduser()
    if not (path / CONFIG).is_file():
        raise InputError(f"{path} has no {CONFIG}. Give a folder that spansieve trained or exported.")
    if not HUB_NAME.fullmatch(name):
        raise InputError(f"{quote(name)} is no name on the Hub. Give one such as 'you/your-model'.")
    if model_folder.is_unfinished(path):
        raise InputError(f"{path} is from a run that did not finish. Finish it with --resume, and push it then.")
    source = Source(str(path))
    read = export_folder.read_export if is_export(source) else model_folder.read_model
    config = read(source.folder((CONFIG,))).config  # a damaged model is not published
    must_be_private = not publish_rules and any(isinstance(each, RuleMatches) for each in config.features.values())
    if must_be_private and not private:
        raise _would_publish_rules(path, name)
    files, hub = model_files(source), HfApi(token=token)
    with _uploading(name):
        name = hub.create_repo(name, private=private, exist_ok=True).repo_id
        repository = hub.model_info(name)
    if must_be_private and not repository.private:
        raise _would_publish_rules(path, name)
    there = {file.rfilename for file in repository.siblings or ()}
    model_names = there & {*model_folder.FILES, *export_folder.FILES}
    if CONFIG not in there and (others := (there & {*model_names, CHECKPOINT_CONFIG}) - {model_folder.CARD}):
        raise InputError(
            f"{quote(name)} holds a model that is not spansieve's ({', '.join(sorted(others))}), "
            "which this one would replace. Give another repository."
        )
    # Files left from a model of the other kind would be loaded in place of this one.
    stale = model_names - {file.name for file in files}
    with _uploading(name):
        changes: list[CommitOperationAdd | CommitOperationDelete] = [CommitOperationAdd(f.name, f) for f in files]
        changes += map(CommitOperationDelete, sorted(stale))
        commit: str = hub.create_commit(name, changes, commit_message="Upload a spansieve model").oid
    if stale:
        logger.warning(
            f"This commit removes the earlier model's {', '.join(sorted(stale))}. Older revisions keep them."
        )
    return commit


def _would_publish_rules(path: Path, name: str) -> InputError:
    return InputError(
        f"{path} holds the rules that it was trained with, and anyone could read them in {quote(name)}. "
        "Push it to a private repository, or add --publish-rules."
    )


@contextmanager
def _uploading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client and its HTTP library each have errors of their own
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise SpansieveError(
            f"Cannot upload to {quote(name)}: {cause}. Check the name and your connection, and run `hf auth login`."
        ) from error
