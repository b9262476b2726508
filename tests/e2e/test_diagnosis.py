"""Known log lines are diagnosed, the first cause is listed first, and healthy logs produce no finding."""
import re
import time

import pytest

from diagnosis_lines import (CLOSED, EXPLANATIONS, FAILURES, FLUSH, HARMLESS, MEMLOCK, NOTICES, OOM, RETRY,
                             TEST_FAILURE, info, warn)
from harness import CORPUS, SOURCE, needs_corpus, needs_standin
from nodes import roce_node

UNKNOWN = "nccl.unrecognised-warning"
HOSTS = (("gpu01", 11), ("gpu02", 21))
SOURCES = [SOURCE / "configs/diagnoses.yaml", *SOURCE.glob("plugins/*/diagnoses.cpp"),
           *(SOURCE / "plugins" / name for name in ("gib/gib.cpp", "tcpxo/tcpxo.cpp", "google/google.hpp",
                                                    "infiniband/sharp.cpp"))]
IDS = {name for path in SOURCES for name in re.findall(r'(?:- id: |\.id = ")([\w.-]+)', path.read_text())}

# These apply only beside other lines, so each has a test of its own, here or in test_failed_jobs.py.
NEED_OTHER_LINES = {"verbs.port-event", "job.succeeded", "verbs.gid-changed", "shm.no-cumem-host", "imex.same-node",
                    "imex.import-failed", "setting.no-such-hca", "sharp.not-started", "nvls.not-started"}


def job(*lines, via="IB/0/GDRDMA", complete=True):
    """A two-host nccl-tests run, with these lines after its connections."""
    text = ["# nThread 1 nGpus 1 minBytes 1024 maxBytes 1024 step: 2(factor) warmup iters: 5 iters: 20 "
            "agg iters: 1 validation: 1 graph: 0", "# Using devices"]
    text += [f"#  Rank  {rank} Group  0 Pid  {pid} on  {host} device  0 [0x1b] NVIDIA H100"
             for rank, (host, pid) in enumerate(HOSTS)]
    for rank, (host, pid) in enumerate(HOSTS):
        text += [info(message, host, pid) for message in (
            "NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:10.0.0.1<0>", "Using network " + via.split("/")[0],
            f"comm 0x1 rank {rank} nranks 2 cudaDev 0 busId 1b000 - Init COMPLETE",
            f"Channel 00/0 : {rank}[0] -> {1 - rank}[0] [send] via NET/{via}")]
    text += ["#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong", *lines]
    if complete:
        text += ["  1024  256  float  sum  -1  10.24  0.10  0.10  0  10.24  0.10  0.10  0",
                 "# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 0.1"]
    return text


@pytest.fixture
def analyze(fabricgate, tmp_path):
    def run(*files, options=()):
        for index, lines in enumerate(files):
            (tmp_path / f"rank{index}.log").write_text("\n".join(lines) + "\n")
        return fabricgate("analyze", tmp_path, *options)
    return run


def diagnosed(run):
    return [name for name in run.ids() if name in IDS or name == UNKNOWN]


def test_every_entry_has_a_case_and_is_documented():
    assert IDS == {*FAILURES, *EXPLANATIONS, *NOTICES, *HARMLESS, *NEED_OTHER_LINES}
    page = (SOURCE / "docs/reference/findings.md").read_text()
    assert [name for name in IDS if f"`{name}`" not in page] == []


@pytest.mark.parametrize("name", FAILURES)
def test_a_known_line_is_the_error(analyze, name):
    for line in FAILURES[name]:
        run = analyze([line])
        assert (run.code, run.ids("error"), diagnosed(run)) == (1, [name], [name]), line
        finding = run.finding(name)
        assert finding["evidence"][0]["text"] in line and finding["remedy"] and finding["node"] is None


@pytest.mark.parametrize("name", EXPLANATIONS)
def test_an_explanation_needs_something_to_explain(analyze, name):
    line, via = EXPLANATIONS[name]
    assert diagnosed(analyze(job(line, via=via))) == [name]
    assert diagnosed(analyze(job(line), options=["--min-busbw", "0.01"])) == []


@pytest.mark.parametrize("name", NOTICES)
def test_a_notice_is_never_an_error(analyze, name):
    run = analyze(job(NOTICES[name], complete=False))
    assert name in run.ids("warning") and run.ids("error") == []


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_line_raises_nothing(analyze, name):
    assert diagnosed(analyze(job(*HARMLESS[name], complete=False))) == []


def test_a_port_event_explains_a_failure_and_is_none_itself(analyze):
    event = warn("NET/IB : mlx5_0:1 Got non-fatal async event: port error(10)")
    assert diagnosed(analyze([event])) == []
    assert diagnosed(analyze([event, warn(RETRY)])) == ["verbs.retry-exceeded", "verbs.port-event"]


def test_a_rank_without_cumem_explains_a_failed_attach(analyze):
    lacks = info("cuMem host allocations do not appear to be working; falling back to a /dev/shm/ based implementation")
    assert diagnosed(analyze([lacks])) == []
    assert diagnosed(analyze([lacks, *FAILURES["shm.attach"]])) == ["shm.attach", "shm.no-cumem-host"]


def test_the_first_reason_for_a_fallback_leads_unless_it_is_another_fabrics(analyze):
    log = job(EXPLANATIONS["ofi.no-provider"][0], EXPLANATIONS["verbs.no-library"][0], via="Socket/0")
    assert diagnosed(analyze(log)) == ["ofi.no-provider"]
    assert diagnosed(analyze(log, options=["--fabric", "roce"])) == ["verbs.no-library"]


@pytest.mark.parametrize("retry_time, first", [("12:00:01", "verbs.retry-exceeded"), ("12:00:09", "verbs.memlock")])
def test_time_orders_the_ranks_files(analyze, retry_time, first):
    run = analyze([warn(FLUSH, "gpu01", time="12:00:00")], [warn(RETRY, "gpu02", time=retry_time)],
                  [warn(MEMLOCK, "gpu03", time="12:00:05")])
    assert run.ids("error") == diagnosed(run) == [first]
    assert any("gpu01: pending transfers were flushed" in line for line in run.finding(first)["consequences"])


def test_without_times_lines_order_a_file_and_a_link_error_yields_between_files(analyze):
    assert diagnosed(analyze([warn(CLOSED), warn(RETRY), warn(MEMLOCK, "gpu02")])) == ["verbs.retry-exceeded"]
    assert diagnosed(analyze([warn(RETRY)], [warn(MEMLOCK, "gpu02")])) == ["verbs.memlock"]


def test_a_kill_for_memory_leads_though_it_is_printed_last(analyze):
    assert diagnosed(analyze([warn(RETRY), OOM])) == ["job.out-of-memory"]


def test_what_a_broken_run_lacks_is_folded_under_the_cause(analyze):
    run = analyze(job(warn(RETRY), TEST_FAILURE, complete=False))
    assert run.ids("error") == ["verbs.retry-exceeded"] and "run.incomplete" not in run.ids()
    finding = run.finding("verbs.retry-exceeded")
    assert any("did not reach its end" in line for line in finding["consequences"])
    assert finding["node"] is None
    assert all(part in finding["message"] for part in ("rank 0 on gpu01", "peer 10.0.0.2", "HCA mlx5_3"))


def test_a_completed_run_fails_only_on_the_benchmarks_own_word(analyze):
    run = analyze(job(warn(MEMLOCK), warn(CLOSED)))
    assert run.ids("error") == [] and "verbs.memlock" in run.ids("warning")
    assert diagnosed(analyze(job(warn(CLOSED)))) == []
    assert analyze(job() + [TEST_FAILURE]).ids("error") == ["benchmark.failed"]


def test_a_job_that_succeeded_may_crash_as_it_exits(analyze):
    stop = ':::MLLOG {"key": "run_stop", "metadata": {"status": "success"}}'
    assert diagnosed(analyze([info("Using network IB"), stop, *FAILURES["job.exited"]])) == []


def test_a_launchers_retry_is_no_cause_once_the_job_starts(analyze):
    assert diagnosed(analyze(FAILURES["launch.unresolved-host"] + job(complete=False))) == []


def test_a_node_is_named_only_for_its_own_fault_that_others_lack(analyze):
    def node(*lines):
        return analyze(job(*lines, complete=False)).finding("verbs.memlock")["node"]
    assert node(warn(CLOSED), warn(MEMLOCK, "gpu02", 21)) == "gpu02"
    assert node(warn(MEMLOCK), warn(MEMLOCK, "gpu02", 21)) is None


def test_a_guess_is_worded_as_one(analyze):
    for name, wording in (("verbs.dmabuf-unsupported", "A guess at the cause"), ("verbs.memlock", "Likely cause")):
        assert wording in analyze(FAILURES[name]).finding(name)["message"]


def test_an_unknown_warning_is_quoted_only_for_want_of_a_cause(analyze):
    odd = [warn("Something new went wrong"), warn("So did this")]
    finding = analyze(job(*odd, complete=False)).finding(UNKNOWN)
    assert (finding["severity"], finding["evidence"][0]["text"]) == ("warning", odd[1])
    assert diagnosed(analyze(job(*odd))) == []
    assert diagnosed(analyze(job(*odd, warn(RETRY), complete=False))) == ["verbs.retry-exceeded"]


def test_thousands_of_ranks_give_one_short_finding(analyze):
    started = time.monotonic()
    run = analyze([warn(message, f"gpu{rank // 8:03}", rank) for rank in range(4096) for message in (RETRY, FLUSH)])
    assert time.monotonic() - started < 20
    assert run.ids("error") == ["verbs.retry-exceeded"] and len(str(run.finding("verbs.retry-exceeded"))) < 2500


CORPUS_CAUSES = {
    "cxi_nccl2.20.5_gdr_partial_pytorch": ["framework.timeout"],
    "frag_fail_p5_topo_tagoutput": ["ofi.static-topology"],
    "frag_fail_roce_merged_nics": ["socket.networks-differ"],
    "intranode_rccl2.26.6_fail_shm": ["shm.exhausted"],
    "roce_nccl2.26.6_patched_truncated": ["gdr.no-peer-memory"],
    "roce_nccl2.5.7_patched_fail": ["verbs.bad-gid", "gdr.no-peer-memory"],
    "socket_nccl2.20.5_2rank_pytorch": ["setting.plugin-disabled"],
    "socket_rccl2.22.3_training": ["verbs.no-device"],
    "table_fail_second_run": ["benchmark.remote-failure"],
}


@needs_corpus
@pytest.mark.parametrize("log", sorted(CORPUS.glob("logs/*.log")), ids=lambda log: log.stem)
def test_real_logs_get_their_cause_and_no_other(fabricgate, log):
    assert diagnosed(fabricgate("analyze", log)) == CORPUS_CAUSES.get(log.stem, [])


@needs_standin
def test_a_live_run_gets_the_logs_cause_in_place_of_a_lost_peer(stage):
    run = stage.add(roce_node).run("--hang-timeout", "5s", fault="error:2")
    assert (run.code, run.ids("error")) == (1, ["verbs.retry-exceeded"])
    finding = run.finding("verbs.retry-exceeded")
    assert finding["node"] is None and "rank 2 on gpu02" in finding["message"] and finding["consequences"]


@needs_standin
def test_a_death_stays_the_cause_of_a_live_run(stage):
    run = stage.add(roce_node).run("--hang-timeout", "5s", fault="die:3")
    assert (run.ids("error"), diagnosed(run)) == (["rank.died"], [])
