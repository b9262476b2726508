"""A job that crashed fails, and the report leads with its own error, whether or not the catalogue knows it."""
import re

import pytest

from diagnosis_lines import CLOSED, MEMLOCK, RETRY, TEST_FAILURE, info, warn
from hangs import timeout_lines
from harness import CORPUS, needs_corpus
from logs import Job

UNKNOWN = "nccl.unrecognised-warning"
TORCHRUN = ["E0302 10:45:00.000000 600 torch/distributed/elastic/multiprocessing/api.py:874] failed (exitcode: 1) "
            "local_rank: 0 (pid: 4002) of binary: /usr/bin/python3", "Traceback (most recent call last):",
            "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: "]
NCCL_ERROR = ["torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:93, unhandled system error",
              "ncclSystemError: System call (e.g. socket, malloc) or external library call failed.", "Last error:"]
PREFIXES = ["", "[rank2]: ", " 2: [rank2]: ", "[1,2]<stderr>:", "2025-03-02T10:00:05.123456789Z ", "10.0.0.2: ",
            "(Worker_TP2 pid=4002) ERROR 03-02 10:00:05 [multiproc_executor.py:783] ",
            "(RayWorkerWrapper pid=4002, ip=10.0.0.2) ERROR 03-02 10:00:05 worker_base.py:382] ",
            "[pod/trainer-1/pytorch] [default0]:", "node-a: ", " 9%|#   | 9/99 [00:19<03:46, 1.9it/s][rank2]: "]


def traceback(*last, prefix=""):
    lines = ["Traceback (most recent call last):", '  File "train.py", line 9, in <module>', "    step()", *last]
    return [prefix + line for line in lines]


def lead(run):
    assert run.code == 1, run.json["findings"]
    return run.json["findings"][0]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_an_unknown_exception_is_quoted_behind_any_prefix(analyze, prefix):
    finding = lead(analyze(traceback("BadShard: shard 7 is gone", prefix=prefix) + TORCHRUN))
    assert finding["id"] == "process.exception" and finding["message"].endswith(": BadShard: shard 7 is gone")


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_text_after_last_error_is_nccls_warning(analyze, prefix):
    assert lead(analyze(traceback(*NCCL_ERROR, "Cuda failure 2 'out of memory'", prefix=prefix)))["id"] == \
        "gpu.out-of-memory"
    finding = lead(analyze(traceback(*NCCL_ERROR, "The flux ran dry", prefix=prefix) + TORCHRUN))
    assert finding["id"] == UNKNOWN and finding["message"].endswith(": The flux ran dry")


@pytest.mark.parametrize("after", [["", "Saving a checkpoint"], ["Exception raised from checkError at a.cpp:1"]])
def test_an_empty_last_error_takes_no_other_line(analyze, after):
    finding = lead(analyze(traceback(*NCCL_ERROR, *after)))
    assert finding["id"] == "nccl.call-failed" and "unhandled system error" in finding["message"]


def test_nccl_tests_repeats_the_last_error_too(analyze):
    line = "gpu01: Test NCCL failure common.cu:1 'internal error / The flux ran dry'"
    assert lead(analyze([line]))["message"].endswith(": The flux ran dry")


@pytest.mark.parametrize("prefix", ["[rank2]: ", "(Worker pid=4002) "])
def test_the_failing_rank_and_its_host_are_named(analyze, prefix):
    finding = lead(analyze(Job().info() + traceback("KeyError: 'x'", prefix=prefix)))
    assert finding["message"].startswith("rank 2 on gpu02: ") and finding["node"] is None


def test_torchruns_summary_names_the_host_of_a_killed_rank(analyze):
    summary = ["  host      : gpu07", "  rank      : 53 (local_rank: 5)", "  exitcode  : -9 (pid: 14750)",
               "  traceback : Signal 9 (SIGKILL) received by PID 14750"]
    assert lead(analyze([warn(CLOSED)] + summary))["message"].startswith("rank 53 on gpu07: a process was killed")


def test_a_process_leads_with_its_last_error(analyze):
    log = traceback("ImportError: no flash", prefix="[rank0]: ") + traceback("KeyError: 'x'", prefix="[rank0]: ")
    assert lead(analyze(log))["message"].endswith("KeyError: 'x'")


def test_an_exception_leads_over_the_errors_that_it_caused(analyze):
    victim = traceback("RuntimeError: [gloo/pair.cc:1] Connection closed by peer", "OSError: bad file",
                       prefix="[rank0]: ")
    later = [warn(RETRY), *timeout_lines(1), "slurmstepd: error: *** JOB 7 ON a CANCELLED AT 1 DUE TO TIME LIMIT ***"]
    assert lead(analyze(victim + traceback("KeyError: 'x'", prefix="[rank2]: ") + later))["message"].endswith("'x'")


def test_an_exception_that_ended_a_rank_leads_over_one_that_was_logged(analyze):
    logged = ["ERROR:root:the upload failed"] + traceback("ConnectionError: reset")
    assert lead(analyze(logged + traceback("KeyError: 'x'", prefix="[rank1]: ")))["message"].endswith("'x'")


@pytest.mark.parametrize("lines, name", [
    (["orted: error while loading shared libraries: libcudart.so.12"], "launch.no-library"),
    (["WARNING:root:slow disk"] + traceback("KeyError: 'x'"), "process.exception")])
def test_an_error_that_a_job_may_survive_counts_if_nothing_else_explains_its_failure(analyze, lines, name):
    assert lead(analyze(lines + TORCHRUN))["id"] == name
    assert lead(analyze(lines + timeout_lines(0) + TORCHRUN))["id"] == "framework.timeout"


def test_torchruns_own_kill_is_no_cause(analyze):
    kill = ["W0302 10:45:00.000000 600 api.py:1047] Unable to shutdown process 4002 via 15, forcefully exiting via 9"]
    summary = ["  traceback : Signal 9 (SIGKILL) received by PID 4002"]
    assert lead(analyze(timeout_lines(0) + kill + TORCHRUN + summary))["id"] == "framework.timeout"


def test_a_known_cause_leads_over_an_exception_that_may_have_been_caught(analyze):
    assert lead(analyze(traceback("ImportError: no flash") + [warn(MEMLOCK)]))["id"] == "verbs.memlock"


@pytest.mark.parametrize("time, first", [("10:34:00", "verbs.retry-exceeded"), ("10:45:00", "framework.timeout")])
def test_only_a_cause_from_before_the_timeout_leads_over_it(analyze, time, first):
    assert lead(analyze(timeout_lines(0, time="301 10:44:36") + [warn(RETRY, time=time)]))["id"] == first


def test_a_warning_that_the_process_survived_is_not_its_error(analyze):
    odd = warn("NET/OFI Failed to initialize sendrecv protocol", pid=4000)
    assert UNKNOWN not in analyze([odd] + Job().info() + TORCHRUN).ids()
    assert lead(analyze(Job().info() + [odd] + TORCHRUN))["id"] == UNKNOWN


def test_the_last_of_many_warnings_is_kept(analyze):
    noise = [warn("Odd " + "x" * length) for length in range(1, 40)]
    assert lead(analyze(noise + [warn("The flux ran dry"), TEST_FAILURE]))["message"].endswith("The flux ran dry")


@pytest.mark.parametrize("lines", [
    ["Exception ignored in: <function Pool.__del__ at 0x7f>"] + traceback("OSError: [Errno 9] Bad file descriptor"),
    ["--- Logging error ---"] + traceback("ValueError: I/O operation on closed file."),
    traceback("RuntimeError: CUDA error: no", prefix="WARNING 03-02 10:00:05 [loader.py:12] "),
    traceback("torch._dynamo.exc.Unsupported: x", prefix="[rank0]:W0302 10:00:05.1 7 convert_frame.py:11] [0/0] "),
    ["WARNING:root:the upload failed"] + traceback("torch.OutOfMemoryError: CUDA out of memory."),
    ["Exception in thread Thread-1:"] + traceback("ConnectionError: reset"),
    ["AttributeError: 'MessageFactory' object has no attribute 'GetPrototype'"],
    ["a.py:1: UserWarning: CUDA initialization: CUDA error: no device"],
    ["RuntimeError: module compiled against API version 0x10"],
    ["nvidia-smi: error while loading shared libraries: libnvidia-ml.so", "CUDA error: invalid argument. Ignoring it"],
    ["W0302 10:00:00.000 1 rendezvous.py:1292] The node has failed to shutdown due to a RendezvousConnectionError."],
    ["2025-03-02 10:00:00 - trainer - WARNING - torch.OutOfMemoryError: CUDA out of memory, so halving the batch"],
    ["Validation Error: 0.25", "Error: 3.1%", "INFO retrying after ConnectionError: reset", "Last error: 0.01"],
])
def test_what_healthy_jobs_print_is_no_failure(analyze, lines):
    run = analyze(Job().info() + lines + ["step 100 loss 2.1"])
    assert (run.code, run.ids()) == (3, ["evidence.no-table"])


def test_an_exception_beside_a_good_run_is_another_jobs(analyze):
    run = analyze(Job().lines() + traceback("KeyError: 'x'"))
    assert [check["verdict"] for check in run.json["checks"]] == ["pass", "fail"]


@pytest.mark.parametrize("line", ["ValueError: no labels", "ssh: symbol lookup error: ssh: undefined symbol: x"])
def test_an_error_that_ends_the_output_counts_unless_a_benchmark_completed(analyze, line):
    assert (analyze([line]).code, analyze(Job().lines() + [line]).code) == (1, 0)


def test_a_traceback_that_ends_the_output_is_a_crash_unless_python_ignored_it(analyze):
    crash = traceback("torch.OutOfMemoryError: CUDA out of memory.")
    assert lead(analyze(["WARNING:root:slow disk"] + crash))["id"] == "gpu.out-of-memory"
    assert analyze(Job().info() + ["Exception ignored in: <function f>"] + crash).code == 3


def test_logging_is_asked_for_only_if_it_is_off(analyze):
    assert "NCCL_DEBUG=INFO" in lead(analyze([TEST_FAILURE]))["remedy"]
    partial = [line for line in Job().info() if not line.startswith("gpu02")]
    for run in (analyze(partial + [TEST_FAILURE]), analyze(partial), analyze(partial, "--fabric", "roce")):
        assert "NCCL_DEBUG=" not in str(run.json["findings"])


@pytest.mark.parametrize("where, error, multi_node, expected", [
    ("transport/p2p.cc:281", "400 'invalid resource handle'", 1, "imex.import-failed"),
    ("transport/p2p.cc:281", "400 'invalid resource handle'", 0, "gpu.cuda-failure"),
    ("enqueue.cc:1451", "400 'invalid resource handle'", 1, "gpu.cuda-failure"),
    ("transport/p2p.cc:277", "101 'invalid device ordinal'", 1, "imex.same-node"),
    ("transport/p2p.cc:277", "101 'invalid device ordinal'", 0, "gpu.peer-hidden"),
])
def test_a_cuda_failure_is_read_by_its_file_number_and_mnnvl(analyze, where, error, multi_node, expected):
    shape = info(f"comm 0x1 rank 0 nRanks 2 nNodes 1 localRanks 2 localRank 0 MNNVL {multi_node}")
    finding = lead(analyze([shape, warn("Cuda failure " + error, where=where)]))
    assert finding["id"] == expected
    if expected == "gpu.cuda-failure":
        assert finding["message"].endswith(error) and not re.search("driver|Xid", str(finding))


@pytest.mark.parametrize("lines, name", [
    (["NCCL_IB_DISABLE set by environment to 1."], "NCCL_IB_DISABLE"),
    (["Failed to open libibverbs.so[.1]", "NCCL_NET set by environment to Socket"], "NCCL_NET=Socket"),
    (["NCCL_IB_HCA set to mlx4", "NET/IB : No device found."], "NCCL_IB_HCA"),
    (["Failed to open libibverbs.so[.1]"], "libibverbs"),
])
def test_a_fallback_names_what_is_behind_it(analyze, lines, name):
    job = Job("socket")
    finding = lead(analyze([job.prefix(rank) + line for rank in range(4) for line in lines] + job.info()))
    assert finding["id"] == "transport.fallback" and name in finding["message"]


@pytest.mark.parametrize("asked, started, name", [
    (["NCCL_COLLNET_ENABLE set by environment to 1."], "Connected CollNet + chains", "sharp.not-started"),
    (["NCCL_NVLS_ENABLE set by environment to 1.", "8 coll channels, 0 nvls channels"],
     "8 coll channels, 16 nvls channels", "nvls.not-started"),
])
def test_what_was_asked_for_and_did_not_start_is_reported(analyze, asked, started, name):
    def warnings(lines):
        log = [line for line in Job().lines() if "coll channels" not in line]
        return analyze(log[:-1] + [Job().prefix(0) + line for line in lines])
    assert (warnings(asked).code, name in warnings(asked).ids("warning")) == (0, True)
    assert name not in warnings(asked + [started]).ids() + warnings(asked[1:]).ids()


def on_second_host(old, new):
    job = Job()
    lines = [job.prefix(rank) + line for rank in range(4)
             for line in ("Bootstrap: Using eth0:10.0.0.1<0>", "NCCL_IB_TC set by environment to 106.")] + job.info()
    return [line.replace(old, new) if line.startswith("gpu02") else line for line in lines]


@pytest.mark.parametrize("old, new, name, words", [
    ("2.27.7", "2.25.1", "hosts.nccl-version", "2.25.1 on gpu02"),
    ("/RoCE", "/IB", "hosts.link-layer", "IB on gpu02"),
    (" [RO]", " [2]storage0:1/RoCE [RO]", "hosts.nic-count", "3 on gpu02"),
    ("to 106", "to 96", "hosts.setting", "96 on gpu02"),
    ("NCCL_IB_TC", "NCCL_DEBUG_X", "hosts.setting", "not logged on gpu02"),
    ("Using eth0", "Using docker0", "hosts.interface", "docker0 on gpu02"),
])
def test_the_hosts_are_compared_only_if_the_job_failed(analyze, old, new, name, words):
    log = on_second_host(old, new)
    run = analyze(log + [warn(RETRY, pid=4000)])
    assert words in run.finding(name)["message"] and words in lead(run)["message"]
    assert (run.finding(name)["severity"], run.finding(name)["node"]) == ("warning", None)
    assert [name for name in analyze(log).ids() if name.startswith("hosts.")] == []


def test_like_hosts_differ_in_nothing(analyze):
    assert analyze(on_second_host("", "") + [warn(RETRY, pid=4000)]).ids() == ["verbs.retry-exceeded"]


def test_a_changed_gid_explains_a_later_error(analyze):
    event = warn("NET/IB : mlx5_0:1 Got non-fatal async event: GID table change(18)", "gpu02")
    assert analyze([event]).ids("error") == [] and "GID table changed" in lead(analyze([event, warn(RETRY)]))["message"]


def test_hosts_are_counted_across_communicators(analyze):
    first, second = Job(hosts=1), Job(hosts=1, first_host=2, first_pid=5000)
    assert analyze(first.info() + second.info()).check["hosts"] == 2


def test_a_shortened_list_of_ranks_leaves_the_hosts_unknown(analyze):
    job = Job(hosts=4)
    heading = [line for line in job.heading() if not re.match("#  Rank  [2-5]", line)]
    check = analyze(heading + job.table()).check
    assert (check["ranks"], check["hosts"]) == (8, None)


def test_a_torn_last_line_does_not_undo_a_proof(analyze):
    def proof(*before):
        log = [line for line in Job().info() if not re.match("gpu02:4003.*(Init COMPLETE|coll channels)", line)]
        torn = Job().prefix(3) + "comm 0x1 rank 3 nranks 4 cudaDev 1 nvmlSetting up attention"
        return analyze(log + list(before) + [torn], "--fabric", "roce").check["transport"]["proof"]
    assert (proof(Job().prefix(3) + "8 coll channels, 8 p2p channels"), proof()) == ("proven", "unproven")


def test_rows_with_one_half_count_if_the_footer_agrees(analyze):
    job = Job(first=Job.last)
    table = [line for line in job.table() if "float" not in line]

    def rows(busbw):
        half = "".join(Job(busbw=busbw).row(job.last)[:2])
        return analyze(job.heading() + table[:2] + [half] + table[2:]).check["rows"]
    assert (len(rows(job.busbw)), rows(job.busbw / 2)) == (1, [])


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_training_log_is_not_titled_as_a_benchmark(analyze, form):
    assert "all-reduce-bw" not in analyze(Job().info(), "--format", form, text=True).stdout
    assert "all-reduce-bw" in analyze(Job().lines(), "--format", form, text=True).stdout


@needs_corpus
@pytest.mark.parametrize("name", ["ib_nccl2.19.3_soperator_training", "intranode_nccl2.27.7_ofi_init_failed"])
def test_real_healthy_jobs_lack_only_a_table(fabricgate, name):
    assert fabricgate("analyze", CORPUS / f"more-logs/{name}.log").ids() == ["evidence.no-table"]
