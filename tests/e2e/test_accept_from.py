"""`accept --from`: resuming, retesting, and the history."""
import json
import signal
import subprocess

import pytest

from accepting import FLOOR, QUICK, not_accepted, recipe, stand_in_env, tickets
from harness import PROGRAM, SOURCE, clean_env, needs_standin, wait_until
from nodes import roce_node

STORED = SOURCE / "tests/stored/2"


def interrupt(stage, out, flags, when, number=signal.SIGKILL, faults=""):
    """Starts `accept`, and stops it once the saved result satisfies `when`. Returns what is saved then."""
    def saved():
        return json.loads((out / "result.json").read_text())
    command = [PROGRAM, "accept", *stage.flags, "--out", out, *QUICK, *FLOOR, *flags]
    process = subprocess.Popen(list(map(str, command)), env=clean_env(stand_in_env(stage, faults)),
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: (out / "result.json").exists() and when(saved()), 60)
    process.send_signal(number)
    process.wait(60)
    return saved()


def rounds_of(result):
    return {stage["name"]: stage["rounds"] for stage in result["acceptance"]["stages"]}


@needs_standin
def test_a_repair_is_confirmed_and_the_history_is_kept(stage, accept):
    stage.add(roce_node, 4)
    flags = recipe(stages=["alone"])
    assert not_accepted(accept(*flags, faults="slow:gpu02")) == {"gpu02": ("rejected", "alone")}
    retest = [*flags, "--from", accept.out]
    (first,) = accept(*retest, faults="slow:gpu02").json["acceptance"]["history"]
    assert (first["node"], first["stage"], first["cleared"]) == ("gpu02", "alone", None)

    run = accept(*retest, floor=[])
    acceptance = run.json["acceptance"]
    (entry,) = acceptance["history"]
    assert (run.code, entry["found"], acceptance["criteria"]["floor of pairs"]) == (0, first["found"], "0.0001 GB/s")
    assert entry["cleared"] >= entry["found"] and entry["cleared"][:10] in (accept.out / "acceptance.html").read_text()
    assert [(each["kind"], each["decision"]) for each in acceptance["attempts"]] == [
        ("first", "rejected"), ("retest", "rejected"), ("retest", "accepted")]
    # A later run that fails must not leave the page of the accepted one in place.
    assert accept("--nics", "mlx5_9", *flags).code == 4 and not (accept.out / "acceptance.html").exists()


@needs_standin
def test_a_node_that_is_repaired_during_an_interruption_still_needs_a_retest(stage, accept):
    stage.add(roce_node, 4)
    flags = recipe(stages=["alone", "pairs", "latency"])
    killed = interrupt(stage, accept.out, flags, lambda result: rounds_of(result)["pairs"] > 0, faults="slow:gpu02")
    assert (killed["acceptance"]["complete"], killed["localization"]["healthy"]) == (False, [])
    run = accept(*flags, "--from", accept.out)
    assert (run.code, not_accepted(run)) == (1, {"gpu02": ("rejected", "alone")})
    assert rounds_of(run.json)["alone"] == rounds_of(killed)["alone"] and "(alone)" not in run.stderr

    # Until a retest is complete, the node stays rejected.
    stopped = interrupt(stage, accept.out, [*flags, "--from", accept.out], lambda result: len(
        result["acceptance"]["attempts"]) == 3 and rounds_of(result)["pairs"] > 0, signal.SIGINT)
    assert (stopped["verdict"], stopped["localization"]["carried_over"]) == ("fail", ["gpu02"])
    assert accept(*flags, "--from", accept.out).code == 0


@needs_standin
@pytest.mark.usefixtures("soak_pace")
def test_a_soak_that_is_interrupted_goes_on_for_the_time_that_is_left(stage, accept):
    stage.add(roce_node, 3)
    flags = [*recipe(stages=["soak"]), "--soak", "8s"]
    killed = interrupt(stage, accept.out, flags, lambda saved: saved["acceptance"]["checkpoint"]["soaked_seconds"] > 2)
    run = accept(*flags, "--from", accept.out)
    soak = run.json["localization"]["soak"]
    assert run.code == 0 and soak["seconds"] >= 8 and soak["rounds"] > killed["localization"]["soak"]["rounds"]

    killed["acceptance"]["checkpoint"]["findings"].append(
        {"id": "localize.dip", "severity": "warning", "message": "most pairs were slow at once"})
    (accept.out / "result.json").write_text(json.dumps(killed))
    assert accept(*flags, "--from", accept.out).code == 3


@needs_standin
@pytest.mark.usefixtures("soak_pace")
def test_a_fault_that_came_and_went_is_cleared_only_by_a_soak(stage, accept):
    stage.add(roce_node, 4)
    flags = recipe(stages=["alone"])
    result = accept(*flags, faults="slow:gpu02").json
    result["localization"]["faulty"][0]["intermittent"] = True
    result["acceptance"]["stages"][1]["seconds"] = 1
    (accept.out / "result.json").write_text(json.dumps(result))
    # This retest loses the node in the inventory, so the next one must still soak.
    (stage.folder / "gpu02/dev/infiniband/uverbs0").rename(stage.folder / "device")
    assert not_accepted(accept(*flags, "--from", accept.out)) == {"gpu02": ("rejected", "alone")}
    result = json.loads((accept.out / "result.json").read_text())
    result["localization"]["faulty"][0]["intermittent"] = False
    (accept.out / "result.json").write_text(json.dumps(result))
    (stage.folder / "device").rename(stage.folder / "gpu02/dev/infiniband/uverbs0")
    run = accept(*flags, "--from", accept.out)
    assert run.code == 0 and run.json["localization"]["soak"]["seconds"] >= 1
    assert run.json["acceptance"]["retest"]["soak_seconds"] is None


@needs_standin
def test_a_node_is_not_cleared_by_a_stage_that_could_not_judge_it(stage, accept):
    stage.add(roce_node, 3)
    flags = recipe(stages=["loopback"])
    assert not_accepted(accept(*flags, faults="slow:gpu02")) == {"gpu02": ("rejected", "loopback")}
    run = accept(*flags, "--from", accept.out, faults=",".join(f"no-rail-route:gpu0{n}" for n in range(1, 4)))
    assert not_accepted(run)["gpu02"][0] == "rejected" and "gpu02" not in (accept.out / "healthy.txt").read_text()


def test_an_outage_leaves_an_interrupted_run_as_it_was(fabricgate, tmp_path):
    earlier = tmp_path / "result.json"
    earlier.write_bytes((STORED / "result-accept.json").read_bytes())
    run = fabricgate("accept", "--from", tmp_path, "--out", tmp_path, "--launcher", "ssh", "--ssh-command", "false")
    assert run.code == 4 and earlier.read_bytes() == (STORED / "result-accept.json").read_bytes()


@pytest.mark.parametrize("flags, words", [
    (["--stage", "gpu[01-03]", "--stage", "gpu09"], ["other nodes", "this command lacks gpu04", "result lacks gpu09"]),
    (["--stage", "gpu[01-04]", "--min-busbw", 5], ["other criteria", "floor of pairs was 0.0001 GB/s, and is now 5"]),
    (["--stage", "gpu[01-04]", "--env", "NCCL_IB_HCA=mlx5_0"], ["NCCL_IB_HCA was not stated, and is now mlx5_0"]),
    (["--stage", "gpu[01-04]", "--soak", "1s"], ["soak was 2s, and is now 1s"]),
    (["--stage", "gpu[01-04]"], ["it ran nccl-all-reduce-bw-net over roce, and this would run host-all-reduce-bw"]),
])
def test_another_cluster_or_other_criteria_are_refused_with_the_difference(fabricgate, tmp_path, flags, words):
    earlier = tmp_path / "result.json"
    earlier.write_bytes((STORED / "result-accept.json").read_bytes())
    run = fabricgate("accept", "--from", tmp_path, "--out", tmp_path, *flags)
    assert run.code == 4 and [word for word in words if word not in run.finding("input.option")["message"]] == []
    assert earlier.read_bytes() == (STORED / "result-accept.json").read_bytes()


@pytest.mark.parametrize("damage, words", [
    (lambda result: result.pop("acceptance"), "no result of a run of `fabricgate accept`"),
    (lambda result: result["acceptance"].update(decision="accepted"), "contradicts"),
    (lambda result: result["acceptance"].update(checkpoint=None), "no `checkpoint`"),
    (lambda result: result["acceptance"]["nodes"].pop(1), "gpu02 is not one of its nodes"),
    (lambda result: result["acceptance"]["stages"].pop(0), "first stage"),
])
def test_a_damaged_result_is_refused(fabricgate, tmp_path, damage, words):
    result = json.loads((STORED / "result-accept.json").read_text())
    damage(result)
    (tmp_path / "earlier.json").write_text(json.dumps(result))
    run = fabricgate("accept", "--from", tmp_path / "earlier.json", "--out", tmp_path / "out", "--stage", "gpu[01-04]")
    assert run.code == 4 and words in run.finding("input.result")["message"]


@needs_standin
def test_the_stored_run_resumes(stage, fabricgate, tmp_path):
    stage.add(roce_node, 4)
    run = fabricgate("accept", *stage.flags, "--from", STORED / "result-accept.json", "--out", tmp_path / "out",
                     env=stand_in_env(stage))
    assert (run.code, list(tickets(run)), run.json["acceptance"]["complete"]) == (1, ["gpu02"], True)
    assert run.json["localization"]["healthy"] == ["gpu01", "gpu03", "gpu04"] and "(pairs)" not in run.stderr


def test_the_stored_recipe_opens(fabricgate):
    run = fabricgate("accept", "--dry-run", "--stage", "gpu[01-04]", "--recipe", STORED / "recipe-accept.yaml")
    acceptance = run.json["acceptance"]
    assert (acceptance["cluster"], [each["name"] for each in acceptance["stages"]]) == (
        "pod-a", ["inventory", "alone", "pairs", "latency", "scale", "soak"])
    assert acceptance["criteria"] | {"floor of scale, alltoall": "40 GB/s", "latency at most": "50 us",
                                     "soak": "1h"} == acceptance["criteria"]
