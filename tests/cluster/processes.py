"""What runs in this process's PID namespace, which in a test cluster is on any of its hosts."""

import contextlib
from pathlib import Path


def live_processes():
    """The (id, name) of each, zombies aside."""
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            start, _, rest = stat.read_text().rpartition(") ")
            if rest and not rest.startswith("Z"):
                found.add((int(stat.parent.name), start.partition("(")[2]))
    return found
