"""The commands that take a model elsewhere."""

from pathlib import Path
from typing import Annotated, Any

import typer

from spansieve.cli.flags import FOR_GOLD, ModelArgument, ModelTagsFlag, RevisionFlag, with_flags
from spansieve.cli.process import tidying_on_termination
from spansieve.core.escaping import for_terminal
from spansieve.options.jobs import CorpusOptions, ExportOptions, ServeOptions
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions


@with_flags("options", ReadOptions, "Reading")
@with_flags("options", ExportOptions, "Export")
def export(
    model: ModelArgument,
    out: Annotated[Path, typer.Option(help="The folder for the export.")],
    dev: Annotated[str | None, typer.Option(help="Text, labelled or not, on which to compare the export.")] = None,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Export a model to ONNX, to predict without torch."""
    from spansieve.deploy.export import export

    with tidying_on_termination():
        print(export(model, out=out, dev=dev, revision=revision, model_tags=model_tags, **options))


@with_flags("hardware", HardwareOptions, "Hardware", threads="the cores, divided among the workers")
@with_flags("predict_options", PredictOptions, "Prediction")
@with_flags("serve_options", ServeOptions, "Server")
def serve(
    model: ModelArgument,
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    serve_options: dict[str, Any],
    predict_options: dict[str, Any],
    hardware: dict[str, Any],
) -> None:
    """Answer requests over HTTP, with a page to try the model. SPANSIEVE_TOKEN, if set, is required as bearer token."""
    from spansieve.deploy.server.running import serve
    from spansieve.storage.hub import Source

    serve(
        Source(model, revision, tags=model_tags),
        HardwareOptions.of(hardware),
        PredictOptions.of(predict_options),
        ServeOptions.of(serve_options),
    )


@with_flags("options", ReadOptions, "Reading", without=FOR_GOLD)
@with_flags("options", HardwareOptions, "Hardware", device="cpu", threads=1)
@with_flags("options", PredictOptions, "Prediction")
@with_flags("options", CorpusOptions, "Ray")
def predict_corpus(
    model: ModelArgument,
    files: Annotated[list[Path], typer.Argument(help="Documents, text or tables, or folders of them.")],
    out: Annotated[Path, typer.Option(help="A new folder for the Parquet files.")],
    revision: RevisionFlag = None,
    model_tags: ModelTagsFlag = None,
    *,
    options: dict[str, Any],
) -> None:
    """Tag a large corpus with many workers, on Ray."""
    from spansieve.deploy.corpus import predict_corpus

    report = predict_corpus(model, *files, out=out, revision=revision, model_tags=model_tags, **options)
    print(
        f"{report.records:,} records are in {for_terminal(str(out))}. "
        f"{report.failed:,} failed, and have the cause in the column `error`."
    )


def push(
    model: Annotated[Path, typer.Argument(help="A model folder or an export.")],
    name: Annotated[str, typer.Argument(help="The repository, such as you/your-model.")],
    public: Annotated[bool, typer.Option("--public", help="Make a new repository public, not private.")] = False,
    publish_rules: Annotated[
        bool, typer.Option("--publish-rules", help="Allow a public repository for a model that holds its rules.")
    ] = False,
) -> None:
    """Upload a model to the Hugging Face Hub, and print its commit."""
    from spansieve.deploy.push import push_to_hub

    print(push_to_hub(model, name, private=not public, publish_rules=publish_rules))
