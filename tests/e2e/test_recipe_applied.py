"""Every part of a recipe is applied, refused, or reported as not applied."""
from xml.etree import ElementTree

import pytest

from logs import Job

NET, NVLS, ANY = "nccl-all-reduce-bw-net", "nccl-all-reduce-bw-nvls", "nccl-all-reduce-bw"


@pytest.fixture
def recipe(tmp_path):
    def write(checks, constraints=(), more="", fabric="roce"):
        entries = ", ".join(f"{{name: {name}, value: {value}}}" for name, value in dict(constraints).items())
        (tmp_path / "recipe.yaml").write_text(
            f"criteria: {{fabric: {fabric}}}\n{more}\n"
            f"validation:\n  performance:\n    checks: [{', '.join(checks)}]\n    constraints: [{entries}]\n")
        return "--recipe", tmp_path / "recipe.yaml"
    return write


@pytest.mark.parametrize("name", ["busbw", "all-reduce-bw-net", "BusBW", "min_bus_bw", "allreduce", "net-bandwidth"])
@pytest.mark.parametrize("others", [[], ["inference-perf"]])
def test_a_floor_under_another_name_is_refused(analyze, recipe, name, others):
    run = analyze(Job().lines(), *recipe([NET, *others], {name: 500}))
    message = run.finding("input.recipe")["message"]
    assert run.code == 4 and "recipe.yaml:6" in message and name in message and NET in message


def test_a_constraint_needs_some_check_that_could_read_it(analyze, recipe):
    assert analyze(Job().lines(), *recipe([NET], {"speed": 500})).code == 4
    run = analyze(Job().lines(), *recipe([NET, "inference-perf", "disk-bandwidth"],
                                         {"inference-throughput": 5000, "disk-bandwidth": 2}))
    assert run.code == 0 and "constraints, and leaves them to other validators: inference-throughput\"" in run.stdout


@pytest.mark.parametrize("checks, more", [([NET, "all-reduce-bw-nvls"], ""),
                                          ([NET], "constraints: [{name: busbw, value: 500}]")])
def test_a_shortened_name_is_refused_in_other_places_too(analyze, recipe, checks, more):
    assert analyze(Job().lines(), *recipe(checks, more=more)).ids() == ["input.recipe"]


def test_a_check_with_no_run_is_inconclusive_in_every_format(analyze, recipe):
    flags = recipe([NET, NVLS], {NET: 40, NVLS: 70})
    run = analyze(Job().lines(), *flags)
    assert run.code == 3 and NVLS in run.finding("check.not-in-input")["message"]
    assert {check["name"]: check["verdict"] for check in run.json["checks"]} == {NET: "pass", NVLS: "inconclusive"}
    junit = ElementTree.fromstring(analyze(Job().lines(), *flags, "--format", "junit", text=True).stdout)
    assert [case.get("name") for case in junit.iter("testcase") if case.find("error") is not None] == [NVLS]
    assert analyze(Job().lines(), *flags, "--check", NET).code == 0
    assert analyze(Job().lines() + Job("nvls", first_pid=90, algorithm="NVLS").lines(), *flags).code == 0


def test_the_check_for_any_fabric_is_met_by_a_run_that_reaches_its_floor(analyze, recipe):
    assert analyze(Job().lines(), *recipe([NET, ANY], {NET: 40, ANY: 70})).code == 0
    assert analyze(Job().lines(), *recipe([NET, ANY], {NET: 40, ANY: 400})).code == 3


@pytest.mark.parametrize("checks", [[], [NET]])
def test_a_flag_or_variable_that_replaces_the_fabric_is_reported(analyze, tmp_path, checks):
    path = tmp_path / "recipe.yaml"
    path.write_text("criteria: {fabric: roce}\n" + f"validation: {{performance: {{checks: [{NET}]}}}}" * len(checks))
    for flags, env, origin in ((("--fabric", "efa"), {}, "--fabric"),
                               ((), {"AICR_NCCL_FABRIC": "efa"}, "AICR_NCCL_FABRIC")):
        run = analyze(Job("efa").lines(), "--recipe", path, *flags, env=env)
        message = run.finding("recipe.fabric-replaced")["message"]
        assert run.code == 0 and "asks for roce" in message and f"{origin} replaces that with efa" in message
    assert "recipe.fabric-replaced" not in analyze(Job().lines(), "--recipe", path, "--fabric", "roce").ids()


def test_a_fabric_of_another_class_replaces_nothing(analyze, recipe):
    run = analyze(Job().lines(), *recipe([NET, NVLS]), env={"AICR_NCCL_FABRIC": "nvls"})
    assert "recipe.fabric-replaced" not in run.ids()


@pytest.mark.parametrize("command", [
    ("run", "--max-bytes", "4K"), ("doctor",), ("detect",), ("localize", "--stage", "a", "--stage", "b", "--dry-run"),
    ("sweep", "--env", "FI_LOG_LEVEL=warn,info", "--max-bytes", "4K", "--repeats", 1)], ids=lambda words: words[0])
def test_every_command_that_reads_a_recipe_reports_the_replaced_fabric(fabricgate, recipe, command):
    run = fabricgate(*command, *recipe(["host-all-reduce-bw"]), env={"AICR_NCCL_FABRIC": "socket"})
    assert run.ids().count("recipe.fabric-replaced") == 1
