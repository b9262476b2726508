"""The amd plugin, on staged MI300X nodes against the stand-ins for HIP and RCCL, and on real logs."""
import json
from pathlib import Path

import pytest

from harness import CORPUS, STANDIN, needs_corpus, needs_hip_standin
from nodes import POLLARA
from rendered import KINDS, container, env, pods
from staging import NET, named
from vendor_nodes import mi300x_node

PEER_MEMORY = "sys/kernel/mm/memory_peers/amdkfd/version"
ALL_OF_3 = [(0, 3), (1, 3), (2, 3)]


@pytest.fixture
def doctor(fabricgate, stage):
    def run(**options):
        return fabricgate("doctor", *stage.add(mi300x_node, 1, **options).flags, env={"LD_LIBRARY_PATH": STANDIN})
    return run


@needs_hip_standin
@pytest.mark.parametrize("options", [{}, {"gpus": 8}, {"gpus": 4, "partitions": 4}, {"gpus": 4, "hidden": [2, 3]}])
def test_a_healthy_node_passes_doctor(doctor, options):
    run = doctor(**options)
    assert (run.code, run.ids("error"), run.ids("warning")) == (0, [], [])


@needs_hip_standin
@pytest.mark.parametrize("link_layer, fabric", [("Ethernet", "roce"), ("InfiniBand", "infiniband")])
@pytest.mark.parametrize("collective", ["all_reduce", "alltoall"])
def test_healthy_nodes_pass_a_run(stage, link_layer, fabric, collective):
    run = stage.add(mi300x_node, link_layer=link_layer).run("--collective", collective)
    assert (run.code, run.ids("error"), run.ids("warning")) == (0, [], [])
    transport = run.check["transport"]
    assert (transport["observed"], transport["proof"], transport["gdr"]) == (fabric, "proven", "on")
    assert (run.check["library"], run.check["ranks"]) == ("RCCL 2.28.9", 4)


@needs_hip_standin
def test_the_floor_is_derived_from_the_nics_and_xgmi(stage):
    floor = stage.add(mi300x_node, gpus=8).run("--dry-run", "--max-bytes", "8G", floor=None).check["floor"]
    assert floor["origin"] == "derived" and "Ring over XGMI 358" in floor["arithmetic"]


@needs_hip_standin
@pytest.mark.parametrize("name", [" ", "AMD Radeon Graphics"])
def test_the_model_comes_from_the_pci_id_whatever_hip_calls_it(stage, name):
    stage.add(mi300x_node, gpus=8)
    env = {"STANDIN_GPU_NAME": name}
    assert stage.run("--dry-run", "--recipe", "mi300x-roce", floor=None, env=env).ids("error") == []
    assert "XGMI" in stage.run("--dry-run", "--max-bytes", "8G", floor=None, env=env).check["floor"]["arithmetic"]


@needs_hip_standin
@pytest.mark.parametrize("faults, finding, nodes", [
    ({"host_fault": "socket:gpu01,socket:gpu02"}, "transport.fallback", set()),
    ({"fault": "wrong:2"}, "data.wrong", set()), ({"fault": "die:3"}, "rank.died", {"gpu02"})])
def test_a_fault_fails_the_run(stage, faults, finding, nodes):
    run = stage.add(mi300x_node).run(**faults)
    assert (run.code, run.ids("error"), named(run)) == (1, [finding], nodes)


@needs_hip_standin
@pytest.mark.parametrize("command", ["run", "doctor"])
def test_a_lost_link_fails_its_node_alone(fabricgate, stage, command):
    stage.add(mi300x_node, 2, gpus=4).add(mi300x_node, 1, gpus=4, lost=[(1, 2)])
    run = stage.run() if command == "run" else fabricgate(command, *stage.flags, env={"LD_LIBRARY_PATH": STANDIN})
    assert (run.code, run.ids("error"), named(run)) == (1, ["gpu.link"], {"gpu03"})
    assert "amd-smi xgmi" in run.finding("gpu.link")["remedy"]


@needs_hip_standin
@pytest.mark.parametrize("options, words, names_gpu", [
    ({"lost": [(0, 1)]}, "no XGMI link", False), ({"lost": ALL_OF_3, "partitions": 2}, "no XGMI link", True),
    ({"slow": [(1, 3)]}, "less than the other links' 64000 MB/s", False),
    ({"lost": [*ALL_OF_3, (0, 1), (0, 2), (1, 2)]}, "no two GPUs", False)])
def test_a_gpu_is_named_only_if_several_of_its_links_are_bad(doctor, options, words, names_gpu):
    run = doctor(gpus=4, **options)
    finding = run.finding("gpu.link")
    assert run.ids("error") == ["gpu.link"] and words in finding["message"]
    assert (finding["device"] is not None) == names_gpu


@needs_hip_standin
def test_a_virtual_machine_may_have_no_links(doctor):
    run = doctor(lost=[(0, 1)], virtual=True)
    assert run.code == 0 and "gpu.link" in run.ids("warning")


@needs_hip_standin
@pytest.mark.parametrize("options, errors", [
    ({"lost": [(0, 1)]}, ["gpu.link"]), ({"slow": [(0, 1)]}, ["gpu.link"]),
    ({"slow": [(0, 1)], "files": {"sys/module/amdgpu/version": "6.8.5"}}, [])])
def test_links_that_are_all_alike_are_compared_with_peers_on_the_same_driver(stage, options, errors):
    run = stage.add(mi300x_node, virtual=True).add(mi300x_node, 1, virtual=True, **options).run()
    assert (run.code, run.ids("error"), named(run)) == (len(errors), errors, {"gpu03"})


@needs_hip_standin
@pytest.mark.parametrize("files, warnings", [
    ({"proc/cmdline": "ro intel_iommu=pt"}, ["amd.iommu"]),
    ({"proc/sys/kernel/numa_balancing": 1}, ["amd.numa-balancing"]),
    ({PEER_MEMORY: None, "commands/peer-memory-symbols": 0}, ["gdr.unavailable"]),
    ({PEER_MEMORY: None, "commands/peer-memory-symbols": 1}, [])])
def test_a_host_setting_is_a_warning(doctor, files, warnings):
    run = doctor(files=files)
    assert (run.code, run.ids("warning")) == (0, warnings) and "nvidia" not in json.dumps(run.json["findings"]).lower()


@needs_hip_standin
def test_a_missing_compute_device_is_named_with_rocms_tools(doctor):
    run = doctor(files={"dev/kfd": None})
    assert run.code == 1 and set(run.ids("error")) == {"amd.kfd", "gpu.driver"}
    assert "HIP sees none" in run.finding("gpu.driver")["message"]
    assert "nvidia" not in json.dumps(run.json["findings"]).lower()


@needs_hip_standin
def test_the_site_sets_its_variables_in_rccl_conf(stage):
    run = stage.add(mi300x_node, files={"etc/rccl.conf": "NCCL_IB_HCA=mlx5_1", "etc/nccl.conf": "NCCL_IB_HCA=no"}).run()
    assert run.code == 0 and "env.hca-partial" in run.ids("warning")


@needs_hip_standin
def test_pollara_nics_are_left_to_rccls_own_network(stage):
    run = stage.add(mi300x_node, nic=POLLARA).run("--check", NET)
    assert (run.code, run.check["transport"]["proof"]) == (0, "proven")
    assert "NCCL_NET" not in run.check["nodes"][0]["env"]


@pytest.mark.skipif(not list(Path("/usr/lib").glob("*/libamdhip64.so.5")), reason="Debian's HIP is not installed")
def test_the_real_hip_library_loads_and_says_why_it_has_no_gpu(fabricgate, stage):
    message = fabricgate("doctor", *stage.add(mi300x_node, 1).flags).finding("gpu.driver")["message"]
    assert "hipInit failed: hipError" in message


@pytest.mark.parametrize("kind", KINDS)
def test_pods_get_amds_resource_image_and_env(render, kind):
    pod = pods(render("--as", kind, "--fabric", "roce", "--gpu-vendor", "amd"))[0]
    assert container(pod)["resources"]["limits"] == {"amd.com/gpu": "4"} and "rocm/" in container(pod)["image"]
    assert env(pod)["HSA_NO_SCRATCH_RECLAIM"] == "1" and "NCCL_NET" not in env(pod) and "nvidia" not in json.dumps(pod)
    assert kind != "job" or json.loads(env(pod)["FABRICGATE_MEETING"])["gpu_libraries"]["runtime"] == "hip"


@needs_corpus
@pytest.mark.parametrize("name, observed, library", [
    ("roce_rccl2.26.6_debugfile_2node", "roce", "RCCL 2.26.6"), ("socket_rccl2.22.3_training", "socket", "RCCL 2.22.3"),
    ("intranode_rccl2.26.6_fail_shm", "intranode", "RCCL 2.26.6")])
def test_real_logs_are_read_as_rccls(fabricgate, name, observed, library):
    run = fabricgate("analyze", CORPUS / f"logs/{name}.log")
    assert (run.check["transport"]["observed"], run.check["library"]) == (observed, library)
    assert run.code != 0 and "nvidia" not in json.dumps(run.json["findings"]).lower()
