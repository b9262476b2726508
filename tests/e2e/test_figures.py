"""Figures that cannot be true never pass, and a pass says when speed was not judged."""
import random
import re

import pytest

from logs import GIB, Job

GATE = ("--fabric", "roce", "--min-busbw", 40)


def with_row(job, size, time, algbw, busbw):
    half = f"  {time}  {algbw:6.2f}  {busbw:6.2f}  0"
    return [line.replace("".join(job.row(size)), job.row(size)[0] + half * 2) for line in job.lines()]


def printed_time(time):
    """As nccl-tests fits a time into seven characters."""
    return next(text for text in (f"{time:.2f}", f"{time:.1f}", f"{time:.0f}", f"{time:.1e}") if len(text) <= 7)


@pytest.mark.parametrize("seed", range(30))
def test_one_wrong_figure_in_any_row_rules_out_a_pass(analyze, seed):
    chance = random.Random(seed)
    job = Job(hosts=chance.randint(2, 5), gpus=chance.choice([1, 4]), busbw=chance.uniform(1, 45))
    size = chance.choice(job.sizes())
    figures = list(job.figures(size))
    figures[chance.randrange(3)] *= chance.uniform(1.2, 50)
    run = analyze(with_row(job, size, *figures))
    assert run.code == 3 and str(size) in run.finding("table.impossible")["evidence"][0]["text"]


@pytest.mark.parametrize("seed", range(30))
def test_the_rounding_of_nccl_tests_is_no_contradiction(analyze, seed):
    chance = random.Random(seed)
    job = Job(hosts=chance.randint(2, 5), gpus=chance.choice([1, 4]), busbw=10 ** chance.uniform(-1.9, 1.6))
    time, algbw, busbw = job.figures(job.last)
    assert analyze(with_row(job, job.last, printed_time(time), algbw, busbw)).code == 0


def test_a_column_of_cpu_time_is_not_compared_with_the_bandwidth(analyze):
    lines = with_row(Job(), 8 * GIB, 12.5, *Job().figures(8 * GIB)[1:])
    assert analyze(lines, *GATE).code == 3
    assert analyze([line.replace("     time", "  cputime") for line in lines], *GATE).code == 0
    document = re.sub(r'"time": [0-9.]+', '"time": 12.5', Job().as_json())
    assert [analyze([text]).code for text in (document, document.replace('"time"', '"cpu_time"'))] == [3, 0]


@pytest.mark.parametrize("time, finding", [(0, "table.impossible"), (161061.3, "table.impossible"),
                                           ("9.0e+09", "table.zero")])
def test_no_bandwidth_is_no_pass(analyze, time, finding):
    lines = with_row(Job(), 8 * GIB, time, 0, 0)
    run = analyze(lines)
    assert (run.code, run.ids("warning")) == (3, [finding])
    assert analyze(lines, *GATE).code == 1


def test_the_headline_says_when_speed_was_not_judged(analyze, tmp_path):
    two = Job().lines() + Job("nvls", first_pid=90, algorithm="NVLS").lines()
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("validation: {performance: {checks: [nccl-all-reduce-bw-nvls], "
                      "constraints: [{name: nccl-all-reduce-bw-net, value: 40}]}}")

    def headline(*arguments):
        return analyze(*arguments, text=True).stdout.splitlines()[0]
    assert headline(Job().lines()).endswith("was not judged, because no floor is set")
    assert headline(two) == "PASS: all 2 checks passed. Speed was not judged, because no floor is set"
    assert "Speed was not judged in 1 of them" in headline(two, "--recipe", recipe)
    assert headline(two, "--min-busbw", 40) == "PASS: all 2 checks passed"


def test_the_in_place_half_must_be_true_too(analyze):
    lead, half, _ = Job().row(8 * GIB)
    lines = [line.replace(lead + half * 2, lead + half + "  9999999  53.33  80.00  0") for line in Job().lines()]
    assert "in place" in analyze(lines, *GATE).finding("table.impossible")["message"]


def test_only_an_all_reduce_has_a_busbw_above_its_algbw(analyze):
    assert "table.impossible" in analyze([line.replace("all_reduce", "all_gather") for line in Job().lines()]).ids()
