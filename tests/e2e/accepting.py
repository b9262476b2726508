"""`accept` on staged nodes, with the nccl engine against the stand-ins."""
import json

import pytest

from harness import STANDIN

# At this speed an all-reduce takes 16 ms, so that the machine's load cannot sway the comparisons.
PACE = {"STANDIN_BUSBW": "0.002"}
QUICK = ["--max-bytes", "32K", "--iterations", 3]
FLOOR = ["--min-busbw", "0.0001"]


def recipe(expect=None, **block):
    return ["--recipe", json.dumps({"fabricgate": {"accept": block} | ({"expect": expect} if expect else {})})]


def stand_in_env(stage, faults=""):
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder, **PACE}
    return env | ({"STANDIN_HOST_FAULT": faults} if faults else {})


@pytest.fixture
def accept(fabricgate, stage, tmp_path):
    def run(*arguments, faults="", floor=FLOOR, **options):
        return fabricgate("accept", *stage.flags, "--out", run.out, *QUICK, *floor, *arguments,
                          env=stand_in_env(stage, faults), timeout=300, **options)
    run.out = tmp_path / "out"
    return run


@pytest.fixture
def soak_pace(monkeypatch):
    """A soak counts a single slow round as a lapse, so a round must take long enough to hide the machine's stalls."""
    monkeypatch.setitem(PACE, "STANDIN_BUSBW", "0.0007")


def stages(run):
    return {stage["name"]: stage["verdict"] for stage in run.json["acceptance"]["stages"]}


def not_accepted(run):
    return {node["name"]: (node["decision"], node["failed_stage"]) for node in run.json["acceptance"]["nodes"]
            if node["decision"] != "accepted"}


def tickets(run):
    return {fault["node"]: fault for fault in run.json["localization"]["faulty"]}
