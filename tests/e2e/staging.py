"""Two staged nodes of a kind, and a short nccl run on them against the stand-ins."""
import pytest

from harness import STANDIN

NET = "nccl-all-reduce-bw-net"
NVLS = "nccl-all-reduce-bw-nvls"
PLAIN = "nccl-all-reduce-bw"


def named(run):
    """The nodes that any finding names."""
    return {finding["node"] for finding in run.json["findings"]} - {None}


class Stage:
    def __init__(self, fabricgate, folder):
        self.fabricgate, self.folder, self.flags = fabricgate, folder, []

    def add(self, make, count=2, **options):
        for _ in range(count):
            name = f"gpu{len(self.flags) // 2 + 1:02}"
            make(self.folder / name, **options)
            self.flags += ["--stage", f"{name}={self.folder / name}"]
        return self

    def run(self, *arguments, floor="0.0001", fault=None, host_fault=None, env=None, verb="run", **options):
        env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": self.folder} | (env or {})
        if fault:
            env["STANDIN_FAULT"] = fault
        if host_fault:
            env["STANDIN_HOST_FAULT"] = host_fault
        sizes = [] if "--max-bytes" in arguments else ["--max-bytes", "16K"]
        floors = ["--min-busbw", floor] if floor else []
        return self.fabricgate(verb, *self.flags, "--iterations", 2, *sizes, *floors, *arguments, env=env, **options)


@pytest.fixture
def stage(fabricgate, tmp_path):
    return Stage(fabricgate, tmp_path)
