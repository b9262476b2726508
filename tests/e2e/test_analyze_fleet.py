"""`analyze` on runs between several sets of hosts."""
import json
import tarfile
from dataclasses import dataclass
from itertools import combinations

import jsonschema
import pytest

from collective_logs import Benchmark
from harness import CORPUS, SOURCE, needs_corpus
from logs import GIB, text


@dataclass
class Run(Benchmark):
    on: tuple = (1, 2)
    gpus: int = 2
    first: int = 4 * GIB

    def __post_init__(self):
        self.hosts = len(self.on)

    def host(self, rank):
        return f"gpu{self.on[rank // self.gpus]}"

    def setting(self, name, value):
        return self.heading() + [self.prefix(0) + f"{name} set by environment to {value}"] + self.info() + self.table()

    def crashed(self):
        return self.heading() + [f"{self.host(0)}: Test NCCL failure common.cu:1102 'remote process exited or there "
                                 "was a network error / '"]


def names(*numbers):
    return [f"gpu{number}" for number in numbers]


def all_pairs(count, speed=lambda pair: 80, **options):
    return [Run(on=pair, busbw=speed(pair), **options).bare() for pair in combinations(range(1, count + 1), 2)]


def ring(count, speed=lambda pair: 80):
    """Each host runs with the next two."""
    pairs = [(one + 1, (one + step) % count + 1) for step in (1, 2) for one in range(count)]
    return [Run(on=pair, busbw=speed(pair)).bare() for pair in pairs]


def slow_node(*numbers):
    return lambda pair: 30 if set(numbers) & set(pair) else 80


def two_groups(pair):
    return 80 if pair[0] % 2 == pair[1] % 2 else 20


@pytest.fixture
def fleet(fabricgate, tmp_path_factory):
    def run(logs, *arguments, **options):
        folder = tmp_path_factory.mktemp("logs")
        for index, lines in enumerate(logs):
            (folder / f"{index:04}.log").write_text(text(lines))
        return fabricgate("analyze", folder, *arguments, **options)
    return run


def classes(outcome):
    found = outcome.json["localization"]
    return [fault["node"] for fault in found["faulty"]], found["undecided"], found["healthy"]


def paths(outcome):
    return [path["nodes"] for path in outcome.json["localization"]["paths"]]


def test_a_healthy_fleet_passes_and_lists_its_runs_as_trials(fleet):
    outcome = fleet(all_pairs(10) + all_pairs(4, lambda pair: 40, collective="sendrecv"))
    found = outcome.json["localization"]
    assert (outcome.code, classes(outcome)) == (0, ([], [], names(*range(1, 11))))
    assert (found["method"]["check"], found["typical_gbs"]) == ("nccl-alltoall-bw", 80)
    assert (found["pairs_tried"], found["pairs_possible"], len(outcome.json["checks"])) == (45, 45, 51)
    assert [trial["check"] for trial in found["trials"]] == [None] * 45 + ["nccl-sendrecv-bw"] * 6
    assert {trial["source"] for trial in found["trials"]} == {check["source"] for check in outcome.json["checks"]}
    booked = [(trial["check"], trial["round"], node) for trial in found["trials"] for node in trial["nodes"]]
    assert len(set(booked)) == len(booked)
    jsonschema.validate(outcome.json, json.loads((SOURCE / "configs/schemas/result.schema.json").read_text()))


@pytest.mark.parametrize("floor", [(), ("--min-busbw", 60)])
def test_a_slow_node_is_faulty_and_its_partners_are_healthy(fleet, floor):
    outcome = fleet(all_pairs(6, slow_node(3)), *floor)
    assert (outcome.code, classes(outcome)) == (1, (["gpu3"], [], names(1, 2, 4, 5, 6)))
    (fault,) = outcome.json["localization"]["faulty"]
    assert sorted(fault["failed_with"]) == names(1, 2, 4, 5, 6) and fault["repair"]["action"]
    assert any("it reached 30 GB/s, and healthy nodes reach 80 GB/s" in line for line in fault["ticket"])
    assert outcome.ids()[0] == "localize.node"


def test_one_file_may_hold_the_fleet(analyze):
    outcome = analyze([line for log in all_pairs(6, slow_node(3)) for line in log])
    assert classes(outcome)[0] == ["gpu3"]


def test_a_node_whose_runs_crash_is_faulty(fleet):
    runs = [Run(on=pair, busbw=40) for pair in combinations(range(1, 6), 2)]
    logs = [run.crashed() if 2 in run.on else run.lines() for run in runs]
    assert classes(fleet(logs)) == (["gpu2"], [], names(1, 3, 4, 5))


def test_a_node_that_is_also_slow_alone_has_its_fault_inside(fleet):
    alone = [Run(on=(node,), busbw=100 if node == 3 else 300).bare() for node in range(1, 7)]
    (fault,) = fleet(all_pairs(6, slow_node(3)) + alone).json["localization"]["faulty"]
    assert (fault["part"], fault["alone_gbs"], fault["healthy_alone_gbs"]) == ("inside", 100, 300)


def test_a_bad_path_is_listed_once_and_blames_no_node(fleet):
    def speed(pair):
        return 8 if pair == (2, 5) else 80
    outcome = fleet(all_pairs(8, speed) + all_pairs(8, speed, collective="sendrecv"))
    assert (outcome.code, classes(outcome)) == (1, ([], [], names(*range(1, 9))))
    assert paths(outcome) == [names(2, 5)] and outcome.ids().count("localize.path") == 1


def test_two_failures_blame_no_node_where_other_paths_are_bad(fleet):
    with_nine = [Run(on=pair, busbw=8).bare() for pair in ((3, 9), (5, 9))]
    assert classes(fleet(all_pairs(8) + with_nine))[0] == ["gpu9"]
    outcome = fleet(all_pairs(8, lambda pair: 8 if pair == (1, 2) else 80) + with_nine)
    assert (classes(outcome)[0], paths(outcome)) == ([], [names(1, 2)]) and "gpu9" in classes(outcome)[1]


def test_an_error_of_one_host_is_no_bad_path(fleet):
    failed = Run(on=(2, 4)).heading() + ["gpu2: Test CUDA failure common.cu:892 'uncorrectable ECC error encountered'"]
    logs = [Run(on=pair).bare() for pair in combinations(range(1, 8), 2) if pair != (2, 4)]
    outcome = fleet(logs + [failed])
    assert (outcome.code, paths(outcome)) == (1, []) and "gpu2" in classes(outcome)[1]


def test_runs_of_many_hosts_may_scatter(fleet):
    figures = [80, 84, 76, 88, 72, 82, 78, 68]
    outcome = fleet([Run(on=tuple(range(4 * index + 1, 4 * index + 5)), busbw=busbw).bare()
                     for index, busbw in enumerate(figures)])
    assert (outcome.code, outcome.ids().count("fleet.slow-run")) == (0, 0)


def test_the_groups_of_one_kind_explain_the_failures_of_another(fleet):
    few = [Run(on=pair, busbw=two_groups(pair), collective="all_gather").bare()
           for pair in [*combinations((1, 3, 5, 7), 2), (1, 4), (4, 5), (4, 7)]]
    assert classes(fleet(few))[0] == ["gpu4"]
    outcome = fleet(all_pairs(8, two_groups) + few)
    assert (outcome.code, classes(outcome), paths(outcome)) == (1, ([], [], names(*range(1, 9))), [])
    assert sorted(outcome.json["localization"]["groups"]) == [names(1, 3, 5, 7), names(2, 4, 6, 8)]


def test_passes_of_one_kind_do_not_clear_a_failure_of_another(fleet):
    outcome = fleet(all_pairs(8) + all_pairs(5, slow_node(3), collective="all_gather"))
    assert (outcome.code, classes(outcome)[:2]) == (1, (["gpu3"], []))


@pytest.mark.parametrize("other, label", [
    (lambda pair: Run(on=pair, busbw=20, collective="all_gather").lines(), "nccl-all-gather-bw"),
    (lambda pair: Run(on=pair, busbw=20, first=GIB, last=GIB).lines(), "nccl-alltoall-bw (1 GiB)"),
    (lambda pair: Run(on=pair, busbw=20, gpus=4).lines(), "nccl-alltoall-bw (4 ranks a host)"),
    (lambda pair: Run(on=pair, busbw=20, fabric="infiniband").lines(), "nccl-alltoall-bw (infiniband)"),
    (lambda pair: Run(on=pair, busbw=20, model="NVIDIA L40S").lines(), "nccl-alltoall-bw (NVIDIA L40S)"),
    (lambda pair: Run(on=pair, busbw=20, version="2.28.9").lines(), "nccl-alltoall-bw (NCCL 2.28.9)"),
    (lambda pair: Run(on=pair, busbw=20).setting("NCCL_IB_HCA", "mlx5_0"), "nccl-alltoall-bw (NCCL_IB_HCA=mlx5_0)"),
    (lambda pair: Run(on=(*pair, 5), busbw=20).lines(), "nccl-alltoall-bw (3 hosts)")])
def test_one_kind_is_never_compared_with_another(fleet, other, label):
    usual = [Run(on=pair, busbw=40).lines() for pair in combinations(range(1, 6), 2)]
    outcome = fleet(usual + [other(pair) for pair in combinations(range(1, 4), 2)])
    assert (outcome.code, classes(outcome)) == (0, ([], [], names(1, 2, 3, 4, 5)))
    assert {trial["check"] for trial in outcome.json["localization"]["trials"]} == {None, label}


def test_a_node_with_a_setting_of_its_own_is_not_called_healthy(fleet):
    logs = [Run(on=pair, busbw=20).setting("NCCL_IB_HCA", "mlx5_0") if 6 in pair else Run(on=pair, busbw=40).lines()
            for pair in combinations(range(1, 7), 2)]
    outcome = fleet(logs)
    assert classes(outcome) == ([], ["gpu6"], names(1, 2, 3, 4, 5))
    assert "another size, transport or setting" in outcome.json["localization"]["doubts"][0]["reason"]


@pytest.mark.parametrize("log, code", [
    (Run(on=(2, 4)).heading() + Run(on=(2, 4)).table(wrong=3), 1),
    (Run(on=(2, 4)).heading(), 3),
    (Run(on=(2, 4), collective="all_gather").crashed(), 1)])
def test_a_run_that_did_not_pass_leaves_its_hosts_undecided(fleet, log, code):
    outcome = fleet(all_pairs(6) + [log])
    assert (outcome.code, classes(outcome)) == (code, ([], names(2, 4), names(1, 3, 5, 6)))
    assert "0015.log did not pass" in outcome.json["localization"]["doubts"][0]["reason"]


def test_a_fleet_that_misses_its_floor_or_its_proof_has_no_healthy_node(fleet):
    for flags, code in ((("--min-busbw", 200), 1), (("--fabric", "roce"), 3)):
        outcome = fleet(all_pairs(5), *flags)
        assert (outcome.code, classes(outcome)) == (code, ([], names(1, 2, 3, 4, 5), []))


def test_too_few_runs_clear_no_host_and_leave_the_verdict(fleet):
    outcome = fleet([Run(on=(1, 2)).bare(), Run(on=(3, 4)).bare()])
    assert (outcome.code, classes(outcome)) == (0, ([], names(1, 2, 3, 4), []))
    assert outcome.finding("fleet.too-few-runs")["severity"] == "info"


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_slow_run_that_nothing_explains_is_inconclusive(fleet, size):
    sets = [tuple(range(first, first + size)) for first in range(1, 4 * size + 1, size)]
    outcome = fleet([Run(on=hosts, busbw=30 if hosts == sets[1] else 80).bare() for hosts in sets])
    assert (outcome.code, classes(outcome)[0]) == (3, [])
    assert "reached 30 GB/s" in outcome.finding("fleet.slow-run")["message"]
    assert [f["node"] for f in outcome.json["findings"] if f["id"] == "localize.undecided"] == names(*sets[1])


def test_a_faulty_node_explains_a_slow_run_of_many_hosts(fleet):
    larger = [Run(on=hosts, busbw=slow_node(3)(hosts)).bare() for hosts in ((1, 2, 3), (4, 5, 6))]
    outcome = fleet(all_pairs(6, slow_node(3)) + larger)
    assert classes(outcome)[:2] == (["gpu3"], []) and "fleet.slow-run" not in outcome.ids()


@pytest.mark.parametrize("logs", [
    [Run(busbw=80).bare(), Run(on=(2, 1), busbw=20).bare()],
    [Run(on=(1,)).bare(), Run(on=(2,)).bare(), Run().bare()],
    [Run().bare(), Run(on=(3, 4), collective="all_gather").bare()],
    all_pairs(4, slow_node(2), first=65536, last=65536)])
def test_logs_with_nothing_to_compare_are_no_fleet(fleet, logs):
    outcome = fleet(logs)
    assert outcome.code == 0 and "localization" not in outcome.json


def test_out_lists_the_healthy_hosts_and_is_no_search_to_continue(fleet, fabricgate, tmp_path):
    printed = fleet(all_pairs(6, slow_node(3)), "--out", tmp_path, text=True).stdout
    assert (tmp_path / "healthy.txt").read_text().split() == names(1, 2, 4, 5, 6)
    assert fabricgate("report", tmp_path, "--format", "text", text=True).stdout == printed
    table = fabricgate("report", tmp_path, "--format", "csv", text=True).stdout
    assert table.startswith("verdict,check,check_verdict,")
    refusal = fabricgate("localize", "--from", tmp_path, "--dry-run")
    assert refusal.code == 4 and "holds no search to continue" in refusal.finding("input.result")["message"]


def test_the_report_of_512_hosts_fits_on_two_screens(fleet, fabricgate, tmp_path):
    wrong = [Run(on=(node, node + 9)).heading() + Run().table(wrong=node) for node in range(5, 500, 20)]
    lines = fleet(ring(512, slow_node(*range(20, 501, 20))) + wrong, "--out", tmp_path, text=True).stdout.splitlines()
    assert lines[0] == "FAIL: 25 faulty, 50 undecided and 437 healthy nodes, in 1049 runs (25 failed)"
    assert len(lines) <= 64 and f"Faulty: gpu[60,80],gpu[{','.join(map(str, range(100, 501, 20)))}]" in lines
    assert sum(line.startswith("error data.wrong") for line in lines) == 1
    for form in ("markdown", "html"):
        assert fabricgate("report", tmp_path, "--format", form, text=True).stdout.count("nccl engine") <= 6


@needs_corpus
def test_the_real_fleets(fabricgate, tmp_path):
    with tarfile.open(CORPUS / "fleets/pairs.tar.xz") as archive:
        archive.extractall(tmp_path)

    def nodes(*numbers):
        return [f"cnode2-{number:03}" for number in numbers]
    healthy, bad_paths, groups = (fabricgate("analyze", tmp_path / name)
                                  for name in ("healthy", "bad-paths", "two-groups"))
    assert (healthy.code, len(classes(healthy)[2])) == (0, 10)
    # Three runs of sendrecv with cnode2-008 printed no row.
    assert (bad_paths.code, classes(bad_paths)[:2]) == (1, ([], nodes(2, 3, 8, 9)))
    bad = [(1, 4), (2, 3), (2, 6), (4, 6), (4, 9), (5, 16), (7, 16), (11, 12), (13, 16), (13, 17)]
    assert sorted(paths(bad_paths)) == [nodes(*pair) for pair in bad]
    assert (groups.code, classes(groups)[:2], paths(groups)) == (1, ([], []), [])
    assert sorted(groups.json["localization"]["groups"]) == [nodes(1, 2, 3, 4, 6, 9, 12, 16, 17),
                                                             nodes(5, 7, 8, 10, 11, 13, 14, 15)]
    for name in ("bad-paths", "two-groups"):
        assert len(fabricgate("analyze", tmp_path / name, text=True).stdout.splitlines()) <= 64
