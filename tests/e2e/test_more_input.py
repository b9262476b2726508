"""Adding input to `analyze` never hides a failure, and nothing in a folder is passed over in silence."""
import itertools
import os
import random

import pytest

import ascend
from logs import Job, text

GATE = ("--fabric", "roce", "--min-busbw", 40)
WORST_FIRST = (1, 3, 0)
CRASHED = ["srun: error: gpu03: task 5: Segmentation fault", "srun: Terminating StepId=12.0"]
NEVER_STARTED = ["slurmstepd: error: execve(): all_reduce_perf: No such file or directory",
                 "srun: error: gpu03: tasks 0-7: Exited with exit code 2"]
NO_CUDA = ["gpu03: Test CUDA failure common.cu:941 'system not yet initialized'"]
UNRESOLVED = ["ssh: Could not resolve hostname worker-1: Name or service not known"]
TRAINED = [':::MLLOG {"key": "run_stop", "value": null, "metadata": {"status": "success"}}']


def retry_exceeded(job):
    return [job.prefix(1).replace("INFO", "WARN") + "NET/IB : Got completion from peer 10.0.0.2<4711> with error 12, "
            "opcode 0, len 0, vendor err 129 (Recv)"]


def jobs(first_pid):
    """The whole output of each kind of job, with the status that it gives alone."""
    job = Job(first_pid=first_pid)
    return {"good": (job.lines(), 0), "crashed": (CRASHED, 1), "never started": (NEVER_STARTED, 1),
            "no CUDA": (NO_CUDA, 1), "slow": (Job(busbw=20, first_pid=first_pid).lines(), 1),
            "wrong sums": (job.lines(wrong=1), 1), "hung": (job.lines()[:-4], 3),
            "broke": (job.heading() + job.info() + retry_exceeded(job), 1),
            "training broke": (job.info() + retry_exceeded(job), 1),
            "training on sockets": (Job("socket", first_pid=first_pid).info(), 1),
            "training succeeded": (job.info() + TRAINED, 3)}


@pytest.mark.parametrize("kind", jobs(0))
def test_each_kind_of_job_has_its_verdict_alone(analyze, kind):
    lines, status = jobs(4000)[kind]
    assert analyze(lines, *GATE).code == status


@pytest.mark.parametrize("kind, layout", itertools.product(list(jobs(0))[1:], ("before", "after", "between", "beside")))
def test_a_good_run_hides_no_other_job(fabricgate, tmp_path, kind, layout):
    (bad, status), good, later = jobs(900)[kind], Job().lines(), Job(first_pid=5000).lines()
    files = {"before": [bad + good], "after": [good + bad], "between": [good + bad + later], "beside": [good, bad]}
    for number, lines in enumerate(files[layout]):
        (tmp_path / f"{number}.log").write_text(text(lines))
    run = fabricgate("analyze", tmp_path, *GATE)
    assert run.code == status
    assert [check["verdict"] for check in run.json["checks"]].count("pass") == (2 if layout == "between" else 1)


@pytest.mark.parametrize("seed", range(40))
def test_adding_a_job_never_makes_the_verdict_better(fabricgate, tmp_path, seed):
    chance = random.Random(seed)
    worst = 0
    for number in range(5):
        kind = chance.choice(["good", "good", chance.choice(list(jobs(0)))])
        lines, status = jobs(1000 * (number + 1))[kind]
        # A training job may crash while it exits, so its line of success excuses the rest of its file.
        name = f"{number}.log" if kind == "training succeeded" else chance.choice(["a.log", "b.log", ".c.log"])
        with open(tmp_path / name, "a") as log:
            log.write(text(lines))
        worst = min(worst, status, key=WORST_FIRST.index)
        code = fabricgate("analyze", tmp_path, *GATE).code
        assert WORST_FIRST.index(code) <= WORST_FIRST.index(worst) and (code == 0) == (worst == 0), (number, kind)


@pytest.mark.parametrize("line", ["srun: error: Unable to create step for job 12: Requested nodes are busy",
                                  "mpirun was unable to find the specified executable file, and therefore",
                                  "job.sh: line 9: all_reduce_perf: command not found", *NEVER_STARTED, *CRASHED[:1]])
@pytest.mark.parametrize("good", [Job().lines(), ascend.output()], ids=["nccl", "hccl"])
def test_one_line_of_a_job_that_failed_is_enough(analyze, good, line):
    assert [analyze(lines).code for lines in (good, [line], [line] + good, good + [line])] == [0, 1, 1, 1]


def test_a_failed_job_that_had_the_same_process_ids_is_its_own_job(fabricgate, tmp_path):
    (tmp_path / "good.log").write_text(text(Job().lines()))
    (tmp_path / "copy.log").write_text(text(Job().info()))
    assert fabricgate("analyze", tmp_path, *GATE).code == 0
    (tmp_path / "copy.log").write_text(text(Job().info() + retry_exceeded(Job())))
    assert fabricgate("analyze", tmp_path, *GATE).ids("error") == ["verbs.retry-exceeded"]


def test_a_training_job_that_succeeded_excuses_no_other_log(fabricgate, tmp_path):
    (tmp_path / "first.log").write_text(text(jobs(900)["training broke"][0]))
    (tmp_path / "second.log").write_text(text(jobs(4000)["training succeeded"][0]))
    assert fabricgate("analyze", tmp_path).ids("error") == ["verbs.retry-exceeded"]


def test_a_launch_that_was_retried_is_no_failure(fabricgate, analyze, tmp_path):
    assert analyze(UNRESOLVED + Job().lines(), *GATE).code == 0
    assert analyze(Job().lines() + UNRESOLVED, *GATE).ids("error") == ["launch.unresolved-host"]
    (tmp_path / "hung.log").write_text(text(Job().lines()[:-4]))
    (tmp_path / "other.log").write_text(text(UNRESOLVED))
    assert fabricgate("analyze", tmp_path, *GATE).ids("error") == ["launch.unresolved-host"]


def test_standard_error_in_its_own_file_stays_with_its_run(fabricgate, tmp_path):
    (tmp_path / "job.out").write_text(text(Job().lines()))
    (tmp_path / "job.err").write_text("invalid type half2, defaulting to float .. \n")
    run = fabricgate("analyze", tmp_path, *GATE)
    assert (run.code, run.check["verdict"], run.ids("warning")) == (0, "pass", ["benchmark.default-used"])
    (tmp_path / "job.out").write_text(text(Job().lines()[:-4]))
    (tmp_path / "job.err").write_text(text(CRASHED))
    run = fabricgate("analyze", tmp_path, *GATE)
    assert (run.check["verdict"], run.ids("error")) == ("fail", ["process.crashed"])


@pytest.mark.parametrize("place", [".crashed.log", ".old/crashed.log", "linked/crashed.log"])
def test_hidden_files_and_linked_folders_are_read(fabricgate, tmp_path, place):
    logs = tmp_path / "logs"
    for folder in (logs / ".old", tmp_path / "elsewhere"):
        folder.mkdir(parents=True)
    (logs / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(logs)
    (logs / "good.log").write_text(text(Job().lines()))
    assert fabricgate("analyze", logs, *GATE).check["verdict"] == "pass"
    (logs / place).write_text(text(CRASHED))
    assert fabricgate("analyze", logs, *GATE).ids("error") == ["process.crashed"]


def test_what_is_not_read_in_a_folder_is_named(fabricgate, tmp_path):
    (tmp_path / "good.log").write_text(text(Job().lines()))
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/COMMIT_EDITMSG").write_text("Fix the Segmentation fault\n")
    os.mkfifo(tmp_path / "pipe")
    run = fabricgate("analyze", tmp_path, *GATE)
    assert (run.code, run.ids().count("input.skipped")) == (0, 2)
    (tmp_path / "run2").symlink_to(tmp_path / "gone")
    run = fabricgate("analyze", tmp_path, *GATE)
    assert run.code == 3 and "run2" in run.finding("input.broken-link")["message"]


def test_a_loop_in_containers_reuses_process_ids(analyze):
    broke, good = jobs(4000)["training broke"][0], Job().lines()
    for lines in (broke + good, good + broke):
        assert [check["verdict"] for check in analyze(lines, *GATE).json["checks"]] == ["pass", "fail"]
    assert analyze(Job().info() + retry_exceeded(Job()) + Job().heading() + Job().table(), *GATE).code == 0


def test_runs_that_never_left_their_hosts_are_excused_only_by_a_run_across_those_hosts(analyze):
    alone = Job(hosts=1).lines() + Job(hosts=1, first_host=2).lines()
    assert analyze(alone + Job(first_pid=90).lines()).code == 0
    assert "run.independent" in analyze(alone + Job(first_host=7).lines()).ids()


def test_a_script_that_echoes_its_search_for_failures_has_not_failed(analyze):
    assert analyze(Job().lines() + ["+ grep -E 'Segmentation fault|Test NCCL failure' job.log"], *GATE).code == 0
