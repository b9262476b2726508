"""The host engine's collectives between real processes, and the verdicts on the paths and effort that it reports."""
import json
import resource
import subprocess

import pytest

from harness import COLLECTIVES, PROGRAM, FAULTY_LIBFABRIC, clean_env

HOST = ["run", "--engine", "host", "--fabric", "socket"]
ALL = ["--collective", ",".join(COLLECTIVES), "--iterations", 2]


def with_fault(fault):
    return ["--env", f"LD_LIBRARY_PATH={FAULTY_LIBFABRIC}", "--env", f"LIBFABRIC_FAULT={fault}"]


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_every_collective_passes_with_the_sizes_and_bus_factor_of_nccl_tests(fabricgate, ranks):
    run = fabricgate(*HOST, *ALL, "--stage", f"n[1-{ranks}]", "--min-bytes", 500000, "--max-bytes", 1000000)
    checks = {check["collective"]: check for check in run.json["checks"]}
    assert (run.code, list(checks)) == (0, COLLECTIVES)
    split = 1000000 // ranks // 16 * 16 * ranks
    shares = {"all_reduce": (1000000, 2 * (ranks - 1) / ranks), "sendrecv": (1000000, 1)}
    for name, check in checks.items():
        size, factor = shares.get(name, (split, (ranks - 1) / ranks))
        assert (check["name"], check["ranks"], check["bytes"]) == (f"host-{name.replace('_', '-')}-bw", ranks, size)
        assert check["busbw_gbs"] == pytest.approx(size / check["rows"][-1]["time_us"] / 1000 * factor, rel=1e-4)
        assert check["transport"]["proof"] == "proven" and [row["wrong"] for row in check["rows"]] == [0, 0]
    assert checks["alltoall"]["paths"]["count"] == ranks * (ranks - 1) and checks["sendrecv"]["paths"] is None


def test_a_swapped_block_fails_every_collective(fabricgate):
    run = fabricgate(*HOST, *ALL, *with_fault("swap"), "--ranks-per-node", 3, "--min-bytes", "96K",
                     "--max-bytes", "96K")
    assert (run.code, run.ids("error")) == (1, ["data.wrong"] * len(COLLECTIVES))


@pytest.mark.parametrize("collective", ["all_reduce", "alltoall"])
def test_a_rank_that_is_slow_to_close_its_connections_is_not_blamed(fabricgate, collective):
    run = fabricgate(*HOST, "--collective", collective, "--stage", "n[1-2]", "--min-bytes", "1M", "--max-bytes", "1M",
                     "--iterations", 1000000, "--timeout", "5s", *with_fault("slow-close:n2"))
    assert (run.ids("error"), run.finding("run.timeout")["node"]) == (["run.timeout"], None)


def test_each_lane_has_connections_of_its_own(fabricgate):
    run = fabricgate(*HOST, "--collective", "alltoall", "--ranks-per-node", 3, "--lanes", 4, "--min-bytes", "1M",
                     "--max-bytes", "1M", "--iterations", 2)
    (route,) = run.check["transport"]["routes"]
    assert (run.code, run.check["lanes"], route["connections"]) == (0, 4, 3 * 2 * 4 * 2)


def test_a_baseline_says_when_the_lanes_changed(fabricgate, tmp_path):
    short = [*HOST, "--min-bytes", "1M", "--max-bytes", "1M", "--iterations", 2]
    fabricgate(*short, "--out", tmp_path / "run")
    assert fabricgate("baseline", "capture", tmp_path / "run", "--out", tmp_path / "baseline.json").code == 0
    run = fabricgate(*short, "--lanes", 2, "--baseline", tmp_path / "baseline.json")
    assert "lanes 1 -> 2" in run.finding("baseline.changed")["message"]


def test_sizes_too_small_to_split_are_left_out_or_refused(fabricgate):
    small = [*HOST, "--collective", "all_gather", "--ranks-per-node", 5, "--min-bytes", 8]
    assert [row["bytes"] for row in fabricgate(*small, "--max-bytes", 256).check["rows"]] == [80, 240]
    refused = fabricgate(*small, "--max-bytes", 64)
    assert refused.code == 4 and "smallest size that works is 80 bytes" in refused.finding("input.option")["message"]


@pytest.mark.parametrize("soft, hard, code", [(64, 4096, 0), (128, 128, 4)])
def test_a_mesh_raises_its_limit_on_open_files_or_says_that_it_cannot(soft, hard, code):
    command = [PROGRAM, *HOST, "--collective", "alltoall", "--ranks-per-node", "4", "--lanes", "8", "--max-bytes", "1K",
               "--iterations", "1", "--format", "json"]
    done = subprocess.run(command, env=clean_env(), capture_output=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard)))
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["node"]) == (code, None)
    assert code == 0 or (finding["id"] == "host.open-files" and "its hard limit is 128" in finding["message"])


def test_cross_rail_does_not_pass_with_one_rail(fabricgate):
    run = fabricgate(*HOST, "--cross-rail", "--stage", "n[1-2]")
    assert (run.code, run.check["name"], run.ids()) == (3, "host-alltoall-bw", ["rails.single"])


def transcript(hosts, report, rails, connected, busbw=10):
    """An all-to-all on n0, n1, ..., in which `report(rank)` is what each rank reported."""
    def note(**fields):
        return "# fabricgate " + json.dumps(fields)
    size = hosts << 20
    algbw = busbw * hosts / (hosts - 1)
    figures = f"{size / algbw / 1000} {algbw} {busbw}"
    lines = [note(run={"version": 1, "engine": "host", "cross_rail": rails > 1}),
             "# Collective test starting: alltoall",
             f"# nThread 1 nGpus 1 minBytes {size} maxBytes {size} step: 2(factor) warmup iters: 5 iters: 20 "
             "validation: 1", "# Using devices"]
    lines += [f"#  Rank {rank} Group  0 Pid {100 + rank} on n{rank} device 0 [] host memory" for rank in range(hosts)]
    for rank in range(hosts):
        link = {"peer": (rank + 1) % hosts, "sends": True, "provider": "tcp", "device": "eth0"}
        lines += [note(connection={"rank": rank, "link": link})] if connected else []
        lines += [note(host={"rank": rank, "report": report(rank)})]
    if not connected:
        return "\n".join([*lines, note(finding={"id": "rank.peer-lost", "message": "they could not connect"}), ""])
    return "\n".join([*lines, "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong",
                      f"{size} 262144 float none -1 {figures} 0 {figures} N/A", "# Out of bounds values : 0 OK",
                      f"# Avg bus bandwidth    : {busbw}", ""])


@pytest.fixture
def judge(fabricgate, tmp_path):
    """Judges a mesh in which `gbs((host, rail), (host, rail))` is each path's speed."""
    def judge_mesh(hosts, gbs, *flags, rails=1, connected=True, effort=lambda rank: {}):
        def report(rank):
            rows = [{"nic": f"eth{rail}", "rail": rail, "from_rail": other,
                     "gbs": [None if peer == rank else gbs((peer, other), (rank, rail)) for peer in range(hosts)]}
                    for rail in range(rails) for other in range(rails)]
            return {"paths": rows, "effort": {"busy": 0.2, "cores": 8, "line_rate_gbs": 50} | effort(rank)}
        (tmp_path / "transcript.log").write_text(transcript(hosts, report, rails, connected))
        return fabricgate("analyze", tmp_path / "transcript.log", *flags)
    return judge_mesh


def across(speed):
    return lambda one, other: speed if (one[0] < 3) != (other[0] < 3) else 40


@pytest.mark.parametrize("speed, floor, code, severity", [
    (20, None, 0, None), (10, None, 0, "warning"), (2, None, 1, "error"), (2, 5, 0, "warning"), (20, 30, 1, "error"),
    (35, 30, 1, None)])
def test_slow_paths_fail_a_run_only_with_a_missed_floor_or_when_they_are_far_too_slow(judge, speed, floor, code,
                                                                                      severity):
    run = judge(6, across(speed), *(["--min-busbw", floor] if floor else []))
    found = [finding for finding in run.json["findings"] if finding["id"] == "path.slow"]
    assert (run.code, [finding["severity"] for finding in found]) == (code, [severity] if severity else [])
    assert (run.check["paths"]["typical_gbs"], len(run.check["paths"]["bad"])) == (40, 18 if severity else 0)
    for finding in found:
        assert finding["node"] is None and "between n[0-2] and n[3-5]" in finding["message"]


@pytest.mark.parametrize("slowest, others, alike, listed", [(5, 18, 18, 18), (0.1, 1.5, 18, 18), (0.1, 10, 1, 18),
                                                            (0.1, 18, 1, 1)])
def test_every_slow_path_is_listed_and_those_like_the_slowest_lead(judge, slowest, others, alike, listed):
    run = judge(6, lambda one, other: slowest if (one[0], other[0]) == (0, 5) else across(others)(one, other))
    message = run.finding("path.slow")["message"]
    assert message.startswith(f"{alike} of 30 paths") and len(run.check["paths"]["bad"]) == listed
    assert message.endswith(". 17 more paths reached 10 GB/s") == (listed != alike)


@pytest.mark.parametrize("end", [0, 1], ids=["sending", "receiving"])
def test_a_nic_at_half_speed_gets_a_warning_without_a_floor(judge, end):
    run = judge(4, lambda *ends: 20 if ends[end] == (2, 1) else 40, rails=2)
    finding = run.finding("path.slow")
    assert (run.code, finding["severity"], finding["node"], finding["device"]) == (0, "warning", "n2", "eth1")


def test_a_dead_path_does_not_hide_a_slow_one(fabricgate, judge, tmp_path):
    run = judge(4, lambda one, other: {(0, 1): 0, (2, 3): 1}.get((one[0], other[0]), 40))
    assert run.ids("error") == ["path.dead", "path.slow"]
    assert "typically 40 GB/s; 1 slow, 1 dead" in fabricgate("analyze", tmp_path / "transcript.log", text=True).stdout


def test_the_typical_speed_is_that_of_the_live_paths(judge):
    assert judge(4, lambda one, other: 40 if (one[0], other[0]) == (0, 1) else 0).check["paths"]["typical_gbs"] == 40


def test_a_dead_nic_is_named_though_it_also_cuts_its_own_ranks_off(fabricgate, judge, tmp_path):
    judge(4, lambda one, other: 0 if min(one[0], other[0]) < 2 else None, connected=False)
    log = tmp_path / "transcript.log"
    log.write_text(log.read_text().replace(" on n1 ", " on n0 "))
    finding = fabricgate("analyze", log).finding("path.dead")
    assert (finding["node"], finding["device"]) == ("n0", "eth0")


@pytest.mark.parametrize("hosts, is_bad, node, device", [
    (4, lambda one, other: (2, 1) in (one, other), "n2", "eth1"),
    (4, lambda one, other: one[0] == 2, "n2", None),
    (4, lambda one, other: one[0] == 2 and other[0] != 0, None, None),
    (3, lambda one, other: (one, other) in (((0, 0), (1, 0)), ((2, 1), (0, 1))), None, None),
    (2, lambda one, other: (1, 1) in (one, other) and one[1] == other[1], None, None)])
@pytest.mark.parametrize("speed, name", [(1, "path.slow"), (0, "path.dead")])
def test_a_node_is_named_only_if_it_is_bad_with_all_of_several_others(judge, hosts, is_bad, node, device, speed, name):
    run = judge(hosts, lambda one, other: speed if is_bad(one, other) else 40, rails=2)
    assert (run.code, run.ids("error")) == (1, [name])
    assert (run.finding(name)["node"], run.finding(name)["device"]) == (node, device)


def test_no_path_over_loopback_is_called_slow(fabricgate, judge, tmp_path):
    assert judge(6, across(2)).code == 1
    log = tmp_path / "transcript.log"
    log.write_text(log.read_text().replace("eth0", "lo"))
    assert fabricgate("analyze", log).code == 0


def test_a_mesh_that_could_not_connect_claims_no_timing(fabricgate, judge, tmp_path):
    judge(3, lambda one, other: 0 if (one[0], other[0]) == (0, 1) else None, connected=False)
    assert "6 tried; 1 dead" in fabricgate("analyze", tmp_path / "transcript.log", text=True).stdout


def test_a_dead_path_beside_isolated_rails_still_fails(judge):
    def gbs(one, other):
        return 0 if one[1] != other[1] or (one, other) == ((0, 1), (2, 1)) else 40
    run = judge(3, gbs, rails=2, connected=False)
    assert (run.code, run.ids("error"), run.ids("warning")) == (1, ["path.dead"], ["rails.isolated"])
    assert run.check["paths"]["bad"] == [{"from": "n0", "from_nic": "eth1", "to": "n2", "to_nic": "eth1", "gbs": 0}]


@pytest.mark.parametrize("connected, code, name", [(False, 3, "rails.isolated"), (True, 1, "path.dead")])
def test_rails_are_isolated_by_design_only_if_they_never_reached_each_other(judge, connected, code, name):
    run = judge(2, lambda one, other: 0 if one[1] != other[1] else 40, rails=2, connected=connected)
    assert (run.code, run.ids("error") + run.ids("warning")) == (code, [name])
    assert (run.check["paths"] is not None) == connected


@pytest.mark.parametrize("floor, code, ids", [(5, 0, ["speed.cpu-bound"]), (30, 3, ["speed.cpu-bound"]),
                                              (60, 1, ["speed.below-floor", "speed.cpu-bound"])])
def test_a_figure_that_the_cpu_set_fails_only_a_floor_that_the_nics_could_never_meet(judge, floor, code, ids):
    run = judge(3, lambda one, other: 1 if 1 in (one[0], other[0]) else 40, "--min-busbw", floor,
                effort=lambda rank: {"busy": 0.97} if rank == 1 else {})
    assert (run.code, run.ids(), run.finding("speed.cpu-bound")["node"]) == (code, ids, "n1")


@pytest.mark.parametrize("flags", [(), ("--min-busbw", 30)])
def test_a_busy_host_excuses_only_its_own_paths(judge, flags):
    run = judge(4, lambda one, other: 1 if {one[0], other[0]} == {2, 3} else 40, *flags,
                effort=lambda rank: {"busy": 0.97} if rank == 0 else {})
    assert (run.code, run.ids("error")) == (1, ["path.slow"])
    assert (run.check["paths"]["cpu_bound"], len(run.check["paths"]["bad"])) == (6, 2)


def test_busy_hosts_do_not_lower_the_speed_that_the_other_paths_are_held_to(judge):
    def gbs(one, other):
        return 4 if min(one[0], other[0]) < 4 else 2 if {one[0], other[0]} == {4, 5} else 40
    run = judge(7, gbs, effort=lambda rank: {"busy": 0.97} if rank < 4 else {})
    assert (run.code, run.ids("error"), run.check["paths"]["typical_gbs"]) == (1, ["path.slow"], 40)


def test_a_figure_that_the_cpu_set_is_no_regression_in_a_saved_result_either(fabricgate, judge, tmp_path):
    log, baseline = tmp_path / "transcript.log", tmp_path / "baseline.json"
    judge(3, lambda *ends: 40)
    assert fabricgate("baseline", "capture", log, "--out", baseline).code == 0
    log.write_text(transcript(3, lambda rank: {"effort": {"busy": 0.97}}, 1, True, busbw=5))
    fabricgate("analyze", log, "--out", tmp_path / "saved")
    for run in (log, tmp_path / "saved/result.json"):
        compared = fabricgate("baseline", "compare", baseline, run)
        assert (compared.code, compared.ids("warning")) == (3, ["speed.cpu-bound"])


def test_messages_too_short_for_rdma_get_a_warning_with_the_size_that_suffices(judge):
    run = judge(4, lambda *ends: 40, effort=lambda rank: {"message_bytes": 1 << 17, "efficient_message_bytes": 1 << 20})
    assert run.code == 0 and "--max-bytes 32M" in run.finding("host.short-messages")["remedy"]
