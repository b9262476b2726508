"""Every kind of input has a limit on the whole of it. docs/reference/limits.md lists them."""
import errno
import json
import os
import signal
import subprocess

import pytest

from harness import PROGRAM, SOURCE, clean_env, wait_until
from large_inputs import JUST_WITHIN, MIB, SSH, TOO_LARGE, run_capped, stored
from nodes import Node, roce_node
from simulated_results import many_checks

needs_cap = pytest.mark.skipif(any(mark in PROGRAM.read_bytes() for mark in (b"__asan_init", b"__tsan_init")),
                               reason="a sanitizer reserves more address space than the cap allows")


def perform(case, folder):
    case.write(folder)
    return run_capped(case, folder)


@needs_cap
@pytest.mark.parametrize("name", TOO_LARGE)
def test_input_past_its_limit_is_refused(tmp_path, name):
    done = perform(TOO_LARGE[name], tmp_path)
    assert done.returncode == 4 and TOO_LARGE[name].says in done.stderr + done.stdout, done.stderr[:500]


@needs_cap
@pytest.mark.parametrize("name", JUST_WITHIN)
def test_input_just_within_its_limit_is_read(tmp_path, name):
    done = perform(JUST_WITHIN[name], tmp_path)
    found = JUST_WITHIN[name].says in done.stdout + done.stderr
    assert done.returncode in (0, 1, 3, 4) and found, done.stderr[:500] + done.stdout[:500]


@needs_cap
def test_running_out_of_memory_is_a_refusal(tmp_path):
    checks = ",".join(['{"name": "c", "verdict": "fail"}'] * 262144)
    (tmp_path / "in").write_text(stored(f'"checks": [{checks}]'))
    # The limits follow `ulimit -v`, so they do not foresee this cap.
    done = subprocess.run(["sh", "-c", 'ulimit -d 131072 && "$@"', "sh", PROGRAM, "report", tmp_path / "in"],
                          capture_output=True, text=True)
    assert done.returncode == 4 and "input.limit" in done.stderr and "ulimit -v" in done.stderr


def test_a_limit_that_follows_the_cap_is_higher_without_it(fabricgate, tmp_path):
    (tmp_path / "result.json").write_text(stored(f'"note": "{"a" * 65 * MIB}"'))
    assert fabricgate("report", tmp_path, text=True).code == 1


def open_once_read(pipe):
    try:
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        assert error.errno == errno.ENXIO  # there is no reader yet


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
@pytest.mark.parametrize("command", [
    f"localize {SSH} --nodes n[1-4] --topology", f"localize {SSH} --hostfile", f"run {SSH} --hostfile",
    "localize --from", "run --recipe", "run --baseline", "report", "analyze", "topo --from", "detect --snapshot"])
def test_a_signal_ends_a_command_that_waits_for_input(tmp_path, command, number):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([PROGRAM, *command.split(), tmp_path / "pipe"], env=clean_env(),
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as program:
        with os.fdopen(wait_until(lambda: open_once_read(tmp_path / "pipe"))):
            program.send_signal(number)
            assert program.wait(timeout=60) == -number


def test_findings_of_no_check_are_listed_in_full_only_once(fabricgate, tmp_path):
    (tmp_path / "result.json").write_text(json.dumps(many_checks(30)))
    report = json.loads(fabricgate("report", tmp_path, "--format", "ctrf", text=True).stdout)
    traces = [test["trace"] for test in report["results"]["tests"]]
    assert "sim[005-029]" in traces[0] and "listed under" not in traces[0]
    assert all("20 more findings, listed under nccl-all-reduce-bw-net\n" in trace for trace in traces[1:])


def test_the_functions_of_the_cpus_themselves_are_not_kept(fabricgate, tmp_path):
    node = Node(tmp_path / "node")
    node.function((0x8086, 0x324c), 0x088000)
    kept = [node.function((0x8086, 0x0b25), 0x088000, "idxd"), node.function((0x1000, 0x00b2), 0x088000)]
    fabricgate("doctor", "--root", node.root, "--capture", tmp_path / "facts.json")
    functions = json.loads((tmp_path / "facts.json").read_text())["node"]["pci"]
    assert [one["address"] for one in functions if one["class_code"] == 0x088000] == [one.name for one in kept]


def test_every_node_gets_a_whole_agent_over_ssh(fabricgate, tmp_path):
    """More nodes than are started at once."""
    run = fabricgate("run", "--dry-run", "--launcher", "ssh", "--ssh-command", f"'{SOURCE}/tests/standin/ssh'",
                     "--nodes", "n[1-40]", "--engine", "host",
                     env={"STANDIN_NODE": roce_node(tmp_path / "node"), "TMPDIR": tmp_path})
    assert [node["name"] for node in run.check["nodes"]] == [f"n{number}" for number in range(1, 41)]
