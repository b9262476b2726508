"""The host engine between real processes, and how a run ends."""
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, RECIPES, clean_env, processes_with, wait_until
from nodes import roce_node

HOST = ["run", "--engine", "host", "--fabric", "socket"]
needs_no_gpu = pytest.mark.skipif(Path("/dev/nvidiactl").exists() or Path("/sys/class/infiniband").exists(),
                                  reason="this machine has a GPU or RDMA")


@needs_no_gpu
@pytest.mark.parametrize("arguments", [[], ["--recipe", RECIPES / "any.yaml", "--max-bytes", "1M"]])
def test_with_no_gpu_the_default_is_a_measured_host_run(fabricgate, arguments):
    run = fabricgate("run", *arguments)
    check = run.check
    assert (run.code, check["name"], check["engine"], check["fabric"]) == (0, "host-all-reduce-bw", "host", "socket")
    assert (check["ranks"], check["transport"]["proof"], run.json["staged"]) == (2, "proven", False)
    assert check["busbw_gbs"] == pytest.approx(check["bytes"] / check["rows"][-1]["time_us"] / 1000, rel=1e-4)
    assert all(row["wrong"] == 0 for row in check["rows"]) and run.ids() == ["speed.not-judged"]
    assert run.stderr == ""


def test_any_number_of_ranks_and_an_odd_size(fabricgate):
    run = fabricgate(*HOST, "--stage", "n[1-3]", "--min-bytes", 1004, "--max-bytes", 5000)
    assert (run.code, run.check["hosts"], run.check["bytes"]) == (0, 3, 4016)
    row = run.check["rows"][-1]
    assert row["busbw_gbs"] == pytest.approx(row["algbw_gbs"] * 4 / 3, rel=1e-4)


@needs_no_gpu
@pytest.mark.parametrize("check", ["nccl-all-reduce-bw", "nccl-all-reduce-bw-net", "nccl-all-reduce-bw-nvls"])
def test_an_nccl_check_with_no_gpu_fails(fabricgate, check):
    run = fabricgate("run", "--check", check)
    assert (run.code, run.check["verdict"]) == (1, "fail") and "gpu.absent" in run.ids("error")


@needs_no_gpu
def test_a_broken_driver_is_a_failure_and_not_a_host_run(fabricgate, tmp_path):
    roce_node(tmp_path)
    run = fabricgate("run", "--stage", f"n[1-2]={tmp_path}")
    assert (run.code, run.check["engine"], run.ids("error")) == (1, "nccl", ["gpu.driver"] * 2)


@pytest.fixture
def long_run(tmp_path):
    """A run that is in mid-measurement, and a function that lists its processes."""
    command = [PROGRAM, *HOST, "--iterations", "1000000", "--min-bytes", "1M", "--out", tmp_path, "--format", "json"]
    core = subprocess.Popen(command, env=clean_env({"MARK": tmp_path}), stdout=subprocess.PIPE, start_new_session=True)

    def family(role=None):
        return [pid for pid, words in processes_with(f"MARK={tmp_path}").items() if role is None or role in words]
    wait_until(lambda: len(family("rank")) == 2)
    yield core, family
    for pid in family():
        os.kill(pid, signal.SIGKILL)
    core.wait()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_every_rank_and_keeps_the_result(long_run, tmp_path, number):
    core, family = long_run
    os.killpg(core.pid, number)
    result = json.loads(core.communicate(timeout=30)[0])
    assert (core.returncode, family()) == (3, [])
    assert [finding["id"] for finding in result["findings"]] == ["run.interrupted"]
    assert json.loads((tmp_path / "result.json").read_text()) == result


def test_the_death_of_the_core_ends_every_rank_and_leaves_no_half_file(long_run, tmp_path):
    core, family = long_run
    core.kill()
    wait_until(lambda: not family())
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".partial"] == []


@pytest.mark.parametrize("role, finding", [("rank", "rank.died"), ("serve", "node.lost")])
def test_the_death_of_a_rank_or_an_agent_ends_the_others(long_run, role, finding):
    core, family = long_run
    os.kill(family(role)[-1], signal.SIGKILL)
    result = json.loads(core.communicate(timeout=30)[0])
    assert (core.returncode, [one["id"] for one in result["findings"]]) == (1, [finding])
    wait_until(lambda: not family())


def test_a_signal_to_the_whole_job_blames_nobody(long_run):
    core, family = long_run
    for pid in sorted(family(), reverse=True):
        os.kill(pid, signal.SIGTERM)
    result = json.loads(core.communicate(timeout=30)[0])
    assert (core.returncode, [one["id"] for one in result["findings"]]) == (3, ["run.interrupted"])


def test_an_earlier_pass_never_stands_for_a_later_command(fabricgate, tmp_path):
    assert fabricgate(*HOST, "--max-bytes", "2K", "--out", tmp_path).code == 0
    assert fabricgate("run", "--fabrik", "roce", "--out", tmp_path).code == 4
    kept = [json.loads((tmp_path / name).read_text()) for name in ("result.previous.json", "result.json")]
    assert [result["verdict"] for result in kept] == ["pass", "error"]


@pytest.mark.parametrize("attempt", range(3))
def test_a_timeout_ends_the_run(fabricgate, tmp_path, attempt):
    run = fabricgate(*HOST, "--stage", "n[1-3]",
                     "--iterations", 1000000, "--min-bytes", "1M", "--timeout", "1s", env={"MARK": tmp_path})
    assert (run.code, run.ids(), processes_with(f"MARK={tmp_path}")) == (1, ["run.timeout"], {})


def test_colour_and_progress_appear_only_on_a_terminal(fabricgate):
    piped = fabricgate(*HOST, "--max-bytes", "2K", text=True)
    assert piped.stdout.startswith("PASS: ") and "\x1b" not in piped.stdout + piped.stderr
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, *HOST, "--max-bytes", "2K"], stdout=terminal, stderr=terminal, check=True,
                   env=clean_env({"TERM": "xterm", "NO_COLOR": ""}))
    shown = b""
    while b"PASS" not in shown:
        shown += os.read(screen, 4096)
    assert b"\x1b[1;32mPASS" in shown and b"connecting" in shown
