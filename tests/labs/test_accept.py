"""`accept` on real Slurm, with 16 nodes on shaped links."""
import contextlib
import json
import os
import signal
import threading

import pytest

from harness import wait_until
from shell_lab import Lab

RATE = 40  # Mbit/s
NODES = [f"gpu{number:02}" for number in range(1, 17)]
SLOW, FLAPPING, WRONG_MTU = 3, 8, 14
FIRST = ["--nodes", "gpu[01-16]", "--engine", "host", "--fabric", "socket", "--max-bytes", "512K", "--iterations", 5]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab("slurm", tmp_path_factory.mktemp("slurm"), len(NODES), RATE=RATE)
    yield lab
    lab.control("down")


@contextlib.contextmanager
def flapping(lab, node, every_seconds=2):
    stop = threading.Event()

    def flap():
        while not stop.wait(every_seconds):
            lab.control("flap", node)
    thread = threading.Thread(target=flap)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def saved(out):
    path = out / "result.json"
    return json.loads(path.read_text()) if path.exists() else None


def finished(result):
    return [stage for stage in result["acceptance"]["stages"] if stage["finished"]] if result else []


def trials_of(result, stages):
    return [trial for trial in result["localization"]["trials"] if trial["stage"] in stages]


def test_three_faults_are_rejected_through_a_kill_and_cleared_by_a_retest(lab, tmp_path):
    accept = ["accept", "--launcher", "slurm", "--out", tmp_path]
    lab.control("slow", SLOW, RATE // 4)
    lab.control("mtu", WRONG_MTU, 1400)
    with flapping(lab, FLAPPING):
        process = lab.start(*accept, *FIRST)
        wait_until(lambda: "pairs" in [stage["name"] for stage in finished(saved(tmp_path))], 120)
        os.kill(process.core(), signal.SIGKILL)
        process.communicate(timeout=60)
        killed = saved(tmp_path)
        assert not killed["acceptance"]["complete"] and (tmp_path / "healthy.txt").read_text() == ""
        wait_until(lambda: not lab.agents() and not lab.control("exec", "squeue", "-h"))
        run = lab.run(*accept, "--from", tmp_path)

    acceptance = run.json["acceptance"]
    names = [stage["name"] for stage in finished(killed)]
    assert trials_of(run.json, names) == trials_of(killed, names)
    assert [stage["seconds"] for stage in finished(run.json)[:len(names)]] == [s["seconds"] for s in finished(killed)]
    assert (run.code, acceptance["decision"], acceptance["cluster"]) == (1, "rejected", "lab")
    faulty = {NODES[number - 1] for number in (SLOW, FLAPPING, WRONG_MTU)}
    assert {node["name"]: node["decision"] for node in acceptance["nodes"]} == {
        node: "rejected" if node in faulty else "accepted" for node in NODES}
    tickets = {fault["node"]: fault for fault in run.json["localization"]["faulty"]}
    assert all(fault["nic"] == "eth0" and "eth0" in fault["ticket"][0] for fault in tickets.values())
    assert "MTU" in tickets["gpu14"]["repair"]["cause"] and tickets["gpu08"]["intermittent"]
    assert max(each["nodes"] for each in acceptance["measurements"]) == 13 and not (tmp_path / "baseline.json").exists()

    lab.control("slow", SLOW, RATE)
    lab.control("mtu", WRONG_MTU, 1500)
    run = lab.run(*accept, "--from", tmp_path, "--soak", "3s")
    acceptance = run.json["acceptance"]
    assert (run.code, acceptance["decision"], run.json["localization"]["healthy"]) == (0, "accepted", NODES)
    assert [(each["kind"], each["decision"]) for each in acceptance["attempts"]] == [
        ("first", "rejected"), ("resumed", "rejected"), ("retest", "accepted")]
    assert sorted(entry["node"] for entry in acceptance["history"]) == sorted(faulty)
    assert all(entry["cleared"] > entry["found"] for entry in acceptance["history"])
    history = (tmp_path / "acceptance.html").read_text().split("id='history'")[1].split("</section>")[0]
    assert all(word in history for word in (*faulty, "MTU"))

    later = lab.run("run", "--launcher", "slurm", "--nodes", "gpu[01-15]", "--engine", "host", "--fabric", "socket",
                    "--baseline", tmp_path / "baseline.json")
    assert later.check["floor"]["origin"] == "baseline" and "gpu16" in json.dumps(later.json["findings"])
