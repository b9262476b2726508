"""A stored all-to-all, with its latency, lanes and timed paths, in every format and as a baseline."""
import csv
import json
from xml.etree import ElementTree

import pytest

from harness import SOURCE
from test_schema import SCHEMA, closed, faults

RESULT = SOURCE / "tests/stored/2/result-alltoall.json"
BASELINE = SOURCE / "tests/stored/2/baseline-cross-rail.json"


@pytest.fixture
def report(fabricgate, tmp_path):
    """The stored result in a format, with some of its check's fields replaced."""
    def run(form, **fields):
        document = json.loads(RESULT.read_text())
        document["checks"][0] |= fields
        (tmp_path / "result.json").write_text(json.dumps(document))
        done = fabricgate("report", tmp_path / "result.json", "--format", form, text=True)
        assert (done.code, done.stderr) == (1, "")
        return done.stdout
    return run


def bad_paths(count, host):
    return {"count": 5000, "typical_gbs": 10, "bad": [
        {"from": f"{host}{index}", "from_nic": "a", "to": "b", "to_nic": "c", "gbs": 1} for index in range(count)]}


def test_the_schema_describes_the_stored_result():
    assert faults(json.loads(RESULT.read_text()), closed(SCHEMA)) == []


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_readable_report_has_the_run_and_both_ends_of_each_bad_path(report, form):
    text = report(form).replace("\\", "")
    assert [words for words in (
        "alltoall, cross-rail", "4 lanes for each NIC", "41.5 us at 1008 B", "gpu1 mlx5_0", "gpu3 mlx5_1", "20%",
        "24 timed, typically 11.8 GB/s; 2 slow, 1 dead") if words not in text] == []


def test_the_guide_shows_the_real_table(report):
    shown = (SOURCE / "docs/guides/collectives.md").read_text().split("```text\n")[1].split("```")[0]
    assert [line for line in shown.splitlines() if line not in report("text").splitlines()] == []


def test_the_machine_formats_have_the_same_facts(report):
    row = list(csv.DictReader(report("csv").splitlines()))[-1]
    assert list(row.items())[-9:] == [
        ("collective", "alltoall"), ("cross_rail", "true"), ("lanes", "4"), ("latency_us", "41.5"), ("paths", "24"),
        ("typical_path_gbs", "11.8"), ("bad_paths", "3"), ("slowest_path", "gpu1 mlx5_0 to gpu3 mlx5_1"),
        ("slowest_path_gbs", "0")]
    properties = [(each.get("name"), each.get("value"))
                  for each in ElementTree.fromstring(report("junit")).findall(".//testcase//property")]
    assert {("collective", "alltoall"), ("cross_rail", "true"), ("lanes", "4"), ("latency_us", "41.5"),
            ("bad_paths", "3"), ("bad_path", "gpu2 mlx5_1 to gpu3 mlx5_1: 2.4 GB/s")} <= set(properties)
    (check,) = json.loads(RESULT.read_text())["checks"]
    extra = json.loads(report("ctrf"))["results"]["tests"][0]["extra"]
    assert all(extra[key] == check[key] for key in ("collective", "cross_rail", "lanes", "latency"))
    assert (extra["paths"]["bad_count"], extra["paths"]["worst"]) == (3, check["paths"]["bad"])
    labels = 'command="run",check="host-alltoall-bw",fabric="roce"'
    samples = dict(line.rsplit(" ", 1) for line in report("prometheus").splitlines())
    for name, more, value in [
            ("info", ',collective="alltoall",cross_rail="true"', 1), ("latency_seconds", "", 41.5e-6), ("lanes", "", 4),
            ("paths", "", 24), ("bad_paths", "", 3), ("typical_path_bytes_per_second", "", 11.8e9),
            ("bad_path_bytes_per_second", ',from="gpu1",from_nic="mlx5_0",to="gpu3",to_nic="mlx5_1"', 0)]:
        assert float(samples[f"fabricgate_check_{name}{{{labels}{more}}}"]) == pytest.approx(value)


@pytest.mark.parametrize("form", ["text", "markdown", "html", "junit", "ctrf", "prometheus"])
def test_only_the_worst_paths_are_listed(report, form):
    text = report(form, paths=bad_paths(1000, "far"))
    assert "far11" in text and "far12" not in text
    assert form not in ("text", "markdown", "html") or ("1000 or more" in text and "988 more paths" in text)


@pytest.mark.parametrize("form", ["markdown", "html", "junit"])
def test_a_paths_names_stay_text(report, form):
    assert "<script>" not in report(form, paths=bad_paths(1, "<script>"))


def test_a_cross_rail_baseline_fits_only_a_cross_rail_run(fabricgate, tmp_path):
    def saved(name, cross_rail):
        document = json.loads(RESULT.read_text()) | {"verdict": "pass", "findings": []}
        document["checks"][0] |= {"verdict": "pass", "cross_rail": cross_rail}
        (tmp_path / name).write_text(json.dumps(document))
        return tmp_path / name
    across, along = saved("across.json", True), saved("along.json", False)
    assert fabricgate("baseline", "compare", BASELINE, across).code == 0
    refused = fabricgate("baseline", "compare", BASELINE, along)
    assert refused.code == 4 and "cross-rail host alltoall" in refused.finding("baseline.mismatch")["message"]
    captured = fabricgate("baseline", "capture", across, "--out", tmp_path / "new.json").json["baseline"]
    assert captured["checks"][0]["shape"] == json.loads(BASELINE.read_text())["checks"][0]["shape"]
    mixed = fabricgate("baseline", "capture", across, along, "--out", tmp_path / "new.json")
    assert mixed.ids() == ["baseline.refused"]
