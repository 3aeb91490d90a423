"""Starting the server."""

import ipaddress
import logging
import os
import signal
import socket
import sys
from dataclasses import replace
from typing import Any

from spansieve.core.cores import usable_cores
from spansieve.core.errors import InputError, import_extra, quote
from spansieve.models.loading import load_model
from spansieve.options.deployment import TOKEN_VARIABLE, ServeOptions
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.storage.hub import Source
from spansieve.storage.sources import fingerprint

logger = logging.getLogger(__name__)


def serve(model: Source, hardware: HardwareOptions, defaults: PredictOptions, options: ServeOptions) -> None:
    """Serve until SIGTERM or Ctrl-C, and then give the requests in flight a limited time to finish."""
    for module in ("fastapi", "prometheus_client"):
        import_extra(module, "serve", "The server")
    uvicorn = import_extra("uvicorn", "serve", "The server")
    from spansieve.deploy.server.app import make_app

    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and not (token := token.strip()):
        raise InputError(f"{TOKEN_VARIABLE} is set but empty. Give it a value, or unset it to serve without a token.")
    # Bound first, so that a taken port is reported at once. It refuses connections until the model is warm.
    with _bound(options) as listener:
        host, port = listener.getsockname()[:2]
        if token is None and not ipaddress.ip_address(host).is_loopback:
            logger.warning(f"Anyone who can reach {host} can use the model. Set {TOKEN_VARIABLE} to require a token.")
        if hardware.device == "mps":  # torch cannot use it from two threads at once
            options = replace(options, workers=1)
        hardware = replace(hardware, threads=hardware.threads or max(1, usable_cores() // options.workers))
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


def _bound(options: ServeOptions) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    # asyncio turns off Nagle's delay only where the protocol is named.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if not options.host:
            raise OSError("the host is empty")
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((options.host, options.port))
    except (OSError, TypeError) as error:
        listener.close()
        raise InputError(
            f"Cannot listen on {quote(options.host)}, port {options.port}: {error}. Choose another --host or --port."
        ) from error
    return listener
