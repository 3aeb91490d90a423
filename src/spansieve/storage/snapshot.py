"""One commit of a repository on the Hugging Face Hub, and its files in the cache that the Hub's clients share."""

import logging
import re
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from spansieve.core.errors import quote
from spansieve.core.files import replacing
from spansieve.storage.config import CONFIG
from spansieve.storage.file_names import CHECKPOINT_CONFIG, is_whole, weights_last
from spansieve.storage.hub_errors import explain, status_of

logger = logging.getLogger(__name__)

T = TypeVar("T")

_COMMIT = re.compile(r"[0-9a-f]{40}")
_SECONDS_IF_CACHED = 3  # how long an update is worth waiting for


class Snapshot:
    """Resolves the revision once, so that all files come from one commit, and a cached model costs one request.

    The client's `resolve_revision` would wait for ever on a silent network, and would point the cache at a commit
    before any of its files had come.
    """

    def __init__(self, name: str, revision: str | None, role: str) -> None:
        from huggingface_hub import constants, file_download

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        self._name, self._revision = name, revision or "main"
        at = "" if revision is None else f" at revision {quote(revision)}"
        self._refusal = (
            f"The {role} {quote(name)} is not a folder, and could not be fetched from the Hugging Face Hub{at}"
        )
        with self._explaining():
            repository = file_download.repo_folder_name(repo_id=name, repo_type="model")
            self._cache = Path(constants.HF_HUB_CACHE).expanduser() / repository
            self._ref = self._cache / "refs" / self._revision
            self._commit, self._names = self._resolve()
            self._address = self._commit if self._names is not None or self._serves_commits() else self._revision

    def has(self, file: str) -> bool:
        return self.find(file) is not None if self._names is None else file in self._names

    def find(self, file: str) -> Path | None:
        """One file, downloaded unless it is cached; None if the commit has no such file."""
        from huggingface_hub import hf_hub_download

        if self._names is not None and file not in self._names:
            return None
        with self._explaining(file):
            try:
                return Path(hf_hub_download(self._name, file, revision=self._address))
            except Exception as error:
                if self._names is None and status_of(error) == 404:
                    return None
                raise

    def folder(self, files: Collection[str]) -> Path:
        """Fetch a whole model. Only then does it become the copy that is used when the Hub is away."""
        for file in weights_last(files):
            self.find(file)
        with suppress(OSError):  # the cache may be read-only
            if self._cached_commit() != self._commit:
                self._ref.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._ref) as partial:
                    partial.write_text(self._commit, encoding="utf-8")
        return self._cache / "snapshots" / self._commit

    def _resolve(self) -> tuple[str, Collection[str] | None]:
        """The commit and, unless a mirror withholds them, its files' names."""
        from huggingface_hub import constants, errors

        commit = self._cached_commit()
        cached = {path.name for path in (self._cache / "snapshots" / commit).glob("*") if path.is_file()}
        if not commit or not is_whole(cached):
            return self._ask(constants.HF_HUB_ETAG_TIMEOUT)
        if commit == self._revision or constants.HF_HUB_OFFLINE:
            return commit, cached
        try:
            newest, names = _within(_SECONDS_IF_CACHED, self._ask)
        except errors.RevisionNotFoundError:
            raise
        except Exception as error:  # the client and its HTTP library each have errors of their own
            logger.warning(f"Using the cached copy of {quote(self._name)}, since {explain(error).cause}.")
            return commit, cached
        return newest, cached if names is None and newest == commit else names

    def _cached_commit(self) -> str:
        if _COMMIT.fullmatch(self._revision):
            return self._revision
        return self._ref.read_text(encoding="utf-8").strip() if self._ref.is_file() else ""

    def _ask(self, seconds: float) -> tuple[str, Collection[str] | None]:
        from huggingface_hub import HfApi, errors

        try:
            info = HfApi().model_info(self._name, revision=self._revision, timeout=seconds)
        except errors.HfHubHTTPError as error:
            if isinstance(error, errors.RepositoryNotFoundError) or status_of(error) not in (403, 404, 405, 501):
                raise
            return self._ask_mirror(self._revision, seconds), None
        return _checked(info.sha), [file.rfilename for file in info.siblings] if info.siblings else None

    def _ask_mirror(self, revision: str, seconds: float) -> str:
        """Some mirrors serve files and nothing else. Each file's headers name its commit."""
        from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

        def commit_of(file: str) -> str:
            url = hf_hub_url(self._name, file, revision=revision)
            return _checked(get_hf_file_metadata(url, timeout=seconds).commit_hash)

        try:
            return commit_of(CHECKPOINT_CONFIG)
        except errors.HfHubHTTPError:
            return commit_of(CONFIG)

    def _serves_commits(self) -> bool:
        """A mirror may know its files only by their branch."""
        from huggingface_hub import constants, errors

        try:
            return self._ask_mirror(self._commit, constants.HF_HUB_ETAG_TIMEOUT) == self._commit
        except errors.HfHubHTTPError as error:
            if status_of(error) != 404:
                raise
            return False

    @contextmanager
    def _explaining(self, file: str | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the client and its HTTP library each have errors of their own
            cause, remedy, kind = explain(error, file)
            raise kind(f"{self._refusal}: {cause}. {remedy}") from error


def _checked(commit: str | None) -> str:
    if commit is None or not _COMMIT.fullmatch(commit):
        raise ValueError("something else answered in its place")
    return commit


def _within(seconds: float, ask: Callable[[float], T]) -> T:
    """Keep to a deadline, which the HTTP library's timeouts do not: they leave out the look-up of the host's name."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(ask(seconds))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # an executor's thread would hold up the process's exit
    return answer.result(seconds)
