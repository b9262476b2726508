"""The baseline that `accept` writes: figures for several numbers of hosts, and what each node is made of."""
import json

import pytest

from collective_logs import Benchmark
from harness import SOURCE, STANDIN, needs_standin
from logs import GIB
from nodes import Node
from staging import NET, PLAIN

SAMPLE = SOURCE / "tests/stored/2/baseline-cluster.json"
ALLTOALL = "nccl-alltoall-bw-net"
KIB = 1024


def log(hosts, busbw, collective="all_reduce", gpus=2, last=16 * GIB):
    return Benchmark(hosts=hosts, gpus=gpus, busbw=busbw, collective=collective, last=last).lines()


def sample():
    return json.loads(SAMPLE.read_text())


def changes(run):
    return {(one["id"].removeprefix("baseline.node-"), one["node"], one["device"], one["message"])
            for one in run.json["findings"] if one["id"].startswith("baseline.node-")}


def nodes_that_are(state, run):
    return sorted(node for kind, node, _, _ in changes(run) if kind == state)


@pytest.fixture
def save(tmp_path):
    def write(document):
        path = tmp_path / f"{len(list(tmp_path.glob('*.json')))}.json"
        path.write_text(json.dumps(document))
        return path
    return write


@pytest.mark.parametrize("collective, hosts, used, median", [
    ("all_reduce", 2, 2, 96), ("all_reduce", 3, 7, 80), ("all_reduce", 4, 4, 94), ("all_reduce", 6, 7, 80),
    ("alltoall", 5, 7, 48), ("alltoall", 7, 7, 48)])
def test_any_number_of_the_clusters_hosts_has_a_figure(analyze, collective, hosts, used, median):
    healthy = analyze(log(hosts, 0.96 * median, collective), "--baseline", SAMPLE)
    assert (healthy.code, healthy.ids("warning")) == (0, [])
    assert f"figure for {used} hosts" in healthy.finding("baseline.entry")["message"]
    assert "baseline.regression" in analyze(log(hosts, 0.94 * median, collective), "--baseline", SAMPLE).ids("error")


def test_the_smaller_job_is_used_if_it_was_the_slower(analyze, save):
    baseline = sample()
    baseline["checks"][0]["sizes"][0]["busbw_gbs"]["median"] = 60
    run = analyze(log(3, 60), "--baseline", save(baseline))
    assert (run.code, run.finding("baseline.entry")["message"]) == (
        0, "compared at 4 GiB with the baseline's figure for 2 hosts, because it has none for 3")


@pytest.mark.parametrize("lines, reason", [(log(8, 80), "up to 7 hosts"), (log(3, 80, gpus=4), "14 ranks on 7 hosts"),
                                           (log(1, 80), "on 1 host")], ids=["larger", "other-ranks", "one-host"])
def test_a_job_that_no_figure_fits_is_refused(analyze, lines, reason):
    run = analyze(lines, "--baseline", SAMPLE)
    assert run.code == 4 and reason in run.finding("baseline.mismatch")["message"]


def test_a_run_without_the_baselines_size_is_inconclusive(analyze):
    run = analyze(log(6, 80, last=8 * GIB), "--baseline", SAMPLE)
    assert (run.code, run.ids("warning")) == (3, ["baseline.size-missing"])


def test_a_captured_baseline_serves_only_its_own_shapes(analyze, save):
    assert analyze(log(3, 80), "--baseline", save(sample() | {"nodes": []})).ids() == ["baseline.mismatch"]


@pytest.mark.parametrize("busbw, code", [(0.49, 0), (0.46, 1)])
def test_the_times_of_a_slow_fabric_are_converted_to_the_runs_ranks(analyze, save, busbw, code):
    baseline = sample()
    baseline["checks"] = [entry(NET, "all_reduce", 7, 16 * GIB, 0.5, staged=False)]
    assert analyze(log(3, busbw), "--baseline", save(baseline)).code == code


def doctors_result(nodes):
    return {"schema": "fabricgate.result/1", "verdict": "pass", "nics": [], "inventory": nodes}


def test_compare_lists_what_changed_on_each_node(fabricgate, save):
    nodes = sample()["nodes"]
    for node in nodes[:3]:
        node["versions"]["nvidia driver"] = "580.65.06"
        for nic in node["nics"]:
            nic["firmware"] = "28.43.1014"
    nodes[3] |= {"gpus": 1, "gpu_model": "NVIDIA GB200"}
    nodes[3]["nics"][1] |= {"rate_gbps": 200, "pcie": "Gen5 x8", "serial": "MT99", "switch_port": "leaf1 swp9",
                            "model": "ConnectX-8", "settings": {"pfc": "none"}}
    nodes[4]["nics"] = [nodes[4]["nics"][1] | {"name": "mlx5_0"}]
    nodes[5] = {"name": "gpu06", "gpus": 2, "nics": [{"name": "mlx5_0"}, {"name": "mlx5_1"}]}  # nothing else was read
    nodes[6]["name"] = "gpu08"
    result = save(doctors_result(nodes))
    run = fabricgate("baseline", "compare", SAMPLE, result)
    assert (run.code, run.ids("warning")) == (3, ["baseline.no-speed"])
    assert (nodes_that_are("missing", run), nodes_that_are("new", run)) == (["gpu07"], ["gpu08"])
    assert {change[1:] for change in changes(run) if change[0] == "changed"} == {
        *((f"gpu0{number}", None, message) for number in (1, 2, 3) for message in (
            "nvidia driver version changed from 570.86.15 to 580.65.06",
            "mlx5_[0-1]: firmware changed from 28.39.1002 to 28.43.1014")),
        ("gpu04", None, "GPU count changed from 2 to 1"),
        ("gpu04", None, "GPU model changed from NVIDIA GB300 to NVIDIA GB200"),
        *(("gpu04", "mlx5_1", message) for message in (
            "rate changed from 400 Gb/s to 200 Gb/s", "PCIe link changed from Gen5 x16 to Gen5 x8",
            "serial number changed from MT2441 to MT99", "switch port changed from leaf2 swp4 to leaf1 swp9",
            "model changed from ConnectX-7 to ConnectX-8", "pfc changed from 3 to none")),
        ("gpu05", "mlx5_0", "name changed from mlx5_1 to mlx5_0"),
        ("gpu05", "mlx5_0", "in the baseline, but not among the compute NICs now")}
    text = fabricgate("baseline", "compare", SAMPLE, result, text=True).stdout
    assert text.count("firmware changed") == 1 and "gpu[01-03]" in text


def test_doctors_result_and_a_run_are_compared_together(fabricgate, save, tmp_path):
    (tmp_path / "run.log").write_text("\n".join(log(6, 80)) + "\n")
    run = fabricgate("baseline", "compare", SAMPLE, save(doctors_result(sample()["nodes"][:6])), tmp_path / "run.log")
    assert (run.code, nodes_that_are("missing", run)) == (0, ["gpu07"])


@pytest.mark.parametrize("median, fabric, decision, code, found", [
    (47, "roce", "accepted", 0, []), (40, "roce", "accepted", 1, ["baseline.regression"]),
    (47, "roce", "rejected", 1, ["baseline.saved-verdict"]), (47, "infiniband", "accepted", 3, ["baseline.no-speed"])])
def test_compare_takes_the_result_of_accept(fabricgate, save, median, fabric, decision, code, found):
    pairs = {"stage": "pairs", "check": NET, "nodes": 2, "bytes": 4 * GIB, "median": 95}
    measurements = [pairs, pairs | {"stage": "rails", "rail": 0, "median": 48},
                    pairs | {"stage": "leaves", "median": 60}, pairs | {"stage": "loopback", "nodes": 1, "median": 45},
                    {"stage": "scale", "check": ALLTOALL, "nodes": 6, "bytes": 16 * GIB, "median": median}]
    run = fabricgate("baseline", "compare", SAMPLE, save({
        "schema": "fabricgate.result/1", "verdict": "pass" if decision == "accepted" else "fail",
        "localization": {"method": {"check": NET, "fabric": fabric}},
        "acceptance": {"decision": decision, "complete": True, "measurements": measurements,
                       "inventory": sample()["nodes"][1:]}}))
    assert (run.code, run.ids("error") + run.ids("warning"), nodes_that_are("missing", run)) == (code, found, ["gpu01"])
    if fabric == "roce":
        assert [(check["hosts"], check["floor"]["origin"]) for check in run.json["checks"]] == [
            (2, "baseline"), (6, "baseline")]


def test_compare_takes_each_node_alone_from_the_result_of_accept(fabricgate, save):
    baseline = sample()
    baseline["checks"].append(entry(PLAIN, "all_reduce", 1, 4 * GIB, 400, staged=False))
    baseline["checks"][-1]["shape"]["fabric"] = "intranode"
    alone = {"stage": "alone", "check": PLAIN, "nodes": 1, "bytes": 4 * GIB, "median": 300}
    run = fabricgate("baseline", "compare", save(baseline), save({
        "schema": "fabricgate.result/1", "verdict": "pass",
        "localization": {"method": {"check": NET, "fabric": "roce"}},
        "acceptance": {"decision": "accepted", "complete": True, "measurements": [alone]}}))
    assert (run.code, run.ids("error")) == (1, ["baseline.regression"])


def entry(name, collective, hosts, size, busbw, staged=True, **setup):
    ranks = 2 * hosts
    size -= size % (16 * ranks) if collective == "alltoall" else 0
    time = size * (ranks - 1) / ranks * (2 if collective == "all_reduce" else 1) / busbw / 1e3
    shape = {"engine": "nccl", "collective": collective, "fabric": "roce", "ranks": ranks, "hosts": hosts,
             "staged": staged}
    return {"name": name, "shape": shape, "setup": setup, "sizes": [
        {"bytes": size, "runs": 1, "busbw_gbs": {"median": busbw, "spread": busbw / 20},
         "time_us": {"median": time, "spread": time / 20}}]}


@pytest.fixture
def without_two_nodes(fabricgate, stage, save):
    """Runs a command on three nodes of a cluster of five, one of which has lost its PFC and changed its firmware."""
    nodes = {}

    def node_with_pfc(path):
        node = nodes[path.name] = Node(path)
        node.compute_nics("mlx5_", "Ethernet", 2, node.add_gpus(2))
        node.management_nic()
        node.roce_settings("mlx5_0", pfc=[3])
    stage.add(node_with_pfc, 5)
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder, "STANDIN_BUSBW": 0.002}
    baseline = save({"schema": "fabricgate.baseline/1", "checks": [
        entry(NET, "all_reduce", 5, 32 * KIB, 0.0001, NCCL_ALGO="Ring"),
        entry(NET, "all_reduce", 2, 16 * KIB, 0.0002, NCCL_ALGO="Tree"),
        entry(ALLTOALL, "alltoall", 5, 32 * KIB, 0.0001)],
        "nodes": fabricgate("doctor", *stage.flags, env=env).json["inventory"]})
    nodes["gpu02"].roce_settings("mlx5_0")
    for firmware in (stage.folder / "gpu02").rglob("fw_ver"):
        firmware.write_text("28.40.1000\n")

    def run(verb, *flags):
        done = fabricgate(verb, *stage.flags[:6], "--baseline", baseline, "--iterations", 2, *flags, env=env)
        assert (done.code, nodes_that_are("missing", done)) == (0, ["gpu04", "gpu05"])
        assert {change[1:] for change in changes(done) if change[0] == "changed"} == {
            ("gpu02", "mlx5_0", "pfc changed from 3 to none"),
            ("gpu02", None, "mlx5_[0-1]: firmware changed from 28.39.1002 to 28.40.1000")}
        return done
    return run


@needs_standin
def test_run_takes_its_size_and_algorithm_from_the_entry_that_it_uses(without_two_nodes):
    all_reduce, alltoall = without_two_nodes("run", "--collective", "all_reduce,alltoall").json["checks"]
    assert (all_reduce["bytes"], all_reduce["nodes"][0]["env"]["NCCL_ALGO"]) == (32 * KIB, "Ring")
    assert (alltoall["bytes"], alltoall["floor"]["origin"]) == (32 * KIB // 96 * 96, "baseline")


@needs_standin
def test_localize_takes_them_from_the_entry_of_a_pair(without_two_nodes):
    method = without_two_nodes("localize").json["localization"]["method"]
    assert (method["bytes"], method["algorithm"], method["floor_gbs"]) == (16 * KIB, "Tree", pytest.approx(0.00019))
