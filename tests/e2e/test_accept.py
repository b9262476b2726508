"""The stages of `accept`, and its decision. tests/labs/test_accept.py runs it on real links."""
import json
import re

import pytest

from accepting import not_accepted, recipe, stages, tickets
from harness import needs_standin
from nodes import nvl72_node, plain_node, roce_node
from test_schema import SCHEMA, closed, faults


@needs_standin
@pytest.mark.usefixtures("soak_pace")
def test_a_healthy_cluster_passes_every_stage_and_gets_a_baseline(stage, accept, fabricgate, tmp_path):
    stage.add(roce_node, 4)
    topology = tmp_path / "topology.conf"
    topology.write_text("SwitchName=a Nodes=gpu[01-02]\nSwitchName=b Nodes=gpu[03-04]\nSwitchName=top Switches=a,b\n")
    flags = ["--topology", topology, "--soak", "1s", "--name", "pod <a>"]
    run = accept(*flags)
    acceptance = run.json["acceptance"]
    names = ["inventory", "alone", "loopback", "pairs", "rails", "latency", "leaves", "scale", "soak"]
    assert (run.code, acceptance["decision"], stages(run)) == (0, "accepted", dict.fromkeys(names, "pass"))
    assert [each["name"] for each in acceptance["skipped"]] == ["cliques"] and faults(run.json, closed(SCHEMA)) == []
    assert all([each["stage"] for each in node["stages"]] == names for node in acceptance["nodes"])
    assert {(each["collective"], each["nodes"]) for each in acceptance["measurements"] if each["stage"] == "scale"} == {
        ("all_gather", 2), ("alltoall", 2), ("all_reduce", 4), ("all_gather", 4), ("alltoall", 4)}
    assert {each["rail"] for each in acceptance["measurements"] if each["stage"] == "rails"} == {0, 1}
    assert re.search(r"stage 4 of 9 \(pairs\), round \d+: all-reduce on 2 pairs; about \d+ (s|min).* left", run.stderr)

    assert json.loads((accept.out / "result.json").read_text()) == run.json
    page = fabricgate("report", accept.out, "--format", "html", text=True).stdout
    assert (accept.out / "acceptance.html").read_text() == page
    baseline = json.loads((accept.out / "baseline.json").read_text())
    assert [node["name"] for node in baseline["nodes"]] == run.json["localization"]["healthy"] != []
    assert {check["shape"]["hosts"] for check in baseline["checks"]} == {1, 2, 4}

    plan = accept(*flags, "--dry-run", *recipe(expect={"gpus": 2, "nics": 2}))
    expected = {each["name"]: each["expected_rounds"] for each in plan.json["acceptance"]["stages"]}
    assert plan.code == 0 and plan.json["acceptance"]["decision"] == "undecided" and list(expected) == names
    assert [expected[each["name"]] for each in acceptance["stages"]] == [
        each["expected_rounds"] for each in acceptance["stages"]]
    assert json.loads((accept.out / "result.json").read_text()) == run.json


@needs_standin
def test_each_faulty_node_drops_out_where_its_fault_shows_and_the_rest_go_on(stage, accept):
    stage.add(roce_node, 6).add(roce_node, 1, gpus=1)
    run = accept(*recipe(stages=["alone", "pairs", "scale"]), faults="slow:gpu02,slow-nic=mlx5_1:gpu04")
    assert (run.code, not_accepted(run)) == (1, {
        "gpu02": ("rejected", "alone"), "gpu04": ("rejected", "pairs"), "gpu07": ("rejected", "inventory")})
    assert stages(run) == {"inventory": "fail", "alone": "fail", "pairs": "fail", "scale": "pass"}
    assert [(node, fault["part"], fault["nic"]) for node, fault in tickets(run).items() if node != "gpu07"] == [
        ("gpu02", "inside", None), ("gpu04", "nic", "mlx5_1")]
    trials = run.json["localization"]["trials"]
    tried = {node for trial in trials if trial["stage"] == "scale" for node in trial["nodes"]}
    assert sorted(tried) == (accept.out / "healthy.txt").read_text().split() == ["gpu01", "gpu03", "gpu05", "gpu06"]
    assert not (accept.out / "baseline.json").exists() and faults(run.json, closed(SCHEMA)) == []


@needs_standin
def test_the_rails_name_a_slow_nic_by_themselves(stage, accept):
    stage.add(roce_node, 5)
    run = accept(*recipe(stages=["rails"], floors={"rails": 0.0001}), faults="slow-nic=mlx5_1:gpu03")
    assert (run.code, not_accepted(run)) == (1, {"gpu03": ("rejected", "rails")})
    assert tickets(run)["gpu03"]["nic"] == "mlx5_1" and "mlx5_1" in tickets(run)["gpu03"]["ticket"][0]


@needs_standin
def test_a_node_above_the_limit_of_latency_is_rejected(stage, accept):
    # At this pace, 1 KiB takes 1.5 ms, and four times as long with the slow node.
    stage.add(roce_node, 5)
    run = accept(*recipe(stages=["latency"], **{"max-latency": "3ms"}), "--env", "STANDIN_BUSBW=0.001",
                 faults="slow:gpu02")
    assert (run.code, not_accepted(run)) == (1, {"gpu02": ("rejected", "latency")})
    assert "above the limit of 3000 us" in " ".join(tickets(run)["gpu02"]["ticket"])
    # The test's own --iterations 3 would let one stall decide a pair.
    assert " iters: 200 " in next(accept.out.rglob("transcript.log")).read_text()


@needs_standin
def test_cliques_are_tested_over_nvlink(stage, accept):
    stage.add(nvl72_node, 3, cliques=(1,))
    run = accept(*recipe(stages=["cliques"], floors={"cliques": 0.0001}), "--recipe", json.dumps(
        {"validation": {"performance": {"checks": ["nccl-all-reduce-bw-nvls"], "constraints": [
            {"name": "nccl-all-reduce-bw-nvls", "value": ">= 0.0001"}]}}}))
    assert (run.code, stages(run)) == (0, {"inventory": "pass", "cliques": "pass"})
    assert [(each["check"], each["nodes"]) for each in run.json["acceptance"]["measurements"]] == [
        ("nccl-all-reduce-bw-nvls", 2), ("nccl-all-reduce-bw-nvls", 3)]


@needs_standin
def test_a_group_below_its_floor_rejects_the_cluster_and_no_node(stage, accept, tmp_path):
    stage.add(roce_node, 4)
    topology = tmp_path / "topology.conf"
    topology.write_text("SwitchName=a Nodes=gpu[01-02]\nSwitchName=b Nodes=gpu[03-04]\nSwitchName=top Switches=a,b\n")
    run = accept(*recipe(stages=["leaves"], floors={"leaves": 1}), "--topology", topology)
    found = run.json["localization"]
    assert (run.code, run.json["acceptance"]["decision"], found["faulty"]) == (1, "rejected", [])
    assert set(not_accepted(run).values()) == {("undecided", "leaves")} and len(found["healthy"]) == 4
    assert found["switches"][0]["switches"] == ["a", "b"] and "below the floor of 1 GB/s" in run.finding(
        "accept.group")["message"]


@needs_standin
def test_nodes_that_all_miss_a_floor_are_not_blamed_one_by_one(stage, accept):
    stage.add(roce_node, 3)
    run = accept(*recipe(stages=["alone"], floors={"alone": 1}))
    assert (run.code, tickets(run), set(not_accepted(run).values())) == (1, {}, {("undecided", "alone")})
    assert "3 of 3 nodes failed" in run.finding("accept.most-fail")["message"]


@needs_standin
def test_a_slow_majority_does_not_set_the_standard(stage, accept):
    stage.add(roce_node, 5)
    run = accept(*recipe(stages=["alone"]), faults="slow:gpu01,slow:gpu02,slow:gpu03")
    assert (run.code, list(not_accepted(run)), tickets(run)) == (3, ["gpu01", "gpu02", "gpu03"], {})


@needs_standin
@pytest.mark.parametrize("fault, names, part, cause", [
    ("slow-nic=mlx5_1", ["loopback", "pairs"], "NIC mlx5_1", "its cable"),
    ("slow-nic=mlx5_1", ["loopback"], "NICs or PCIe", "one of the node's NICs"),
    ("unopened-nic=mlx5_1", ["alone"], "NIC mlx5_1", "could not open mlx5_1"),
    ("nogdr", ["pairs"], "GPUDirect RDMA", "is off"), ("socket", ["loopback"], "network set-up", "NET/Socket"),
    ("wrong", ["alone"], "GPUs or NVLink", "wrong sums")])
def test_a_ticket_and_the_history_name_what_the_trials_showed(stage, accept, fault, names, part, cause):
    stage.add(roce_node, 4)
    run = accept(*recipe(stages=names), faults=f"{fault}:gpu02")
    repair, (entry,) = tickets(run)["gpu02"]["repair"], run.json["acceptance"]["history"]
    assert (not_accepted(run), repair["part"], entry["part"]) == ({"gpu02": ("rejected", names[0])}, part, part)
    assert cause in repair["cause"] and cause in entry["reason"] and repair["action"]


@needs_standin
def test_one_node_is_tested_by_itself(stage, accept):
    stage.add(roce_node, 1)
    run = accept(*recipe(stages=["alone"], floors={"alone": 0.0001}))
    assert (run.code, stages(run)) == (0, {"inventory": "pass", "alone": "pass"})


@needs_standin
def test_a_recheck_shows_its_warnings_first_and_keeps_its_baseline(stage, accept, fabricgate):
    stage.add(roce_node, 2)
    flags, baseline = recipe(stages=["pairs"]), accept.out / "baseline.json"
    assert accept(*flags).code == 0
    first = baseline.read_text()
    run = accept(*flags, "--baseline", baseline, faults="nogdr:gpu01,nogdr:gpu02")
    assert (run.code, baseline.read_text()) == (0, first)
    assert "GPUDirect" in fabricgate("report", accept.out, "--format", "text", text=True).stdout.split("Criteria")[0]


@needs_standin
def test_the_floor_of_scale_holds_for_pairs(stage, accept):
    stage.add(roce_node, 2)
    run = accept(*recipe(stages=["scale"], floors={"scale": {"all_reduce": 1}}))
    assert run.code != 0 and run.json["acceptance"]["measurements"][0]["limit"] == 1


@needs_standin
def test_nodes_that_lack_the_others_nvlink_are_not_accepted(stage, accept):
    stage.add(nvl72_node, 3).add(nvl72_node, 2, channel=False)
    run = accept(*recipe(stages=["pairs"]))
    assert run.code != 0 and set(not_accepted(run)) == {"gpu04", "gpu05"}
    assert all("IMEX" in node["reason"] for node in run.json["acceptance"]["nodes"][3:])


@needs_standin
def test_an_error_of_set_up_rejects_no_node(stage, accept):
    stage.add(roce_node, 3).add(roce_node, 1, no_device_node=(0,))
    run = accept(*recipe(stages=["pairs"]))
    assert (run.code, not_accepted(run), tickets(run)) == (3, {"gpu04": ("undecided", "inventory")}, {})


@needs_standin
def test_a_node_whose_nics_alone_cannot_reach_each_other_is_rejected(stage, accept):
    stage.add(roce_node, 4)
    run = accept(*recipe(stages=["loopback"]), faults="no-rail-route:gpu02")
    assert (run.code, not_accepted(run)) == (1, {"gpu02": ("rejected", "loopback")})
    run = accept(*recipe(stages=["loopback"]), faults=",".join(f"no-rail-route:gpu0{n}" for n in range(1, 5)))
    assert (run.code, tickets(run)) == (3, {})


@needs_standin
def test_a_crash_in_a_group_is_not_put_down_to_the_network(stage, accept):
    stage.add(roce_node, 4)
    # Only a job of all four nodes has a rank 7.
    run = accept(*recipe(stages=["scale"]), faults="die:gpu04:7")
    found = run.json["localization"]
    assert (run.code, found["switches"], found["undecided"]) == (1, [], ["gpu04"])


@needs_standin
def test_a_fleet_with_less_than_expected_is_rejected_whole(stage, accept):
    stage.add(roce_node, 3)
    run = accept(*recipe(expect={"gpus": 4}))
    assert (run.code, set(not_accepted(run).values()), len(tickets(run))) == (1, {("rejected", "inventory")}, 3)
    assert run.json["localization"]["trials"] == [] and stages(run)["pairs"] == "inconclusive"


@needs_standin
@pytest.mark.parametrize("count, block, floor, why", [
    (2, {"stages": ["cliques"]}, True, "no two nodes were found in one NVLink clique"),
    (2, {"stages": ["leaves"]}, True, "no --topology was given"),
    (2, {"stages": ["soak"]}, True, "no --soak was given"),
    (1, {"stages": ["pairs"]}, True, "it needs two nodes, and has only gpu01"),
    (3, {"stages": ["pairs"]}, False, "there is no floor"),
    (2, {"stages": ["rails"]}, False, "there is no floor"),
    (2, {"stages": ["pairs"], "floors": {"leaves": 1}}, True, "no --topology was given"),
])
def test_a_stage_that_cannot_run_or_be_judged_leaves_the_cluster_undecided(stage, accept, count, block, floor, why):
    stage.add(roce_node, count)
    run = accept(*recipe(**block), **({} if floor else {"floor": []}))
    assert (run.code, run.json["acceptance"]["decision"], run.ids("error")) == (3, "undecided", [])
    assert any(why in finding["message"] for finding in run.json["findings"]) and len(not_accepted(run)) == count
    assert not (accept.out / "baseline.json").exists()


def test_nodes_that_all_lack_gpus_are_undecided_and_not_rejected(stage, fabricgate, tmp_path):
    stage.add(plain_node, 3)
    run = fabricgate("accept", *stage.flags, "--engine", "nccl", "--out", tmp_path / "out")
    assert (run.code, run.json["acceptance"]["decision"], tickets(run)) == (3, "undecided", {})
    assert "no stage could run" in run.finding("accept.not-run")["message"]


def test_the_plan_of_a_large_cluster_starts_nothing_and_grows_by_the_logarithm(fabricgate):
    def rounds(nodes):
        run = fabricgate("accept", "--dry-run", "--launcher", "ssh", "--ssh-command", "false",
                         "--nodes", f"n[1-{nodes}]")
        assert run.code == 0
        return sum(stage["expected_rounds"] for stage in run.json["acceptance"]["stages"])
    assert 0 < rounds(4096) - rounds(64) <= 3 * 6


@pytest.mark.parametrize("block, words", [
    ({"stages": ["pair"]}, "did you mean pairs?"), ({"stages": []}, "at least one stage"),
    ({"stages": ["inventory"]}, "that sends traffic"),
    ({"floors": {"latency": 5}}, "max-latency"), ({"floors": {"scale": {"sendrecv": 5}}}, "only all_reduce"),
    ({"floors": {"pairs": "fast"}}, "pairs"), ({"max-latency": "-3us"}, "such as 50us"),
    ({"soak": "long"}, "such as 90s"), ({"stage": ["pairs"]}, "stages"),
])
def test_a_bad_recipe_is_refused_with_its_cause(fabricgate, block, words):
    run = fabricgate("accept", "--dry-run", *recipe(**block))
    assert run.code == 4 and words in run.finding("input.recipe")["message"]


def test_it_needs_a_folder_for_its_document(fabricgate):
    assert "--out" in fabricgate("accept").finding("input.option")["message"]
