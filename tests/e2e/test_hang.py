"""`analyze` names the rank that hung, from flight-recorder dumps, the watchdog's lines and RAS reports."""
import pytest

from hangs import START_NS, ras_json, ras_rank, ras_text, recorders, save, signal_line, stalled, timeout_lines
from harness import SOURCE
from logs import Job, text

PAIRS = {"1": [0, 1], "2": [2, 3]}
HOUR_NS = 3600 * 10**9


@pytest.fixture
def dumps(fabricgate, tmp_path):
    def run(ranks, log=(), **options):
        if log:
            (tmp_path / "job.log").write_text(text(log))
        return fabricgate("analyze", save(tmp_path, ranks, **options))
    return run


def named(run):
    hang = run.json["hang"]
    return hang["kind"], hang["ranks"]


def timeouts(*ranks, **options):
    return [line for rank in ranks for line in timeout_lines(rank, **options)]


@pytest.mark.parametrize("options", [{}, {"protocol": 5}, {"form": "json"}])
def test_a_rank_that_is_behind_is_a_suspect_and_no_node_is_faulty(dumps, options):
    run = dumps(stalled(), **options)
    assert run.json["hang"] == {"kind": "behind", "ranks": [2], "nodes": [], "operation": "all_reduce", "sequence": 10,
                                "group": "0", "confirmed": True, "command": None}
    assert (run.code, run.ids(), run.finding("hang.behind")["node"]) == (1, ["hang.behind"], None)
    assert (run.check["ranks"], run.check["benchmark"]) == (4, False)


def test_the_log_gives_the_hosts_and_the_command(dumps):
    run = dumps(stalled(), Job(hosts=4, gpus=1).info() + timeouts(0, 1, 3))
    command = 'fabricgate localize --nodes "gpu[01-04]"'
    assert (run.json["hang"]["nodes"], run.json["hang"]["command"]) == (["gpu03"], command)
    assert run.ids("error") == ["hang.behind", "framework.timeout"] and command in run.finding("hang.behind")["remedy"]
    assert run.finding("hang.behind")["node"] is None and "NCCL_DEBUG" not in str(run.json["findings"])


def test_the_cause_of_a_hang_leads_over_it(dumps):
    run = dumps(stalled(), ["[rank2]: ValueError: no labels"] + timeouts(0, 1, 3))
    assert run.ids("error") == ["process.exception"] and named(run) == ("behind", [2])


def test_a_rank_with_no_dump_is_a_suspect_unless_most_have_none(dumps, fabricgate, tmp_path):
    assert named(dumps([rank for rank in stalled(3) if rank.rank != 3])) == ("missing", [3])
    few = fabricgate("analyze", save(tmp_path / "few", stalled(size=16, culprit=9)[:2]))
    assert named(few) == ("unknown", []) and "no record of ranks 2-15" in few.finding("hang.unlocated")["message"]


def test_a_rank_that_is_behind_outweighs_one_with_no_dump(dumps):
    run = dumps(stalled()[1:])
    assert named(run) == ("behind", [2]) and "no record of rank 0" in run.finding("hang.behind")["message"]


def test_the_watchdogs_line_stands_in_for_a_missing_dump(dumps):
    assert named(dumps(stalled()[:2], timeouts(0, 1, 3))) == ("missing", [2])


@pytest.mark.parametrize("odd", [{"name": "broadcast"}, {"size": 8}])
def test_ranks_that_call_differently_are_the_programs_fault(dumps, odd):
    ranks = stalled()
    ranks[2].wait(**odd)
    run = dumps(ranks, Job(hosts=4, gpus=1).info())
    assert named(run) == ("mismatch", [2]) and run.json["hang"]["command"] is None


def test_sizes_may_differ_in_an_all_to_all(dumps):
    assert named(dumps([rank.wait("all_to_all", size=rank.rank) for rank in recorders()])) == ("stuck", [])


def test_all_ranks_inside_one_operation_point_at_the_fabric(dumps):
    run = dumps([rank.wait().wait() for rank in recorders()], Job(hosts=4, gpus=1).info())
    assert named(run) == ("stuck", []) and run.json["hang"]["sequence"] == 10
    assert "fabric" in run.finding("hang.stuck")["message"] and "gpu[01-04]" in run.json["hang"]["command"]


def test_the_few_ranks_that_did_not_finish_are_the_suspects(dumps):
    ranks = [rank.wait().wait() if rank.rank == 1 else rank.call().wait() for rank in recorders()]
    assert named(dumps(ranks)) == ("stuck", [1])


def test_a_gpu_that_never_started_the_operation_is_behind(dumps):
    ranks = [rank.call(state="scheduled" if rank.rank == 1 else "started") for rank in recorders()]
    assert named(dumps(ranks)) == ("behind", [1])


@pytest.mark.parametrize("queues_ahead", [False, True])
def test_a_rank_that_waits_in_another_group_is_a_victim(dumps, queues_ahead):
    ranks = recorders(groups=PAIRS)
    for rank in ranks[:2]:
        rank.call(group="1").wait()
    ranks[3].wait(group="2")
    if queues_ahead:
        ranks[3].wait()
    assert named(dumps(ranks)) == ("behind", [2])


def test_groups_entered_in_different_orders_are_a_mismatch(dumps):
    ranks = recorders(groups={"1": [0, 1, 2, 3]})
    for rank in ranks:
        for group in ("10" if rank.rank == 2 else "01"):
            rank.wait(group=group)
    assert named(dumps(ranks)) == ("mismatch", [2])


def test_a_pipeline_is_followed_back_to_the_stage_that_never_sent(dumps):
    ranks = recorders(groups={"1": [1, 2, 3]})
    for rank in ranks[1:]:
        rank.wait("send 0->1", group="1").call("coalesced", group="1", same_batch=True)
    ranks[0].wait()
    ranks[2].wait("recv 1<-0", group="1")
    ranks[3].wait("recv 2<-1", group="1")
    assert named(dumps(ranks)) == ("behind", [1])


def test_two_stages_that_both_receive_are_the_suspects(dumps):
    ranks = [rank.wait(f"recv {rank.rank}<-{peer}") for rank, peer in zip(recorders(), (1, 2, 3, 2))]
    assert named(dumps(ranks)) == ("mismatch", [2, 3])


@pytest.mark.parametrize("ranks", [recorders(), recorders()[:3], recorders()[:2] + recorders(steps=7)[2:],
                                   recorders(steps=0)], ids=["done", "one-absent", "dumped-earlier", "no-calls"])
def test_dumps_of_a_healthy_job_show_no_hang(dumps, ranks):
    run = dumps(ranks)
    assert (run.code, run.ids(), "hang" in run.json) == (3, ["hang.none"], False)


def test_healthy_dumps_do_not_spoil_a_benchmark(dumps):
    assert dumps(recorders(), Job().lines()).code == 0


def test_a_dump_that_an_earlier_job_left_is_not_joined(dumps):
    earlier = stalled(0, steps=20, start_ns=START_NS - HOUR_NS)
    run = dumps([earlier[2] if rank.rank == 2 else rank for rank in stalled()])
    assert (named(run), run.ids("error")) == (("missing", [2]), ["hang.missing"])


@pytest.mark.parametrize("other", [{"start_ns": START_NS + HOUR_NS}, {"start_ns": START_NS + 5}, {"size": 8}])
def test_two_jobs_get_a_check_each(fabricgate, tmp_path, other):
    run = fabricgate("analyze", save(tmp_path / "a", stalled(1)), save(tmp_path / "b", stalled(3, **other)))
    assert sorted(finding["message"][:7] for finding in run.json["findings"]) == ["rank 1 ", "rank 3 "]
    assert len(run.json["checks"]) == 2


def test_one_job_may_be_in_several_folders_and_formats(fabricgate, tmp_path):
    ranks = stalled()
    run = fabricgate("analyze", save(tmp_path / "gpu01", ranks[:2]), save(tmp_path / "gpu02", ranks[2:]),
                     save(tmp_path / "json", ranks, "json"))
    assert named(run) == ("behind", [2]) and run.ids() == ["hang.behind"]


def test_a_log_of_another_job_gives_no_hosts(dumps):
    run = dumps(stalled(), Job(hosts=4, gpus=1).info() + timeouts(0, 2, 3, sequence=500))
    assert sorted(run.ids("error")) == ["framework.timeout", "hang.behind", "hang.missing"]
    assert " on gpu" not in run.finding("hang.behind")["message"]


@pytest.mark.parametrize("lines, expected", [
    (timeouts(0, 1, 3), ("missing", [2])),
    (timeouts(0, 1, 3) + [signal_line(2)], ("behind", [2])),
    (timeouts(0, 1, 3, sequence=1) + [signal_line(2, -1, -1)], ("behind", [2])),
    (timeouts(0, 1, 3) + timeouts(2, operation="BROADCAST"), ("mismatch", [2])),
    (timeouts(0, 1, 2) + [signal_line(3, 10, 9)], ("stuck", [])),
    (timeouts(0, 1) + timeout_lines(3, 4, group="2", local=1) + [signal_line(2)], ("behind", [2])),
    (timeouts(0), ("unknown", [])),
    ([f"[E ProcessGroupNCCL.cpp:474] [Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=10, "
      "OpType=ALLREDUCE, Timeout(ms)=1800000) ran for" for rank in (0, 1, 2)], ("missing", [3])),
])
def test_the_watchdogs_lines_alone_name_the_rank(analyze, lines, expected):
    run = analyze(Job().info() + lines)
    assert named(run) == expected and run.code == 1


def test_ranks_of_an_unknown_number_are_not_said_to_be_all(analyze):
    assert named(analyze(timeouts(0, 1, 2))) == ("unknown", [])


def test_lines_that_ray_left_out_make_no_suspect(analyze):
    run = analyze(Job().info() + timeouts(0, 1) + [timeout_lines(3)[0] + " [repeated 2x across cluster]"])
    assert named(run) == ("unknown", []) and "RAY_DEDUP_LOGS" in run.finding("hang.unlocated")["message"]


def test_a_host_in_another_time_zone_is_of_the_same_job(analyze):
    assert named(analyze(Job().info() + timeouts(0, 1) + timeouts(2, 3, time="302 18:44:36"))) == ("stuck", [])


def test_two_attempts_in_one_log_are_not_joined(analyze):
    run = analyze(timeouts(0, 1, 3) + timeouts(0, 2, 3, sequence=90, time="302 12:00:00"))
    assert named(run) == ("missing", [1]) and run.ids("error").count("hang.missing") == 2


BEHIND = ["  Communicator ranks have different AllReduce operation counts",
          "  3 ranks have launched up to operation 10", ras_rank(2, " has launched up to operation 9")]
AHEAD = [BEHIND[0], "  3 ranks have launched up to operation 9", ras_rank(2, " has launched up to operation 10")]


def test_a_ras_mismatch_counts_only_if_a_second_query_shows_no_progress(analyze):
    once, twice = analyze(ras_text(*BEHIND)), analyze(ras_text(*BEHIND) * 2)
    assert (once.code, once.json["hang"]["confirmed"], once.ids("error")) == (3, False, [])
    assert (twice.code, named(twice), twice.json["hang"]["nodes"]) == (1, ("behind", [2]), ["192.0.2.12"])
    later = [line.replace(" 10", " 51").replace(" 9", " 50") for line in BEHIND]
    assert analyze(ras_text(*BEHIND) + ras_text(*later)).ids("warning")[0] == "hang.none"


def test_the_minority_that_ras_lists_may_be_ahead(analyze):
    assert named(analyze(ras_text(*AHEAD) * 2)) == ("behind", [0, 1, 3])


def test_ras_names_a_rank_that_does_not_answer_by_its_hosts_name(analyze):
    log = [Job().prefix(2) + "Bootstrap: Using eth0:192.0.2.12<0>"]
    run = analyze(log + ras_text("  Missing communicator data from 1 rank", ras_rank(2), heading="INCOMPLETE"))
    assert (run.code, named(run), run.json["hang"]["nodes"]) == (1, ("missing", [2]), ["gpu02"])


def counts(*numbers, ranks=range(4), name="AllReduce"):
    return {rank: {name: number} for rank, number in zip(ranks, numbers)}


@pytest.mark.parametrize("report, expected", [
    (ras_json({"0xa": counts(10, 10, 9, 10)}), ("behind", [2])),
    (ras_json({"0xa": counts(10, 10, 9, 9), "0xb": counts(4, 5, ranks=[2, 3])}), ("behind", [2])),
    (ras_json({"0xa": counts(10, 10, 10, 10) | {2: {"AllReduce": 9, "Broadcast": 1}}}), ("mismatch", [2])),
    (ras_json({"0xa": counts(10, 10, 10, ranks=[0, 1, 3])}, missing=[2]), ("missing", [2])),
])
def test_ras_reports_in_json(analyze, report, expected):
    run = analyze((report + report.replace("\n", "\r\n")).encode())
    assert (run.code, named(run), run.json["hang"]["nodes"]) == (1, expected, ["192.0.2.12"])


def test_sibling_communicators_with_one_hash_are_not_two_queries(analyze):
    report = ras_json({"0xa": counts(4, 5, ranks=[0, 1]), "0xb": counts(4, 5, ranks=[2, 3])}).replace("0xb", "0xa")
    assert (analyze(report.encode()).code, analyze(2 * report.encode()).code) == (3, 1)


def test_the_comma_that_nccl_2_28_leaves_out_is_not_needed(analyze):
    report = ras_json({"0xa": counts(10, 10, 10, ranks=[0, 1, 3])}, missing=[2])
    assert named(analyze(report.replace(',\n          "status"', '\n "status"').encode())) == ("missing", [2])


def test_an_error_that_ras_shows_fails_the_job(analyze):
    run = analyze(ras_text("  Asynchronous error on 1 rank", ras_rank(1, " reported System error"), heading="ERROR"))
    assert run.code == 1 and "rank 1" in run.finding("nccl.call-failed")["message"]


@pytest.mark.parametrize("fault, kind, records", [
    ("stall-in-group", "behind", ["dumps", "watchdog.log", "ras"]),
    ("stall-before-send", "behind", ["dumps", "watchdog.log"]),
    ("stuck-gpu", "behind", ["dumps"]),
    ("other-operation", "mismatch", ["dumps", "watchdog.log", "ras"])])
def test_real_records_of_nccl_jobs_name_the_rank_alone_and_together(fabricgate, fault, kind, records):
    for record in [*records, ""]:
        run = fabricgate("analyze", SOURCE / "tests/e2e/hung_jobs" / fault / record)
        assert (run.code, named(run), run.ids()[0], len(run.json["checks"])) == (1, (kind, [2]), "hang." + kind, 1)


def test_a_dump_from_after_the_abort_does_not_part_the_log_from_the_dumps(dumps):
    ranks = [rank.call().wait() if rank.rank == 3 else rank.wait() for rank in recorders()]
    assert len(dumps(ranks, timeouts(0, 1, 2, 3)).json["checks"]) == 1


def test_a_saved_hang_is_reported_as_it_was(fabricgate, tmp_path):
    printed = fabricgate("analyze", save(tmp_path / "dumps", stalled()), "--out", tmp_path / "out", text=True)
    assert fabricgate("report", tmp_path / "out", text=True).stdout == printed.stdout
    assert "nccl-all-reduce-bw" not in printed.stdout
