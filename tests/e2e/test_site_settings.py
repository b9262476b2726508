"""A run keeps the site's NCCL settings, checks them, and tells of each one that it overrides."""
import json
import subprocess

import pytest

from harness import STANDIN, needs_standin
from nodes import UNUSED_GID, Node, efa_node, infiniband_node, nvl72_node, roce_node
from platforms import set_gid
from staging import NET, NVLS, PLAIN

pytestmark = needs_standin


def two_addresses(path, conf=None):
    root = roce_node(path)
    for rail in range(2):
        set_gid(root / f"sys/class/infiniband/mlx5_{rail}", 5, f"0000:0000:0000:0000:0000:ffff:ac1{rail}:0002", "vlan")
    if conf:
        Node.write(root, {"etc/nccl.conf": conf})


def given(run):
    """Each variable of the first node's ranks, with its origin."""
    node = run.check["nodes"][0]
    return {name: (value, node["env_origins"][name]) for name, value in node["env"].items()}


def overrides(run):
    return [(one["message"].split(",")[0], one["severity"]) for one in run.json["findings"]
            if one["id"] == "env.overridden"]


@pytest.mark.parametrize("name, value", [("NCCL_IB_GID_INDEX", "5"), ("NCCL_IB_GID_INDEX", "0x5"),
                                         ("NCCL_IB_HCA", "=mlx5_0:1:0:0,mlx5_1:1:1:0"),
                                         ("NCCL_SOCKET_IFNAME", "enp")])
@pytest.mark.parametrize("place", ["the environment", "/etc/nccl.conf", "own.conf"])
def test_a_setting_is_kept_wherever_the_site_has_it(stage, tmp_path, name, value, place):
    (tmp_path / "own.conf").write_text(f"# {name}=other\n{name}={value}\n")
    env = {"the environment": {name: value}, "own.conf": {"NCCL_CONF_FILE": tmp_path / "own.conf"}}.get(place, {})
    run = stage.add(two_addresses, conf=f"{name}={value if place == '/etc/nccl.conf' else 'outdone'}").run(env=env)
    assert (run.code, run.ids("warning"), overrides(run)) == (0, [], [])
    assert given(run)[name][0] == value and given(run)[name][1].endswith(place)


def test_a_conf_file_that_is_given_to_the_ranks_is_read_on_their_node(stage):
    def node(path):
        two_addresses(path, conf="NCCL_IB_GID_INDEX=1\nNCCL_IB_TC=106")
        Node.write(path, {"opt/site.conf": "NCCL_IB_GID_INDEX=5"})
    plan = given(stage.add(node).run("--dry-run", "--env", "NCCL_CONF_FILE=/opt/site.conf"))
    assert (plan["NCCL_IB_GID_INDEX"], plan["NCCL_IB_TC"]) == (("5", "/opt/site.conf"), ("106", "/etc/nccl.conf"))


def test_a_choice_of_addresses_is_not_undone_by_an_index(stage):
    plan = stage.add(two_addresses).run("--dry-run", env={"NCCL_IB_ADDR_RANGE": "172.16.0.0/12"})
    assert "NCCL_IB_GID_INDEX" not in given(plan)


def test_the_gid_is_one_of_this_namespace_and_never_link_local(stage):
    def in_pod(path):
        root = roce_node(path, nics=1)
        device = root / "sys/class/infiniband/mlx5_0"
        own = (device / "ports/1/gid_attrs/ndevs/3").read_text().strip()
        set_gid(device, 7, "0000:0000:0000:0000:0000:ffff:ac10:0002", own)
        set_gid(device, 3, "0000:0000:0000:0000:0000:ffff:0a01:0002", "of_the_host")

    def no_address_yet(path):
        Node.write(roce_node(path, nics=1) / "sys/class/infiniband/mlx5_0/ports/1", {"gids/3": UNUSED_GID})
    plan = stage.add(in_pod, 1).add(no_address_yet, 1).run("--dry-run")
    assert [node["env"].get("NCCL_IB_GID_INDEX") for node in plan.check["nodes"]] == ["7", None]


@pytest.mark.parametrize("name, value, finding, severity", [
    ("NCCL_IB_GID_INDEX", "6", "env.gid-index", "error"), ("NCCL_IB_GID_INDEX", "2", "env.gid-index", "warning"),
    ("NCCL_IB_GID_INDEX", "1", "env.gid-index", "warning"), ("NCCL_IB_HCA", "ib0", "env.hca-none", "error"),
    ("NCCL_IB_HCA", "^mlx5_1", "env.hca-partial", "warning"),
    ("NCCL_SOCKET_IFNAME", "bond0", "env.socket-ifname", "error")])
def test_a_wrong_setting_is_named_by_run_and_doctor(fabricgate, stage, name, value, finding, severity):
    stage.add(two_addresses, conf=f"{name}={value}")
    for outcome in (stage.run(), fabricgate("doctor", "--root", stage.folder / "gpu01")):
        assert (outcome.code, outcome.finding(finding)["severity"]) == (int(severity == "error"), severity)


def test_a_list_that_leaves_out_a_nic_on_one_host_names_it(stage):
    run = stage.add(two_addresses).add(two_addresses, 1, conf="NCCL_IB_HCA=^mlx5_1").run()
    assert [(one["node"], one["device"]) for one in run.json["findings"] if one["severity"] == "error"] == [
        ("gpu03", "mlx5_1")]


def test_a_list_that_leaves_out_a_nic_does_not_lower_the_floor(stage):
    plan = stage.add(roce_node).run("--dry-run", "--max-bytes", "4G", floor=None, env={"NCCL_IB_HCA": "mlx5_0"})
    assert plan.check["floor_gbs"] == 80


def test_named_nics_override_the_sites_list_unless_it_means_the_same(stage):
    stage.add(roce_node)
    run = stage.run("--nics", "mlx5_1", env={"NCCL_IB_HCA": "mlx5"})
    assert (run.code, given(run)["NCCL_IB_HCA"][0], overrides(run)) == (0, "=mlx5_1:1", [("NCCL_IB_HCA=mlx5", "info")])
    assert overrides(stage.run("--nics", "mlx5_1", env={"NCCL_IB_HCA": "mlx5_1:1:1:0"})) == []


@pytest.mark.parametrize("make, check, name, value, severity", [
    (roce_node, NET, "NCCL_IB_DISABLE", "1", "warning"), (roce_node, NET, "NCCL_NET", "Socket", "warning"),
    (roce_node, NET, "NCCL_NET_PLUGIN", "ofi", "info"), (roce_node, NET, "FI_PROVIDER", "efa", "info"),
    (roce_node, NET, "NCCL_NVLS_ENABLE", "1", "info"), (roce_node, PLAIN, "NCCL_DEBUG", "WARN", "info"),
    (efa_node, NET, "FI_PROVIDER", "tcp", "warning"), (nvl72_node, NVLS, "NCCL_NET", "gIB", "info")])
def test_every_override_is_reported(stage, make, check, name, value, severity):
    run = stage.add(make).run("--check", check, env={name: value})
    assert (run.code, overrides(run)) == (0, [(f"{name}={value}", severity)])
    assert "gpu[01-02]" in run.finding("env.overridden")["message"]


def test_the_users_variable_comes_before_the_sites_in_silence(stage):
    run = stage.add(two_addresses).run("--env", "NCCL_IB_GID_INDEX=5", env={"NCCL_IB_GID_INDEX": "3"})
    assert (given(run)["NCCL_IB_GID_INDEX"], overrides(run)) == (("5", "--env"), [])


def test_a_training_job_falls_back_as_the_sites_own_would(stage):
    assert "transport.fallback" in stage.add(roce_node).run("--check", PLAIN, env={"NCCL_IB_DISABLE": "1"}).ids("error")


@pytest.mark.parametrize("make", [roce_node, infiniband_node])
@pytest.mark.parametrize("env", [{"NCCL_NET_PLUGIN": "spcx"}, {"NCCL_NET": "IBext_v8"}])
def test_a_vendors_plugin_is_not_switched_off(stage, make, env):
    plan = stage.add(make).run("--dry-run", env=env)
    assert {name: value for name, (value, _) in given(plan).items() if name.startswith("NCCL_NET")} == env


@pytest.mark.parametrize("installed, pinned", [("NCCL RDMA Plugin v9", False), ("AWS Libfabric", True)])
def test_an_installed_plugin_is_kept_unless_it_is_another_fabrics(stage, tmp_path, installed, pinned):
    source = f'const char* ncclNetPlugin_v9[] = {{"{installed}"}};'
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libnccl-net.so"],
                   input=source, text=True, check=True)
    plan = stage.add(roce_node).run("--dry-run", env={"LD_LIBRARY_PATH": f"{STANDIN}:{tmp_path}"})
    assert ("NCCL_NET" in given(plan), "NCCL_NET_PLUGIN" in given(plan)) == (pinned, pinned)


def test_a_rendered_job_keeps_the_plugin_that_is_asked_for(fabricgate):
    job = fabricgate("render", "--as", "job", "--fabric", "roce", "--num-nodes", 2, "--gpus-per-node", 2,
                     "--env", "NCCL_NET_PLUGIN=spcx")
    assert "spcx" in job.stdout and '"NCCL_NET"' not in job.stdout


def test_one_node_without_nvls_is_held_to_what_ring_reaches(stage):
    stage.add(roce_node, 1, gpus=8, nics=8)
    floors = [stage.run("--check", PLAIN, "--dry-run", "--max-bytes", "4G", floor=None, env=env).check["floor_gbs"]
              for env in ({}, {"NCCL_NVLS_ENABLE": 0}, {"NCCL_ALGO": "Ring"}, {"NCCL_ALGO": "^NVLS"})]
    assert floors == [384, 296, 296, 296]


@pytest.mark.parametrize("setting, floor", [
    ("Ring,NVLSTree", 296), ("ring;allgather:nvls", 296), ("allreduce:^nvls", 296),
    ("^NVLSTree", 384), ("ring;allreduce:tree,nvls", 384), ("allgather:ring", 384)])
def test_only_the_all_reduces_own_algorithms_decide_whether_it_has_nvls(stage, setting, floor):
    stage.add(roce_node, 1, gpus=8, nics=8)
    run = stage.run("--check", PLAIN, "--dry-run", "--max-bytes", "4G", floor=None, env={"NCCL_ALGO": setting})
    assert run.check["floor_gbs"] == floor


def test_a_guest_with_a_flat_bus_needs_a_topology_file(fabricgate, tmp_path):
    node = Node(tmp_path)
    node.add_gpus(2)
    node.compute_nics("mlx5_", "InfiniBand", 2)
    node.show_health(virtual=True)
    assert "env.topo-file" in fabricgate("doctor", "--root", tmp_path).ids("warning")
    node.write(tmp_path, {"etc/nccl.conf": "NCCL_TOPO_FILE=/opt/topo.xml"})
    assert "env.topo-file" not in fabricgate("doctor", "--root", tmp_path).ids()


def test_a_dry_run_shows_the_plan_with_its_origins_and_measures_nothing(fabricgate, stage, tmp_path):
    stage.add(two_addresses, conf="NCCL_IB_GID_INDEX=5")
    flags = ["--dry-run", "--max-bytes", "16G", "--env", "NCCL_IB_TC=106", "--out", tmp_path / "out"]
    shown = stage.run(*flags, floor=None, text=True, fault="die:0")
    assert shown.code == 0 and not (tmp_path / "out").exists()
    wanted = ("roce, from detection", "mlx5_0, mlx5_1 (from detection)", "NCCL_IB_TC=106 (from --env)",
              "NCCL_IB_GID_INDEX=5 (from /etc/nccl.conf)", "NCCL_ALGO=Ring (from the derived floor)",
              "NCCL_IB_HCA==mlx5_0:1,mlx5_1:1 (from the roce plugin)", "80 GB/s (derived: 0.8 x")
    assert [words for words in wanted if words not in shown.stdout] == []
    plan = stage.run(*flags, floor=None)
    assert (plan.code, plan.json["verdict"], plan.json["dry_run"], plan.check["rows"]) == (0, "inconclusive", True, [])
    (tmp_path / "plan.json").write_text(json.dumps(plan.json))
    assert fabricgate("report", tmp_path / "plan.json", text=True).stdout == shown.stdout


def test_a_plan_that_cannot_run_does_not_exit_0(fabricgate, stage):
    assert stage.add(roce_node, 1).run("--dry-run").code == 3
    assert stage.add(roce_node, 1, down=[0]).run("--dry-run").code == 1
    assert fabricgate("aicr", NET, "--dry-run").code == 4
