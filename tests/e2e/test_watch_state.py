"""The state file of `watch`, and its loop."""
import fcntl
import json
import shutil
import signal
import subprocess

import pytest

from harness import PROGRAM, SOURCE, clean_env, wait_until
from watched import Watched, faults

STORED = SOURCE / "tests/stored/2"


def start(watched, *flags):
    return subprocess.Popen([PROGRAM, *watched.words(), *flags], env=clean_env(), stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: b"", "is "), (lambda text: text[:200], "is "), (lambda text: bytes(range(256)) * 9, "is "),
    (lambda text: b'{"schema": "fabricgate.state/1"}', "holds no reading"),
    (lambda text: text.replace(b'"links":[', b'"links":[7,'), "damaged"),
    (lambda text: text.replace(b"state/1", b"state/2"), "newer"), (lambda text: text + b" " * (5 << 20), "limit")],
    ids=["empty", "cut", "binary", "hollow", "wrong-type", "newer", "huge"])
def test_a_state_that_cannot_be_used_is_kept_and_a_new_one_started(watched, watch, spoil, cause):
    spoilt = spoil(watched.state.read_bytes())
    watched.state.write_bytes(spoilt)
    run = watch()
    (kept,) = watched.state.parent.glob("watch.json.kept-*")
    message = run.finding("watch.state-replaced")["message"]
    assert (run.code, kept.read_bytes()) == (0, spoilt) and cause in message and str(kept) in message
    watched.count(0, link_downed=9)
    assert faults(watch()) == [("link.flap", "mlx5_0", "error")]


def test_a_state_that_is_no_file_is_left_alone_and_the_links_are_still_judged(fabricgate, watched):
    watched.state.mkdir(parents=True)
    watched.cut(0)
    run = fabricgate(*watched.words())
    assert (run.code, sorted(run.ids("error")), watched.state.is_dir()) == (4, ["port.down", "watch.state"], True)


def test_a_link_to_the_state_is_followed(fabricgate, watched, watch, tmp_path):
    (tmp_path / "link").symlink_to(watched.state)
    watched.count(0, link_downed=9)
    assert fabricgate("watch", "--root", watched.root, "--state", tmp_path / "link").code == 1
    assert (watch().code, (tmp_path / "link").is_symlink()) == (0, True)


def test_another_nodes_state_is_not_compared(fabricgate, watch, tmp_path):
    other = Watched(tmp_path, host="gpu02")
    other.boot("other")
    other.count(0, link_downed=9)
    assert faults(fabricgate(*other.words())) == [("watch.other-node", None, "warning")]


def test_many_at_once_count_each_flap_once(watched, watch):
    watched.count(0, link_downed=7)
    runs = [start(watched, "--format", "json") for _ in range(8)]
    results = [json.loads(run.communicate()[0]) for run in runs]
    assert {finding["id"] for result in results for finding in result["findings"]} == {"link.flap"}
    assert [result["link_health"]["links"][0]["risen"] for result in results].count({"link_downed": 7}) == 1
    assert watch().json["link_health"]["links"][0]["totals"]["flap"] == 7
    assert sorted(path.name for path in watched.state.parent.iterdir()) == ["watch.json", "watch.json.lock"]


def test_a_lock_that_is_never_released_does_not_hang_the_command(watched, watch):
    before = watched.state.read_bytes()
    with open(f"{watched.state}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run = watch()
    assert (run.code, run.ids(), watched.state.read_bytes()) == (4, ["watch.state"], before)


def test_a_clock_that_was_set_back_loses_no_flap(watched, watch):
    watched.wait(-3600)
    watched.count(0, link_downed=9)
    assert faults(watch()) == [("link.flap", "mlx5_0", "error")]


def test_the_loop_prints_what_changes_and_stops_at_a_signal(watched, tmp_path):
    metrics = tmp_path / "watch.prom"
    process = start(watched, "--every", "50ms", "--textfile", metrics)
    try:
        wait_until(metrics.exists)
        watched.node.write(tmp_path, {"down": "1: DOWN"})
        (tmp_path / "down").replace(watched.port(2) / "state")
        wait_until(lambda: 'link="mlx5_2"} 0' in metrics.read_text())
        written = metrics.stat().st_mtime_ns
        wait_until(lambda: metrics.stat().st_mtime_ns != written)
    finally:
        process.send_signal(signal.SIGTERM)
    verdicts = [line.split()[1] for line in process.communicate(timeout=30)[0].splitlines() if line[:2] == "20"]
    assert (verdicts, process.returncode) == (["PASS:", "FAIL:"], 1)


def test_the_loop_gives_a_line_of_json_for_each_reading_and_outlasts_an_error(watched):
    process = start(watched, "--every", "300ms", "--count", "4", "--format", "json")
    first = process.stdout.readline()
    (watched.root / "sys").rename(watched.root / "gone")
    verdicts = [json.loads(line)["verdict"] for line in [first, *process.stdout]]
    assert (len(verdicts), verdicts[0], verdicts[-1], process.wait()) == (4, "pass", "error", 4)


@pytest.mark.parametrize("flags, cause", [
    ([], "--state"), (["--state", "s", "--count", "2"], "needs --every"),
    (["--state", "s", "--every", "0"], "--every")])
def test_wrong_flags_are_refused(fabricgate, flags, cause):
    run = fabricgate("watch", *flags)
    assert run.code == 4 and cause in run.finding("input.option")["message"]


def test_the_stored_state_and_thresholds_are_still_read(fabricgate, watched):
    watched.state.parent.mkdir()
    shutil.copy(STORED / "state.json", watched.state)
    watched.count(1, link_downed=31)
    run = fabricgate(*watched.words(), "--platforms", STORED / "links.yaml")
    link = run.json["link_health"]["links"][1]
    assert (link["risen"], link["totals"]["flap"]) == ({"link_downed": 1}, 31)
    assert faults(run) == [("link.flap", "mlx5_1", "error")]


def test_the_stored_results_open(fabricgate):
    assert "mlx5_1 went down 30 times" in fabricgate("report", STORED / "result-watch.json", text=True).stdout
    line = fabricgate("report", STORED / "result-preflight.json", text=True).stdout
    assert line.startswith("FAIL: port.down on mlx5_2") and line.count("\n") == 1
