from typing import Any

from spansieve.cli.flags import ModelArgument, RevisionFlag, with_flags
from spansieve.options.deployment import ServeOptions
from spansieve.options.prediction import PredictOptions, RunOptions


@with_flags("running", RunOptions, "Hardware", threads="the cores, divided among the workers")
@with_flags("predicting", PredictOptions, "Prediction")
@with_flags("serving", ServeOptions, "Server")
def serve(
    model: ModelArgument,
    revision: RevisionFlag = None,
    *,
    serving: dict[str, Any],
    predicting: dict[str, Any],
    running: dict[str, Any],
) -> None:
    """Answer requests over HTTP, with a page to try the model. SPANSIEVE_TOKEN, if set, is required as bearer token."""
    from spansieve.deploy.server.running import serve

    serve(model, revision, RunOptions.of(running), PredictOptions.of(predicting), ServeOptions.of(serving))
