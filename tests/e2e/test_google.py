"""The gib and tcpxo plugins, on staged nodes against the stand-ins, and on real logs."""
import json

import pytest

from harness import CORPUS, STANDIN, needs_corpus, needs_standin
from rendered import KINDS, container, pods
from staging import NET, PLAIN, named
from vendor_nodes import gib_node, tcpxo_node

BOTH = [(gib_node, "gib"), (tcpxo_node, "tcpxo")]


@needs_standin
@pytest.mark.parametrize("make, fabric", BOTH)
@pytest.mark.parametrize("check", [NET, PLAIN])
def test_the_fabric_is_detected_and_proven_with_the_vendors_env(stage, make, fabric, check):
    run = stage.add(make).run("--check", check)
    assert (run.code, run.ids("error"), run.ids("warning")) == (0, [], [])
    assert (run.check["fabric"], run.check["transport"]["observed"]) == (fabric, fabric)
    assert run.check["nodes"][0]["env"]["NCCL_NET_GDR_LEVEL"] == "PIX"


@needs_standin
@pytest.mark.parametrize("make, fabric", BOTH)
def test_doctor_passes_and_a_run_over_sockets_fails(fabricgate, stage, make, fabric):
    assert fabricgate("doctor", *stage.add(make).flags, env={"LD_LIBRARY_PATH": STANDIN}).code == 0
    run = stage.run(host_fault="socket:gpu01,socket:gpu02")
    assert (run.code, run.ids("error"), run.check["fabric"]) == (1, ["transport.fallback"], fabric)
    assert ("NCCL_IB_HCA" in run.finding("transport.fallback")["remedy"]) == (fabric == "gib")


@needs_standin
@pytest.mark.parametrize("make, gbs", [(gib_node, 80), (tcpxo_node, 40)])
def test_the_floor_is_derived_from_the_data_nics(stage, make, gbs):
    assert stage.add(make).run("--dry-run", "--max-bytes", "8G", floor=None).check["floor"]["gbs"] == gbs


@needs_standin
def test_ring_is_not_forced_against_the_vendors_script(stage):
    stage.add(tcpxo_node, more={"NCCL_ALGO": "Ring,Tree"})
    check = stage.run("--dry-run", "--max-bytes", "8G", floor=None).check
    assert check["floor"] is None and check["nodes"][0]["env"]["NCCL_ALGO"] == "Ring,Tree"


@needs_standin
def test_gib_is_a_kind_of_roce(fabricgate, stage, tmp_path):
    stage.add(gib_node)
    assert stage.run("--out", tmp_path / "out").code == 0
    again = fabricgate("analyze", tmp_path / "out", "--fabric", "roce")
    assert (again.code, again.check["transport"]["proof"]) == (0, "proven")
    plain = stage.run("--fabric", "roce", "--out", tmp_path / "plain")
    assert (plain.code, plain.check["transport"]["observed"]) == (0, "roce")
    assert fabricgate("analyze", tmp_path / "plain", "--fabric", "gib").code == 1
    assert fabricgate("run", *stage.flags, "--engine", "host", "--dry-run").check["fabric"] == "roce"


@needs_standin
def test_plain_roce_overrides_a_site_that_selects_gib(stage):
    stage.add(gib_node)
    env = {"NCCL_NET": "gIB", "STANDIN_BUSBW": "0.001"}
    run = stage.run("--fabric", "roce", env=env)
    assert (run.code, run.check["nodes"][0]["env"]["NCCL_NET"]) == (0, "IB")
    assert "NCCL_NET=gIB" in run.finding("env.overridden")["message"]
    assert stage.run("--fabric", "roce", verb="localize", env=env).code == 0


@needs_standin
@pytest.mark.parametrize("make, fabric, network", [(gib_node, "gib", "gIB"), (tcpxo_node, "tcpxo", "FasTrak")])
def test_a_log_that_names_only_the_shim_is_inconclusive(fabricgate, stage, tmp_path, make, fabric, network):
    stage.add(make).run("--out", tmp_path / "out")
    logs = list((tmp_path / "out").rglob("*.log"))
    for log in logs:
        log.write_text(log.read_text().replace(network, "uninitialized_shim_v7"))
    run = fabricgate("analyze", *logs, "--fabric", fabric)
    assert run.code == 3 and "More logging does not help" in run.finding("transport.unproven")["remedy"]


@needs_standin
def test_a_baseline_of_roce_keeps_later_runs_on_roce(fabricgate, stage, tmp_path):
    slow = {"STANDIN_BUSBW": "0.001"}
    stage.add(gib_node).run("--fabric", "roce", "--out", tmp_path / "out", env=slow)
    assert fabricgate("baseline", "capture", tmp_path / "out", "--out", tmp_path / "base.json").code == 0
    assert stage.run("--baseline", tmp_path / "base.json", "--dry-run").check["fabric"] == "roce"


@needs_standin
def test_a_node_without_gib_is_named_among_those_with_it(stage):
    run = stage.add(gib_node).add(gib_node, 1, folder=None).run()
    assert (run.code, named(run)) == (1, {"gpu03"}) and "set_nccl_env.sh" in run.finding("fabric.mixed")["message"]


@needs_standin
@pytest.mark.parametrize("with_gib, fabric, healthy", [(3, "gib", 3), (1, "roce", 4)])
def test_a_search_goes_on_with_the_fabric_of_most_nodes(stage, with_gib, fabric, healthy):
    stage.add(gib_node, with_gib).add(gib_node, 4 - with_gib, folder=None)
    found = stage.run(verb="localize", env={"STANDIN_BUSBW": "0.001"}).json["localization"]
    assert (found["method"]["fabric"], len(found["healthy"])) == (fabric, healthy)


@needs_standin
def test_a_search_says_to_repair_a_dead_daemon(stage):
    stage.add(tcpxo_node, 3).add(tcpxo_node, 1, daemon=False)
    run = stage.run("--hang-timeout", "2s", verb="localize", env={"STANDIN_BUSBW": "0.001"})
    (faulty,) = run.json["localization"]["faulty"]
    assert faulty["node"] == "gpu04" and "tcpxo-daemon" in json.dumps(faulty) and "NVLink" not in json.dumps(faulty)


@needs_standin
def test_a_script_does_not_choose_the_gpus(stage):
    check = stage.add(tcpxo_node, more={"CUDA_VISIBLE_DEVICES": "0,1,2"}).run("--dry-run").check
    assert "CUDA_VISIBLE_DEVICES" not in check["nodes"][0]["env"]


@needs_standin
def test_gib_outside_its_own_folder_is_used_only_by_name(stage):
    stage.add(gib_node, folder="var/lib/gib")
    assert [stage.run(*flags).check["transport"]["observed"] for flags in ([], ["--fabric", "gib"])] == ["roce", "gib"]


@needs_standin
@pytest.mark.parametrize("make, fabric", BOTH)
@pytest.mark.parametrize("verb, flags", [("run", ["--env", "NCCL_NET_GDR_LEVEL=SYS"]), ("sweep", ["gdr"]),
                                         ("run", ["--collective", "alltoall", "--cross-rail"])])
def test_a_fixed_variable_is_neither_overridden_nor_swept(stage, make, fabric, verb, flags):
    run = stage.add(make).run(*flags, verb=verb, floor=None)
    assert (run.code, run.ids("error"), named(run)) == (4, ["env.fixed"], set())


@needs_standin
def test_the_vendors_script_wins_over_the_sites_settings(stage):
    assert stage.add(gib_node).run(env={"NCCL_IB_TC": 106}).code == 0


@needs_standin
@pytest.mark.parametrize("fault, finding", [
    ({"daemon": False}, "transport.rxdm-not-ready"), ({"down": [1]}, "port.down"),
    ({"folder": None}, "transport.fallback")])
def test_a_tcpxo_fault_names_its_node(stage, fault, finding):
    run = stage.add(tcpxo_node).add(tcpxo_node, 1, **fault).run("--hang-timeout", "2s")
    assert run.code == 1 and finding in run.ids() and named(run) == {"gpu03"}


@pytest.mark.parametrize("make, fabric", BOTH)
def test_detect_finds_the_fabric_and_the_host_engine_refuses_it(fabricgate, stage, make, fabric):
    assert fabricgate("detect", "--root", make(stage.folder / "one")).json["selected"]["net"] == fabric
    run = fabricgate("run", *stage.add(make).flags, "--engine", "host", "--fabric", fabric)
    assert run.code == 4 and "host engine cannot use" in run.finding("input.option")["message"]


@pytest.mark.parametrize("kind", KINDS)
def test_tcpxos_pods_have_the_daemon_and_the_networks(render, tmp_path, kind):
    (tmp_path / "recipe.yaml").write_text("fabricgate: {parameters: {gke-networks: 'a, b\"c'}}")
    ranks, *launcher = pods(render("--as", kind, "--fabric", "tcpxo", "--recipe", tmp_path / "recipe.yaml"))
    daemon = ranks["spec"]["initContainers"][-1]
    assert (daemon["name"], daemon["restartPolicy"]) == ("tcpxo-daemon", "Always")
    assert "--num_nics=4" in daemon["command"]
    interfaces = json.loads(ranks["metadata"]["annotations"]["networking.gke.io/interfaces"])
    assert [tuple(one.values()) for one in interfaces] == [("eth0", "default"), ("eth1", "a"), ("eth2", 'b"c')]
    assert "/dev/aperture_devices" in [mount["mountPath"] for mount in container(ranks)["volumeMounts"]]
    assert "nccl-env-profile.sh" in json.dumps(container((launcher or [ranks])[0])["command"])
    assert all("initContainers" not in pod["spec"] and "gke.io" not in json.dumps(pod) for pod in launcher)


def test_a_recipe_replaces_a_plugins_mount_and_annotation(render, tmp_path):
    (tmp_path / "recipe.yaml").write_text("""fabricgate:
      host-paths: [{path: /opt/gib, mount: /usr/local/gib}]
      annotations: {networking.gke.io/interfaces: mine}""")
    (pod,) = pods(render("--fabric", "gib", "--recipe", tmp_path / "recipe.yaml"))
    assert pod["metadata"]["annotations"]["networking.gke.io/interfaces"] == "mine"
    assert [volume["hostPath"]["path"] for volume in pod["spec"]["volumes"] if "hostPath" in volume] == [
        "/opt/gib", "/home/kubernetes/bin/nvidia"]


def test_render_refuses_a_fixed_variable(fabricgate):
    run = fabricgate("render", "--fabric", "gib", "--num-nodes", 2, "--gpus-per-node", 8, "--env", "NCCL_IB_TC=106")
    assert run.code == 4 and "--env sets NCCL_IB_TC" in run.finding("env.fixed")["message"]


def test_render_says_that_a_count_of_devices_has_no_effect(fabricgate):
    run = fabricgate("render", "--fabric", "gib", "--num-nodes", 2, "--gpus-per-node", 8, "--devices-per-node", 4)
    assert run.code == 0 and "no effect" in run.finding("render.device-count")["message"]


@needs_corpus
@pytest.mark.parametrize("name, observed", [("frag_tcpxo_fastrak", "tcpxo"), ("frag_tcpxo_shim_v7", "other")])
def test_real_fragments_neither_pass_nor_fail(fabricgate, name, observed):
    run = fabricgate("analyze", CORPUS / f"logs/{name}.log", "--fabric", "tcpxo")
    transport = run.check["transport"]
    assert (run.code, transport["observed"], transport["proof"]) == (3, observed, "unproven")
