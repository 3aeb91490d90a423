"""A command as `label` runs it: at low priority, with frequent lines of progress, and no longer than its parent."""

import os
import threading

from spansieve.cli.main import main
from spansieve.training.progress import Progress


def _end_with_parent() -> None:
    os.read(0, 1)  # the parent holds the other end of standard input, and writes nothing
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    Progress.line_seconds = 0.5
    main()
