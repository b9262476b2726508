"""`run` and `localize` choose NCCL's algorithm alike, at the size where a derived floor applies."""
import re
import shutil
import subprocess

import pytest

from harness import BUILD, PROGRAM, STANDIN, clean_env, needs_standin
from nodes import roce_node

pytestmark = needs_standin


@pytest.fixture
def algorithms(stage, tmp_path):
    """Runs a command, and returns the values of NCCL_ALGO in the orders that the agents got."""
    stage.add(roce_node, 4, nics=1)
    prefix = tmp_path / "prefix"
    (prefix / "bin").mkdir(parents=True)
    for folder in "lib", "share":
        (prefix / folder).symlink_to(BUILD / folder)
    shutil.copy(PROGRAM, prefix / "bin")
    agent = prefix / "bin/fabricgate-agent"
    agent.write_text(f'#!/bin/sh\ntee "$ORDERS/$$" | "{BUILD}/bin/fabricgate-agent" "$@"\n')
    agent.chmod(0o755)

    def run(verb, *arguments):
        orders = tmp_path / "orders"
        shutil.rmtree(orders, ignore_errors=True)
        orders.mkdir()
        # The GPUs are too small for 4 GiB, so the ranks stop at once.
        env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": tmp_path, "STANDIN_GPU_MEMORY": 12 << 20, "ORDERS": orders}
        subprocess.run([prefix / "bin/fabricgate", verb, *stage.flags, "--max-bytes", "4G", *arguments],
                       env=clean_env(env), capture_output=True, timeout=120)
        sent = "".join(path.read_text() for path in orders.iterdir())
        assert '"NCCL_DEBUG":"INFO"' in sent
        return set(re.findall(r'"NCCL_ALGO":"(\w+)"', sent))
    return run


@pytest.mark.parametrize("verb", ["run", "localize"])
def test_only_a_derived_floor_forces_ring(algorithms, verb):
    assert algorithms(verb) == {"Ring"}
    assert algorithms(verb, "--min-busbw", "150") == set()


def test_a_retest_inherits_the_algorithm_together_with_the_floor(algorithms, tmp_path):
    first = tmp_path / "first"
    assert algorithms("localize", "--env", "NCCL_ALGO=Ring", "--min-busbw", "150", "--out", first) == {"Ring"}
    assert algorithms("localize", "--from", first) == {"Ring"}
    assert algorithms("localize", "--from", first, "--min-busbw", "200") == set()
