"""Whether SHARP was asked for and whether it ran, on staged InfiniBand nodes and in a real log."""
import pytest

from harness import CORPUS, needs_corpus, needs_standin
from nodes import Node, infiniband_node, roce_node
from staging import named


def sharp_node(path, manager=True, plugin=True):
    root = infiniband_node(path)
    if not plugin:
        return root
    Node.write(root, {"usr/lib/libnccl-net.so": ""} | ({"run/sharp_am": ""} if manager else {}))
    return root


def sharp(run):
    (feature,) = run.check["transport"]["features"]
    return feature["name"], feature["required"], feature["requested"], feature["used"]


@pytest.fixture
def required(tmp_path):
    (tmp_path / "recipe.yaml").write_text("fabricgate: {parameters: {sharp: true}}")
    return "--recipe", tmp_path / "recipe.yaml"


@needs_standin
def test_a_recipe_turns_sharp_on_and_it_is_proven(stage, required):
    run = stage.add(sharp_node).run(*required)
    assert (run.code, run.check["transport"]["proof"]) == (0, "proven")
    assert sharp(run) == ("SHARP", True, True, "proven")
    assert "SHARP" in stage.run(*required, text=True).stdout


@needs_standin
def test_a_plain_run_says_that_sharp_was_not_asked_for(stage):
    run = stage.add(sharp_node).run()
    assert (run.code, sharp(run)) == (0, ("SHARP", False, False, "disproven"))


@needs_standin
@pytest.mark.parametrize("options, flags, reason", [({"manager": False}, [], "could not create a job"),
                                                    ({"plugin": False}, [], "no algorithm"),
                                                    ({}, ["--env", "NCCL_ALGO=Ring"], "chose the algorithm RING")])
def test_a_run_fails_if_required_sharp_did_not_run(stage, required, options, flags, reason):
    run = stage.add(sharp_node, **options).run(*required, *flags)
    assert (run.code, named(run)) == (1, set()) and reason in run.finding("feature.unused")["message"]
    assert run.ids("error") == ["feature.unused"]


@needs_standin
def test_required_sharp_never_passes_on_another_fabric(stage, required):
    assert stage.add(roce_node).run(*required).code == 1


@needs_standin
def test_a_log_without_the_algorithm_does_not_prove_sharp(fabricgate, stage, required, tmp_path):
    stage.add(sharp_node).run(*required, "--out", tmp_path / "out")
    for log in (tmp_path / "out").rglob("*.log"):
        log.write_text("".join(line for line in log.read_text().splitlines(True) if "-> Algo" not in line))
    run = fabricgate("analyze", *(tmp_path / "out").rglob("*.log"), *required)
    assert run.code == 3 and "feature.unproven" in run.ids()


@needs_corpus
def test_a_real_job_that_asked_for_sharp_and_ran_without_it(fabricgate, required):
    log = CORPUS / "more-logs/ib_nccl2.12.10_sharp_4node.log"
    run = fabricgate("analyze", log)
    assert sharp(run) == ("SHARP", False, True, "disproven") and "sharp.unavailable" in run.ids()
    assert (run.ids("error"), fabricgate("analyze", log, *required).code) == ([], 1)


@needs_standin
def test_a_host_without_gpudirect_fails_under_sharp_too(stage, required):
    run = stage.add(sharp_node).run(*required, host_fault="nogdr:gpu02")
    assert (run.code, run.ids("error"), named(run)) == (1, ["gdr.partial"], {"gpu02"})


@needs_standin
def test_a_baseline_of_sharp_turns_it_on_again(fabricgate, stage, required, tmp_path):
    stage.add(sharp_node).run(*required, "--out", tmp_path / "out", env={"STANDIN_BUSBW": "0.0002"})
    assert fabricgate("baseline", "capture", tmp_path / "out", "--out", tmp_path / "base.json").code == 0
    assert sharp(stage.run("--baseline", tmp_path / "base.json", floor=None)) == ("SHARP", False, True, "proven")


@needs_standin
def test_each_command_checks_required_sharp_or_says_that_it_does_not(stage, required, tmp_path):
    stage.add(sharp_node)
    swept = stage.run("gdr", "--repeats", 1, *required, verb="sweep", floor=None)
    assert swept.code in (0, 3) and swept.ids("error") == []
    searched = stage.run(*required, verb="localize", env={"STANDIN_BUSBW": "0.001"})
    assert "recipe.not-followed" in searched.ids() and searched.json["localization"]["method"]["algorithm"] == "Ring"
    refused = stage.run(*required, "--out", tmp_path / "out", verb="accept")
    assert refused.code == 4 and "accept does not check" in refused.finding("input.recipe")["message"]
