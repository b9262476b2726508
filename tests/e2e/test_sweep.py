import csv
import json

import pytest

from harness import STANDIN, needs_standin
from nodes import roce_node


@pytest.fixture
def sweep(fabricgate, stage):
    def run(*arguments, **options):
        env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder}
        return fabricgate("sweep", *arguments, *stage.flags, "--max-bytes", "4K", "--iterations", 2, env=env, **options)
    stage.add(roce_node)
    return run


@needs_standin
def test_gdr_runs_each_level_and_a_socket_baseline_in_turning_order(sweep, tmp_path):
    run = sweep("gdr", "--repeats", 2, "--out", tmp_path / "out")
    values = run.json["sweep"]["values"]
    shares = [(one["value"], one["gdr_share"], one["predicted_gdr_share"]) for one in values]
    assert run.ids("error") == [] and shares == [
        ("LOC", 0, 0), ("PIX", 1, 1), ("PXB", 1, 1), ("PHB", 1, 1), ("SYS", 1, 1), ("sockets", 0, None)]
    assert all(len(one["busbw_gbs"]) == 2 and one["min_gbs"] <= one["median_gbs"] <= one["max_gbs"] for one in values)
    assert (run.json["sweep"]["setup"]["nodes"], run.json["sweep"]["setup"]["fabric"]) == ("gpu[01-02]", "roce")
    logs = sorted((tmp_path / "out").rglob("rank-0.log"), key=lambda path: int(path.parent.name.split("-")[0]))
    assert [index for index, log in enumerate(logs) if "Using network Socket" in log.read_text()] == [5, 10]
    assert json.loads((tmp_path / "out/result.json").read_text()) == run.json
    rows = list(csv.DictReader((tmp_path / "out/sweep.csv").open()))
    assert [float(row["median_gbs"]) for row in rows] == [one["median_gbs"] for one in values]


@needs_standin
def test_a_value_that_fails_or_hangs_is_a_result(sweep):
    run = sweep("--env", "STANDIN_FAULT=init-hang:1,socket:2,nogdr:0", "--repeats", 1, "--hang-timeout", "2s")
    hung, fell_back, sound = run.json["sweep"]["values"]
    assert "rank.hang" in hung["failures"][0] and "transport.fallback" in fell_back["failures"][0]
    assert (run.code, run.json["sweep"]["recommended"], sound["failures"]) == (0, "nogdr:0", [])
    assert sweep("--env", "STANDIN_FAULT=socket:1,silent:2", "--repeats", 1).code == 1


def test_any_setting_can_be_swept_on_the_host_engine_and_stays_text_in_csv(fabricgate):
    run = fabricgate("sweep", "--env", 'ODD==1+1,a"b', "--engine", "host", "--fabric", "socket", "--max-bytes", "4K",
                     "--repeats", 1, "--format", "csv", text=True)
    rows = list(csv.DictReader(run.stdout.splitlines()))
    assert run.code == 3 and [(row["value"], row["runs"]) for row in rows] == [("'=1+1", "1"), ('a"b', "1")]


def test_a_sweep_that_cannot_start_says_why(fabricgate):
    run = fabricgate("sweep", "gdr", "--fabric", "efa")
    assert (run.code, run.json["sweep"]["recommended"]) == (1, None) and "fabric.absent" in run.ids()


@pytest.mark.parametrize("arguments", [[], ["levels"], ["--env", "A=1"], ["--env", "A=1,1"], ["gdr", "--engine=host"]])
def test_what_is_no_sweep_is_refused(fabricgate, arguments):
    assert fabricgate("sweep", *arguments).code == 4
