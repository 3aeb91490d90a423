import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import COMMAND


@pytest.fixture(scope="session")
def serving():
    """Runs a real server on a free loopback port, and gives its process with `url` added."""

    @contextmanager
    def serve(model, *flags, **env):
        command = [*COMMAND, "serve", str(model), "--port", "0", "--threads", "1", *map(str, flags)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", env=os.environ | env) as process:
            try:
                line = process.stderr.readline()
                assert line.startswith("Serving on http://127.0.0.1:"), line
                process.url = line.split()[-1]
                yield process
            finally:
                process.kill()

    return serve
