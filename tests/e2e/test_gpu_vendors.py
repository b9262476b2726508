"""Healthy nodes whose GPUs the nccl engine cannot use are a set-up error, and are never blamed."""
import pytest

from harness import STANDIN, needs_standin
from nodes import Node, roce_node
from staging import named

MI300X = (0x1002, 0x74a1)


def amd_node(path):
    node = Node(path)
    switches = [node.switch() for _ in range(2)]
    for switch in switches:
        node.function(MI300X, 0x120000, "amdgpu", switch)
    node.compute_nics("mlx5_", "Ethernet", 2, switches)
    node.management_nic()
    return node.root


@needs_standin
@pytest.mark.parametrize("nvidia_nodes", [0, 2])
@pytest.mark.parametrize("command", ["run", "localize", "doctor"])
def test_amd_gpus_are_unsupported_and_no_node_is_blamed(fabricgate, stage, command, nvidia_nodes):
    stage.add(amd_node).add(roce_node, nvidia_nodes)
    outcome = fabricgate(command, *stage.flags, env={"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder})
    assert (outcome.code, outcome.ids("error")) == (4, ["setup.gpu-vendor"])
    finding = outcome.finding("setup.gpu-vendor")
    assert "unsupported GPU vendor: the GPUs of gpu[01-02] are from AMD" in finding["message"]
    assert "--engine host" in finding["remedy"]
    assert named(outcome) == set() and not (outcome.json.get("localization") or {}).get("faulty")


def test_the_host_engine_can_still_be_planned_on_amd_nodes(fabricgate, stage):
    planned = fabricgate("run", *stage.add(amd_node).flags, "--engine", "host", "--dry-run")
    assert planned.ids("error") == [] and planned.check["name"] == "host-all-reduce-bw"
