"""The ssh launcher, against a real sshd on hosts that cannot see the program's folder."""
import os
import signal

import pytest

from harness import BUILD, STANDIN, needs_standin, wait_until
from shell_lab import Lab

SSH = ["run", "--launcher", "ssh"]
ALL = [*SSH, "--nodes", "host[1-3]"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab("ssh", tmp_path_factory.mktemp("ssh"), 3, HIDE=BUILD / "bin")
    yield lab
    lab.control("down")


def assert_nothing_remains(lab, seconds=30):
    wait_until(lambda: not lab.agents(), seconds)
    wait_until(lambda: not any(lab.control("exec", "ssh", f"host{host}", "ls /tmp") for host in (1, 2, 3)))


def test_the_host_engine_crosses_hosts_with_no_shared_files(lab, tmp_path):
    assert lab.control("exec", "ssh", "host1", f"ls {BUILD / 'bin'} || true") == ""
    (tmp_path / "hosts").write_bytes("\ufeff# ours\r\nhost1 slots=8\r\nhost1\r\nroot@host[2-3]\r\n".encode())
    run = lab.run(*SSH, "--hostfile", tmp_path / "hosts", "--max-bytes", "1M")
    assert (run.code, run.check["transport"]["proof"], run.json["staged"]) == (0, "proven", False)
    assert [(node["name"], node["nics"]) for node in run.check["nodes"]] == [(f"host{n}", ["eth0"]) for n in (1, 2, 3)]
    assert_nothing_remains(lab)


@needs_standin
def test_the_nccl_engine_runs_and_text_stays_text(lab):
    lab.control("exec", "cp", "-r", STANDIN, "/run/standin")
    lab.control("exec", "sh", "-c", r"""
        printf '#!/bin/sh\nexec ssh "$1" "LD_LIBRARY_PATH=/run/standin STANDIN_GPUS=2 $2"' >"/run/my ssh"
        chmod +x "/run/my ssh" """)
    odd = "a 'b' \"c\" $(touch /run/ran) `touch /run/ran`"
    run = lab.run(*ALL, "--ssh-command", "'/run/my ssh'", "--fabric", "socket", "--max-bytes", "16K", "--min-busbw",
                  "1e-6", "--env", "STANDIN_DIR=/run/lab", "--env", f"ODD={odd}")
    assert (run.code, run.check["name"], run.check["ranks"]) == (0, "nccl-all-reduce-bw-net", 6)
    assert "ran" not in lab.control("exec", "ls", "/run").split()


def test_an_unreachable_node_alone_is_named(lab):
    run = lab.run(*SSH, "--nodes", "host1,host4,host2")
    assert (run.code, run.ids(), run.finding("node.lost")["node"]) == (1, ["node.lost"], "host4")
    assert "ssh: connect to host host4" in run.finding("node.lost")["message"]
    assert_nothing_remains(lab)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_running(lab, number):
    process = lab.start_endless(*ALL, ranks=3)
    os.kill(process.core(), number)
    process.communicate(timeout=60)
    assert process.returncode == 3 or number == signal.SIGKILL
    assert_nothing_remains(lab)


def test_a_node_whose_link_drops_is_named_and_the_evidence_kept(lab, tmp_path):
    process = lab.start_endless(*ALL, "--out", tmp_path, ranks=3)
    lab.control("cut", 2)
    run = lab.finish(process)
    lab.control("heal", 2)
    assert (run.code, run.ids("error"), run.finding("node.lost")["node"]) == (1, ["node.lost"], "host2")
    assert "node.lost" in next(tmp_path.rglob("transcript.log")).read_text()
    assert_nothing_remains(lab, seconds=120)


def test_two_runs_at_once_do_not_disturb_each_other(lab):
    both = [lab.start(*ALL, "--max-bytes", "256K") for _ in range(2)]
    assert [lab.finish(process).code for process in both] == [0, 0]
