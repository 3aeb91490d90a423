"""Publishing a model on the Hugging Face Hub."""

import logging
from pathlib import Path

from spansieve.core.errors import InputError, SpansieveError, quote
from spansieve.core.files import Location
from spansieve.storage import export_folder, model_folder
from spansieve.storage.config import CONFIG
from spansieve.storage.hub import HUB_NAME, Source, name_of
from spansieve.storage.sources import is_export, model_files

logger = logging.getLogger(__name__)


def push_to_hub(model: Location, name: str, *, private: bool = True, token: str | None = None) -> str:
    """Upload a model folder or an export, with its model card, as one commit. Returns the commit, for `revision`.

    A repository that does not exist is created, private unless you say otherwise. One that exists keeps its visibility.
    """
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    path = Path(name_of(model)).expanduser()
    if not (path / CONFIG).is_file():
        raise InputError(f"{path} has no {CONFIG}. Give a folder that spansieve trained or exported.")
    if not HUB_NAME.fullmatch(name):
        raise InputError(f"{quote(name)} is no name on the Hub. Give one such as 'you/your-model'.")
    source = Source(str(path))
    read = export_folder.read_export if is_export(source) else model_folder.read_model
    read(source.folder((CONFIG,)))  # a damaged model is not published
    files, hub = model_files(source), HfApi(token=token)
    try:
        name = hub.create_repo(name, private=private, exist_ok=True).repo_id
        # Files left from a model of the other kind would be loaded in place of this one.
        stale = {*model_folder.FILES, *export_folder.FILES}.intersection(hub.list_repo_files(name)) - {
            file.name for file in files
        }
        changes: list[CommitOperationAdd | CommitOperationDelete] = [CommitOperationAdd(f.name, f) for f in files]
        changes += map(CommitOperationDelete, sorted(stale))
        commit: str = hub.create_commit(name, changes, commit_message="Upload a spansieve model").oid
    except Exception as error:  # the client and its HTTP library each have errors of their own
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise SpansieveError(
            f"Cannot upload to {quote(name)}: {cause}. Check the name and your connection, and run `hf auth login`."
        ) from error
    if stale:
        logger.warning(
            f"This commit removes the earlier model's {', '.join(sorted(stale))}. Older revisions keep them."
        )
    return commit
