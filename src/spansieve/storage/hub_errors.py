"""Saying why the Hugging Face Hub did not give a model, and what to do about it."""

from typing import NamedTuple

from spansieve.core.errors import InputError, SpansieveError

_LOG_IN = "log in with `hf auth login`"


class Failure(NamedTuple):
    cause: str
    remedy: str
    kind: type[SpansieveError] = InputError


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind one of the Hub client's errors, if the Hub answered at all."""
    return getattr(getattr(_unwrapped(error), "response", None), "status_code", None)


def explain(error: BaseException, file: str | None = None) -> Failure:
    """`file` is the one that was being downloaded, if any."""
    from huggingface_hub import errors

    status, error = status_of(error), _unwrapped(error)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return Failure("HF_HUB_OFFLINE is set, and the cache has no whole copy", "Unset it for one run.")
    if isinstance(error, errors.GatedRepoError):
        return Failure("its repository is gated", f"Ask for access on its page there, and {_LOG_IN}.")
    if isinstance(error, errors.RevisionNotFoundError):
        return Failure("there is no such branch, tag or commit", "Check the name and --revision.")
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError) or status == 404:
        return Failure(
            "no such model is there, or it is private", f"Check its spelling; for a private model, {_LOG_IN}."
        )
    if status in (401, 403):
        return Failure(f"access was refused (HTTP {status})", f"Check its spelling and HF_TOKEN, or {_LOG_IN}.")
    if status == 429:
        return Failure("the Hub has had too many requests (HTTP 429)", "Try again later.", SpansieveError)
    if status is not None:
        return Failure(f"the Hub is unavailable (HTTP {status})", "Try again later.", SpansieveError)
    detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
    if file is None:
        return Failure(f"the Hub cannot be reached ({detail})", "Check your connection, or the folder's spelling.")
    if isinstance(error, OSError) and error.errno:  # the HTTP library's errors are of its own classes
        remedy = "Make room there, or set HF_HOME to a folder that you can write to."
        return Failure(f"{file} cannot be written to the cache ({detail})", remedy, SpansieveError)
    return Failure(
        f"the download of {file} broke off ({detail})", "Check your connection, and try again.", SpansieveError
    )


def _unwrapped(error: BaseException) -> BaseException:
    """The client reports most failures as "not in the cache", with the real one as its cause."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    return error.__cause__ or error if isinstance(error, LocalEntryNotFoundError) else error
