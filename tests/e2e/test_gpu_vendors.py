"""Which vendor's GPUs a job uses. Healthy nodes whose GPUs it cannot use are a set-up error, and are never blamed."""
import pytest

from harness import STANDIN, needs_hip_standin, needs_standin
from nodes import Node, roce_node
from staging import named
from vendor_nodes import mi300x_node

GAUDI = (0x1da3, 0x1060)
COMMANDS = ["run", "localize", "doctor"]


def gaudi_node(path):
    node = Node(path)
    switches = [node.switch() for _ in range(2)]
    for switch in switches:
        node.function(GAUDI, 0x120000, "habanalabs", switch)
    node.compute_nics("mlx5_", "Ethernet", 2, switches)
    node.management_nic()
    return node.root


def refused(fabricgate, stage, name, *arguments):
    outcome = fabricgate(*arguments, *stage.flags, env={"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder})
    assert (outcome.code, outcome.ids("error")) == (4, [name])
    assert named(outcome) == set() and not (outcome.json.get("localization") or {}).get("faulty")
    return outcome.finding(name)


@needs_standin
@pytest.mark.parametrize("nvidia_nodes", [0, 2])
@pytest.mark.parametrize("command", COMMANDS)
def test_gpus_that_no_plugin_knows_blame_no_node(fabricgate, stage, command, nvidia_nodes):
    finding = refused(fabricgate, stage.add(gaudi_node).add(roce_node, nvidia_nodes), "setup.gpu-vendor", command)
    assert "unsupported GPU vendor: the GPUs of gpu[01-02] are from PCI vendor 1da3" in finding["message"]
    assert "--engine host" in finding["remedy"]


@pytest.mark.parametrize("make", [gaudi_node, mi300x_node])
def test_the_host_engine_needs_no_gpu_vendor(fabricgate, stage, make):
    planned = fabricgate("run", *stage.add(make).flags, "--engine", "host", "--dry-run")
    assert planned.ids("error") == [] and planned.check["name"] == "host-all-reduce-bw"


@needs_hip_standin
@pytest.mark.parametrize("command", COMMANDS)
def test_a_node_with_two_vendors_asks_the_user_to_choose(fabricgate, stage, command):
    finding = refused(fabricgate, stage.add(mi300x_node, nvidia_gpus=2), "setup.gpu-choice", command)
    assert finding["remedy"] == "Choose one with --gpu-vendor amd or --gpu-vendor nvidia."


@needs_hip_standin
@pytest.mark.parametrize("vendor, library", [("amd", "RCCL"), (" NVIDIA", "NCCL")])
def test_the_choice_selects_the_gpus_and_the_library(stage, vendor, library):
    run = stage.add(mi300x_node, nvidia_gpus=2).run("--gpu-vendor", vendor)
    assert (run.code, run.check["ranks"], run.check["library"].split()[0]) == (0, 4, library)


@needs_hip_standin
def test_nodes_of_different_vendors_are_not_put_in_one_job(fabricgate, stage):
    stage.add(mi300x_node).add(roce_node)
    assert "amd on gpu[01-02]; nvidia on gpu[03-04]" in refused(fabricgate, stage, "setup.gpu-choice", "run")["message"]
    finding = refused(fabricgate, stage, "setup.gpu-vendor", "run", "--gpu-vendor", "amd")
    assert "gpu[03-04] are from nvidia, but --gpu-vendor asks for amd" in finding["message"]


def test_a_wrong_name_lists_the_right_ones(fabricgate):
    assert "are nvidia, amd" in fabricgate("run", "--gpu-vendor", "ati").finding("input.option")["message"]
    assert "--gpu-vendor amd" in fabricgate("run", "--fabric", "amd").finding("input.fabric")["remedy"]


def test_a_gpu_plugin_is_listed_apart_from_the_fabrics(fabricgate):
    listed = fabricgate("plugins", "list").json
    assert [plugin["name"] for plugin in listed["gpu_plugins"]] == ["amd"]
    assert "amd" not in [plugin["name"] for plugin in listed["plugins"]]
    assert "AMD Instinct GPUs" in fabricgate("plugins", "list", text=True).stdout
