"""`report` prints, from a command's JSON, the same text that the command prints."""

import pytest

from harness import SOURCE
from nodes import roce_node

EXAMPLES = SOURCE / "configs/examples"
RENDER = ["render", "--name", "job", "--fabric", "roce", "--num-nodes", 2, "--gpus-per-node", 4]
COMMANDS = {
    "detect": ["detect", "--root", "{node}"],
    "doctor": ["doctor", "--root", "{node}"],
    "topo": ["topo", "--root", "{node}"],
    "analyze": ["analyze", "--fabric", "roce", "--min-busbw", 40, EXAMPLES / "socket-fallback.log"],
    "audit": ["audit", EXAMPLES / "small-fabric"],
    "baseline capture": ["baseline", "capture", "--out", "{node}.json", "--min-busbw", 1, EXAMPLES / "roce.log"],
    "explain one": ["explain", "transport.fallback"],
    "explain prefix": ["explain", "transport"],
    "plugins list": ["plugins", "list"],
    "plugins show": ["plugins", "show", "roce"],
    "plugins check": ["plugins", "check", "socket"],
    "render objects": [*RENDER, "--as", "mpijob"],
    "render script": [*RENDER, "--as", "sbatch"]}


@pytest.mark.parametrize("name", COMMANDS)
def test_report_prints_what_the_command_printed(fabricgate, tmp_path, name):
    roce_node(tmp_path / "node")
    words = [str(word).format(node=tmp_path / "node") for word in COMMANDS[name]]
    printed = fabricgate(*words, text=True)
    again = fabricgate("report", "-", stdin=fabricgate(*words).stdout.encode(), text=True)
    assert printed.code != 4 and printed.stdout.count("\n") > 1
    assert (again.code, again.stdout, again.stderr) == (printed.code, printed.stdout, printed.stderr)
