"""The hccl plugin on staged nodes, and through it the core's support for a plugin's own benchmark."""
import json
import re
import signal
import subprocess

import pytest
import yaml

from ascend import (BOX16, CHECK, MANAGERS, ON_PATH, PAIRS, PCIE, PROGRAMS, ROCE, ascend_node, env_flags, variables,
                    write_recipe)
from harness import PROGRAM, RECIPES, SOURCE, clean_env, processes_with, wait_until
from nodes import plain_node


@pytest.fixture
def run(fabricgate, stage):
    def start(*arguments, floor=30, env=None, verb="run"):
        if not stage.flags:
            stage.add(ascend_node, 1)
        floors = ["--min-busbw", floor] if floor and verb == "run" else []
        return fabricgate(verb, *stage.flags, *floors, *arguments, env=ON_PATH | (env or {}))
    return start


def test_the_core_never_mentions_hccl():
    words = re.compile("hccl|davinci|huawei|ascend(?!ing)", re.IGNORECASE)
    assert [path for path in (SOURCE / "core").rglob("*.[ch]*") if words.search(path.read_text())] == []


@pytest.mark.parametrize("options, selected, ids", [
    ({}, "hccl", []), ({"devices": 0}, None, []), ({"chip": 0xd500, "devices": 2}, "hccl", []),
    ({"without": ["davinci3"]}, "hccl", ["npu.no-device-node"]),
    ({"without": ["davinci3"], "files": {".dockerenv": ""}}, "hccl", ["npu.hidden"]),
    ({"devices": 0, "files": {f"dev/{name}": "" for name in ("davinci0", *MANAGERS)}}, "hccl", []),
    *(({"without": [name]}, "hccl", ["npu.no-manager-node"]) for name in MANAGERS)])
def test_detection(fabricgate, tmp_path, options, selected, ids):
    found = fabricgate("detect", "--root", ascend_node(tmp_path / "npu01", **options))
    assert (found.json["selected"]["npu"], found.ids()) == (selected, ids)


@pytest.mark.parametrize("flags", [[], ["--fabric", "hccl"], ["--check", CHECK], ["--recipe", RECIPES / "hccl.yaml"]])
def test_each_way_to_select_it_passes_with_no_proof(run, flags):
    done = run(*flags, env={"SLURM_JOB_ID": 7} if not flags else {})
    assert (done.code, done.ids()) == (0, [])
    check = done.check
    assert (check["name"], check["fabric"], check["engine"], check["ranks"]) == (CHECK, "hccl", "plugin", 16)
    assert (check["transport"]["proof"], check["transport"]["configured"]) == (None, "PCIe")
    assert (check["bytes"], check["busbw_gbs"]) == (1 << 30, pytest.approx(40, rel=1e-4))


def test_a_pass_needs_a_floor(run):
    done = run(floor=None)
    assert (done.code, done.ids()) == (3, ["speed.not-judged"])


def test_a_range_that_ends_between_two_sizes_is_complete(run):
    done = run("--min-bytes", "8M", "--max-bytes", "12M", "--ranks-per-node", 4)
    assert (done.code, done.check["bytes"], done.check["ranks"]) == (0, 8 << 20, 4)


@pytest.mark.parametrize("pcie, roce, link", PAIRS)
@pytest.mark.parametrize("way", ["inherited", "flag", "recipe"])
def test_every_pair_of_the_variables(run, tmp_path, pcie, roce, link, way):
    env = variables(pcie, roce)
    flags = {"inherited": [], "flag": env_flags(env), "recipe": ["--recipe", write_recipe(tmp_path, env)]}[way]
    done = run(*flags, env=env if way == "inherited" else {})
    if link is None:
        assert (done.code, done.ids("error")) == (4, ["hccl.illegal-link"])
    else:
        assert (done.code, done.ids(), done.check["transport"]["configured"]) == (0, [], link)


@pytest.mark.parametrize("pcie, roce, link", PAIRS)
@pytest.mark.parametrize("inherited", [False, True])
def test_doctor_reports_an_illegal_pair(run, pcie, roce, link, inherited):
    env = variables(pcie, roce)
    done = run(env=env, verb="doctor") if inherited else run(*env_flags(env), verb="doctor")
    assert (done.code, done.ids("error")) == ((0, []) if link else (1, ["hccl.illegal-link"]))


@pytest.mark.parametrize("link, name, seen", [("roce", "RoCE", "pcie=0 roce=1"), ("pcie", "PCIe", "pcie=1 roce=0")])
def test_link_overrides_what_is_inherited(run, tmp_path, link, name, seen):
    done = run("--recipe", write_recipe(tmp_path, link=link), "--out", tmp_path / "out", env={PCIE: 1, ROCE: 1})
    assert (done.code, done.ids(), done.check["transport"]["configured"]) == (0, ["hccl.link-overridden"], name)
    (log,) = (tmp_path / "out").rglob("output.log")
    assert seen in log.read_text()
    assert json.loads((tmp_path / "out/result.json").read_text())["verdict"] == "pass"


IGNORED, UNKNOWN = ["hccl.link-ignored"], ["hccl.product-unknown"]


@pytest.mark.parametrize("node, parameters, roce, link, warnings", [
    ({"product": "G5500", "files": {"commands/npu-smi-product": "Product Type : Atlas 300T Pro"}}, {}, 1, "RoCE", []),
    ({"product": "G5500", "chip": 0xd801}, {"product": "atlas-300t-pro"}, 1, "RoCE", []),
    ({"product": "G5500"}, {"product": "atlas-300t-pro"}, 1, "RoCE", UNKNOWN),
    ({"product": "Atlas 800T A2"}, {"product": "atlas-200t-a2-box16"}, 1, "RoCE", UNKNOWN),
    ({"product": "G5500", "chip": 0xd500}, {}, 1, None, IGNORED),
    ({"product": "Atlas 800 (Model 9000)", "chip": 0xd801}, {}, 1, None, IGNORED),
    ({"product": "G5500"}, {"devices": "0,1,8,9"}, None, None, []),
    ({"product": "G5500"}, {}, 1, "RoCE", UNKNOWN), ({"product": "G5500"}, {}, None, None, []),
    ({"product": "Atlas 800T A2"}, {}, 1, None, IGNORED), ({"product": "Atlas 800T A2"}, {}, None, None, []),
    ({"product": "G5500", "chip": 0xd803}, {}, 1, None, IGNORED),
    ({"product": "G5500", "chip": 0xd803}, {"llm_datadist": True}, 1, "RoCE", UNKNOWN),
    ({"product": "A200T A3 Box8"}, {}, 1, None, IGNORED),
    ({"product": "A200T A3 Box8"}, {"llm_datadist": True}, 1, "RoCE", []),
    ({"product": "A200T A3 Box8"}, {"llm_datadist": True}, 0, "HCCS or PCIe", []),
    ({"product": "Atlas 800T A3"}, {"llm_datadist": True}, None, "HCCS or PCIe", []),
    *(({"product": name}, {"llm_datadist": True}, 1, None, IGNORED)
      for name in ("Atlas 800T A3", "Atlas 800I A3", "Atlas 900 A3 SuperPoD"))])
def test_where_the_setting_applies(run, stage, tmp_path, node, parameters, roce, link, warnings):
    stage.add(ascend_node, 1, **node)
    done = run("--recipe", write_recipe(tmp_path, variables(None, roce), **parameters))
    assert (done.code, done.ids("warning"), done.check["transport"]["configured"]) == (0, warnings, link)


@pytest.mark.parametrize("product, parameters, env, unpaired", [
    (BOX16, {"devices": "0,1,8,9"}, {}, None), (BOX16, {"devices": "0-2"}, {}, None),
    (BOX16, {"devices": "9,12"}, {}, None), (BOX16, {"devices": "0,1,8,10"}, {}, "1 needs 9, 10 needs 2"),
    (BOX16, {"devices": "0,1,8"}, {}, "1 needs 9"), (BOX16, {"devices": "0,1,8,10", "link": "roce"}, {}, None),
    (BOX16, {}, {"ASCEND_RT_VISIBLE_DEVICES": "0,9"}, "0 needs 8, 9 needs 1"),
    (BOX16, {}, {"HCCL_TEST_USE_DEVS": "7,8"}, "7 needs 15, 8 needs 0"),
    ("Atlas 800T A3", {"devices": "0,9"}, {}, None)])
def test_a_box16_pairs_its_devices_over_pcie(run, stage, tmp_path, product, parameters, env, unpaired):
    stage.add(ascend_node, 1, product=product)
    for verb in ("run", "doctor"):
        done = run("--recipe", write_recipe(tmp_path, env, **parameters), verb=verb)
        assert (done.code, done.ids("error")) == ((1, ["hccl.unpaired"]) if unpaired else (0, []))
        assert not unpaired or done.finding("hccl.unpaired")["message"].endswith("pairs: device " + unpaired)


def test_an_unknown_product_says_that_pairing_was_not_checked(run, stage, tmp_path):
    stage.add(ascend_node, 1, product="G5500")
    done = run("--recipe", write_recipe(tmp_path, devices="0,1,8"))
    assert (done.code, done.ids("warning")) == (0, UNKNOWN)
    assert done.finding("hccl.product-unknown")["message"].endswith("1 needs 9")


def test_a_container_counts_its_devices_from_zero(run, stage, tmp_path):
    stage.add(ascend_node, 1, without=[f"davinci{number}" for number in range(4)], files={".dockerenv": ""})
    done = run("--recipe", write_recipe(tmp_path, devices="5,13"))
    assert (done.code, done.check["nodes"][0]["env"]["ASCEND_RT_VISIBLE_DEVICES"]) == (0, "1,9")


@pytest.mark.parametrize("parameters, flags", [
    *(({"devices": devices}, []) for devices in ("0,16", "0,0", "3-1", "all", "0-99999999999")),
    ({}, ["--ranks-per-node", 17]), ({"link": "hccs"}, []), ({"lnk": "roce"}, []), ({}, ["--engine", "host"])])
def test_bad_settings_are_refused(run, tmp_path, parameters, flags):
    assert run("--recipe", write_recipe(tmp_path, **parameters), *flags).code == 4


@pytest.mark.parametrize("fault, verdict, ids, node", [
    ("wrong", "fail", ["data.wrong"], "gpu02"), ("slow", "fail", ["speed.below-floor"], None),
    ("unchecked", "inconclusive", ["data.unchecked"], None), ("short", "inconclusive", ["run.incomplete"], None),
    ("die", "fail", ["benchmark.failed"], None), ("error", "fail", ["hccl.error", "benchmark.failed"], None),
    ("hang", "fail", ["run.timeout"], None)])
def test_each_node_has_its_own_verdict(run, stage, tmp_path, fault, verdict, ids, node):
    stage.add(ascend_node)
    done = run("--timeout", "5s" if fault == "hang" else "1m",
               env={"STANDIN_HOST_FAULT": f"{fault}:gpu02", "STANDIN_DIR": tmp_path})
    assert ([check["verdict"] for check in done.json["checks"]], done.ids()) == (["pass", verdict], ids)
    assert {(finding["check"], finding["node"]) for finding in done.json["findings"]} == {(1, node)}
    assert done.json["checks"][1]["nodes"][0]["name"] == "gpu02"
    assert fault != "slow" or done.json["findings"][0]["message"].startswith("on gpu02, ")
    assert not processes_with(str(tmp_path))


def test_a_node_that_lacks_a_device_node_fails_alone(run, stage):
    stage.add(ascend_node, 1).add(ascend_node, 1, without=["davinci15"])
    done = run("--ranks-per-node", 16)
    assert [check["verdict"] for check in done.json["checks"]] == ["pass", "fail"]
    assert done.finding("npu.no-device-node")["node"] == "gpu02"


def test_a_node_with_no_device_does_not_change_the_check(run, stage):
    stage.add(ascend_node).add(plain_node, 1)
    done = run()
    assert (done.code, done.check["name"], done.finding("fabric.absent")["node"]) == (1, CHECK, "gpu03")


@pytest.mark.parametrize("parameter", ["mpirun", "benchmark"])
def test_a_missing_program_is_named_and_blames_no_node(run, tmp_path, parameter):
    done = run("--recipe", write_recipe(tmp_path, **{parameter: "/no/such program"}))
    assert (done.code, done.ids()) == (1, ["benchmark.failed"])
    assert "/no/such program" in done.json["findings"][0]["message"] and not done.json["findings"][0]["node"]


def test_the_program_is_found_in_the_toolkit(run, tmp_path):
    (tmp_path / "cann/tools/hccl_test").mkdir(parents=True)
    (tmp_path / "cann/tools/hccl_test/bin").symlink_to(PROGRAMS)
    assert run("--recipe", write_recipe(tmp_path, mpirun=str(PROGRAMS / "mpirun")),
               env={"PATH": "/usr/bin:/bin", "ASCEND_HOME_PATH": tmp_path / "cann"}).code == 0


def test_an_interruption_leaves_no_process(stage, tmp_path):
    env = clean_env(ON_PATH | {"STANDIN_HOST_FAULT": "hang:gpu01", "STANDIN_DIR": tmp_path})
    with subprocess.Popen([PROGRAM, "run", *stage.add(ascend_node, 1).flags, "--min-busbw", "1", "--format", "json"],
                          env=env, stdout=subprocess.PIPE) as process:
        wait_until(lambda: ["sleep", "600"] in processes_with(str(tmp_path)).values())
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=30)[0])
    assert (result["verdict"], result["findings"][0]["id"]) == ("inconclusive", "run.interrupted")
    assert not processes_with(str(tmp_path))


@pytest.mark.parametrize("flags", [
    ["--fabric", "roce"], ["--fabric", "nvls"], ["--check", "nccl-all-reduce-bw"],
    ["--fabric", "roce", "--check", CHECK]])
def test_an_ascend_node_passes_for_nothing_else(run, flags):
    assert run(*flags).code in (1, 4)


def test_hccl_with_an_nccl_check_is_refused(run):
    done = run("--fabric", "hccl", "--check", "nccl-all-reduce-bw")
    assert (done.code, done.ids()) == (4, ["input.option"])


def test_a_baseline_is_a_floor(fabricgate, run, tmp_path):
    run("--out", tmp_path / "first", floor=None)
    assert fabricgate("baseline", "capture", tmp_path / "first", "--out", tmp_path / "base.json").code == 0
    assert run("--baseline", tmp_path / "base.json", floor=None).code == 0
    slower = run("--baseline", tmp_path / "base.json", floor=None, env={"STANDIN_BUSBW": 20})
    assert slower.code == 1 and "speed.below-floor" in slower.ids()


def test_a_sweep_counts_the_slowest_node(run, stage):
    stage.add(ascend_node)
    done = run("--env", "HCCL_BUFFSIZE=200,400", "--repeats", 2, verb="sweep", env={"STANDIN_HOST_FAULT": "slow:gpu02"})
    assert done.code == 0
    assert [value["busbw_gbs"] for value in done.json["sweep"]["values"]] == [pytest.approx([10, 10], rel=1e-3)] * 2


def test_localize_points_to_run(run):
    done = run("--fabric", "hccl", verb="localize")
    assert done.code == 4 and "fabricgate run" in done.finding("input.option")["remedy"]


def test_a_rendered_job_runs_the_benchmark(fabricgate, analyze, tmp_path):
    done = fabricgate("render", "--recipe", write_recipe(tmp_path, link="roce", product="atlas-200t-a2-box16"),
                      "--num-nodes", 2, "--devices-per-node", 16, text=True)
    (job,) = yaml.safe_load_all(done.stdout)
    (container,) = job["spec"]["template"]["spec"]["containers"]
    assert (job["spec"]["completions"], container["resources"]["limits"]) == (2, {"huawei.com/Ascend910": "16"})
    assert "cann" in container["image"] and "--image" in done.stderr
    assert not re.search("nvidia|NCCL|agent", done.stdout)
    env = clean_env(ON_PATH | {entry["name"]: entry["value"] for entry in container["env"]})
    as_the_kubelet_reads_it = [word.replace("$$", "$") for word in container["command"]]
    log = subprocess.run(as_the_kubelet_reads_it, env=env, capture_output=True, check=True).stdout
    judged = analyze(log, "--fabric", "hccl", "--min-busbw", 39)
    assert (judged.code, judged.check["ranks"], judged.check["transport"]["configured"]) == (0, 16, "RoCE")


@pytest.mark.parametrize("env, parameters", [({"ASCEND_RT_VISIBLE_DEVICES": "0,1,8,9"}, {}),
                                             ({}, {"devices": "0,1,8,9"})])
def test_a_rendered_pod_holds_the_devices_that_are_listed(fabricgate, tmp_path, env, parameters):
    render = ("render", "--recipe", write_recipe(tmp_path, env, **parameters), "--num-nodes", 1)
    for flags in ([], ["--devices-per-node", 4]):
        refused = fabricgate(*render, *flags)
        assert refused.code == 4 and "--devices-per-node" in refused.finding("hccl.devices")["remedy"]
    (job,) = yaml.safe_load_all(fabricgate(*render, "--devices-per-node", 16, "--ranks-per-node", 4, text=True).stdout)
    (container,) = job["spec"]["template"]["spec"]["containers"]
    assert container["resources"]["limits"] == {"huawei.com/Ascend910": "16"}
    assert {"name": "ASCEND_RT_VISIBLE_DEVICES", "value": "0,1,8,9"} in container["env"]


def test_a_rendered_script_runs_the_benchmark(fabricgate, analyze, tmp_path):
    program = tmp_path / "it's $(here)/all_reduce_test"
    program.parent.symlink_to(PROGRAMS)
    script = fabricgate("render", "--as", "sbatch", "--check", CHECK, "--num-nodes", 2, "--benchmark", program,
                        text=True).stdout
    assert "--ntasks-per-node=1\n" in script and "gpus" not in script
    (tmp_path / "srun").write_text('#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\nexec "$@"\n')
    (tmp_path / "srun").chmod(0o755)
    env = clean_env({"PATH": f"{tmp_path}:{ON_PATH['PATH']}", "SLURM_JOB_ID": 7})
    log = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True, check=True).stdout
    judged = analyze(log, "--min-busbw", 39)
    assert (judged.code, judged.check["ranks"]) == (0, 8)


@pytest.mark.parametrize("flags", [["--as", "mpijob"], ["--as", "trainjob"], env_flags({PCIE: 0}),
                                   ["--devices-per-node", 4, "--ranks-per-node", 8]])
def test_render_refuses_what_cannot_run(fabricgate, flags):
    assert fabricgate("render", "--fabric", "hccl", "--num-nodes", 1, *flags).code == 4


@pytest.mark.parametrize("verb", ["run", "doctor"])
def test_the_remedy_comes_from_the_findings_file(run, verb):
    defined = yaml.safe_load((SOURCE / "configs/findings/hccl.yaml").read_text())["findings"]["hccl.illegal-link"]
    assert run(env={PCIE: 1, ROCE: 1}, verb=verb).finding("hccl.illegal-link")["remedy"] == defined["remedy"]
