import json
import random

import pytest

from harness import needs_standin
from logs import GIB, Job, text
from nodes import roce_node


@pytest.fixture
def save(tmp_path):
    def write(lines):
        path = tmp_path / f"run{len(list(tmp_path.glob('run*')))}.log"
        path.write_text(text(lines))
        return path
    return write


@pytest.fixture
def baseline(fabricgate, save, tmp_path):
    runs = [save(Job(busbw=busbw).lines()) for busbw in (79, 80, 82)]
    assert fabricgate("baseline", "capture", *runs, "--out", tmp_path / "base.json").code == 0
    return tmp_path / "base.json"


def test_capture_keeps_median_spread_setup_and_a_constraint(analyze, baseline, tmp_path):
    stored = json.loads(baseline.read_text())
    (check,) = stored["checks"]
    assert (stored["schema"], check["shape"]["fabric"], len(check["sizes"])) == ("fabricgate.baseline/1", "roce", 5)
    assert check["sizes"][-1]["busbw_gbs"] == {"median": 80, "spread": pytest.approx(3 * 1.4826)}
    assert check["setup"] == {"library": "NCCL 2.27.7", "CUDA driver": "12.8", "GPU": "NVIDIA GB300"}
    (tmp_path / "recipe.yaml").write_text(f"validation:\n  performance:\n    constraints:\n    - {check['constraint']}")
    assert analyze(Job().lines(), "--recipe", tmp_path / "recipe.yaml").check["floor_gbs"] == 72


def test_a_run_within_the_spread_passes_against_the_baselines_floor(fabricgate, save, baseline):
    run = fabricgate("baseline", "compare", baseline, save(Job(busbw=77).lines()))
    assert (run.code, run.ids(), run.check["floor"]["origin"]) == (0, [], "baseline")


def test_a_regression_at_any_size_is_found_with_what_changed(analyze, baseline):
    job = Job(version="2.28.9")
    lines = [line.replace("".join(job.row(GIB)), "".join(Job(busbw=60).row(GIB))) for line in job.lines()]
    run = analyze(lines + [job.prefix(0) + "NCCL_IB_TC set by environment to 96."], "--baseline", baseline)
    assert run.code == 1 and "1 size: 1 GiB (54 GB/s, baseline 72)" in run.finding("baseline.regression")["message"]
    changed = run.finding("baseline.changed")["message"]
    assert "NCCL 2.27.7 -> NCCL 2.28.9" in changed and "NCCL_IB_TC unset -> 96" in changed


@pytest.mark.parametrize("job", [Job("efa"), Job(hosts=4), Job(gpus=4)])
def test_another_fabric_or_shape_is_refused(fabricgate, analyze, save, baseline, tmp_path, job):
    assert analyze(job.lines(), "--baseline", baseline).ids() == ["baseline.mismatch"]
    mixed = fabricgate("baseline", "capture", save(Job().lines()), save(job.lines()), "--out", tmp_path / "new.json")
    assert (mixed.code, mixed.ids()) == (4, ["baseline.refused"])


@pytest.mark.parametrize("lines", [Job().heading() + Job().table(), Job(last=16 * GIB, busbw=90).lines()])
def test_an_unproven_run_or_an_unknown_size_is_inconclusive(analyze, baseline, lines):
    assert analyze(lines, "--baseline", baseline).code == 3


@pytest.mark.parametrize("lines", [Job().lines(wrong=1), Job().heading() + Job().table(), Job().lines()[:-3],
                                   Job("socket").lines(), Job().heading() + Job().info([1]) + Job().table(), []])
def test_a_failed_or_unproven_run_never_becomes_a_baseline(fabricgate, analyze, save, baseline, tmp_path, lines):
    before = baseline.read_text()
    analyze(lines, "--out", tmp_path / "saved")
    for run in (save(lines), tmp_path / "saved"):
        refused = fabricgate("baseline", "capture", run, "--out", baseline)
        assert (refused.code, refused.ids(), baseline.read_text()) == (4, ["baseline.refused"], before)


def test_capture_overwrites_nothing_but_a_baseline(fabricgate, save):
    first, second = save(Job().lines()), save(Job().lines())
    assert fabricgate("baseline", "capture", "--out", first, second).code == 4
    assert first.read_text() == second.read_text()


@pytest.mark.parametrize("edit, reason", [(lambda stored: stored.replace("baseline/1", "baseline/2"), "newer"),
                                          (lambda stored: stored[:200], "not valid JSON"),
                                          (lambda stored: "{}", "not a valid baseline")])
def test_a_damaged_or_newer_baseline_is_refused(analyze, baseline, edit, reason):
    baseline.write_text(edit(baseline.read_text()))
    assert reason in analyze(Job().lines(), "--baseline", baseline).finding("input.baseline")["message"]


@needs_standin
def test_live_runs_make_a_baseline_that_is_the_next_runs_floor(fabricgate, stage, tmp_path):
    stage.add(roce_node).run("--out", tmp_path / "first", "--env", "NCCL_ALGO=Ring", floor=None)
    assert fabricgate("baseline", "capture", tmp_path / "first", "--out", tmp_path).ids() == ["baseline.few-runs"]
    for firmware in tmp_path.rglob("fw_ver"):
        firmware.write_text("28.40.1000\n")
    run = stage.run("--baseline", tmp_path / "baseline.json", floor=None)
    assert (run.check["floor"]["origin"], run.check["nodes"][0]["env"]["NCCL_ALGO"]) == ("baseline", "Ring")
    assert "NIC firmware 28.39.1002 -> 28.40.1000" in run.finding("baseline.changed")["message"]
    assert stage.add(roce_node, 1).run("--baseline", tmp_path / "baseline.json").ids() == ["baseline.mismatch"]


def test_a_run_at_half_the_others_speed_is_no_sample_of_health(fabricgate, save, tmp_path):
    runs = [save(Job(busbw=busbw).lines()) for busbw in (80, 81, 30)]
    assert fabricgate("baseline", "capture", *runs, "--out", tmp_path / "base.json").ids() == ["baseline.refused"]


@pytest.mark.parametrize("seed", range(25))
def test_a_run_at_a_quarter_of_the_speed_is_refused_whatever_its_sizes(fabricgate, save, tmp_path, seed):
    chance = random.Random(seed)
    first = GIB >> chance.randint(0, 4) << chance.choice([0, 5])
    runs = [save(Job(busbw=busbw).lines()) for busbw in (80, 81)]
    runs.insert(chance.randint(0, 2), save(Job(busbw=20, first=first, last=first << chance.randint(0, 6)).lines()))
    assert fabricgate("baseline", "capture", *runs, "--out", tmp_path / "base.json").ids() == ["baseline.refused"]


def test_healthy_runs_may_end_at_different_sizes(fabricgate, save, tmp_path):
    runs = [save(Job(busbw=80, last=last * GIB).lines()) for last in (4, 8, 16)]
    assert fabricgate("baseline", "capture", *runs, "--out", tmp_path / "base.json").code == 0
    assert fabricgate("baseline", "compare", tmp_path / "base.json", runs[0]).code == 0


def test_one_run_counts_once_however_it_is_given(fabricgate, analyze, save, tmp_path):
    log = save(Job().lines())
    analyze(Job().lines(), "--fabric", "roce", "--out", tmp_path / "saved")
    run = fabricgate("baseline", "capture", log, log, save(Job().lines() * 2), tmp_path / "saved", "--out", tmp_path)
    assert run.ids() == ["baseline.duplicate"] * 4 + ["baseline.few-runs"]
    assert {size["runs"] for size in run.json["baseline"]["checks"][0]["sizes"]} == {1}


def test_a_run_that_stops_short_of_the_baselines_sizes_is_inconclusive(fabricgate, analyze, save, baseline, tmp_path):
    short = Job(last=2 * GIB).lines()
    analyze(short, "--fabric", "roce", "--out", tmp_path / "saved")
    for run in (analyze(short, "--baseline", baseline), fabricgate("baseline", "compare", baseline, save(short)),
                fabricgate("baseline", "compare", baseline, tmp_path / "saved")):
        assert run.code == 3 and "goes on to 8 GiB" in run.finding("baseline.size-missing")["message"]


def test_a_saved_verdict_stands(fabricgate, save, baseline, tmp_path):
    good, saved = save(Job().lines()), tmp_path / "saved"
    passed = fabricgate("analyze", good, "--fabric", "roce", "--out", saved).json
    run = fabricgate("baseline", "compare", baseline, saved)
    assert (run.code, run.check["floor"]["origin"]) == (0, "baseline")
    leftovers = {"id": "kubernetes.leftovers", "severity": "error", "message": "pods remain"}
    for result, status in (
            (fabricgate("analyze", good, save(["nothing here"]), "--fabric", "roce").json, 3),
            (fabricgate("analyze", good, "--check", "nccl-all-reduce-bw-net,nccl-all-reduce-bw-nvls").json, 3),
            (passed | {"verdict": "inconclusive"}, 3), (passed | {"verdict": "fail", "findings": [leftovers]}, 1)):
        (saved / "result.json").write_text(json.dumps(result))
        assert fabricgate("baseline", "compare", baseline, saved).code == status
        assert fabricgate("baseline", "capture", saved, "--out", tmp_path).ids() == ["baseline.refused"]
