"""The JSON that each command really gives, made once for the tests of the formats and of the schema."""
import functools
import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from hangs import timeout_lines
from harness import PROGRAM, SOURCE, STANDIN, clean_env, needs_standin
from logs import Job, text
from nodes import roce_node
from watched import Watched

EXAMPLE = SOURCE / "configs/examples/small-fabric"
TWO = "--stage gpu1=gpu1 --stage gpu2=gpu2"
FIVE = " ".join(f"--stage gpu{number}=gpu{number}" for number in range(1, 6))
SIZE = "--fabric roce --num-nodes 2 --gpus-per-node 2"

WITH_EVERY_FORMAT = {
    "pass": "analyze good.log --min-busbw 50",
    "fail": "analyze good.log --min-busbw 500",
    "inconclusive": "analyze bare.log --fabric roce --min-busbw 50",
    "error": "analyze absent.log",
    "several": "analyze good.log socket.log bare.log --fabric roce --min-busbw 50",
    "hang": "analyze hung.log",
    "compare": "baseline compare base.json good.log",
    "detect": "detect --root gpu1",
    "doctor": f"doctor {TWO}",
    "watch": "watch --root worn --state worn.json",
    "preflight": "preflight --root worn",
    "topo": "topo --root gpu1",
    "audit": f"audit {EXAMPLE} --profile {EXAMPLE}.yaml",
    "plugins-check": "plugins check socket",
    "plan": f"localize {FIVE} --dry-run --topology switches.yaml",
    "run": f"run {TWO} --max-bytes 16K --iterations 2 --min-busbw 0.0001",
    "sweep": f"sweep {TWO} --env NCCL_IB_TC=96,106 --repeats 1 --max-bytes 4K --iterations 2",
    "localize": f"localize {FIVE} --max-bytes 32K --iterations 3 --min-busbw 0.0001",
    "accept": f"accept {FIVE} --max-bytes 32K --iterations 3 --min-busbw 0.0001 --out accepted --recipe pairs.yaml",
}
COMMANDS = WITH_EVERY_FORMAT | {
    "capture": "baseline capture good.log other.log --out new.json",
    "plugins-list": "plugins list",
    "plugins-show": "plugins show hccl",
    "render": f"render --as job {SIZE}",
    "sbatch": f"render --as sbatch {SIZE}",
    "explain": "explain transport.fallback",
}
MEASURING = ("run", "sweep", "localize", "accept")


def cases(names):
    return [pytest.param(name, marks=[needs_standin] * (name in MEASURING)) for name in names]


def program(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([PROGRAM, *map(str, arguments)], env=clean_env(env), timeout=120, **options)


@functools.cache
def workspace():
    """Removed when the tests end."""
    holder = tempfile.TemporaryDirectory()
    folder = Path(holder.name)
    logs = {"good": Job().lines(), "other": Job(busbw=81, first_pid=5000).lines(),
            "socket": Job("socket", first_pid=6000).lines(),
            "hung": Job().info() + [line for rank in (0, 1, 3) for line in timeout_lines(rank)],
            "bare": Job(first_pid=7000).heading() + Job().table()}
    for name, lines in logs.items():
        (folder / f"{name}.log").write_text(text(lines))
    for number in range(1, 6):
        roce_node(folder / f"gpu{number}")
    worn = Watched(folder, host="worn")
    worn.cable(0, Raw_Physical_BER="1E-3")
    worn.count(1, symbol_error=65535)
    (folder / "switches.yaml").write_text("switches:\n  leaf1:\n    nodes: gpu[1-5]\n")
    (folder / "pairs.yaml").write_text("fabricgate:\n  accept:\n    stages: [pairs]\n")
    assert program("baseline", "capture", "good.log", "other.log", "--out", "base.json", cwd=folder).returncode == 0
    return holder


def perform(name, *arguments, **options):
    folder = workspace().name
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": folder}
    if name in ("localize", "accept"):
        env |= {"STANDIN_BUSBW": "0.002", "STANDIN_HOST_FAULT": "slow-nic=mlx5_1:gpu3"}
    return program(*COMMANDS[name].split(), *arguments, env=env, cwd=folder, **options)


@functools.cache
def printed(name):
    return perform(name, "--format", "json").stdout


def result_of(name):
    document = json.loads(printed(name))
    assert (document["verdict"] == "error") == (name == "error"), document["findings"]
    return document
