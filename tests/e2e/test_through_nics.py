"""`run --through-nics`: one node alone, with its ranks sending through its own NICs."""
import json
import os
import subprocess

import pytest

from harness import PROGRAM, clean_env, needs_standin
from nodes import efa_node, nvl72_node, plain_node, roce_node
from staging import NVLS, PLAIN, named

pytestmark = needs_standin


@pytest.fixture
def alone(stage):
    return lambda *flags, **options: stage.run("--through-nics", *flags, **options)


@pytest.mark.parametrize("make, fabric", [(roce_node, "roce"), (efa_node, "efa"), (nvl72_node, "infiniband")])
def test_the_fabric_carries_every_connection(stage, alone, make, fabric):
    stage.add(make, 1)
    run = alone("--collective", "all_reduce,alltoall")
    assert (run.code, run.ids("error"), run.ids("warning")) == (0, [], [])
    for check in run.json["checks"]:
        transport = check["transport"]
        assert (check["hosts"], transport["observed"], transport["proof"], transport["gdr"]) == (
            1, fabric, "proven", "on")
        assert {(route["transport"], route["span"]) for route in transport["routes"]} == {("NET", "within_host")}
    assert "only through its NICs" in run.finding("run.through-nics")["message"]


def test_a_sites_settings_cannot_keep_the_traffic_off_the_nics(stage, alone):
    stage.add(roce_node, 1)
    run = alone(env={"NCCL_NET_DISABLE_INTRA": 1, "NCCL_P2P_DISABLE": 0, "NCCL_SHM_DISABLE": 0, "NCCL_ALGO": "Tree"})
    assert (run.code, run.ids().count("env.overridden")) == (0, 4)
    assert alone("--env", "NCCL_NET_DISABLE_INTRA=1").code == 1


@pytest.mark.parametrize("settings, path", [
    (["NCCL_P2P_DISABLE=0"], "went over P2P"), (["NCCL_SHM_DISABLE=0"], "went over SHM"),
    (["NCCL_P2P_DISABLE=0", "NCCL_NVLS_ENABLE=1", "NCCL_ALGO=NVLS"], "over NVLink")])
def test_another_path_between_the_gpus_fails(stage, alone, settings, path):
    stage.add(roce_node, 1)
    run = alone(*(word for setting in settings for word in ("--env", setting)))
    assert (run.code, run.check["transport"]["proof"], named(run)) == (1, "disproven", set())
    assert path in run.finding("transport.mismatch")["message"]


def test_sockets_pass_only_when_named(stage, alone):
    stage.add(plain_node, 1, gpus=2)
    assert alone().ids("error") == ["transport.fallback"]
    assert alone("--fabric", "socket").code == 0


@pytest.mark.parametrize("options, code, found", [
    ({"fault": "silent:1"}, 3, "transport.unproven"), ({"fault": "nogdr:1"}, 0, "gdr.partial"),
    ({"fault": "wrong:1"}, 1, "data.wrong"), ({"host_fault": "socket:gpu01"}, 1, "transport.fallback"),
    ({"host_fault": "unopened-nic=mlx5_1:gpu01"}, 1, "nic.not-opened")])
def test_a_fault_is_found(stage, alone, options, code, found):
    stage.add(roce_node, 1)
    run = alone(**options)
    assert (run.code, run.ids()[0]) == (code, found)


@pytest.mark.parametrize("fault, code, found", [
    ("no-rail-route:0", 3, "rails.isolated"), ("rail-drop:0", 3, "rails.isolated"), ("hang:0", 1, "rank.hang")])
def test_only_nics_that_never_reached_each_other_may_be_on_isolated_rails(stage, alone, fault, code, found):
    stage.add(roce_node, 1)
    run = alone("--hang-timeout", "2s", fault=fault)
    assert (run.code, run.ids()[0]) == (code, found)


def test_a_slow_nic_shows_only_through_the_nics(stage, alone):
    stage.add(roce_node, 1)
    slow = {"floor": "0.0002", "host_fault": "slow-nic=mlx5_1:gpu01", "env": {"STANDIN_BUSBW": 0.0006}}
    size = ("--min-bytes", "16K", "--max-bytes", "16K")
    assert stage.run("--check", PLAIN, *size, **slow).code == 0
    assert alone(*size, **slow).ids("error") == ["speed.below-floor"]


def test_no_floor_comes_from_the_hardware_or_a_recipe(stage, alone, tmp_path):
    stage.add(roce_node, 1)
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text('validation: {performance: {constraints: [{name: nccl-all-reduce-bw-net, value: ">= 90"}]}}')
    plan = alone("--dry-run", "--max-bytes", "16G", "--recipe", recipe, floor=None)
    assert plan.check["floor"] is None and "own NICs" in plan.finding("speed.not-judged")["message"]


def test_it_makes_a_baseline_of_its_own(fabricgate, stage, alone, tmp_path):
    stage.add(roce_node, 1)
    assert alone("--out", tmp_path / "first", floor=None).code == 3
    assert fabricgate("baseline", "capture", tmp_path / "first", "--out", tmp_path).code == 0
    baseline = ("--baseline", tmp_path / "baseline.json", "--dry-run")
    assert alone(*baseline, floor=None).check["floor"]["origin"] == "baseline"
    assert stage.run("--check", PLAIN, *baseline).ids() == ["baseline.mismatch"]


@pytest.mark.parametrize("count, flags, reason", [
    (2, [], "this run has 2 nodes"), (1, ["--check", PLAIN], "a check of the network"),
    (1, ["--check", NVLS], "a check of the network")])
def test_it_needs_one_node_and_a_check_of_the_network(stage, alone, count, flags, reason):
    stage.add(nvl72_node, count)
    run = alone(*flags)
    assert run.code == 4 and reason in run.finding("input.option")["message"]


def test_one_gpu_has_nobody_to_send_to(stage, alone):
    stage.add(roce_node, 1, gpus=1, nics=1)
    run = alone()
    assert (run.code, run.ids("warning")) == (3, ["run.one-rank"])


@pytest.mark.skipif(os.geteuid() != 0, reason="a network namespace needs root")
@pytest.mark.parametrize("set_up, nics, note", [
    ("ip link add rail0 type veth peer name far0; ip addr add 10.77.0.1/24 dev rail0; ip link set rail0 up; "
     "ip link set far0 up", ["rail0"], "no cable"), ("true", ["lo"], "no NIC was tested")], ids=["nic", "no-nic"])
def test_the_host_engine_uses_the_nodes_nics_where_it_has_any(set_up, nics, note):
    script = f'set -e; mount -t sysfs sysfs /sys; ip link set lo up; {set_up}; exec "$@"'
    done = subprocess.run(["unshare", "--net", "--mount", "sh", "-c", script, "sh", PROGRAM, "run", "--through-nics",
                           "--engine", "host", "--ranks-per-node", "1", "--max-bytes", "4K", "--format", "json"],
                          env=clean_env(), text=True, stdout=subprocess.PIPE, check=True, timeout=60)
    result = json.loads(done.stdout)
    (check,) = result["checks"]
    assert (check["ranks"], check["nodes"][0]["nics"], check["transport"]["proof"]) == (2, nics, "proven")
    assert any(note in finding["message"] for finding in result["findings"] if finding["id"] == "run.through-nics")
