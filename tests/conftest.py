import compileall
import gc
import hashlib
import os
import shutil
import zlib
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

import spansieve
from spansieve.formats import to_line
from spansieve.options.spec import ModelOptions
from spansieve.options.training import FAST_ENCODER
from spansieve.storage.hub import Source
from spansieve.storage.tensors import checksum_of
from tests import tiny

# Tests run side by side, and tiny networks gain nothing from more threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import ONNX Runtime before spansieve can say so
gc.set_threshold(100_000)  # as the command does

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

OFFLINE = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
PACKAGE = Path(spansieve.__file__).parent
# All that decides a graph, beside the network's shape and weights.
GRAPH_SOURCES = (
    "models/**/*.py",
    "nn/**/*.py",
    "deploy/onnx_graph.py",
    "text/featurisers.py",
    "storage/export_folder.py",
    "core/tagset.py",
)
GRAPH_LIBRARIES = ("torch", "transformers", "onnx", "onnxscript")


def pytest_sessionstart(session):
    """Where Python may not write bytecode, every command that a test starts would compile the package anew."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(PACKAGE, quiet=2)


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """Is the same in all the workers of one run."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session", autouse=True)
def each_graph_traced_once(pytestconfig, shared_folder):
    """Tracing takes many seconds, so graphs are kept in pytest's cache. `--cache-clear` has them all traced again."""
    from spansieve.deploy import onnx_graph

    trace = onnx_graph.write_graph
    sources = [path.read_bytes() for pattern in GRAPH_SOURCES for path in sorted(PACKAGE.glob(pattern))]
    version = hashlib.sha256(repr([sources, *map(metadata.version, GRAPH_LIBRARIES)]).encode()).hexdigest()[:16]
    graphs = pytestconfig.cache.mkdir("graphs") if hasattr(pytestconfig, "cache") else shared_folder / "graphs"
    (folder := graphs / version).mkdir(parents=True, exist_ok=True)
    for older in set(graphs.iterdir()) - {folder}:
        shutil.rmtree(older, ignore_errors=True)

    def write_graph(network, path):
        unstored = getattr(network.head, "spec", ""), [buffer.tolist() for buffer in network.head.buffers()]
        shape = zlib.crc32(repr((network, network.encoder.configuration, unstored)).encode())
        is_ours = all(type(part).__module__.startswith("spansieve.") for part in (network.encoder, network.head))
        kept = (folder if is_ours else shared_folder) / f"{shape}-{checksum_of(network.weights())}.onnx"
        with FileLock(f"{kept}.lock"):
            if not kept.exists():
                trace(network, whole := kept.with_suffix(".new"))
                whole.replace(kept)
        shutil.copy(kept, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onnx_graph, "write_graph", write_graph)
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "tiny.jsonl"
    path.write_text("".join(to_line(document) + "\n" for document in tiny.corpus()), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def trained(tmp_path_factory, shared_folder):
    """Gives the folder of a model that knows the tiny corpus by heart. Each kind is trained once in a run."""

    @cache
    def own_copy(architecture, options):
        place = shared_folder / f"trained-{zlib.crc32(repr((architecture, options)).encode())}"
        with FileLock(f"{place}.lock"):
            if not (place / "done").exists():
                shutil.rmtree(place, ignore_errors=True)
                settings = (
                    tiny.OVERFIT | dict(options) | {"encoder": tiny.make_encoder(place / "encoder", architecture)}
                )
                spansieve.train(tiny.corpus(), tiny.corpus(), out=place / "model", **settings)
                (place / "done").touch()
        return shutil.copytree(place / "model", tmp_path_factory.mktemp("trained") / "model")

    def folder(architecture="bert", **options):
        usual = {("model", ModelOptions.model), ("span", ModelOptions.span)}
        return own_copy(architecture, tuple(sorted(options.items() - usual)))

    return folder


@pytest.fixture(scope="session")
def model(trained):
    return spansieve.load(trained())


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    """Gives the folder of an export of the default tiny model. It loads quickly, having no need of torch."""

    @cache
    def folder(**options):
        spansieve.export(trained(), out=(out := tmp_path_factory.mktemp("exported")), **options)
        return out

    return folder


@pytest.fixture
def train(encoder, tmp_path):
    """Trains briefly into `tmp_path / "model"`. Unless told otherwise, the dev set is the training set."""

    def run(documents=None, **options):
        documents = documents or tiny.corpus()
        defaults = {"dev": documents, "out": tmp_path / "model", "epochs": 2, "quiet": True}
        return spansieve.train(documents, **defaults | ({} if "init" in options else {"encoder": encoder}) | options)

    return run


@pytest.fixture
def overfit(train):
    """Trains until the documents are known by heart: in long epochs, as each costs an evaluation and a checkpoint."""

    def run(documents=None, **options):
        documents = documents or tiny.corpus()
        return train(documents * 10, dev=documents, **tiny.OVERFIT | {"epochs": 4, "batch_size": 10} | options)

    return run


@pytest.fixture(scope="session")
def loaded():
    """`spansieve.load`, once for each folder."""
    return cache(spansieve.load)


@pytest.fixture(scope="session")
def browser():
    from selenium import webdriver

    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for flag in ["--headless", "--disable-gpu", only_loopback, *OFFLINE.split(), *["--no-sandbox"] * is_root]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(scope="session")
def real():
    try:
        Source("dslim/bert-base-NER").find("config.json")
    except spansieve.SpansieveError:
        pytest.skip("needs dslim/bert-base-NER from the Hugging Face Hub")
    return spansieve.load("dslim/bert-base-NER")


@pytest.fixture(scope="session")
def minilm():
    try:
        Source(FAST_ENCODER).find("config.json")
    except spansieve.SpansieveError:
        pytest.skip(f"needs {FAST_ENCODER} from the Hugging Face Hub")
    return FAST_ENCODER
