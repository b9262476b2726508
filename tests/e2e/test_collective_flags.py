"""--collective, --cross-rail and --lanes in each command, and the other collectives in recipes and baselines."""
import json
import shlex

import pytest

from harness import SOURCE, needs_standin
from nodes import roce_node
from rendered import SIZE, container, env, pods

STORED = SOURCE / "tests/stored"
HOSTS = ("--engine", "host", "--stage", "n[1-3]")
RENDER = ("render", "--fabric", "roce", *SIZE)


def names(run):
    return [check["name"] for check in run.json["checks"]]


def recipe_of(*checks, **phases):
    return json.dumps({"validation": {"performance": {"checks": checks}} | phases})


@pytest.mark.parametrize("arguments, named", [
    (["run", "--collective", "broadcast"], "all_reduce, all_gather, reduce_scatter, alltoall, sendrecv"),
    (["run", "--check", "nccl-broadcast-bw"], "only judges saved logs"),
    (["run", "--check", "nccl-altoall-bw-net"], "did you mean nccl-alltoall-bw-net?"),
    (["run", "--check", "speed"], "host-all-reduce-bw, nccl-all-reduce-bw, hccl-all-reduce-bw, and the same for"),
    (["run", "--check", "host-all-reduce-bw", "--collective", "alltoall"], "contradicts --check"),
    (["run", "--check", "host-alltoall-bw", "--collective", "alltoall,sendrecv"], "contradicts --check"),
    (["run", "--fabric", "hccl", "--collective", "alltoall"], "a plugin's own benchmark"),
    (["run", "--cross-rail", "--collective", "all_gather"], "--cross-rail needs an all-to-all over NICs"),
    (["run", "--cross-rail", "--recipe", "roce"], "would run nccl-all-reduce-bw-net"),
    (["run", "--cross-rail", "--fabric", "nvls"], "would run nccl-alltoall-bw-nvls"),
    (["run", "--lanes", 2, "--engine", "nccl"], "--lanes needs the host engine"),
    (["run", *HOSTS, "--collective", "all_gather", "--max-bytes", 32], "the smallest size that works is 48 bytes"),
    (["run", *HOSTS, "--collective", "all_reduce,alltoall", "--baseline", STORED / "1/baseline.json"],
     "a baseline for all_reduce, not for alltoall"),
    (["localize", *HOSTS, "--collective", "alltoall,sendrecv"], "only `run` takes a list"),
    (["localize", *HOSTS, "--cross-rail", "--recipe", recipe_of("host-all-reduce-bw", "host-alltoall-bw")],
     "would run host-all-reduce-bw"),
    (["localize", *HOSTS, "--from", STORED / "1/result-localize.json", "--collective", "alltoall"], "same collective"),
    (["localize", *HOSTS, "--from", STORED / "1/result-localize.json", "--check", "host-sendrecv-bw"],
     "same collective"),
    (["sweep", "gdr", "--collective", "alltoall,sendrecv"], "only `run` takes a list"),
    (["sweep", "gdr", "--lanes", 2], "--lanes needs the host engine"),
    ([*RENDER, "--collective", "alltoall,sendrecv"], "only `run` takes a list"),
    ([*RENDER, "--lanes", 2], "--lanes needs the host engine"),
    ([*RENDER, "--collective", "alltoall", "--max-bytes", 64], "the smallest size that works is 128 bytes"),
    (["aicr", "nccl-alltoall-bw-net", "--collective", "alltoall"], "unknown flag --collective")])
def test_a_request_that_cannot_be_met_exits_4_and_measures_nothing(fabricgate, arguments, named):
    run = fabricgate(*arguments)
    assert run.code == 4 and named in run.json["findings"][0]["message"]
    assert not any(check["rows"] for check in run.json["checks"])


@needs_standin
def test_a_list_plans_each_collective_once_and_only_all_to_all_crosses_rails(stage):
    run = stage.add(roce_node, 3).run("--dry-run", "--collective", "All-To-All,all_reduce", "--collective", "alltoall",
                                      "--cross-rail", "--max-bytes", "1K")
    assert [(check["name"], check["cross_rail"], check["gated_bytes"]) for check in run.json["checks"]] == [
        ("nccl-alltoall-bw-net", True, 960), ("nccl-all-reduce-bw-net", False, 1024)]
    alone = stage.run("--dry-run", "--cross-rail", text=True)
    assert alone.code == 0 and "alltoall, cross-rail" in alone.stdout


@needs_standin
def test_a_recipes_fabric_serves_another_collective_but_its_floor_does_not(stage):
    stage.add(roce_node)
    recipe = ("--dry-run", "--recipe", STORED / "2/recipe-collectives.yaml")
    own = stage.run(*recipe, floor=None)
    assert [(check["floor_gbs"], check["fabric"]) for check in own.json["checks"]] == [
        (306, "roce"), (45, "roce"), (None, "roce")]
    assert "recipe.not-used" not in own.ids()
    other = stage.run(*recipe, "--collective", "sendrecv,alltoall", floor=None)
    assert names(other) == ["nccl-sendrecv-bw-net", "nccl-alltoall-bw-net"]
    assert [check["floor_gbs"] for check in other.json["checks"]] == [None, 45]
    assert all("recipe-collectives.yaml" in check["selected_by"] for check in other.json["checks"])
    assert other.ids().count("recipe.not-used") == 1
    assert "the floor for nccl-all-reduce-bw-net" in other.finding("recipe.not-used")["message"]


@needs_standin
def test_lanes_are_refused_once_the_nodes_turn_out_to_have_gpus(stage):
    run = stage.add(roce_node).run("--dry-run", "--lanes", 2)
    assert run.code == 4 and "--lanes needs the host engine" in run.finding("input.option")["message"]


@pytest.mark.parametrize("name", ["rccl-alltoall-bw", "host-gather-bw", "alltoall-bw", "hccl-sendrecv-bw"])
def test_another_validators_check_is_not_taken_for_a_typo(fabricgate, name):
    run = fabricgate(*RENDER, "--recipe", recipe_of("nccl-all-reduce-bw", name, deployment={"checks": [name]}))
    assert run.code == 0 and name in run.finding("recipe.not-ours")["message"]


def program_of(fabricgate, render, form, *arguments):
    """The benchmark's command line."""
    if form == "sbatch":
        return shlex.split(fabricgate("render", *SIZE, "--as", form, *arguments).json["script"].splitlines()[-1])
    words = container(pods(render("--as", form, *arguments))[1])["command"]
    return words[words.index("-b") - 1:]


@pytest.mark.parametrize("form, arguments, program", [
    ("mpijob", ["--fabric", "efa", "--collective", "all_gather"], "/opt/nccl-tests/build/all_gather_perf"),
    ("trainjob", ["--fabric", "roce", "--check", "nccl-sendrecv-bw-net"], "/usr/local/bin/sendrecv_perf_mpi"),
    ("sbatch", ["--fabric", "roce", "--collective", "reduce_scatter"], "reduce_scatter_perf"),
    ("sbatch", ["--fabric", "roce", "--cross-rail", "--benchmark", "/all_reduce/all_reduce_perf"],
     "/all_reduce/alltoall_perf"),
    ("mpijob", ["--fabric", "roce", "--cross-rail", "--benchmark", "/bin/a2a"], "/bin/a2a")])
def test_a_workload_runs_the_collectives_program(fabricgate, render, form, arguments, program):
    words = program_of(fabricgate, render, form, *arguments, "--min-bytes", 8)
    assert words[:3] == [program, "-b", "8" if "sendrecv" in program else "128"]


@pytest.mark.parametrize("form", ["job", "mpijob", "trainjob"])
def test_a_cross_rail_workload_opens_the_paths_between_rails(render, form):
    def settings(*arguments):
        given = env(pods(render("--as", form, "--fabric", "roce", *arguments))[-1])
        return given.get("NCCL_PXN_DISABLE"), given.get("NCCL_CROSS_NIC")
    assert settings("--collective", "alltoall") == (None, None)
    assert settings("--cross-rail", "--env", "NCCL_CROSS_NIC=1") == ("1", "1")
    assert settings("--cross-rail", "--env", "NCCL_CROSS_NIC=0", "--env", "NCCL_PXN_DISABLE=0") == ("1", "2")


def test_a_fabrics_algorithm_is_pinned_only_for_all_reduce(render):
    assert "NCCL_ALGO" in env(pods(render("--fabric", "nvls"))[0])
    assert "NCCL_ALGO" not in env(pods(render("--fabric", "nvls", "--collective", "all_gather"))[0])


def test_a_cross_rail_script_says_what_it_overrides(fabricgate):
    run = fabricgate(*RENDER, "--as", "sbatch", "--cross-rail", "--env", "NCCL_CROSS_NIC=0")
    assert "export NCCL_CROSS_NIC=2\n" in run.json["script"] and "export NCCL_PXN_DISABLE=1\n" in run.json["script"]
    assert "NCCL_CROSS_NIC=0" in run.finding("env.overridden")["message"]


def test_a_jobs_agents_get_the_flags_in_a_version_that_an_old_agent_refuses(render):
    def orders(*arguments):
        meeting = json.loads(env(pods(render("--fabric", "roce", *arguments))[0])["FABRICGATE_MEETING"])
        return [meeting[key] for key in ("version", "collective", "cross_rail", "lanes")]
    assert orders() == [1, "all_reduce", False, 0]
    assert orders("--collective", "all_gather") == [2, "all_gather", False, 0]
    assert orders("--engine", "host", "--cross-rail", "--lanes", 4) == [2, "alltoall", True, 4]


def test_a_search_runs_its_collective_and_lanes(fabricgate):
    run = fabricgate("localize", "--stage", "n[1-2]", "--engine", "host", "--collective", "alltoall", "--lanes", 2,
                     "--max-bytes", "8M", "--iterations", 3)
    search = run.json["localization"]
    assert (search["method"]["check"], search["method"]["lanes"]) == ("host-alltoall-bw", 2)
    assert (run.check["collective"], run.check["lanes"]) == ("alltoall", 2)
    assert {trial["ending"] for trial in search["trials"]} == {"measured"}


@needs_standin
def test_every_trial_of_a_search_runs_its_collective_and_only_those_on_all_nics_cross_rails(stage, tmp_path):
    run = stage.add(roce_node, 5).run("--cross-rail", "--out", tmp_path / "out", verb="localize",
                                      host_fault="slow-nic=mlx5_1:gpu03", env={"STANDIN_BUSBW": "0.002"})
    search = run.json["localization"]
    assert [(fault["node"], fault["nic"]) for fault in search["faulty"]] == [("gpu03", "mlx5_1")]
    assert {"rail", "alone", "together"} <= {trial["purpose"] for trial in search["trials"]}
    transcripts = [path.read_text() for path in (tmp_path / "out").rglob("transcript.log")]
    assert len(transcripts) == len(search["trials"]) and all("starting: alltoall" in text for text in transcripts)
    assert sum('"cross_rail":true' in text for text in transcripts) == sum(
        trial["rail"] is None and len(trial["nodes"]) > 1 for trial in search["trials"])


@needs_standin
def test_a_search_blames_the_one_node_that_cannot_reach_the_other_rails(stage):
    run = stage.add(roce_node, 5).run("--cross-rail", verb="localize", host_fault="no-rail-route:gpu03",
                                      env={"STANDIN_BUSBW": "0.002"})
    search = run.json["localization"]
    assert (run.code, [fault["node"] for fault in search["faulty"]], search["undecided"]) == (1, ["gpu03"], [])
    assert "rails.isolated" not in run.ids()


@needs_standin
def test_a_search_holds_its_pairs_to_the_all_to_all_floor_of_two_nodes(stage):
    flags = ("--collective", "alltoall", "--max-bytes", "4G")
    of_two = stage.add(roce_node).run(*flags, "--dry-run", floor=None).check["floor_gbs"]
    of_four = stage.add(roce_node).run(*flags, "--dry-run", floor=None).check["floor_gbs"]
    # Only the floor matters here, so the trials get no time to run.
    search = stage.run(*flags, "--round-timeout", "0.001s", floor=None, verb="localize")
    assert search.check["floor_gbs"] == of_two > of_four


def test_a_cross_rail_search_on_one_rail_blames_no_node_and_resumes_as_it_was(fabricgate, tmp_path):
    first = fabricgate("localize", *HOSTS, "--cross-rail", "--max-bytes", "4K", "--iterations", 1, "--out", tmp_path)
    again = fabricgate("localize", *HOSTS, "--from", tmp_path, "--iterations", 1)
    for run in (first, again):
        search = run.json["localization"]
        assert (run.code, search["faulty"], search["method"]["cross_rail"]) == (3, [], True)
        assert "rails.single" in run.ids() and all("only one rail" in doubt["reason"] for doubt in search["doubts"])


def test_a_sweep_runs_its_collective(fabricgate):
    sweep = ("sweep", *HOSTS, "--env", "UNUSED=1,2", "--repeats", 1, "--max-bytes", "4K", "--iterations", 2)
    found = fabricgate(*sweep, "--collective", "reduce_scatter").json["sweep"]
    assert (found["setup"]["check"], found["bytes"]) == ("host-reduce-scatter-bw", 4080)
    assert [len(value["busbw_gbs"]) for value in found["values"]] == [1, 1]
    one_rail = fabricgate(*sweep, "--cross-rail")
    assert one_rail.code == 3 and "rails.single" in one_rail.ids()


def test_a_baseline_gates_only_its_own_collective(fabricgate, tmp_path):
    short = (*HOSTS, "--max-bytes", "4K", "--iterations", 2)
    assert fabricgate("run", *short, "--collective", "all_gather", "--out", tmp_path / "run").code == 0
    baseline = tmp_path / "baseline.json"
    assert fabricgate("baseline", "capture", tmp_path / "run", "--out", baseline).code == 0
    assert fabricgate("baseline", "compare", baseline, tmp_path / "run").code == 0
    plan = fabricgate("run", *short, "--dry-run", "--collective", "all_gather", "--baseline", baseline)
    assert (plan.check["floor"]["origin"], plan.check["gated_bytes"]) == ("baseline", 4080)
    other = fabricgate("run", *short, "--baseline", baseline)
    assert other.code == 4 and "not for all_reduce" in other.finding("baseline.mismatch")["message"]


def test_aicr_names_the_collective(fabricgate):
    run = fabricgate("aicr", "host-alltoall-bw", "--launcher", "local", "--stage", "n[1-2]", "--max-bytes", "4K",
                     text=True)
    assert run.code == 0 and "\nHost All To All bandwidth (host-alltoall-bw): " in run.stdout
