"""Files of each released format, which every release must open. They never change: see tests/stored/README.md."""
import json

import pytest

from harness import SOURCE, STANDIN, needs_standin
from logs import Job
from nodes import roce_node
from platforms import name_product
from vendor_nodes import mi300x_node, tcpxo_node

STORED = SOURCE / "tests/stored/1"
FABRIC = SOURCE / "configs/examples/small-fabric"
NODES = ["gpu1", "gpu2", "gpu3", "gpu4", "gpu5"]


def stored(name):
    return json.loads((STORED / name).read_text())


def staged(folder, names):
    return [word for name in names for word in ("--stage", f"{name}={roce_node(folder / name)}")]


@pytest.mark.parametrize("name, code, shown", [
    ("run", 0, ["roce", "16 KiB", "0.0001"]), ("localize", 1, ["gpu3", "mlx5_1"]), ("doctor", 0, ["PASS"]),
    ("audit", 1, ["leaf1", "profile.yaml"]), ("sweep", 3, ["96", "106", "4 KiB"])])
def test_a_result_opens_in_every_format(fabricgate, name, code, shown):
    path, document = STORED / f"result-{name}.json", stored(f"result-{name}.json")
    again = fabricgate("report", path)
    assert again.json == document and again.code == code
    text = fabricgate("report", path, text=True).stdout
    assert all(word in text for word in shown)
    for form in ("junit", "ctrf", "prometheus", "csv", "markdown", "html"):
        done = fabricgate("report", path, "--format", form, text=True)
        assert (done.code, done.stderr) == (again.code, "") and document["verdict"] in done.stdout.lower()


@needs_standin
def test_localize_resumes_from_its_result(fabricgate, tmp_path):
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": tmp_path, "STANDIN_BUSBW": "0.002"}
    run = fabricgate("localize", *staged(tmp_path, NODES), "--from", STORED / "result-localize.json", env=env)
    assert (run.code, sorted(run.json["localization"]["healthy"])) == (0, NODES)
    method = stored("result-localize.json")["localization"]["method"]
    assert run.json["localization"]["method"] == method | {
        "algorithm": None, "gpudirect": True, "cross_rail": False, "lanes": None}


def test_audit_holds_doctors_result_and_the_switches_to_the_profile(fabricgate):
    run = fabricgate("audit", FABRIC, STORED / "result-doctor.json", "--profile", STORED / "profile.yaml")
    assert {finding["id"] for finding in stored("result-audit.json")["findings"]
            if finding["severity"] == "error"} <= set(run.ids())
    assert {"node": "gpu1", "device": "mlx5_0"} in [at for finding in run.json["findings"] for at in finding["places"]]


def test_a_transcript_gives_the_runs_figures_and_proof_and_meets_its_baseline(fabricgate):
    run = fabricgate("baseline", "compare", STORED / "baseline.json", STORED / "evidence")
    (then,), (baseline,) = stored("result-run.json")["checks"], stored("baseline.json")["checks"]
    assert (run.code, run.check["transport"]["proof"], run.check["floor"]["origin"]) == (0, "proven", "baseline")
    assert all(run.check[key] == then[key] for key in ("rows", "ranks", "hosts", "fabric", "staged"))
    assert [size["busbw_gbs"] for size in run.check["baseline"]] == [
        size["busbw_gbs"]["median"] for size in baseline["sizes"]]


def test_captured_facts_come_through_whole(fabricgate, tmp_path):
    def within(old, new):
        if isinstance(old, dict):
            return all(within(value, new[key]) for key, value in old.items() if key != "captured")
        return all(within(*pair) for pair in zip(old, new, strict=True)) if isinstance(old, list) else old == new
    run = fabricgate("doctor", "--root", STORED / "facts.json", "--env", "NCCL_IB_TC=106", "--capture", tmp_path / "f")
    assert within(stored("result-doctor.json")["nics"], run.json["nics"])
    assert within(stored("facts.json")["node"], json.loads((tmp_path / "f").read_text())["node"])


def test_a_recipe_steers_the_workload_and_the_floor(fabricgate, analyze):
    recipe = STORED / "recipe.yaml"
    job = fabricgate("render", "--as", "job", "--recipe", recipe, "--num-nodes", 2, "--gpus-per-node", 2)
    workload = json.dumps(job.json["items"])
    assert [word for word in ("registry.example.com/nccl:1", "NCCL_IB_TC", "2048", "8192", "example.com/rdma",
                              "rdma-net", '"/etc/nccl"', '"/nccl"') if word not in workload] == []
    check = analyze(Job().lines(), "--recipe", recipe).check
    assert (check["fabric"], check["floor_gbs"]) == ("roce", 90)


@needs_standin
def test_a_recipe_chooses_a_runs_nics_and_sizes(stage):
    check = stage.add(roce_node).run("--recipe", STORED / "recipe.yaml", "--max-bytes", "8K").check
    assert ([node["nics"] for node in check["nodes"]], check["rows"][0]["bytes"]) == ([["mlx5_1"]] * 2, 2048)


def test_a_topology_gives_its_switches(fabricgate, tmp_path):
    plan = fabricgate("localize", *staged(tmp_path, NODES[:4]), "--dry-run", "--topology", STORED / "topology.yaml")
    assert [(each["name"], each["nodes"], each["switches"], each["rails"])
            for each in plan.json["localization"]["topology"]["switches"]] == [
        ("leaf1", ["gpu1", "gpu2"], [], []), ("unit2", ["gpu3", "gpu4"], [], ["leaf2a", "leaf2b"]),
        ("spine", [], ["leaf1", "unit2"], [])]


def test_a_platform_file_and_a_recipes_expect_say_what_a_node_must_have(fabricgate, tmp_path):
    root, second = name_product(roce_node(tmp_path, nics=1), "Acme G2"), STORED.with_name("2")
    for flag, name, wanted in (("--platforms", "platforms.yaml", "2 with 800"),
                               ("--recipe", "recipe.yaml", "4 with 1600")):
        assert wanted in fabricgate("doctor", "--root", root, flag, second / name).finding("expect.network")["message"]


def test_a_recipes_patch_and_gang_and_a_patch_file_shape_the_pods(render):
    second = STORED.with_name("2")
    objects = render("--recipe", second / "recipe-pods.yaml", "--pod-patch", second / "pod-patch.yaml")
    spec = objects["Job"]["spec"]["template"]["spec"]
    assert (spec["runtimeClassName"], spec["containers"][0]["resources"]["limits"]["memory"]) == ("nvidia", "128Gi")
    assert objects["PodGroup"]["spec"] == {"minMember": 2, "queue": "acceptance", "priorityClassName": "high"}


def test_a_transcript_of_an_all_to_all_still_names_its_slow_paths(fabricgate):
    run = fabricgate("analyze", STORED.with_name("2") / "transcript-alltoall.log", "--min-busbw", 0.01)
    assert (run.code, run.check["name"], run.check["lanes"]) == (1, "host-alltoall-bw", 1)
    assert len(run.check["paths"]["bad"]) == 8
    assert "between host[1-2] and host[3-4]" in run.finding("path.slow")["message"]


def test_a_recipe_chooses_a_gpu_vendor_and_requires_a_feature(render):
    workload = json.dumps(render("--recipe", STORED.with_name("2") / "recipe-gpu-vendor.yaml"))
    assert "amd.com/gpu" in workload and "NCCL_COLLNET_ENABLE" in workload


def test_a_result_keeps_its_hang(fabricgate):
    path = STORED.with_name("2") / "result-hang.json"
    assert fabricgate("report", path).json == json.loads(path.read_text())
    assert "rank 2 on gpu03" in fabricgate("report", path, text=True).stdout


def test_a_result_keeps_its_features(fabricgate):
    path = STORED.with_name("2") / "result-sharp.json"
    assert fabricgate("report", path).json == json.loads(path.read_text())
    assert "COLLNET_CHAIN" in fabricgate("report", path, text=True).stdout


@pytest.mark.parametrize("make", [mi300x_node, tcpxo_node])
def test_a_capture_from_before_a_nodes_plugin_does_not_fail_the_node(fabricgate, tmp_path, make):
    """The first release asked CUDA on every node, and gathered neither these plugins' files nor their scripts."""
    path = tmp_path / "facts.json"
    fabricgate("doctor", "--root", make(tmp_path / "node"), "--capture", path)
    capture = json.loads(path.read_text())
    node = capture["node"] | {"files": {}, "captured": False}
    del node["scripts"]
    if make is mi300x_node:
        node["cuda"] = {"error": "cannot load libcuda.so.1", "driver_version": None, "devices": []}
    path.write_text(json.dumps(capture | {"node": node}))
    run = fabricgate("doctor", "--root", path)
    assert (run.code, run.ids("error")) == (0, []) and "doctor.not-checked" in run.ids()
