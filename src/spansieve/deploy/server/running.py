"""Starting the server."""

import ipaddress
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from spansieve.core.environment import usable_cores
from spansieve.core.errors import InputError, import_extra, quote
from spansieve.models.loading import load_model
from spansieve.options.jobs import TOKEN_VARIABLE, ServeOptions
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.storage.hub import Source
from spansieve.storage.sources import fingerprint, is_export


def serve(model: Source, hardware: HardwareOptions, defaults: PredictOptions, options: ServeOptions) -> None:
    """Serve until SIGTERM or Ctrl-C, and then give the requests in flight a limited time to finish."""
    for module in ("fastapi", "prometheus_client"):
        import_extra(module, "serve", "The server")
    uvicorn = import_extra("uvicorn", "serve", "The server")
    from spansieve.deploy.server.app import make_app

    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and not (token := token.strip()):
        raise InputError(f"{TOKEN_VARIABLE} is set but empty. Give it a value, or unset it to serve without a token.")
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    with _listening(options):
        address = socket.getaddrinfo(options.host, options.port, family, socket.SOCK_STREAM)[0][4]
    if token is None and not options.no_auth and not ipaddress.ip_address(address[0]).is_loopback:
        raise InputError(
            f"--host is {quote(options.host)}, so anyone who can reach it could use the model. "
            f"Set {TOKEN_VARIABLE} to require a token, or add --no-auth."
        )
    # Bound first, so that a taken port is reported at once. It refuses connections until the model is warm.
    # asyncio turns off Nagle's delay only where the protocol is named.
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with _listening(options):
            listener.bind(address)
        host, port = listener.getsockname()[:2]
        if hardware.device == "mps":  # torch cannot use it from two threads at once
            options = replace(options, workers=1)
        hardware = replace(hardware, threads=_threads(hardware.threads, options.workers, is_export(model)))
        app = make_app(load_model(model, hardware), fingerprint(model), defaults, options, token)
        # Not uvicorn's access log: a careless client could put text into a URL.
        plain: dict[str, Any] = {"log_level": "warning", "access_log": False, "ws": "none", "proxy_headers": False}
        server = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=options.stop_seconds, **plain))
        # uvicorn raises the signal again once it has shut down. A clean stop should exit with 0.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        listener.listen(server.config.backlog)
        print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}", file=sys.stderr, flush=True)
        server.run([listener])


def _threads(given: int | None, workers: int, shares_pool: bool) -> int:
    """Choose the back end's threads. torch starts that many for each worker, but ONNX Runtime has one pool for all."""
    each = given or max(1, usable_cores() // workers)
    return workers * (each - 1) + 1 if shares_pool else each  # a worker's own thread computes beside the pool's


@contextmanager
def _listening(options: ServeOptions) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {quote(options.host)}, port {options.port}: {error}. Choose another --host or --port."
        ) from error
