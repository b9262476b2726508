"""The result of `accept` in every format but HTML, which test_html.py looks at."""
import json
import subprocess

import jsonschema
import pytest

import simulated_acceptance as simulated
from harness import CORPUS, needs_corpus
from real_results import program
from simulated_results import finding, name
from test_formats import ODD, ctrf, junit, markdown, metrics, needs_promtool, render, spelt, table

FORMATS = ["text", "junit", "ctrf", "prometheus", "csv", "markdown", "html"]
READABLE = ["text", "markdown", "html"]


def rejected():
    return simulated.accept(16, simulated.THREE_FAULTS)


def stage_could_not_run():
    result = simulated.accept() | {"verdict": "inconclusive"}
    result["acceptance"]["decision"] = "undecided"
    result["acceptance"]["stages"][2] |= {"verdict": "inconclusive", "summary": "NCCL found no network plugin"}
    return result


NOT_ACCEPTED = {"nodes": rejected, "network": lambda: simulated.with_network_faults(simulated.accept()),
                "interrupted": lambda: simulated.accept(stop_before="rails"), "plan": simulated.plan,
                "stage": stage_could_not_run}


def says(result, *facts):
    for form in READABLE:
        shown = render(result, form).replace("\\", "")  # without Markdown's escapes
        assert [fact for fact in facts if fact not in shown] == [], form


def test_the_readable_formats_give_the_same_faults_criteria_and_gaps():
    result = rejected()
    result["left_out"] = [{"name": "sim099", "reason": "it is drained"}]
    says(result, "aurora-16", "3 of 16 nodes rejected, 13 accepted", "2026-01-31 09:30 UTC", "One machine simulated",
         "NIC mlx5_3: mlx5_3 runs at PCIe x8 instead of x16", "Reseat the card", "SN0000007", "GPUs on each node: 8",
         "at least 333 GB/s (90% of a typical pair)", "at most 30 us", "cliques: no two nodes", "sim099: it is drained",
         "83 of the 120 possible pairs", "NodeName=sim012")


def test_a_cluster_that_is_not_accepted_says_why_even_with_no_rejected_node():
    says(NOT_ACCEPTED["network"](), "0 of 16 nodes rejected, 16 accepted; the network has a fault",
         "uplink leaf2 to spine1", "sim001 and sim002: 90 GB/s", "the all-to-all on the whole cluster reached 19 GB/s")
    says(stage_could_not_run(), "This is not an acceptance", "the cluster as a whole is undecided",
         "NCCL found no network plugin")
    says(NOT_ACCEPTED["interrupted"](), "Incomplete", "This is not an acceptance", "16 undecided",
         "rails, latency, leaves, scale, soak: not finished when the run stopped")


def test_the_table_of_faults_says_each_once_and_always_has_an_action():
    result = simulated.with_network_faults(rejected())
    result["findings"].append(finding("accept.group", "pairs across it reach 180 GB/s"))
    result["localization"]["faulty"][0]["repair"] = None
    first_part = render(result, "text").split("\nCriteria\n")[0]
    assert first_part.count("pairs across it reach 180 GB/s") == 1
    assert "sim003: NIC mlx5_3: did not pass the stage pairs\n            See the tickets." in first_part


def test_a_test_with_no_limit_is_not_shown_as_judged():
    result = simulated.accept()
    for test in result["acceptance"]["measurements"]:
        if test["stage"] == "loopback" or test.get("rail") == 2:
            test["limit"] = None
    says(result, "no limit, so speed was not judged", "no limit for 1 of 8 tests",
         "at least 320 to 333 GB/s, by test (90% of a typical pair; derived from 8 NICs of 400 Gb/s)")


def test_a_retest_shows_what_was_cleared_and_when():
    says(simulated.repaired(), "16 nodes accepted, and 9 stages passed", "attempt 2, retest", "3 earlier problems",
         "the link of mlx5_7 went down 4 times", "2026-02-02 14:28 UTC", "acceptance/baseline.json")


def test_a_plan_gives_its_total_time_and_no_decision():
    plan = simulated.plan() | {"findings": [finding("accept.note", "a round may take longer", severity="info")]}
    says(plan, "9 stages on 16 nodes should take about 14 min", "Nothing was measured", "Will not be tested",
         "pairs with changing partners", "a round may take longer")
    assert render(plan, "text").startswith("PLAN") and "ndecided" not in render(plan, "text")


def test_the_text_for_512_nodes_fits_two_screens_and_markdown_a_comment():
    result = simulated.accept(512, simulated.dozens_of_faults(512, 48))
    result["findings"] += [finding(f"kind.{number % 20}", f"seen {number} times", name(number + 1), severity="warning")
                           for number in range(512)]
    text = render(result, "text")
    assert len(text.splitlines()) <= 110 and "And 45 more tickets" in text and "more findings" in text
    assert text.count("Faulty: ") == 3 and len(render(result, "markdown")) < 65536
    first_part = text.split("\nCriteria\n")[0]
    assert all(fault["node"][-3:] in first_part for fault in result["localization"]["faulty"])


def test_the_machine_formats_have_each_node_and_stage():
    result = rejected()
    decisions = {node["name"]: node["decision"] for node in result["acceptance"]["nodes"]}
    assert junit(result) == [
        ("fabricgate accept", "failure"),
        *((f"stage {stage}", "failure" if stage in ("inventory", "pairs", "soak") else None)
          for stage in simulated.STAGES), ("stage cliques", "skipped"),
        *((f"node {node}", "failure" if word == "rejected" else None) for node, word in decisions.items())]
    tests = {test["name"]: test for test in json.loads(render(result, "ctrf"))["results"]["tests"]}
    assert list(tests) == [test for test, _ in junit(result)] and tests["stage soak"]["duration"] == 600000
    assert tests["node sim003"]["extra"]["part"] == "NIC mlx5_3" and "SN0000003" in tests["node sim003"]["trace"]
    rows = {row["node"]: row for row in table(result)}
    assert {node: row["decision"] for node, row in rows.items()} == decisions
    assert [rows["sim003"][key] for key in ("failed_stage", "part", "pairs_verdict", "pairs_gbs", "rails_verdict")] == [
        "pairs", "NIC mlx5_3", "fail", "121", ""]
    found = metrics(result)
    assert {labels["node"]: labels["decision"] for labels, _ in found["accept_node"]} == decisions
    assert {labels["decision"]: count for labels, count in found["accept_nodes"]} == {
        "accepted": 13, "undecided": 0, "rejected": 3}
    assert ({"command": "accept", "node": "sim003", "stage": "pairs"}, 121e9) in found[
        "accept_node_busbw_bytes_per_second"]
    assert found["accept_node_latency_seconds"][0][1] == pytest.approx(float(rows["sim001"]["latency_us"]) / 1e6)


@pytest.mark.parametrize("case", [*NOT_ACCEPTED, "accepted"])
def test_only_an_accepted_cluster_is_green(case):
    result, green = NOT_ACCEPTED.get(case, simulated.repaired)(), case == "accepted"
    assert all(tag in (None, "skipped") for _, tag in junit(result)) == green
    assert all(status != "failed" for _, status, _ in ctrf(result)) == green
    assert {(row["verdict"] == "pass", row["cluster_decision"] == "accepted") for row in table(result)} == {
        (green, green)}
    found = metrics(result)
    assert [labels["decision"] for labels, value in found["accept_decision"] if value] == [
        result["acceptance"]["decision"]]
    assert "check_verdict" not in found


@pytest.mark.parametrize("part, change", [("acceptance", {"complete": False}), ("acceptance", {"dry_run": True}),
                                          ("localization", {"faulty": [{"node": "sim001"}]})])
def test_an_acceptance_that_its_own_evidence_contradicts_is_refused(part, change):
    result = simulated.accept()
    result[part] |= change
    done = program("report", "-", "--format", "html", input=json.dumps(result).encode())
    assert done.returncode == 4 and b"it is accepted, but" in done.stderr


@needs_corpus
def test_ctrf_fits_its_schema():
    schema = json.loads((CORPUS / "schemas/ctrf.schema.json").read_text())
    jsonschema.Draft7Validator(schema).validate(json.loads(render(rejected(), "ctrf")))


def test_odd_text_stays_text():
    odd = "".join(ODD)
    result = simulated.with_text(simulated.with_network_faults(rejected()), odd)
    assert (f"node sim003{spelt(odd)}".replace("\uffff", "\ufffd"), "failure") in junit(result)
    assert table(result)[2]["node"] == metrics(result)["accept_node"][2][0]["node"] == "sim003" + spelt(odd)
    assert "\x1b" not in render(result, "text")
    assert set(markdown(result)[0]) <= set(markdown(simulated.with_network_faults(rejected()))[0])


@needs_promtool
def test_promtool_accepts_the_metrics():
    for result in (rejected(), simulated.with_text(rejected(), "".join(ODD))):
        done = subprocess.run(["promtool", "check", "metrics"], input=render(result, "prometheus").encode(),
                              capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")


def changed(value, change, key=""):
    if isinstance(value, dict):
        return {inner_key: changed(inner, change, inner_key) for inner_key, inner in value.items()}
    return change([changed(inner, change, key) for inner in value] if isinstance(value, list) else value, key)


DAMAGE = {
    "blank texts": lambda value, key: "" if isinstance(value, str) and key not in simulated.FIXED_WORDS else value,
    "repeated items": lambda value, key: value * 2 if isinstance(value, list) else value,
    "empty inner lists": lambda value, key: [] if key in ("ticket", "stages", "healthy", "switches") else value,
    "zeros": lambda value, key: 0 if type(value) in (int, float) else value,
    "negative figures": lambda value, key: -value if type(value) in (int, float) and key not in (
        "bytes", "rail", "pairs_tried", "pairs_possible") else value,
    "huge figures": lambda value, key: 1e308 if type(value) in (int, float) and key.endswith(
        ("gbs", "seconds", "_us", "min", "median", "limit")) else value}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_acceptance_still_renders_as_rejected(damage):
    result = simulated.with_network_faults(rejected())
    result["localization"]["groups"] = [[name(1), name(3), "stranger"], [], [name(1), name(2)]]
    for part in ("acceptance", "localization"):
        result[part] = changed(result[part], DAMAGE[damage])
    for form in FORMATS:
        assert "rejected" in render(result, form).lower(), form
