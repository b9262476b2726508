"""`run`, `localize` and `sweep` through the real NCCL, on emulated GPUs and NICs."""
import json
import os
import platform
import re
import subprocess

import pytest

from harness import BUILD, COLLECTIVES, clean_env
from nccl_lab import SCRIPT, Cluster, half_node, pcie_node, two_address_node
from nodes import infiniband_node, plain_node, roce_node
from staging import NET, PLAIN

FABRICS = {"socket": lambda path, gpus=2: plain_node(path, gpus),
           "roce": lambda path, gpus=2: roce_node(path, gpus, nics=gpus),
           "infiniband": lambda path, gpus=2: infiniband_node(path, gpus, nics=gpus)}
# The GPUs and NICs under each PCIe switch.
PCIE_SHAPES = {"one-nic": [(1, 1), (1, 0)], "pairs": [(2, 1), (2, 1)], "one-gpu-far": [(1, 1), (1, 1), (1, 0)]}
# Without NVLink, NCCL 2.14 never sends with GPUDirect unless told to. Later versions do so from Ampere on.
SEND_WITH_GPUDIRECT = {"NCCL_NET_GDR_READ": 1}
FAULTS = ["no-verbs", "no-gpudirect", "no-open-mlx5_1"]


@pytest.fixture(scope="module")
def installed():
    if os.geteuid() != 0 or platform.machine() != "x86_64":
        pytest.skip("the NCCL lab needs root and x86-64")
    subprocess.run([SCRIPT, "install"], check=True)


@pytest.fixture
def cluster(installed, tmp_path):
    return Cluster(tmp_path)


def errors(run):
    return [finding for finding in run.json["findings"] if finding["severity"] == "error"]


def blamed(run):
    return {finding["node"] for finding in errors(run)} - {None}


def classes(run):
    search = run.json["localization"]
    return search["healthy"], [fault["node"] for fault in search["faulty"]], search["undecided"]


@pytest.mark.parametrize("fabric", FABRICS)
def test_run_proves_each_fabric(cluster, fabric):
    run = cluster.add(FABRICS[fabric]).run("--check", NET, *(["--fabric", fabric] if fabric == "socket" else []))
    assert (run.code, errors(run), run.ids("warning")) == (0, [], [])
    transport = run.check["transport"]
    assert (transport["observed"], transport["proof"]) == (fabric, "proven")
    assert (transport["gdr"] == "on") == (fabric != "socket")
    assert (run.check["library"], run.check["ranks"], run.check["hosts"]) == ("NCCL 2.14.3", 4, 2)
    assert all("Connected all rings" in log for log in cluster.logs())


@pytest.mark.parametrize("fabric", FABRICS)
def test_localize_clears_each_fabric(cluster, fabric):
    run = cluster.add(FABRICS[fabric], 4, gpus=1).localize("--fabric", fabric)
    assert (run.code, classes(run)) == (0, (cluster.hosts, [], []))
    assert (run.check["transport"]["observed"], run.check["transport"]["proof"]) == (fabric, "proven")


def test_accept_rejects_the_host_that_cannot_open_a_nic_and_takes_the_rest_through_every_stage(cluster):
    cluster.add(roce_node, 4).write("lab/no-open-mlx5_1", host="gpu02").write("lab/busbw", 0.0004)
    run = cluster.fabricgate("accept", "--max-bytes", "32K", "--iterations", 2, "--min-busbw", 1e-6)
    acceptance = run.json["acceptance"]
    assert (run.code, classes(run)) == (1, (["gpu01", "gpu03", "gpu04"], ["gpu02"], []))
    assert [[(each["stage"], each["verdict"]) for each in node["stages"]] for node in acceptance["nodes"]
            if node["decision"] == "accepted"] == 3 * [
        [(name, "pass") for name in ("inventory", "alone", "loopback", "pairs", "rails", "latency", "scale")]]


@pytest.mark.parametrize("fabric", ["roce", "infiniband"])
def test_a_sweep_of_gpudirect_levels_sees_what_the_topology_predicts(cluster, fabric):
    cluster.add(FABRICS[fabric], gpus=1)
    run = cluster.fabricgate("sweep", "gdr", "--max-bytes", "4K", "--iterations", 2, "--repeats", 1)
    values = run.json["sweep"]["values"]
    assert (errors(run), [one["failures"] for one in values]) == ([], [[]] * 6)
    assert [(one["value"], one["gdr_share"], one["predicted_gdr_share"]) for one in values] == [
        ("LOC", 0, 0), ("PIX", 1, 1), ("PXB", 1, 1), ("PHB", 1, 1), ("SYS", 1, 1), ("sockets", 0, None)]
    assert sum("Using network Socket" in log for log in cluster.logs()) == 2


def test_a_sweep_on_sockets_rejects_the_value_that_nccl_cannot_start_with(cluster):
    cluster.add(plain_node, gpus=1).write("lab/busbw", 0.0001)
    run = cluster.fabricgate("sweep", "--env", "NCCL_SOCKET_IFNAME=absent0,eth0", "--fabric", "socket",
                             "--max-bytes", "4K", "--iterations", 2, "--repeats", 2)
    absent, present = run.json["sweep"]["values"]
    assert (len(absent["failures"]), present["failures"], run.json["sweep"]["recommended"]) == (2, [], "eth0")


@pytest.mark.parametrize("fault", FAULTS)
def test_run_names_the_host_with_the_fault(cluster, fault):
    run = cluster.add(roce_node).write(f"lab/{fault}", host="gpu02").run("--check", NET)
    assert (run.code, blamed(run), errors(run)[0]["node"]) == (1, {"gpu02"}, "gpu02")
    if fault == "no-open-mlx5_1":
        assert "mlx5_1" in errors(run)[0]["message"] and "mlx5_0" not in errors(run)[0]["message"]


def test_a_host_that_falls_back_to_sockets_leads_the_report(cluster):
    """Nothing pins the network in this check, so NCCL tries to connect sockets to verbs, and breaks or hangs."""
    run = cluster.add(roce_node).write("lab/no-verbs", host="gpu02").run("--check", PLAIN, "--hang-timeout", "10s")
    assert ["Using network Socket" in log for log in cluster.logs()] == [False, False, True, True]
    assert (run.code, blamed(run), errors(run)[0]["id"]) == (1, {"gpu02"}, "transport.fallback")


@pytest.mark.parametrize("fault", FAULTS)
def test_localize_names_the_host_with_the_fault(cluster, fault):
    rails = 2 if fault == "no-open-mlx5_1" else 1
    run = cluster.add(roce_node, 4, gpus=rails, nics=rails).write(f"lab/{fault}", host="gpu02").localize()
    assert (run.code, classes(run), blamed(run)) == (1, (["gpu01", "gpu03", "gpu04"], ["gpu02"], []), {"gpu02"})
    if fault == "no-open-mlx5_1":
        assert run.json["localization"]["faulty"][0]["nic"] == "mlx5_1"


@pytest.mark.parametrize("shape", PCIE_SHAPES)
@pytest.mark.parametrize("env", [{}, SEND_WITH_GPUDIRECT], ids=["default", "gdr-read"])
def test_run_passes_healthy_pcie_hosts(cluster, shape, env):
    run = cluster.add(pcie_node, switches=PCIE_SHAPES[shape]).run("--check", NET, env=env)
    assert (run.code, errors(run), run.check["transport"]["proof"]) == (0, [], "proven")
    assert not any("NVL[" in log for log in cluster.logs())


@pytest.mark.parametrize("shape", ["one-nic", "pairs"])
def test_localize_clears_healthy_pcie_hosts(cluster, shape):
    run = cluster.add(pcie_node, 3, switches=PCIE_SHAPES[shape]).localize(env=SEND_WITH_GPUDIRECT)
    assert (run.code, errors(run), classes(run)) == (0, [], (cluster.hosts, [], []))


@pytest.mark.parametrize("gbps, code, found", [(25, 0, []), (400, 1, ["speed.below-floor"])])
def test_a_derived_floor_decides_the_verdict(cluster, gbps, code, found):
    """The same speed is 8 times the floor of one NIC, and half that of the other. Load can only lower it."""
    cluster.add(roce_node, gpus=1, nics=1, gbps=gbps).write("lab/busbw", 20)
    run = cluster.fabricgate("run", "--check", NET, "--min-bytes", "4G", "--max-bytes", "4G", "--iterations", 2)
    assert (run.code, run.ids("error")) == (code, found)
    assert (run.check["floor"]["origin"], run.check["gated_bytes"]) == ("derived", 4 << 30)
    assert run.check["floor_gbs"] == pytest.approx(0.8 * gbps / 8)


@pytest.mark.parametrize("source", ["environment", "NCCL_CONF_FILE", "/etc/nccl.conf"])
def test_the_sites_gid_index_and_nics_reach_nccl(cluster, tmp_path, source):
    settings = {"NCCL_IB_GID_INDEX": 5, "NCCL_IB_HCA": "=mlx5_1"}
    lines = "\n".join(f"{name}={value}" for name, value in settings.items())
    cluster.add(two_address_node)
    if source == "NCCL_CONF_FILE":
        (tmp_path / "site.conf").write_text(lines)
        settings = {source: tmp_path / "site.conf"}
    elif source == "/etc/nccl.conf":
        cluster.write("etc/nccl.conf", lines)
        settings = {}
    run = cluster.run("--check", NET, env=settings)
    assert (run.code, errors(run)) == (0, [])
    logged = "".join(cluster.logs())
    assert set(re.findall(r" mtu \d+ GID (\d+) ", logged)) == {"5"}
    assert set(re.findall(r"\[\d+\](mlx5_\d+):1/RoCE", logged)) == {"mlx5_1"}


def test_a_wrong_gid_index_leads_the_errors_that_it_causes(cluster):
    """NCCL's probe for GPUDirect cannot connect with that GID, so the host also loses GPUDirect."""
    run = cluster.add(roce_node).write("etc/nccl.conf", "NCCL_IB_GID_INDEX=7", host="gpu02").run("--check", NET)
    assert (run.code, blamed(run), errors(run)[0]["id"]) == (1, {"gpu02"}, "env.gid-index")


def test_a_container_with_half_of_a_node_passes(cluster):
    run = cluster.add(half_node).run("--check", NET)
    assert (run.code, errors(run), run.check["ranks"]) == (0, [], 4)
    assert [node["nics"] for node in run.check["nodes"]] == [["mlx5_0", "mlx5_1"]] * 2


def test_the_agent_reads_the_rate_that_the_driver_gives_for_a_port(cluster):
    """Only a live node's driver is asked, so this runs the agent's probe itself. mlx5_0's driver gives no rate."""
    cluster.add(roce_node, 1).write("lab/gbps-mlx5_1", 600)
    answer = subprocess.check_output([SCRIPT, "exec", BUILD / "bin/fabricgate-agent", "probe", "verbs"],
                                     env=clean_env({"FABRICGATE_STAGED_ROOT": cluster.folder / "gpu01"}))
    facts = json.loads(answer.removeprefix(b"@fabricgate "))["facts"]
    assert facts["verbs"]["port_gbps"] == {"mlx5_1:1": 600}


def test_a_site_may_make_nccl_non_blocking(cluster):
    run = cluster.add(roce_node).run("--check", NET, env={"NCCL_COMM_BLOCKING": 0})
    assert (run.code, errors(run)) == (0, [])
    assert all("NCCL_COMM_BLOCKING set by environment to 0" in log for log in cluster.logs())


@pytest.mark.parametrize("collective", COLLECTIVES)
@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_each_collective_is_proven(cluster, collective, ranks):
    run = cluster.add(roce_node, ranks, gpus=1, nics=1).run("--collective", collective, "--max-bytes", "2K")
    assert (run.code, errors(run), run.check["transport"]["proof"]) == (0, [], "proven")
    assert (run.check["collective"], run.check["ranks"]) == (collective, ranks)
    assert all(("/Shared" in log) == (collective in ("alltoall", "sendrecv")) for log in cluster.logs())


@pytest.mark.parametrize("fault", ["wrong-rank", "wrong-place"])
def test_a_swapped_block_fails_each_collective(cluster, fault):
    cluster.add(roce_node, gpus=1, nics=1).write(f"lab/{fault}", host="gpu02")
    run = cluster.run("--collective", ",".join(COLLECTIVES), "--max-bytes", "2K")
    assert [(one["id"], one["check"]) for one in errors(run)] == [("data.wrong", check) for check in range(5)]


@pytest.mark.parametrize("make, options", [(roce_node, {}), (pcie_node, {"switches": PCIE_SHAPES["one-nic"]})],
                         ids=["nvlink", "pcie"])
def test_sends_and_receives_pass_on_hosts_of_several_gpus(cluster, make, options):
    run = cluster.add(make, **options).run("--collective", "alltoall,sendrecv", "--max-bytes", "2K",
                                           env={"NCCL_COMM_BLOCKING": 0} | SEND_WITH_GPUDIRECT)
    assert (run.code, errors(run), [check["transport"]["proof"] for check in run.json["checks"]]) == (
        0, [], ["proven"] * 2)
    assert bool(re.search(r"\(\d\)/GDRDMA/Shared", "".join(cluster.logs()))) == (make is roce_node)


@pytest.mark.parametrize("flags, code, warnings", [
    ([], 0, []), (["--env", "NCCL_PXN_DISABLE=0"], 3, ["rails.not-crossed"]),
    (["--env", "NCCL_CROSS_NIC=0"], 3, ["rails.not-crossed"])], ids=["crossed", "pxn", "same-nic"])
def test_cross_rail_passes_only_if_nccl_crossed_the_rails(cluster, flags, code, warnings):
    run = cluster.add(roce_node).run("--collective", "alltoall", "--cross-rail", *flags, env={"NCCL_CROSS_NIC": 0})
    assert (run.code, errors(run), [one for one in run.ids("warning") if one.startswith("rails.")]) == (
        code, [], warnings)


@pytest.mark.parametrize("host, code, found", [(None, 3, "rails.isolated"), ("gpu02", 1, "verbs.no-route")])
def test_isolated_rails_are_told_from_one_node_without_routes(cluster, host, code, found):
    cluster.add(roce_node, 3).write("lab/no-rail-route", host=host)
    run = cluster.run("--collective", "alltoall", "--cross-rail", "--hang-timeout", "10s")
    assert (run.code, run.ids()[0], blamed(run) - {host}) == (code, found, set())


@pytest.mark.parametrize("fabric", FABRICS)
def test_one_node_is_proven_through_its_own_nics(cluster, fabric):
    run = cluster.add(FABRICS[fabric], 1).run("--through-nics", "--fabric", fabric, "--collective",
                                              "all_reduce,alltoall", env={"NCCL_NET_DISABLE_INTRA": 1})
    assert (run.code, errors(run), run.ids("warning")) == (0, [], [])
    for check in run.json["checks"]:
        (route,) = check["transport"]["routes"]
        assert (check["transport"]["proof"], route["transport"], route["ranks"]) == ("proven", "NET", [0, 1])
        assert sorted(route["devices"]) == ([] if fabric == "socket" else check["nodes"][0]["nics"])


@pytest.mark.parametrize("setting, path", [("NCCL_P2P_DISABLE=0", "P2P"), ("NCCL_SHM_DISABLE=0", "SHM")])
def test_one_node_fails_if_nccl_goes_around_its_nics(cluster, setting, path):
    run = cluster.add(roce_node, 1).run("--through-nics", "--env", setting)
    assert run.code == 1 and f"went over {path}" in run.finding("transport.mismatch")["message"]


def test_one_node_on_isolated_rails_is_not_blamed(cluster):
    run = cluster.add(roce_node, 1).write("lab/no-rail-route").run("--through-nics", "--hang-timeout", "10s")
    assert (run.code, run.ids()[0]) == (3, "rails.isolated")


@pytest.mark.parametrize("make, options", [(roce_node, {}), (plain_node, {"gpus": 2}),
                                           (pcie_node, {"switches": PCIE_SHAPES["pairs"]})],
                         ids=["nvlink", "no-rdma", "pcie"])
def test_one_node_passes_as_a_job_would_run(cluster, make, options):
    run = cluster.add(make, 1, **options).run("--check", PLAIN)
    assert (run.code, errors(run), run.check["transport"]["observed"]) == (0, [], "intranode")
