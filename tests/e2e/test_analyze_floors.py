"""`analyze` holds each collective to the floor and the bound that `run` would, and fails no healthy log."""
import re
import tarfile
from collections import Counter

import pytest

from collective_logs import Benchmark
from harness import CORPUS, needs_corpus
from logs import GIB

RATE = ("--line-rate", 3200)


def expect(tmp_path, keys):
    (tmp_path / "recipe.yaml").write_text(f"fabricgate: {{expect: {{{keys}}}}}")
    return "--recipe", tmp_path / "recipe.yaml"


def with_setting(job, name, value):
    return job.heading() + job.info() + [f"{job.prefix(0)}{name} set by environment to {value}"] + job.table()


def why_not_judged(run):
    assert (run.code, run.check["floor"]) == (0, None)
    return run.finding("speed.not-judged")["message"]


@pytest.mark.parametrize("collective, floor", [("all_reduce", 296), ("all_gather", 296), ("reduce_scatter", 296),
                                               ("alltoall", 0.7 * 50 * 23 / 16), ("sendrecv", 12.5)])
def test_the_line_rate_gives_each_collective_a_floor_from_4_gib(analyze, collective, floor):
    def log(busbw, last=4 * GIB):
        job = Benchmark(collective=collective, hosts=3, busbw=busbw, last=last)
        return job.relayed() if collective in ("all_reduce", "alltoall") else job.bare()
    healthy, slow = analyze(log(floor * 1.01), *RATE), analyze(log(floor * 0.99), *RATE)
    assert healthy.code == 0 and healthy.check["floor"]["origin"] == "derived"
    assert healthy.check["floor_gbs"] == pytest.approx(floor)
    assert (slow.code, slow.ids("error")) == (1, ["speed.below-floor"])
    assert "4 GiB" in why_not_judged(analyze(log(1, last=2 * GIB), *RATE))


@pytest.mark.parametrize("name, value, share", [("NCCL_PXN_DISABLE", "0.", 0.7), ("NCCL_PXN_DISABLE", "1.", 0.5),
                                                ("NCCL_P2P_PXN_LEVEL", "0.", 0.5)])
def test_all_to_all_has_a_lower_floor_without_pxn(analyze, name, value, share):
    log = with_setting(Benchmark(busbw=80), name, value)
    assert analyze(log, *RATE).check["floor_gbs"] == pytest.approx(share * 50 * 15 / 8)


@pytest.mark.parametrize("share, without_pxn, with_pxn", [(0.71, 0, 0), (0.6, 3, 1), (0.49, 1, 1)])
def test_an_all_to_all_fails_the_floor_with_pxn_only_if_its_log_shows_pxn(analyze, share, without_pxn, with_pxn):
    job = Benchmark(busbw=share * 50 * 15 / 8)
    assert [analyze(log, *RATE).code for log in (job.bare(), job.lines(), job.relayed())] == [
        without_pxn, without_pxn, with_pxn]


@pytest.mark.parametrize("algorithm, code", [("Ring,Tree", 1), ("^NVLS", 1), ("allreduce:tree", 1), ("^Ring", 3),
                                             ("PAT", 3), ("ring;allgather:pat", 3), ("pat;AllGather:Ring", 1)])
def test_no_setting_of_the_algorithm_makes_a_slow_run_pass(analyze, algorithm, code):
    log = with_setting(Benchmark(collective="all_gather", busbw=20), "NCCL_ALGO", algorithm)
    assert analyze(log, *RATE).code == code


@pytest.mark.parametrize("log, reason", [
    (Benchmark(collective="all_reduce", algorithm="TREE", busbw=4).lines(), "the log shows TREE"),
    (Benchmark(collective="all_reduce", algorithm="TREE", hosts=1, busbw=4).lines(), "the log shows TREE"),
    (with_setting(Benchmark(hosts=1, busbw=4), "NCCL_P2P_DISABLE", "1."), "off NVLink"),
    (with_setting(Benchmark(busbw=4), "NCCL_P2P_LEVEL", "LOC"), "off NVLink"),
], ids=["tree", "tree on one host", "p2p disabled", "p2p level"])
def test_a_miss_that_a_setting_may_explain_is_inconclusive(analyze, log, reason):
    run = analyze(log, *RATE)
    assert run.code == 3 and reason in run.finding("speed.below-floor")["message"]


def test_the_headline_gives_the_reason_that_a_miss_is_inconclusive(analyze):
    run = analyze(Benchmark(collective="all_reduce", busbw=4).bare(), *RATE, text=True)
    assert "INCONCLUSIVE: busbw is 4 GB/s" in run.stdout


@pytest.mark.parametrize("lack, code", [("time", 1), ("memory", 0)])
def test_a_run_too_slow_to_reach_4_gib_is_held_to_the_floor(analyze, lack, code):
    job = Benchmark(collective="all_gather", busbw=0.5, first=GIB // 4, last=GIB)
    heading = [line.replace(f"maxBytes {GIB}", f"maxBytes {8 * GIB}") for line in job.heading()]
    log = heading + job.info() + [f"# Reducing maxBytes to {GIB} due to {lack} limitation"] + job.table()
    assert analyze(log, *RATE).code == code


def test_a_rate_that_nccl_listed_gives_no_floor(analyze):
    run = analyze(Benchmark(collective="all_gather", busbw=5).lines())
    assert run.check["line_rate_gbs"] == 100 and "--line-rate" in why_not_judged(run)


def test_a_job_on_some_gpus_gets_their_share_of_the_line_rate(analyze, tmp_path):
    def floor(*flags, **job):
        return analyze(Benchmark(collective="all_gather", gpus=2, **job).bare(), *flags).check["floor_gbs"]
    assert floor(*RATE) == 80
    assert floor(*RATE, model="NVIDIA GB300") == 160
    assert floor(*expect(tmp_path, "gpus: 4, network-gbps: 3200")) == 160


def test_nvlink_caps_the_floor(analyze):
    run = analyze(Benchmark(collective="all_gather", model="NVIDIA H800", busbw=140).bare(), *RATE)
    assert (run.code, run.check["floor_gbs"]) == (0, 120)


def changed(job, old, new, count=None):
    return "\n".join(job.bare()).replace(old, new, -1 if count is None else count).splitlines()


@pytest.mark.parametrize("log, reason", [
    (changed(Benchmark(gpus=4, busbw=40), "gpu02", "gpu01"), "same name"),
    (changed(Benchmark(busbw=85), "gpu0", "10.0.0."), "same name"),
    (Benchmark(collective="all_reduce", algorithm="NVLS_TREE", busbw=330).lines(), "the log shows NVLS_TREE"),
    (Benchmark(model="NVIDIA L40S", busbw=4).bare(), "PCIe"),
    (changed(Benchmark(busbw=4), "Rank  9 Group  0", "Rank  9 Group  1"), "separate groups"),
    (changed(Benchmark(busbw=4), "gpu02", "gpu01", 1), "unequal"),
    (changed(Benchmark(busbw=4), "#  Rank  3", "# ..."), "all the ranks"),
    (Benchmark(collective="broadcast", busbw=4).bare(), "only for"),
    (Benchmark(hosts=1, gpus=4, busbw=4).bare(), "no published all-to-all speed for 4 x"),
], ids=["one name", "addresses", "fast tree", "pcie", "split", "uneven", "shortened", "broadcast", "half a node"])
def test_a_run_that_no_floor_fits_passes_and_says_why(analyze, log, reason):
    assert reason in why_not_judged(analyze(log, *RATE))


def test_ranks_that_each_see_only_their_own_gpu_keep_the_floor(analyze):
    log = [re.sub(r"device +\d", "device  0", line) for line in Benchmark(collective="all_gather", busbw=4).bare()]
    assert analyze(log, *RATE).ids("error") == ["speed.below-floor"]


def test_sockets_that_were_asked_for_get_no_floor(analyze):
    log = Benchmark("socket", collective="all_gather", busbw=4).lines()
    assert "sockets" in why_not_judged(analyze(log, "--fabric", "socket", *RATE))


@pytest.mark.parametrize("job, reason", [({"collective": "all_reduce"}, "does not show the algorithm"),
                                         ({"collective": "all_gather", "model": "Voodoo 2"}, "Voodoo 2")])
def test_a_miss_that_the_log_cannot_explain_is_inconclusive(analyze, job, reason):
    assert analyze(Benchmark(hosts=3, busbw=350, **job).bare(), *RATE).code == 0
    slow = analyze(Benchmark(hosts=3, busbw=200, **job).bare(), *RATE)
    assert slow.code == 3 and reason in slow.finding("speed.below-floor")["message"]


def test_an_all_reduce_on_two_hosts_may_meet_its_floor_without_ring(analyze):
    job = Benchmark(collective="all_reduce", busbw=350)
    assert "speed.two-hosts" in analyze(job.bare(), *RATE).ids()
    assert "speed.two-hosts" not in analyze(job.lines(), *RATE).ids()


def test_within_one_domain_the_published_speed_is_the_floor(analyze):
    assert [analyze(Benchmark(hosts=1, busbw=busbw).bare()).code for busbw in (340, 20)] == [0, 1]
    rack = analyze(Benchmark("nvls", gpus=4, model="NVIDIA GB300", busbw=300).lines())
    assert (rack.code, rack.check["floor_gbs"]) == (1, pytest.approx(0.7 * 678.57))


def test_your_own_gpu_may_have_figures_for_other_collectives(analyze, tmp_path):
    def run(name):
        (tmp_path / "own.yaml").write_text(
            "version: 1\ngpus: [{name: X1, models: [X1], nvlink-gbs: 200, "
            f"domain: {{figure: 150, gpus: 8, collectives: {{{name}: 120}}}}}}]")
        return analyze(Benchmark(hosts=1, model="X1").bare(), env={"FABRICGATE_PLATFORMS": tmp_path / "own.yaml"})
    assert run("alltoall").check["floor_gbs"] == 84
    assert "is not one of all_reduce" in run("gather").finding("input.platforms")["message"]


def test_an_all_reduce_on_one_host_gets_a_floor_only_with_the_line_rate(analyze):
    def log(algorithm):
        return Benchmark(collective="all_reduce", hosts=1, busbw=330, algorithm=algorithm).lines()
    assert "--line-rate" in why_not_judged(analyze(log("NVLS")))
    assert [analyze(log(algorithm), *RATE).code for algorithm in ("RING", "NVLS")] == [0, 1]


def test_a_recipes_floor_far_below_the_hardware_fails_only_on_full_evidence(analyze, tmp_path):
    (tmp_path / "low.yaml").write_text("validation: {performance: {constraints: "
                                       "[{name: nccl-all-reduce-bw, value: 40}]}}")
    flags = ("--recipe", tmp_path / "low.yaml", "--check", "nccl-all-reduce-bw", *RATE)
    assert analyze(Benchmark(collective="all_reduce", busbw=44).lines(), *flags).ids("error") == [
        "speed.far-below-hardware"]
    assert analyze(Benchmark(collective="all_reduce", busbw=44, model="Voodoo 2").lines(), *flags).code == 0


@pytest.mark.parametrize("collective, bound", [("all_gather", 750), ("reduce_scatter", 750), ("alltoall", 93.75),
                                               ("sendrecv", 400), ("broadcast", 400)])
def test_each_collective_has_its_own_bound(analyze, collective, bound):
    below, above = (analyze(Benchmark(collective=collective, busbw=bound * share).bare(), *RATE) for share in (1, 1.1))
    assert below.code == 0
    assert above.code == 3 and f"exceed {bound:g} GB/s" in above.finding("speed.above-bound")["message"]


def test_unequal_hosts_loosen_the_bound_of_an_all_to_all(analyze):
    # The host with two of the 16 ranks allows 400 x 15 / 28.
    assert analyze(changed(Benchmark(busbw=200), "gpu02", "gpu01", 6), *RATE).code == 0


@needs_corpus
def test_real_fleets(fabricgate, tmp_path):
    with tarfile.open(CORPUS / "fleets/pairs.tar.xz") as archive:
        archive.extractall(tmp_path)
    healthy = fabricgate("analyze", tmp_path / "healthy", tmp_path / "healthy-all-ten.log",
                         CORPUS / "logs/table_five_collectives.log", *RATE)
    assert healthy.code == 0 and len(healthy.json["checks"]) == 100 and "speed.collapse" not in healthy.ids()
    for check in healthy.json["checks"]:
        assert check["floor"]["origin"] == "derived" and check["busbw_gbs"] >= 1.05 * check["floor_gbs"]

    # This fleet's line rate is not published. Its good pairs reach what 800 Gb/s allows, and the rest under a third.
    faulty = fabricgate("analyze", tmp_path / "bad-paths", tmp_path / "two-groups", "--line-rate", 800).json
    collapsed = {finding["check"] for finding in faulty["findings"] if finding["id"] == "speed.collapse"}
    outcomes = Counter((check["busbw_gbs"] < 8, check["verdict"], index in collapsed)
                       for index, check in enumerate(faulty["checks"]) if check["completed"])
    assert outcomes == {(True, "fail", True): 83, (False, "pass", False): 444}
