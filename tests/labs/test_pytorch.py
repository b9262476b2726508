"""`analyze` on the logs and flight-recorder dumps of real PyTorch jobs, in which rank 2 of 4 has a fault."""
import json
import os
import subprocess

import pytest

from harness import PROGRAM, SOURCE, clean_env

SCRIPT = SOURCE / "tests/labs/pytorch-lab.sh"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("the PyTorch lab needs root")
    folders = {}

    def run(fault, launcher="ranks"):
        if (fault, launcher) not in folders:
            folders[fault, launcher] = tmp_path_factory.mktemp("job")
            subprocess.run([SCRIPT, launcher, fault, folders[fault, launcher]], check=True, timeout=900)
        return folders[fault, launcher]
    return run


def analyze(*paths):
    done = subprocess.run([PROGRAM, "analyze", *paths, "--format", "json"], env=clean_env(), capture_output=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("fault, kind", [("stall", "behind"), ("die", "missing"), ("other-operation", "mismatch"),
                                         ("stall-in-group", "behind")])
def test_the_rank_that_hung_is_named_from_either_format(job, fault, kind):
    folder = job(fault)
    for path in (folder / "pickle", folder / "json", folder):
        result = analyze(path)
        hang, lead = result["hang"], result["findings"][0]
        assert (hang["kind"], hang["ranks"], hang["operation"], hang["sequence"]) == (kind, [2], "all_reduce", 10), path
        assert (result["verdict"], lead["id"], lead["node"]) == ("fail", "hang." + kind, None), path


def test_a_healthy_job_shows_no_hang(job):
    result = analyze(job("none"))
    assert result["verdict"] == "inconclusive" and "hang" not in result


def test_a_dump_that_an_earlier_job_left_is_not_joined(job):
    stale = job("stall") / "pickle/comm_lib_trace_rank_2"
    assert analyze(job("other-operation") / "json", stale)["hang"]["kind"] == "mismatch"
    assert analyze(job("die") / "pickle", job("none") / "pickle/comm_lib_trace_rank_2")["hang"]["kind"] == "missing"


def test_an_exception_leads_over_torchruns_summary(job):
    lead = analyze(job("raise", "torchrun") / "logs")["findings"][0]
    assert lead["id"] == "process.exception" and lead["severity"] == "error"
    assert lead["message"].startswith("rank 2") and lead["message"].endswith("ValueError: the batch has no labels")
