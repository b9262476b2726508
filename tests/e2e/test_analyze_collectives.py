"""Each log belongs to the check of its own collective, and its whole curve is read."""
import json

import pytest

from collective_logs import Benchmark
from harness import CORPUS, needs_corpus
from logs import GIB, text

MIB = 1 << 20


def job(collective, **more):
    return Benchmark(collective=collective, gpus=2, **{"busbw": 40, **more})


@pytest.mark.parametrize("program", ["all_reduce", "all_gather", "reduce_scatter", "alltoall", "sendrecv", "broadcast",
                                     "reduce", "gather", "scatter", "alltoallv", "hypercube", "butterfly"])
def test_every_printed_check_can_be_asked_for(analyze, program):
    log = job(program).lines()
    stem = "nccl-" + ("other" if program == "butterfly" else program.replace("_", "-")) + "-bw"
    for flags, name in (((), stem), (("--fabric", "roce"), stem + "-net")):
        plain, asked = analyze(log, *flags), analyze(log, "--check", name)
        assert (plain.code, plain.check["name"], plain.check["collective"]) == (0, name, program)
        assert (asked.code, asked.check["name"]) == (0, name)


@pytest.mark.parametrize("program, inferred", [(name, name) for name in (
    "all_reduce", "all_gather", "reduce_scatter", "alltoall", "sendrecv", "broadcast", "reduce")] + [("scatter", None)])
def test_a_table_without_a_name_is_known_by_its_columns(analyze, program, inferred):
    assert analyze(job(program).bare()[1:]).check["collective"] == inferred


@pytest.mark.parametrize("program, check", [("alltoall", "nccl-all-reduce-bw"), ("all_reduce", "nccl-alltoall-bw"),
                                            ("sendrecv", "nccl-alltoall-bw-net"), ("butterfly", "nccl-all-reduce-bw")])
def test_no_check_is_met_by_another_collective(analyze, program, check):
    run = analyze(job(program).lines(), "--check", check)
    assert run.code == 3 and f"no run of {check}" in run.finding("check.not-in-input")["message"]


def test_a_table_of_unknown_collective_meets_no_check(analyze):
    run = analyze(job("scatter").bare()[1:], "--check", "nccl-alltoall-bw")
    assert run.code == 3 and "only all-to-all" in run.finding("run.unknown-collective")["message"]


def test_a_constraint_gates_only_its_own_collective(analyze, tmp_path):
    (tmp_path / "recipe.yaml").write_text("validation: {performance: {checks: [nccl-alltoall-bw-net], "
                                          "constraints: [{name: nccl-alltoall-bw-net, value: 50}]}}")
    log = job("alltoall").lines() + job("all_reduce", fabric="nvls", first_pid=90).lines()
    checks = analyze(log, "--recipe", tmp_path / "recipe.yaml").json["checks"]
    assert [(check["name"], check["verdict"], check["floor_gbs"]) for check in checks] == [
        ("nccl-alltoall-bw-net", "fail", 45), ("nccl-all-reduce-bw", "pass", None)]


def test_the_all_reduce_checks_give_other_collectives_their_fabric(analyze):
    log = job("all_reduce").lines() + job("all_gather", fabric="nvls", first_pid=90).lines()
    asked = "nccl-all-reduce-bw-net,nccl-all-reduce-bw-nvls"
    checks = analyze(log, "--fabric", "roce", "--check", asked).json["checks"]
    assert [(check["name"], check["fabric"]) for check in checks[:2]] == [
        ("nccl-all-reduce-bw-net", "roce"), ("nccl-all-gather-bw-nvls", "nvls")]


def test_a_baseline_must_have_the_same_collective_and_paths(fabricgate, analyze, tmp_path):
    def transcript(collective, cross_rail=False):
        note = {"run": {"engine": "nccl", "cross_rail": cross_rail}}
        return ["# fabricgate " + json.dumps(note, separators=(",", ":"))] + job(collective).lines()
    (tmp_path / "run.log").write_text(text(transcript("alltoall")))
    saved = tmp_path / "baseline.json"
    assert fabricgate("baseline", "capture", tmp_path / "run.log", "--out", saved).code == 0
    assert analyze(transcript("alltoall"), "--baseline", saved).check["floor"]["origin"] == "baseline"
    other = analyze(transcript("all_gather"), "--baseline", saved)
    assert "all_gather" in other.finding("baseline.mismatch")["message"]
    crossing = transcript("alltoall", cross_rail=True)
    assert "cross-rail" in analyze(crossing, "--baseline", saved).finding("baseline.mismatch")["message"]
    baseline = json.loads(saved.read_text())
    baseline["checks"][0]["shape"]["cross_rail"] = True
    saved.write_text(json.dumps(baseline))
    run = analyze(crossing, "--baseline", saved)
    # The made-up log has only connections along the rails.
    assert (run.code, run.check["floor"]["origin"], run.ids("warning")) == (3, "baseline", ["rails.not-crossed"])


def test_a_collapse_is_a_warning_that_quotes_both_rows(analyze):
    lines = job("sendrecv", first=32 * MIB, curve={64 * MIB: 44, 4 * GIB: 22, 8 * GIB: 21}).lines()
    run = analyze(lines)
    collapse = run.finding("speed.collapse")
    assert (run.code, collapse["severity"], len(collapse["evidence"])) == (0, "warning", 2)
    assert "from 44 GB/s at 64 MiB to 21 GB/s at 8 GiB" in collapse["message"]
    assert "at 4 GiB" in analyze(lines[:-4]).finding("speed.collapse")["message"]


@pytest.mark.parametrize("last, curve", [(8 * GIB, {8 * GIB: 21}), (8 * GIB, {512 * MIB: 5}),
                                         (64 * MIB, {64 * MIB: 5}), (GIB, {MIB: 95, 16 * MIB: 90})],
                         ids=["under half", "a dip", "ends in a dip", "fast from a cache"])
def test_an_ordinary_curve_is_no_collapse(analyze, last, curve):
    run = analyze(job("sendrecv", first=MIB, last=last, curve=curve).lines())
    assert run.code == 0 and "speed.collapse" not in run.ids()


@needs_corpus
def test_two_real_logs_collapse(fabricgate):
    logs = [*(CORPUS / "logs").glob("*.log"), *(CORPUS / "more-logs").glob("*.log")]
    assert {log.name for log in logs if "speed.collapse" in fabricgate("analyze", log).ids()} == {
        "ib_nccl2.16.5_gdr_off.log", "table_fail_second_run.log"}


def test_latency_is_the_time_of_the_smallest_size_that_sends_data(analyze):
    def latency(first):
        return analyze(job("alltoall", first=first, last=MIB, busbw=0.01).bare()).check["latency"]
    assert latency(8) == {"bytes": 64, "time_us": 4.8}
    assert latency(4096)["bytes"] == 4096
    assert latency(8192) is None
