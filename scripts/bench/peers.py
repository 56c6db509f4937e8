"""The other profilers, each with its best settings."""

import functools
import glob
import os
from pathlib import Path

from harness import Unavailable, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "prof/peers"
PERF_RECORD = "perf", "record", "-q", "--no-bpf-event", "-e", "task-clock", "-o", "perf.data"
PERF_WHOLE_STACKS = "--call-graph", "dwarf,65528"
PERF_REPORT = "perf", "report", "-i", "perf.data", "--stdio", "--no-inline"


@functools.cache
def from_conda(package: str) -> Path:
    folder = CACHE / package.replace("=", "-")
    if not (folder / ".complete").exists():
        run("micromamba", "create", "-q", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", package)
        (folder / ".complete").touch()
    return folder


def py_spy() -> Path:
    return from_conda("py-spy") / "bin/py-spy"


def gperftools(version: str, hertz: int = 100) -> dict[str, object]:
    """The environment that profiles a program into gperf.out."""
    settings: dict[str, object] = {"CPUPROFILE": "gperf.out", "CPUPROFILE_FREQUENCY": hertz}
    if version == "2.18":
        library = from_conda("gperftools=2.18") / "lib/libprofiler.so"
        return {**settings, "LD_PRELOAD": library, "TCMALLOC_STACKTRACE_METHOD": "libgcc"}
    for found in glob.glob("/usr/lib/*/libprofiler.so.0"):
        return {**settings, "LD_PRELOAD": found}
    raise Unavailable("missing: google-perftools")
