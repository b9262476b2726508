"""What a node must have: a recipe's `expect`, and the catalogue of platforms."""
import json

import pytest

from harness import SOURCE, STANDIN, needs_standin
from logs import Job
from nodes import Node, efa_node, nvl72_node, plain_node, roce_node
from platforms import give_gpus, name_product, planes_behind_vfs, two_port_cards, vf_guest
from staging import NVLS

OWN_PLATFORM = SOURCE / "tests/stored/2/platforms.yaml"


def p5(path, nics=32, gpus=8, **faults):
    return name_product(efa_node(path, gpus=gpus, nics=nics, gbps=100, **faults), "p5.48xlarge")


def acme(path, **shape):
    return name_product(roce_node(path, **shape), "Acme G2 rev B")


@pytest.fixture
def recipe(tmp_path):
    def write(expect):
        (tmp_path / "recipe.yaml").write_text(f"fabricgate:\n  version: 1\n  expect: {expect}\n")
        return "--recipe", tmp_path / "recipe.yaml"
    return write


@pytest.fixture
def doctor(fabricgate):
    return lambda root, *arguments, **options: fabricgate("doctor", "--root", root, *arguments, **options)


@pytest.mark.parametrize("shape, errors", [
    ({}, []), ({"nics": 31}, ["expect.network"]), ({"nics": 1}, ["expect.network"]),
    ({"nics": 0}, ["expect.network"]), ({"gpus": 7}, ["expect.gpus"])])
def test_a_platform_says_what_its_node_must_have(doctor, tmp_path, shape, errors):
    checked = doctor(p5(tmp_path, **shape))
    assert (checked.code, checked.ids("error")) == (int(bool(errors)), errors)
    assert all("AWS p5.48xlarge" in checked.finding(error)["message"] for error in errors)


def test_a_platform_that_no_table_lists_is_judged_from_its_devices(doctor, tmp_path):
    checked = doctor(name_product(efa_node(tmp_path, gpus=8, nics=1), "p9.huge"))
    assert (checked.code, checked.ids("warning")) == (0, ["nic.none-near"])


def test_a_platform_whose_fabric_has_no_plugin_is_held_only_to_its_gpus(doctor, tmp_path):
    whole = doctor(name_product(plain_node(tmp_path / "whole", gpus=8), "a3-highgpu-8g"))
    assert whole.code == 0 and "tcpx" in whole.finding("expect.excused")["message"]
    assert doctor(name_product(plain_node(tmp_path / "short", gpus=6), "a3-highgpu-8g")).ids("error") == ["expect.gpus"]


def test_a_smaller_shape_is_excused_only_when_asked_for(doctor, recipe, tmp_path):
    root = p5(tmp_path / "n", nics=1)
    for excuse in (["--nics", "rdmap0"], ["--fabric", "socket"], recipe("{nics: 1}")):
        checked = doctor(root, *excuse)
        assert checked.code == 0 and "AWS p5.48xlarge expects 32" in checked.finding("expect.excused")["message"]


@pytest.mark.parametrize("gpus, nics, errors", [(4, 16, []), (4, 8, ["expect.network"]), (7, 32, ["expect.gpus"])])
def test_an_even_share_of_a_platform_is_held_to_that_share(doctor, tmp_path, gpus, nics, errors):
    assert doctor(give_gpus(p5(tmp_path, nics=nics), gpus)).ids("error") == errors


def test_stating_the_cards_keeps_the_platforms_rate_for_each(doctor, recipe, tmp_path):
    slow = name_product(efa_node(tmp_path / "n", gpus=8, nics=32, gbps=50), "p5.48xlarge")
    assert doctor(slow, *recipe("{nics: 32}")).ids("error") == ["expect.network"]


def test_storage_cards_do_not_make_up_for_a_lost_one(doctor, tmp_path):
    node = Node(tmp_path)
    node.compute_nics("mlx5_", "InfiniBand", 7, node.add_gpus(8))
    node.compute_nics("store_", "InfiniBand", 2)
    assert doctor(name_product(node.root, "DGXH100")).ids("error") == ["expect.network"]


def test_a_count_of_cards_does_not_excuse_a_lost_port(fabricgate, stage, recipe):
    def one_function_lost(path):
        node = Node(path)
        first, second = node.add_gpus(2)
        node.nic("mlx5_1", "Ethernet", gbps=200, beside=node.nic("mlx5_0", "Ethernet", gbps=200, switch=first))
        node.nic("mlx5_2", "Ethernet", gbps=200, switch=second)
        node.management_nic()
    stage.add(two_port_cards).add(one_function_lost, 1)
    assert fabricgate("doctor", *stage.flags, "--engine", "host", *recipe("{nics: 2}")).ids("error") == ["nic.count"]


@pytest.mark.parametrize("nics, errors", [(8, []), (7, ["expect.network"]), (2, ["expect.network"])])
@pytest.mark.parametrize("stated", [[], ["--recipe", "gb300-roce"]])
def test_a_guest_that_hides_its_rate_must_have_its_platforms_nics(doctor, tmp_path, stated, nics, errors):
    assert doctor(name_product(vf_guest(tmp_path, nics), "p6e-gb300r.36xlarge"), *stated).ids("error") == errors


@pytest.mark.parametrize("gbps", [None, 3200])
def test_an_assumed_rate_does_not_excuse_a_lost_nic(fabricgate, stage, recipe, gbps):
    stage.add(vf_guest, nics=8).add(vf_guest, 1, nics=7)
    stated = recipe(f"{{network-gbps: {gbps}}}") if gbps else []
    checked = fabricgate("doctor", *stage.flags, "--engine", "host", *stated)
    assert (checked.ids("error"), checked.finding("nic.count")["node"]) == (["nic.count"], "gpu03")


def test_a_share_among_whole_nodes_is_a_fault(fabricgate, doctor, tmp_path):
    doctor(p5(tmp_path / "tree"), "--capture", tmp_path / "facts.json")
    facts = json.loads((tmp_path / "facts.json").read_text())
    node, flags = facts["node"], []
    for name, given in (("whole1", 8), ("whole2", 8), ("half", 4)):
        gpus = [{"name": "NVIDIA H100", "pci": address} for address in node["gpus"][:given]]
        own = node | {"gpus_given": given, "cuda": {"devices": gpus}}
        (tmp_path / name).write_text(json.dumps(facts | {"node": own}))
        flags += ["--stage", f"{name}={tmp_path / name}"]
    checked = fabricgate("doctor", *flags)
    assert (checked.ids("error"), checked.finding("gpu.count")["node"]) == (["gpu.count"], "half")


@needs_standin
@pytest.mark.parametrize("withheld", [[], [2, 3]])
def test_half_a_pod_with_planes_gets_half_of_its_platforms_rate(stage, withheld):
    def half(path):
        give_gpus(name_product(planes_behind_vfs(path, 4, "pod", no_vf=withheld), "BM.GPU.GB300.4"), 2)
    plan = stage.add(half).run("--dry-run", "--max-bytes", "4G", floor=None,
                               env={"STANDIN_GPUS": 2, "STANDIN_GPU_NAME": "NVIDIA GB300"})
    assert (plan.code, plan.check["floor_gbs"]) == (0, 160)


@needs_standin
def test_a_gpu_without_a_name_leaves_its_model_unchecked(stage, recipe):
    plan = stage.add(roce_node).run("--dry-run", *recipe("{gpu-model: H100}"), env={"STANDIN_GPU_NAME": " "})
    assert plan.ids("error") == [] and "not checked: the GPU model" in json.dumps(plan.json["findings"])


def test_a_recipes_count_of_gpus_must_all_be_given(doctor, recipe, tmp_path):
    assert doctor(give_gpus(p5(tmp_path / "n"), 4), *recipe("{gpus: 8}")).ids("error") == ["expect.gpus"]


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_user_adds_a_platform(doctor, tmp_path, by_variable):
    flags, env = ([], {"FABRICGATE_PLATFORMS": OWN_PLATFORM}) if by_variable else (["--platforms", OWN_PLATFORM], {})
    assert doctor(acme(tmp_path / "whole"), *flags, env=env).code == 0
    assert doctor(acme(tmp_path / "short", nics=1), *flags, env=env).ids("error") == ["expect.network"]


def test_a_users_platform_comes_before_the_shipped_one(doctor, tmp_path):
    (tmp_path / "own.yaml").write_text("platforms: [{name: thin p5, matches: p5.48xlarge, expect: {nics: 1}}]")
    assert doctor(p5(tmp_path / "n", nics=1), "--platforms", tmp_path / "own.yaml").code == 0


@needs_standin
@pytest.mark.parametrize("expect, error", [
    ("{gpus: 2, gpu-model: H100, nics: 2, network-gbps: 800, driver: 570, firmware: '>= 28.39', nccl: '2.*'}", None),
    ("{gpus: 4}", "expect.gpus"), ("{gpu-model: [GB200, GB300]}", "expect.gpu-model"), ("{nics: 4}", "expect.network"),
    ("{network-gbps: 1600}", "expect.network"), ("{driver: '>= 580'}", "expect.version"),
    ("{firmware: 28.43.1014}", "expect.version"), ("{nccl: 2.99}", "expect.version")])
def test_nodes_that_are_all_alike_fail_with_less(fabricgate, stage, recipe, expect, error):
    def node(path):
        Node.write(roce_node(path), {"sys/module/nvidia/version": "570.86"})
    stage.add(node, 3)
    flags = [*stage.flags, *recipe(expect)]
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder, "STANDIN_BUSBW": "0.002"}
    search = fabricgate("localize", *flags, "--min-busbw", "0.0001", "--max-bytes", "16K", "--iterations", 2, env=env)
    hosts = {"gpu01", "gpu02", "gpu03"} if error else set()
    for outcome in (fabricgate("doctor", *flags, env=env), stage.run(*recipe(expect)), search):
        assert (outcome.code, set(outcome.ids("error"))) == ((1, {error}) if error else (0, set()))
        assert {one["node"] for one in outcome.json["findings"] if one["severity"] == "error"} == hosts
    assert {one["node"] for one in search.json["localization"]["faulty"]} == hosts
    commands = str(search.json["localization"]["commands"])
    assert all(one["repair"]["cause"][:40] in commands for one in search.json["localization"]["faulty"])
    assert ("State=DRAIN" in commands) == bool(error)


@needs_standin
def test_a_retest_holds_a_node_to_the_same(fabricgate, stage, recipe, tmp_path):
    def node(path):
        Node.write(roce_node(path), {"sys/module/nvidia/version": "570.86" if path.name == "gpu03" else "580.65"})
    flags = [*stage.add(node, 4).flags, "--iterations", 2, "--out", tmp_path / "out"]
    env = {"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": stage.folder, "STANDIN_BUSBW": "0.002"}
    for asked in ([*recipe("{driver: 580}"), "--min-busbw", "0.0001", "--max-bytes", "16K"],
                  ["--from", tmp_path / "out/result.json"]):
        found = fabricgate("localize", *flags, *asked, env=env).json["localization"]
        assert [one["node"] for one in found["faulty"]] == ["gpu03"] and "gpu03" not in found["healthy"]


@needs_standin
def test_a_check_of_nvlink_holds_the_gpus_to_it_too(stage, recipe):
    assert set(stage.add(nvl72_node).run("--check", NVLS, *recipe("{gpus: 4}")).ids("error")) == {"expect.gpus"}


@needs_standin
def test_a_version_that_cannot_be_read_is_no_pass(stage, recipe):
    run = stage.add(roce_node).run(*recipe("{driver: 580}"))
    assert (run.code, set(run.ids("warning"))) == (3, {"expect.unchecked"})


@needs_standin
def test_a_stated_count_comes_before_the_peers(stage, recipe):
    run = stage.add(roce_node).add(roce_node, 1, gpus=1).run("--dry-run", *recipe("{gpus: 1}"))
    assert (run.code, run.finding("gpu.count")["severity"]) == (0, "warning")


@needs_standin
def test_a_node_with_less_does_not_lower_its_own_floor(stage):
    plan = stage.add(p5, nics=1).run("--dry-run", "--max-bytes", "4G", floor=None)
    assert (plan.code, plan.check["floor_gbs"], plan.check["nodes"][0]["platform"]) == (1, 296, "AWS p5.48xlarge")


@needs_standin
def test_nvlink_gpus_with_little_network_are_warned_of(stage):
    assert "nic.few" in stage.add(efa_node, gpus=8, nics=1, gbps=100).run("--dry-run").ids("warning")


@needs_standin
def test_unseen_planes_give_no_floor_until_the_rate_is_stated(stage, recipe):
    plan = stage.add(planes_behind_vfs, view="pod").run("--dry-run", "--max-bytes", "4G", floor=None)
    assert plan.check["floor"] is None and "expect" in plan.finding("speed.not-judged")["remedy"]
    for stated in (recipe("{network-gbps: 1600}"), ["--line-rate", 1600]):
        assert stage.run("--dry-run", "--max-bytes", "4G", *stated, floor=None).check["floor_gbs"] == 160


def test_expect_gives_analyze_its_line_rate(analyze, recipe):
    assert analyze(Job().lines(), *recipe("{network-gbps: 3200}")).check["line_rate_gbs"] == 400
    assert analyze(Job().lines(), *recipe("{network-gbps: 3200}"), "--line-rate", 1600).check["line_rate_gbs"] == 200


@pytest.mark.parametrize("expect", [
    "8", "[gpus]", "{gpu: 8}", "{gpus: eight}", "{gpus: 0}", "{gpus: 1.5}", "{gpus: }", "{nics: -1}", "{gpu-model: ''}",
    "{gpu-model: []}", "{gpu-model: *H100*}", "{network-gbps: 400 GB/s}", "{network-gbps: .nan}", "{driver: new}",
    "{driver: '< 580'}", "{nccl: '>= 2.*'}", "{firmware: {min: 28}}", "", "{}", "{nccl: '>= 2.x'}",
    "{driver: 580-590}", "{driver: 580.65.}", "{driver: 580..65}"])
def test_a_malformed_expect_is_refused_with_its_line(doctor, recipe, tmp_path, expect):
    refused = doctor(roce_node(tmp_path / "n"), *recipe(expect))
    assert refused.code == 4 and "recipe.yaml:3:" in refused.finding("input.recipe")["message"]


@pytest.mark.parametrize("line", [
    "platform: []", "platforms: [{name: a, expect: {gpus: 8}}]", "platforms: [{name: a, matches: [b]}]",
    "platforms: [{name: a, matches: [''], expect: {gpus: 8}}]", "platforms: [{name: a, matches: b, expect: {gpus: x}}]",
    "nics: [{name: a, vendor: zz, devices: [1]}]", "gpus: [{name: a, models: [b], nvlink-gbs: 0}]", "version: 2",
    "pcie: {one-gpu: 45, several-gpus: 15}"])
def test_a_malformed_platform_file_is_refused_with_its_line(doctor, tmp_path, line):
    (tmp_path / "own.yaml").write_text(f"# ours\n{line}\n")
    refused = doctor(roce_node(tmp_path / "n"), "--platforms", tmp_path / "own.yaml")
    assert refused.code == 4 and "own.yaml:2:" in refused.finding("input.platforms")["message"]
