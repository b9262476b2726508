"""The ways in which logs are printed, saved and damaged."""
import gzip
import json
import random

import pytest

from logs import GIB, Job, text

PREFIXES = ["[1,{rank}]<stdout>:", "{rank:2}: ", "2025-03-01T12:00:00.123456789Z ", "[pod/worker-{rank}/node] ",
            "gpu01: ", "1740830400.{rank} ", "Sat Mar  1 12:00:00 2025[1,0]<stdout>:", "(worker pid=4{rank}) ",
            "2025-03-01 12:00:00,123 INFO ", "Mar 01 12:00:00 gpu01 job[77]: ", "    ", "> ", "{rank}\t"]
JOBS = {"roce": Job().lines(), "wrong": Job().lines(wrong=3), "fallback": Job(odd={2: "socket"}).lines(),
        "slow": Job(busbw=9).lines(), "no-logs": Job().heading() + Job().table(), "efa": Job("efa").lines()}
GATE = ["--fabric", "roce", "--min-busbw", 50]


def essence(run):
    transport = run.check["transport"]
    figures = [run.check[key] for key in ("ranks", "hosts", "completed", "bytes", "busbw_gbs", "rows", "collective")]
    return run.code, run.ids(), figures, transport["observed"], transport["proof"], transport["gdr"]


@pytest.mark.parametrize("name", JOBS)
def test_no_prefix_changes_a_result(analyze, name):
    clean, chance = essence(analyze(JOBS[name], *GATE)), random.Random(name)
    for prefix in PREFIXES + [chance.choice(PREFIXES) + chance.choice(PREFIXES) for _ in range(8)]:
        lines = [prefix.format(rank=chance.randrange(16)) + line for line in JOBS[name]]
        assert essence(analyze(lines, *GATE)) == clean, prefix


@pytest.mark.parametrize("name", ["wrong", "fallback", "slow", "no-logs", "efa"])
def test_no_truncation_turns_a_failure_into_a_pass(analyze, name):
    whole, chance = text(JOBS[name]).encode(), random.Random(name)
    for cut in [*chance.sample(range(len(whole)), 40), *range(len(whole) - 60, len(whole) + 1, 3)]:
        assert analyze(whole[:cut], *GATE).code in (1, 3, 4), cut


@pytest.mark.parametrize("seed", range(12))
def test_log_lines_may_tear_rows_anywhere_that_they_are_flushed(analyze, seed):
    job, chance = Job(), random.Random(seed)
    clean = job.lines(wrong=seed % 2 * 12)
    torn = text(clean)
    for size in job.sizes():
        pieces = job.row(size, seed % 2 * 12)
        breaks = [chance.choice(["", "[1,0]<stdout>:", job.prefix(chance.randrange(4)) + "Connected all trees\n"])
                  for _ in range(2)]
        torn = torn.replace("".join(pieces), pieces[0] + breaks[0] + pieces[1] + breaks[1] + pieces[2])
    assert essence(analyze(torn.encode(), *GATE)) == essence(analyze(clean, *GATE))


def test_a_channel_line_cut_by_another_is_no_evidence(analyze):
    job = Job()
    cut = job.prefix(1) + "Channel 01/0 : 1[0] -> 2[1] [send] via NET/IB/1/GD" + job.prefix(2) + "Connected all rings"
    assert essence(analyze(job.lines() + [cut], *GATE)) == essence(analyze(job.lines(), *GATE))


@pytest.mark.parametrize("save", [
    lambda log: log.replace("\n", "\r\n").encode(), lambda log: log.replace("\n", "\r").encode(),
    lambda log: log.encode("utf-8-sig"), lambda log: log.replace("\n", "\r\n").encode("utf-16"),
    lambda log: log.encode("utf-16-be"), lambda log: gzip.compress(log.encode("utf-16")),
    lambda log: gzip.compress(log[:999].encode()) + gzip.compress(log[999:].encode()),
    lambda log: log.replace("NCCL", "\x1b[01;31m\x1b[KNCCL\x1b[m").replace("\n", "\x1b[0m\n").encode(),
    lambda log: log.rstrip("#\n").encode(), lambda log: log.replace("  ", "\u00a0 ").encode(),
    lambda log: b"\0" * 5000 + b"caf\xe9\n" + log.encode(),
    lambda log: text(json.dumps({"log": line + "\n"}).replace(">", "\\u003e") for line in log.splitlines()).encode()])
def test_a_log_as_people_save_it_reads_like_the_clean_one(analyze, save):
    assert essence(analyze(save(text(JOBS["roce"])), *GATE)) == essence(analyze(JOBS["roce"], *GATE))


@pytest.mark.parametrize("names, row, wrong", [
    ("type redop time algbw busbw error time algbw busbw error", "float sum 9.5 2.00 3.00 2e-07 9 2.1 3.1 1e-07", None),
    ("type time algbw busbw error time algbw busbw error", "float 9.5 2.00 3.00 0e+00 9 2.1 3.1 0e+00", None),
    ("type redop root time algbw busbw #wrong", "float sum -1 9.5 2.00 3.00 0", 0),
    ("type redop root time algbw busbw #wrong time algbw busbw #wrong", "float -1 9.5 2.00 3.00 0 9 2 3.1 N/A", 0),
    ("type redop root cputime algbw busbw #wrong cputime algbw busbw #wrong timestamp",
     "bfloat16 sum 3 9.5 2.00 3.00 0 9 2.1 3.1 4 2025-03-01 12:00:00", 4),
    ("type redop root" + " time algbw busbw #wrong i_min i_max i_p99 i_cv%" * 2,
     "float sum -1 9.5 2.00 3.00 0 8 11 10.5 1.2 9 2.1 3.1 0 8 11 10.5 1.2", 0)])
def test_each_table_layout_is_mapped_from_its_names(analyze, names, row, wrong):
    run = analyze(["# size count " + names, "1024 256 " + row, "# Avg bus bandwidth : 3"])
    assert run.check["rows"] == [{"bytes": 1024, "time_us": 9.5, "algbw_gbs": 2, "busbw_gbs": 3, "wrong": wrong}]


def write_ranks(job, folder):
    folder.mkdir(exist_ok=True)
    for rank in range(job.ranks):
        (folder / f"nccl.{job.host(rank)}.{job.first_pid + rank}.log.gz").write_bytes(
            gzip.compress(text(job.rank_log(rank)).encode()))


def test_per_rank_logs_join_the_table_that_lists_their_processes(fabricgate, tmp_path):
    for name, job in (("a", Job()), ("b", Job("socket"))):
        write_ranks(job, tmp_path / name)
        (tmp_path / name / "out.txt").write_text(text(job.heading() + job.table()))
    (tmp_path / "a/core").write_bytes(bytes(range(256)) * 9)
    run = fabricgate("analyze", tmp_path, *GATE)
    assert [check["verdict"] for check in run.json["checks"]] == ["pass", "fail"]
    assert "input.binary" in run.ids("info")


def test_another_jobs_logs_prove_nothing(fabricgate, tmp_path):
    write_ranks(Job(first_pid=9000), tmp_path)
    (tmp_path / "out.txt").write_text(text(Job().heading() + Job().table()))
    assert [check["verdict"] for check in fabricgate("analyze", tmp_path, *GATE).json["checks"]] == ["inconclusive"] * 2


@pytest.mark.parametrize("with_text", [False, True])
def test_json_is_read_once_and_its_environment_never(fabricgate, tmp_path, with_text):
    job = Job()
    write_ranks(job, tmp_path)
    (tmp_path / "out.json").write_text(job.as_json())
    if with_text:
        (tmp_path / "out.txt").write_text(text(job.heading() + job.table()))
    run = fabricgate("analyze", tmp_path, *GATE)
    assert (run.code, run.check["bytes"], run.check["busbw_gbs"], run.check["ranks"]) == (0, 8 * GIB, 80, 4)
    assert "hunter2" not in run.stdout + run.stderr


def test_json_that_is_cut_short_never_passes_or_leaks(analyze):
    whole = Job().as_json().encode()
    for cut in range(1, whole.index(b"average_bus"), 23):
        run = analyze(whole[:cut])
        assert run.code in (3, 4) and "hunter2" not in run.stdout + run.stderr, cut


@pytest.mark.parametrize("content, finding, lacks", [
    (b"", "input.empty", "empty"), (b"Dear all,\n", "input.unrelated", "no NCCL log line and no table"),
    (random.Random(1).randbytes(9000), "input.binary", "binary"), (b"\xfd7zXZ\0", "input.binary", "xz"),
    (gzip.compress(text(JOBS["roce"]).encode())[:-30], "input.unreadable", "cut short"),
    (b"x" * (17 << 20), "input.limit", "16 MiB"), (gzip.compress(b"\n" * (80 << 20)), "input.limit", "unpacks"),
    (b"# Rank 99999999 Pid 1 on a device 0\n", "input.limit", "ranks")], ids=lambda value: str(value)[:16])
def test_what_is_no_log_is_refused_with_the_reason(fabricgate, tmp_path, content, finding, lacks):
    (tmp_path / "odd").write_bytes(content)
    refused = fabricgate("analyze", tmp_path / "odd")
    assert refused.code == 4 and lacks in refused.finding(finding)["message"]


def test_a_named_file_with_nothing_in_it_rules_out_a_pass(analyze, tmp_path):
    (tmp_path / "second.log").touch()
    assert analyze(JOBS["roce"], tmp_path / "second.log").code == 3
