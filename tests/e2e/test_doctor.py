"""`doctor`: each check on a node where it fires, and on one where it stays quiet."""
import copy
import json
import os
import subprocess

import pytest

from harness import PROGRAM, STANDIN, clean_env, needs_standin
from nodes import CLUSTER_UUID, CONNECTX7, CONNECTX_VF, EFA, Node, nvl72_node, roce_node

FABRICS = {"roce": ("mlx5_", "Ethernet", CONNECTX7), "infiniband": ("mlx5_", "InfiniBand", CONNECTX7),
           "efa": ("rdmap", "Unknown", EFA)}
PROCESS = {"memlock_bytes": 2**64 - 1, "shm_free_bytes": 2**34, "cores_allowed": 64, "cores_on_node": 64, "env": {}}


def sound_node(path, fabric="roce", nics=2, virtual=False):
    node = Node(path)
    prefix, link_layer, ids = FABRICS[fabric]
    node.nics = node.compute_nics(prefix, link_layer, nics, node.add_gpus(2), ids)
    node.management_nic()
    if fabric != "efa":
        node.bond()
    return node.show_health(virtual)


def told(outcome):
    return [(one["id"], one["severity"], one["node"], one["device"])
            for one in outcome.json["findings"] if one["id"] != "doctor.not-checked"]


@pytest.fixture
def node(tmp_path):
    return sound_node(tmp_path / "n1")


@pytest.fixture
def capture(fabricgate, tmp_path):
    """A tree's facts, with what only a live node shows."""
    def run(node):
        fabricgate("doctor", "--root", node.root, "--capture", tmp_path / "capture.json")
        facts = json.loads((tmp_path / "capture.json").read_text())["node"]
        devices = [{"pci": gpu, "dma_buf": False} for gpu in facts["gpus"]]
        return facts | {"process": copy.deepcopy(PROCESS), "cuda": {"devices": devices}, "nccl": {"version": "2.27.7"}}
    return run


@pytest.fixture
def examine(fabricgate, tmp_path):
    """Runs doctor on nodes n1, n2, ... that have these facts."""
    def run(*nodes, flags=(), **options):
        for number, facts in enumerate(nodes, 1):
            (tmp_path / f"{number}.json").write_text(json.dumps({"schema": "fabricgate.facts/1", "node": facts}))
            flags += ("--stage", f"n{number}={tmp_path}/{number}.json")
        return fabricgate("doctor", *flags, **options)
    return run


@pytest.mark.parametrize("virtual", [False, True])
@pytest.mark.parametrize("fabric", FABRICS)
def test_sound_nodes_get_no_finding(capture, examine, tmp_path, fabric, virtual):
    facts = capture(sound_node(tmp_path / "n1", fabric, virtual=virtual))
    outcome = examine(facts, facts, facts)
    assert (outcome.code, outcome.ids(), facts["virtual_machine"]) == (0, [], virtual)


@pytest.mark.parametrize("make", [roce_node, nvl72_node])
def test_what_cannot_be_read_is_one_finding(fabricgate, tmp_path, make):
    outcome = fabricgate("doctor", "--root", make(tmp_path / "n1"))
    assert (outcome.code, outcome.ids()) == (0, ["doctor.not-checked"])
    for check in ("ACS", "PCIe links", "IOMMU", "GPUDirect", "memlock", "CUDA"):
        assert check in outcome.finding("doctor.not-checked")["message"]


def test_an_empty_tree_is_inconclusive(fabricgate, tmp_path):
    (tmp_path / "sys").mkdir()
    assert fabricgate("doctor", "--root", tmp_path).code == 3


def test_the_text_says_what_was_checked(fabricgate, node):
    text = fabricgate("doctor", "--root", node.root, text=True).stdout
    (checked,) = [line for line in text.splitlines() if line.startswith("  checked")]
    assert "ACS" in checked and "memlock" not in checked


def test_detection_is_reported_too(fabricgate, tmp_path):
    outcome = fabricgate("doctor", "--root", roce_node(tmp_path / "n1", down=[1]))
    assert (outcome.code, told(outcome)) == (1, [("port.down", "error", "n1", "mlx5_1")])


@pytest.mark.parametrize("files, expected", [
    ({"infiniband/mlx5_1/ports/1/rate": "200 Gb/sec (2X NDR)"}, ("port.slow", "error")),
    ({"current_link_width": 8}, ("pcie.link", "error")),
    ({"current_link_speed": "16.0 GT/s PCIe"}, ("pcie.link", "error")),
    ({"max_link_speed": "64.0 GT/s PCIe"}, ("pcie.link", "warning")),
    ({"max_link_speed": "64.0 GT/s PCIe", "../max_link_speed": "32.0 GT/s PCIe"}, None),
    ({"current_link_speed": "Unknown"}, None)])
def test_a_nic_that_is_slow(fabricgate, node, files, expected):
    node.write(node.nics[1], files)
    assert told(fabricgate("doctor", "--root", node.root)) == ([(*expected, "n1", "mlx5_1")] if expected else [])


def test_a_guest_judges_links_only_against_their_peers(fabricgate, tmp_path):
    node = sound_node(tmp_path / "n1", virtual=True)
    node.write(node.nics[0], {"current_link_width": 8})
    assert told(fabricgate("doctor", "--root", node.root)) == [("pcie.link", "error", "n1", "mlx5_0")]
    node.write(node.nics[1], {"current_link_width": 8})
    assert told(fabricgate("doctor", "--root", node.root)) == []


def test_a_gpu_is_judged_by_width_alone_and_only_for_nccl(fabricgate, node):
    node.write(node.gpus[0], {"current_link_speed": "2.5 GT/s PCIe"})
    node.write(node.gpus[1], {"current_link_width": 4})
    assert told(fabricgate("doctor", "--root", node.root)) == [("pcie.link", "warning", "n1", node.gpus[1].name)]
    assert told(fabricgate("doctor", "--root", node.root, "--engine", "host")) == []


@pytest.mark.parametrize("above, control, severity", [(0, 0x4, "warning"), (0, 0x8, "warning"), (0, 0x1, None),
                                                      (2, 0x1d, "info")])
def test_acs(fabricgate, node, above, control, severity):
    node.acs(node.nics[0].parents[above], control)
    expected = [("pcie.acs", severity, "n1", "mlx5_0")] if severity else []
    assert told(fabricgate("doctor", "--root", node.root)) == expected


def test_acs_is_not_checked_without_root(fabricgate, node):
    node.acs(node.nics[0].parent, 0x1d, size=64)
    outcome = fabricgate("doctor", "--root", node.root)
    assert told(outcome) == [] and "ACS" in outcome.finding("doctor.not-checked")["message"]


@pytest.mark.parametrize("virtual, severity", [(False, "warning"), (True, "info")])
def test_an_iommu_that_translates(fabricgate, tmp_path, virtual, severity):
    node = sound_node(tmp_path / "n1", virtual=virtual)
    node.iommu(node.nics[1], "DMA-FQ")
    assert told(fabricgate("doctor", "--root", node.root)) == [("pcie.iommu", severity, "n1", "mlx5_1")]


@pytest.mark.parametrize("gpu, expected", [(0, []), (1, [("pcie.vf-far", "warning", "n1", "mlx5_9")])])
def test_a_vf_far_from_the_jobs_gpu(capture, examine, node, gpu, expected):
    node.link(node.nic("mlx5_9", "Ethernet", CONNECTX_VF, beside=node.nics[0]) / "physfn", node.nics[0])
    facts = capture(node)
    facts["cuda"]["devices"] = [facts["cuda"]["devices"][gpu]]
    found = told(examine(facts, flags=("--nics", "mlx5_9")))
    assert [one for one in found if one[0].startswith("pcie.")] == expected


@pytest.mark.parametrize("fabric, expected", [("roce", [("port.mtu", "warning", "n1", "mlx5_0")]), ("infiniband", [])])
def test_mtu_matters_on_roce(fabricgate, tmp_path, fabric, expected):
    node = sound_node(tmp_path / "n1", fabric)
    node.write(next(node.nics[0].glob("net/*")), {"mtu": 1500})
    assert told(fabricgate("doctor", "--root", node.root)) == expected


@pytest.mark.parametrize("fabric", FABRICS)
def test_gpudirect_needs_peer_memory_or_dma_buf(capture, examine, tmp_path, fabric):
    node = sound_node(tmp_path / "n1", fabric)
    for file in [node.root / "sys/module/nvidia_peermem/version", node.nics[0] / "p2p"]:
        file.unlink(missing_ok=True)
    facts = capture(node)
    assert examine(facts).ids() == ["gdr.unavailable"]
    assert examine(facts, flags=("--engine", "host")).ids() == []
    for device in facts["cuda"]["devices"]:
        device["dma_buf"] = True
    assert examine(facts).ids() == []


@pytest.mark.parametrize("process, expected", [
    ({"memlock_bytes": 8 << 20}, [("process.memlock", "error")]),
    ({"memlock_bytes": 128 << 20}, [("process.memlock", "warning")]),
    ({"memlock_bytes": 65536, "may_exceed_memlock": True}, []),
    ({"shm_free_bytes": 64 << 20}, [("process.shm", "warning")]),
    ({"cores_allowed": 1}, [("process.cores", "warning")]),
    ({"cores_allowed": 1, "cores_on_node": 1}, []),
    ({"env": {"NCCL_P2P_LEVEL": "nvl"}}, [("env.level-ignored", "warning")])])
def test_the_process(capture, examine, node, process, expected):
    assert [one[:2] for one in told(examine(capture(node) | {"process": PROCESS | process}))] == expected


@pytest.mark.parametrize("setting, expected", [
    ("NCCL_NET_GDR_LEVEL=PHB", []), ("NCCL_NET_GDR_LEVEL=phb", ["env.level-ignored"]),
    ("NCCL_NET_GDR_LEVEL=5", ["env.level-number"]), ("FI_PROVIDER=efa", ["env.provider"]), ("FI_PROVIDER=verbs", []),
    ("NCCL_IB_HCA==mlx5_0:1,,mlx5_1::0:1", []), ("NCCL_IB_HCA=^mlx5_bond", []), ("NCCL_IB_HCA=^=mlx5_bond_0", []),
    ("NCCL_IB_HCA=mlx5", ["env.hca-extra"]), ("NCCL_IB_HCA=", ["env.hca-extra"]),
    ("NCCL_IB_HCA=mlx5_0, mlx5_1", ["env.hca-partial"]),
    *((f"NCCL_IB_HCA={value}", ["env.hca-none"]) for value in ("^", "=mlx5", "MLX5", "mlx5*", "=^mlx5_0", "mlx5_0:2"))])
def test_settings(fabricgate, node, setting, expected):
    outcome = fabricgate("doctor", "--root", node.root, "--env", setting)
    assert ([one[0] for one in told(outcome)], outcome.code) == (expected, int(expected == ["env.hca-none"]))


def test_our_own_environment_is_not_the_nodes(fabricgate, node):
    assert told(fabricgate("doctor", "--root", node.root, env={"NCCL_NET_GDR_LEVEL": "phb"})) == []


@pytest.mark.parametrize("change, name, severity", [
    (lambda facts: [port.update(rate_gbps=200) for port in facts["ports"]], "nodes.rate", "error"),
    (lambda facts: [port.update(rate_gbps=800) for port in facts["ports"]], "nodes.rate", "warning"),
    (lambda facts: [port.update(firmware="28.1") for port in facts["ports"]], "nodes.firmware", "warning"),
    (lambda facts: [interface.update(mtu=1500) for interface in facts["interfaces"]], "nodes.mtu", "error"),
    (lambda facts: facts["versions"].update({"nvidia driver": "535.1"}), "nodes.version", "warning"),
    (lambda facts: facts["nccl"].update(version="2.18.3"), "nodes.version", "warning"),
    (lambda facts: facts["process"]["env"].update(NCCL_PROTO="LL"), "nodes.env", "warning")])
def test_the_odd_node_is_named_only_against_a_majority(capture, examine, node, change, name, severity):
    usual = capture(node)
    odd = copy.deepcopy(usual)
    change(odd)
    assert {one[:3] for one in told(examine(usual, odd, usual))} == {(name, severity, "n2")}
    assert told(examine(usual, odd)) == [(name, "warning", None, None)]


def test_a_node_with_fewer_nics(capture, examine, tmp_path):
    usual, odd = (capture(sound_node(tmp_path / f"n{nics}", nics=nics)) for nics in (4, 3))
    assert told(examine(usual, usual, odd)) == [("nic.count", "error", "n3", None)]


def test_some_variables_rightly_differ(capture, examine, node):
    facts = capture(node)
    env = {"NCCL_IB_HCA": "^mlx5_bond", "NCCL_IB_GID_INDEX": "3", "NCCL_SOCKET_IFNAME": "eth0", "NCCL_HOSTID": "a"}
    assert examine(facts, facts, facts | {"process": PROCESS | {"env": env}}).ids() == []


def test_like_nodes_make_one_line(capture, examine, node):
    text = examine(*[capture(node) | {"process": PROCESS | {"shm_free_bytes": 0}}] * 9, text=True).stdout
    assert text.count("process.shm") == 1 and "process.shm  n[1-9]" in text


@needs_standin
def test_nccl_is_asked_for_its_version(fabricgate, node, tmp_path):
    outcome = fabricgate("doctor", "--stage", f"n1={node.root}", "--capture", tmp_path / "facts",
                         env={"LD_LIBRARY_PATH": STANDIN})
    assert told(outcome) == [] and json.loads((tmp_path / "facts").read_text())["node"]["nccl"]["version"] == "2.28.9"


def test_a_missing_nccl(capture, examine, node):
    assert examine(capture(node) | {"nccl": {"error": "libnccl.so.2 is missing"}}).ids() == ["nccl.unavailable"]


def test_a_live_capture_has_the_limits_and_no_secret(tmp_path):
    confine = ["prlimit", "--memlock=65536", "taskset", "-c", str(min(os.sched_getaffinity(0)))]
    env = clean_env({"NCCL_NET_GDR_LEVEL": "phb", "NCCL_API_TOKEN": "hunter2", "OTHER": "hunter2"})
    done = subprocess.run([*confine, PROGRAM, "doctor", "--ranks-per-node", "2", "--capture", tmp_path / "facts"],
                          env=env, capture_output=True, text=True, timeout=120)
    text = (tmp_path / "facts").read_text()
    process = json.loads(text)["node"]["process"]
    assert (process["memlock_bytes"], process["cores_allowed"]) == (65536, 1) and "hunter2" not in text
    assert "env.level-ignored" in done.stdout and ("process.cores" in done.stdout) == (os.cpu_count() > 1)


def test_a_capture_detects_as_its_node_does_and_drops_private_output(fabricgate, tmp_path):
    root = nvl72_node(tmp_path / "n1")
    with (root / "commands/nvidia-smi-q").open("a") as output:
        output.write("    Serial Number : 1654\n    Processes\n        Name : train --key hunter2\n    Fan : N/A\n")
    fabricgate("doctor", "--root", root, "--capture", tmp_path / "facts")
    text = (tmp_path / "facts").read_text()
    assert "hunter2" not in text and "1654" not in text and CLUSTER_UUID in text and "Fan" in text
    captured, live = (fabricgate("detect", "--root", one).json | {"provenance": None}
                      for one in (tmp_path / "facts", root))
    assert captured == live


@pytest.mark.parametrize("content, cause", [
    ('{"schema": "fabricgate.facts/2", "node": 7}', "fabricgate.facts/2"), ('{"schema": "fabricg', "malformed"),
    ('{"schema": "other"}', "schema"), ('{"schema": "fabricgate.facts/1"}', "no `node`")])
def test_a_foreign_capture_is_refused(fabricgate, tmp_path, content, cause):
    (tmp_path / "facts").write_text(content)
    outcome = fabricgate("doctor", "--root", tmp_path / "facts")
    assert outcome.code == 4 and cause in outcome.finding("input.root")["message"]


def test_a_switchs_uplink_that_trained_down(fabricgate, node):
    uplink = node.nics[0].parents[1]
    node.write(uplink, {"max_link_width": 16, "current_link_width": 16})
    assert told(fabricgate("doctor", "--root", node.root)) == []
    node.write(uplink, {"current_link_width": 4})
    assert told(fabricgate("doctor", "--root", node.root)) == [("pcie.link", "warning", "n1", "mlx5_0")]


def test_a_slot_too_narrow_for_its_port(fabricgate, node):
    node.write(node.nics[0].parent, {"max_link_width": 4})
    node.write(node.nics[0], {"current_link_width": 4})
    assert told(fabricgate("doctor", "--root", node.root)) == [("pcie.slot", "warning", "n1", "mlx5_0")]


@pytest.mark.parametrize("entry, check", [("state", "port state"), ("gid_attrs", "GIDs")])
def test_a_ports_missing_entry_is_not_checked_and_no_fault(fabricgate, node, entry, check):
    port = node.nics[0] / "infiniband/mlx5_0/ports/1"
    (port / entry).rename(port / "gone")
    outcome = fabricgate("doctor", "--root", node.root)
    assert (outcome.code, told(outcome)) == (0, []) and check in outcome.finding("doctor.not-checked")["message"]


def test_credentials_in_a_variables_name_or_value_stay_out_of_a_capture(fabricgate, tmp_path):
    env = {"FI_PASS": "hunter2", "NCCL_ACCESSKEY": "hunter2", "NCCL_URL": "https://u:hunter2@h", "NCCL_IB_TC": "106"}
    fabricgate("doctor", "--capture", tmp_path / "facts.json", env=env)
    kept = (tmp_path / "facts.json").read_text()
    assert "NCCL_IB_TC" in kept and "hunter2" not in kept
