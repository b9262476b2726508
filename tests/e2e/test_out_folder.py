"""Several commands with one --out folder, and a hang-up while one of them runs."""
import json
import os
import pty
import random
import signal
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, SOURCE, clean_env, processes_with, wait_until

HOST = ["--engine", "host", "--fabric", "socket", "--max-bytes", "4K"]
PASSING = ["run", *HOST]
FAILING = ["run", *HOST, "--min-busbw", 1000]
ENDLESS = ["run", "--engine", "host", "--fabric", "socket", "--iterations", 1000000, "--min-bytes", "1M"]
SEARCH = ["localize", *HOST, "--stage", "n[1-4]"]
EARLIER_SEARCH = {"schema": "fabricgate.result/1", "verdict": "fail",
                  "localization": {"healthy": ["n1", "n3", "n4"], "faulty": [{"node": "n2"}], "complete": True}}


@pytest.fixture
def start(tmp_path):
    """Starts the program in a session of its own. Its `family(role)` lists its processes."""
    def family(role=None):
        return [pid for pid, words in processes_with(f"MARK={tmp_path}").items() if role is None or role in words]

    def run(*arguments, wrapper=(), **streams):
        command = [*wrapper, PROGRAM, *map(str, arguments), "--out", tmp_path, "--format", "json"]
        streams = streams or {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=clean_env({"MARK": tmp_path}), start_new_session=True, **streams)
        process.family = family
        return process
    yield run
    for pid in family():
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
def searched(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps(EARLIER_SEARCH))
    (tmp_path / "healthy.txt").write_text("n1\nn3\nn4\n")
    return tmp_path


def read(path):
    return json.loads(path.read_text())


def ignores_hang_ups(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return bool(int(status["SigIgn"], 16) >> (signal.SIGHUP - 1) & 1)


def test_under_nohup_a_hang_up_ends_neither_a_run_nor_its_children(start, tmp_path):
    (tmp_path / "ssh").write_text('exec sh -c "$2"')
    ssh = ["--launcher", "ssh", "--ssh-command", f"sh {tmp_path}/ssh", "--nodes", "a", "--nics", "lo"]
    core = start(*ENDLESS, *ssh, wrapper=["nohup"])
    wait_until(lambda: len(core.family("rank")) == 2)
    everyone = core.family()
    assert all(map(ignores_hang_ups, everyone))
    for pid in everyone:
        os.kill(pid, signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        core.wait(timeout=1)
    assert core.family() == everyone
    core.terminate()
    assert core.wait(timeout=30) == 3


def test_without_nohup_a_closed_terminal_cleans_up_and_saves_the_result(start, tmp_path):
    screen, terminal = pty.openpty()
    # A session's leader gets the first terminal that it opens as its own.
    core = start(*ENDLESS, wrapper=["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(terminal)])
    wait_until(lambda: len(core.family("rank")) == 2)
    os.close(terminal)
    os.close(screen)
    core.wait(timeout=30)
    assert [one["id"] for one in read(tmp_path / "result.json")["findings"]] == ["run.interrupted"]
    assert core.family() == []


@pytest.mark.parametrize("second", [PASSING, SEARCH, ["sweep", *HOST, "--env", "X=1,2"], ["run", "--typo"],
                                    ["analyze", SOURCE / "configs/examples/roce.log"], ["baseline", "compare", "a"]])
def test_a_second_command_is_refused_and_touches_nothing(fabricgate, start, tmp_path, second):
    first = start(*ENDLESS)
    wait_until(lambda: len(first.family("rank")) == 2)

    def finished_files():
        return sorted(path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".partial")
    refused = fabricgate(*second, "--out", f"{tmp_path}/.")
    assert refused.code == 4 and "still writing" in refused.finding("output.unwritable")["message"]
    assert finished_files() == [] and len(list((tmp_path / "evidence").iterdir())) == 1
    first.kill()
    first.wait()
    assert fabricgate(*PASSING, "--out", tmp_path).code == 0


@pytest.mark.parametrize("seed", range(3))
def test_no_result_or_evidence_is_lost(fabricgate, tmp_path, seed):
    chance = random.Random(seed)
    real = []
    for command in [FAILING, *chance.choices([PASSING, FAILING, ["run", "--typo"]], k=3), PASSING]:
        run = fabricgate(*command, "--out", tmp_path)
        assert read(tmp_path / "result.json") == run.json
        assert [read(tmp_path / f"earlier/{number + 1}/result.json") for number in range(len(real))] == real
        assert not real or read(tmp_path / "result.previous.json") == real[-1]
        real += [run.json] * (run.code != 4)
    assert all(Path(result["checks"][0]["source"]).is_file() for result in real)
    assert fabricgate("analyze", real[0]["evidence_folder"]).check["source"] == real[0]["checks"][0]["source"]
    judged = fabricgate("analyze", tmp_path, "--out", tmp_path).json["checks"]
    assert {check["source"] for check in judged} == {result["checks"][0]["source"] for result in real}


def test_both_results_that_an_older_release_left_are_kept(fabricgate, tmp_path):
    for name in ("result.previous.json", "result.json"):
        (tmp_path / name).write_text(name)
    assert fabricgate(*PASSING, "--out", tmp_path).code == 0
    assert [(tmp_path / f"earlier/{number}/result.json").read_text() for number in (1, 2)] == [
        "result.previous.json", "result.json"]


@pytest.mark.parametrize("resumes", [False, True])
@pytest.mark.parametrize("mistake", [["--typo"], ["--topology", "absent"], ["--nics", "nosuch7"]])
def test_no_earlier_output_outlives_a_search_that_is_refused(fabricgate, searched, mistake, resumes):
    (searched / "sweep.csv").write_text("earlier")
    assert fabricgate(*SEARCH, *mistake, *["--from", searched] * resumes, "--out", searched).code == 4
    assert not (searched / "healthy.txt").exists() and not (searched / "sweep.csv").exists()
    assert (searched / "earlier/1/healthy.txt").read_text() == "n1\nn3\nn4\n"
    assert read(searched / "earlier/1/result.json") == EARLIER_SEARCH
    assert read(searched / "result.json")["verdict"] == ("fail" if resumes else "error")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nor_one_that_is_stopped_before_its_agents_answer(start, searched, number):
    core = start("localize", *HOST, "--launcher", "ssh", "--ssh-command", "sh -c 'exec cat'", "--nodes", "n[1-4]")
    wait_until(lambda: core.family("cat"))
    core.send_signal(number)
    core.wait(timeout=30)
    assert not (searched / "healthy.txt").exists() or (searched / "healthy.txt").read_text() == ""


def test_a_host_file_in_the_folder_can_be_the_next_commands_input(fabricgate, searched):
    run = fabricgate("run", "--launcher", "ssh", "--ssh-command", "false", "--hostfile", searched / "healthy.txt",
                     "--out", searched)
    assert {one["node"] for one in run.json["findings"]} == {"n1", "n3", "n4"}


def test_a_mistyped_command_makes_no_folder(fabricgate, tmp_path):
    assert fabricgate("run", "--typo", "--out", tmp_path / "out").code == 4
    assert not (tmp_path / "out").exists()
