"""`label`: checking what was asked for, and serving until Ctrl-C."""

import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Unpack
from urllib.parse import quote as in_address

from filelock import FileLock, Timeout

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.environment import usable_cores
from spansieve.core.errors import InputError
from spansieve.core.files import Location
from spansieve.core.guard import check_output_file
from spansieve.inference.rules import with_rules_read
from spansieve.labelling.passages import passages_of
from spansieve.labelling.server import Server
from spansieve.labelling.store import Store, checked_label, state_of
from spansieve.labelling.trainer import Trainer
from spansieve.options.base import listing_options
from spansieve.options.jobs import TOKEN_VARIABLE, LabelOptions
from spansieve.options.keywords import LabelKeywords
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions
from spansieve.options.rules import Rules
from spansieve.options.training import FAST_ENCODER
from spansieve.text.rules import Matcher
from spansieve.training.job import is_english, make_job

_SAMPLED_PASSAGES = 100


@listing_options(LabelOptions, HardwareOptions, ReadOptions)
def label(*inputs: formats.Data, out: Location, **options: Unpack[LabelKeywords]) -> None:
    """Serve a page on which to label passages, until Ctrl-C. Each answer goes to the file `out` at once.

    Each of `inputs` is a file, a folder or a list of texts.

        spansieve.label("reports/", labels=["vessel", "cargo"], out="labels.jsonl")
    """
    with serving(*inputs, out=out, **options) as (server, address):
        print(address, flush=True)
        print(f"Label in your browser, at that address. Each answer goes to {out}. Ctrl-C stops.", file=sys.stderr)
        if options.get("browser", True):  # one that runs in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()


@contextmanager
def serving(*inputs: formats.Data, out: Location, **options: Unpack[LabelKeywords]) -> Iterator[tuple[Server, str]]:
    rest: dict[str, Any] = dict(options)
    hardware, read_options, out = HardwareOptions.take(rest), ReadOptions.take(rest), Path(out)
    chosen = LabelOptions.of(rest)
    if not inputs:
        raise InputError("There is nothing to label. Give files, folders or lists of texts.")
    if out.suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError(f"--out is {out}, but will hold JSON Lines. Name it .jsonl; `spansieve convert` makes others.")
    check_output_file(out, [*inputs, rest.get("rules")], also=[state_of(out)], outside=True)
    rules = with_rules_read(PredictOptions(rules=chosen.rules)).rules or Rules()
    assert isinstance(rules, Rules)
    Matcher(rules)  # it checks the regular expressions
    named = list(map(checked_label, [*(chosen.labels or ()), *rules.labels]))
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or secrets.token_urlsafe(24)
    with ExitStack() as stack:
        stack.enter_context(_only_writer(out))
        store, server = Store(out), stack.enter_context(Server(chosen.port, token))
        passages = chain.from_iterable(map(passages_of, formats.read_for_correction(*inputs, **read_options)))
        if not (first := list(islice(passages, _SAMPLED_PASSAGES))):
            raise InputError("The input has no text to label. Check the path, and --text-column.")
        if not (named or store.labels or any(each.given for each in first)):
            raise InputError("There are no labels. Name the types to mark, as in --labels drug,dose,symptom.")
        sample = [Document(each.text) for each in first]
        settings = hardware | ({"encoder": chosen.encoder} if "encoder" in rest else {})
        job = make_job(settings, encoder=FAST_ENCODER, probe=True).for_language(sample)
        job.check()
        from spansieve.labelling.session import Session
        from spansieve.labelling.vectors import FrozenEncoder

        encoder = FrozenEncoder(job, threads=max(usable_cores() // 2, 1))  # two threads of ours use it at once
        store.add_labels([store.renamed.get(name, name) for name in named])
        session = Session(store, encoder, chain(first, passages), rules, is_english(sample), not chosen.labels)
        trainer = stack.enter_context(closing(Trainer(out, hardware | {"encoder": job.recipe.encoder})))
        server.attach(stack.enter_context(session), trainer)
        yield server, f"http://{server.hosts[0]}/?token={in_address(token, safe='')}"


@contextmanager
def _only_writer(out: Path) -> Iterator[None]:
    try:
        lock = FileLock(out.resolve().with_name(f".{out.resolve().name}.lock")).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another `spansieve label` is writing {out}. Use its page, or choose another --out."
        ) from None
    with lock:
        yield
