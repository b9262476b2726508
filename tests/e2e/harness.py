"""Where things are, and small helpers that the end-to-end tests share."""
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FABRICGATE_BUILD", SOURCE / "build"))
PROGRAM = BUILD / "bin/fabricgate"
STANDIN = BUILD / "tests/standin"
FAULTY_LIBFABRIC = BUILD / "tests/faulty_libfabric"
RECIPES = SOURCE / "configs/recipes"
CORPUS = SOURCE.parent / "shared/corpus"
COLLECTIVES = ["all_reduce", "all_gather", "reduce_scatter", "alltoall", "sendrecv"]

# Tests send SIGHUP, which the program would ignore if the tests were started by nohup.
signal.signal(signal.SIGHUP, signal.SIG_DFL)

needs_standin = pytest.mark.skipif(not (STANDIN / "libnccl.so.2").exists(), reason="built without the GPU headers")
needs_hip_standin = pytest.mark.skipif(not (STANDIN / "librccl.so.1").exists(), reason="built without HIP's headers")
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str
    json: dict

    @property
    def check(self):
        (only,) = self.json["checks"]
        return only

    def ids(self, severity=None):
        return [finding["id"] for finding in self.json["findings"] if severity in (None, finding["severity"])]

    def finding(self, name):
        assert name in self.ids(), self.json["findings"]
        return next(finding for finding in self.json["findings"] if finding["id"] == name)


def clean_env(extra=None):
    steering = ("AICR_", "NCCL_", "FI_", "FABRICGATE_", "STANDIN_", "SLURM_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return env | {name: str(value) for name, value in (extra or {}).items()}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def processes_with(marker):
    """The live processes that inherited this text in their environment, as {pid: arguments}."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if marker.encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")[:-1]
        except OSError:
            continue
    return found
