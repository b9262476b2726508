"""`topo` on every kind of source, and the distances that `analyze` reads from a log."""
import pytest

from harness import CORPUS, needs_corpus
from logs import Job
from nodes import CONNECTX8, CONNECTX_VF, GB200, H100, Node, nvl72_node, plain_node, roce_node

SAMPLES = CORPUS / "topo"
GPU = "0000:10:00.0"
NCCL_XML = """<system version="1">
  <cpu numaid="0">
    <pci busid="0000:01:00.0" class="0x060400" vendor="0x104c" device="0x8232">
      <pci busid="0000:02:00.0" class="0x060400" vendor="0x104c" device="0x8232">
        <pci busid="0000:10:00.0" class="0x030200"><gpu dev="0" gdr="1"/></pci>
        <pci busid="0000:11:00.0" class="0x020700"><nic><net name="mlx5_0" gdr="1"/></nic></pci>
      </pci>
      <pci busid="0000:12:00.0" class="0x020700"/>
    </pci>
    <pci busid="0000:13:00.0" class="0x020000"/>
  </cpu>
  <cpu numaid="1"><pci busid="0000:14:00.0" class="0x020000"/></cpu>
</system>
"""
SETS = 'cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"'
BRIDGE = ('<object type="Bridge" bridge_type="1-1" depth="{0}" bridge_pci="0000:[0{1}-0{2}]" pci_busid="0000:{3}" '
          'pci_type="0604 [104c:8232] [0000:0000] 00">')
FUNCTION = '<object type="PCIDev" pci_busid="0000:{}" pci_type="{} [0000:0000] 00"/>'
HWLOC_XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- a comment -->
<topology version="2.0">
<object type="Machine" os_index="0" {SETS} allowed_cpuset="0x1" allowed_nodeset="0x1">
  <object type="NUMANode" os_index="0" {SETS}/>
  <object type="PU" os_index="0" {SETS}/>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[00-04]">
    {BRIDGE.format(1, 1, 4, "00:01.0")}{BRIDGE.format(2, 2, 4, "01:00.0")}
      {BRIDGE.format(3, 3, 3, "02:00.0")}{FUNCTION.format("03:00.0", "0302 [10de:2330]")}</object>
      {BRIDGE.format(3, 4, 4, "02:01.0")}{FUNCTION.format("04:00.0", "0207 [15b3:1021]")}</object>
    </object></object>
    {FUNCTION.format("00:02.0", "0207 [15b3:1021]")}
  </object>
</object>
</topology>
"""
SMI = """\t\x1b[4mGPU0\tNIC0\tNIC1\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m
GPU0\t X \tPXB\tNODE\t0-7\t0\t\tN/A
NIC0\tPXB\t X \tNODE
NIC1\tNODE\tNODE\t X

NIC Legend:

  NIC0: mlx5_0
  NIC1: mlx5_1
"""


@pytest.fixture
def topo(fabricgate, tmp_path):
    def run(content, *arguments, **options):
        (tmp_path / "topology").write_bytes(content if isinstance(content, bytes) else content.encode())
        return fabricgate("topo", "--from", tmp_path / "topology", *arguments, **options)
    return run


def paths(outcome):
    assert outcome.code == 0, outcome.stdout
    return [pair["path"] for pair in outcome.json["pairs"]]


def pairs_by_level(outcome):
    return {level["level"]: len(level["pairs"]) for level in outcome.json["levels"]}


def test_each_class_of_path_and_level(topo):
    outcome = topo(NCCL_XML)
    assert paths(outcome) == ["PIX", "PXB", "PHB", "SYS"]
    assert outcome.json["nearest"] == [{"gpu": GPU, "nics": ["0000:11:00.0"], "path": "PIX"}]
    assert pairs_by_level(outcome) == {"LOC": 0, "PIX": 1, "PXB": 2, "PHB": 3, "SYS": 4}
    assert outcome.ids() == []


def test_text_has_the_tree_the_matrix_and_the_levels(topo):
    text = topo(NCCL_XML, text=True).stdout
    assert "      switch 0000:02:00.0\n        GPU0" in text
    assert "NIC0     PIX  mlx5_0" in text and "PXB  2 of 4 pairs, for 1 of 1 GPU" in text


def test_a_two_level_broadcom_switch_is_one(topo):
    assert paths(topo(NCCL_XML.replace("0x104c", "0x1000").replace("0x8232", "0xc030")))[:2] == ["PIX", "PIX"]


def test_a_chip_link_makes_p2c(topo):
    assert paths(topo(NCCL_XML.replace('dev="0" gdr="1"/>', "><c2c/></gpu>"))) == ["PIX", "PXB", "P2C", "SYS"]
    assert paths(topo(SMI.replace("N/A", "2"))) == ["PXB", "P2C"]


def test_no_level_helps_a_device_without_support(topo):
    outcome = topo(NCCL_XML.replace('gdr="1"', 'gdr="0"'))
    assert pairs_by_level(outcome)["SYS"] == 0 and outcome.ids() == ["topo.no-gdr"]


def test_only_the_first_host_of_a_clique_is_shown(topo):
    outcome = topo(NCCL_XML.replace('numaid="1"', 'host_hash="0x2" numaid="0"'))
    assert paths(outcome) == ["PIX", "PXB", "PHB"] and outcome.ids() == ["topo.several-hosts"]


def test_hwloc(topo):
    assert {pair["nic"]: pair["path"] for pair in topo(HWLOC_XML).json["pairs"]} == {
        "0000:04:00.0": "PIX", "0000:00:02.0": "PHB"}


@pytest.mark.parametrize("content", [SMI, SMI.expandtabs(), SMI.replace("\x1b", ""), SMI.replace("\n", "\r\n"),
                                     SMI.encode("utf-16"), "$ nvidia-smi topo -m\n" + SMI], ids=range(6))
def test_nvidia_smi(topo, content):
    assert topo(content).json["pairs"] == [{"gpu": "GPU0", "nic": "mlx5_0", "path": "PXB"},
                                           {"gpu": "GPU0", "nic": "mlx5_1", "path": "PHB"}]


BAD_FILES = {
    "empty": "", "truncated or malformed at line 4": NCCL_XML[:150], "root is <html>": "<html/>",
    "no <cpu>": "<system/>", "no <object>": "<topology/>", "no heading": "hello\n",
    "no complete_cpuset": HWLOC_XML.replace("complete_cpuset", "other"), "no busid": NCCL_XML.replace("busid", "id"),
    "no row for NIC1": SMI[:SMI.index("\nNIC1")], "legend is truncated": SMI[:SMI.index("  NIC1:")],
    "GPU0 to GPU1 is 'OK'": " \tGPU0\tGPU1\t\n GPU0\tX\tOK\t\n GPU1\tOK\tX\t\n\nLegend:\n\n  X    = Self\n",
    "'FAR'": SMI.replace("PXB", "FAR"), "more than one matrix": SMI + SMI, "too deeply": "<a>" * 99 + "</a>" * 99}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(topo, cause):
    outcome = topo(BAD_FILES[cause])
    assert outcome.code == 4 and cause in outcome.finding("input.topology")["message"]


def test_devices_can_be_chosen(topo):
    assert paths(topo(NCCL_XML, "--gpus", "12:00.0", "--nics", "mlx5_0,0000:14:00.0")) == ["PXB", "SYS"]
    outcome = topo(NCCL_XML, "--gpus", "0000:99:00.0")
    assert outcome.code == 4 and "0000:99:00.0" in outcome.finding("input.option")["message"]


def test_a_node_lists_its_rdma_nics_or_else_any(fabricgate, tmp_path):
    assert paths(fabricgate("topo", "--root", roce_node(tmp_path / "a"))) == ["PIX", "PHB", "PHB", "PIX"]
    assert paths(fabricgate("topo", "--root", plain_node(tmp_path / "b", gpus=1))) == ["PHB"]
    assert fabricgate("topo", "--root", plain_node(tmp_path / "c")).ids() == ["topo.no-pairs"]


def test_grace(fabricgate, tmp_path):
    outcome = fabricgate("topo", "--root", nvl72_node(tmp_path, gpus=1))
    assert paths(outcome) == ["P2C", "P2C"]
    assert pairs_by_level(outcome) == {"LOC": 0, "PIX": 0, "PXB": 0, "P2C": 2, "PHB": 2, "SYS": 2}


def test_a_vf_is_where_its_physical_function_is(fabricgate, tmp_path):
    node = Node(tmp_path)
    physical = node.nic("mlx5_0", "Ethernet", switch=node.add_gpus(1)[0])
    node.link(node.nic("mlx5_1", "Ethernet", CONNECTX_VF) / "physfn", physical)
    assert paths(fabricgate("topo", "--root", tmp_path)) == ["PIX", "PIX"]


def test_soft_roce_is_where_its_interface_is(fabricgate, tmp_path):
    node = Node(tmp_path)
    function = node.function((0x1af4, 0x1041), 0x020000, "virtio-pci", node.add_gpus(1)[0])
    node.interface("eth1", function)
    node.rdma_device("rxe0", None, "Ethernet", 10, "eth1")
    assert fabricgate("topo", "--root", tmp_path).json["pairs"] == [
        {"gpu": node.gpus[0].name, "nic": function.name, "path": "PIX"}]


def test_data_direct_is_the_nearest_way(fabricgate, tmp_path):
    node = Node(tmp_path)
    direct = node.function((0x15b3, 0x2100), 0x080100, switch=node.add_gpus(1, GB200)[0])
    node.nic("mlx5_0", "InfiniBand", CONNECTX8)
    outcome = fabricgate("topo", "--root", tmp_path)
    assert outcome.json["nearest"][0]["nics"] == [direct.name] and outcome.ids() == ["topo.data-direct"]


def test_a_flat_guest_tells_nothing(fabricgate, tmp_path):
    node = Node(tmp_path)
    node.write(tmp_path / "sys/devices/pci0000:00/0000:00:1c.0",
               {"vendor": hex(H100[0]), "device": hex(H100[1]), "class": "0x030200"})
    node.nic("mlx5_0", "Ethernet")
    outcome = fabricgate("topo", "--root", tmp_path)
    assert outcome.json["flat"] and outcome.ids("warning") == ["topo.flat"]


def test_a_gpu_outside_the_tree_has_no_path(fabricgate, tmp_path):
    node = Node(tmp_path)
    node.write(tmp_path, {"dev/nvidia0": ""})
    node.nic("mlx5_0", "Ethernet")
    outcome = fabricgate("topo", "--root", tmp_path)
    assert paths(outcome) == [None] and outcome.ids() == ["topo.unplaced"]


@needs_corpus
@pytest.mark.parametrize("kind", ["nccl-xml", "hwloc", "nvidia-smi-topo"])
def test_every_real_file_loads(fabricgate, kind):
    for sample in (SAMPLES / kind).iterdir():
        outcome = fabricgate("topo", "--from", sample)
        assert None not in paths(outcome), sample
        assert outcome.json["gpus"] or "g5" in sample.name, sample


@needs_corpus
@pytest.mark.parametrize("tree, matrix", [("nccl-xml/aws-p4d-24xl-topo.xml", "aws-p4d.24xlarge.txt"),
                                          ("hwloc/aws-p4d.24xl.xml", "aws-p4d.24xlarge.txt"),
                                          ("hwloc/aws-p5.48xl.xml", "aws-p5.48xlarge.txt")])
def test_gpus_are_on_the_numa_nodes_that_nvidia_smi_gives(fabricgate, tree, matrix):
    ours, theirs = ([gpu["numa_node"] for gpu in fabricgate("topo", "--from", sample).json["gpus"]]
                    for sample in (SAMPLES / tree, SAMPLES / "nvidia-smi-topo" / matrix))
    assert ours == theirs == [0] * 4 + [1] * 4


@needs_corpus
def test_each_gpu_of_a_p5_has_four_efas_on_its_switch(fabricgate):
    nearest = fabricgate("topo", "--from", SAMPLES / "hwloc/aws-p5.48xl.xml").json["nearest"]
    assert [(gpu["path"], len(gpu["nics"])) for gpu in nearest] == [("PIX", 4)] * 8


def log_with(version, *distances, **options):
    """Rank 1 uses NIC 0."""
    job = Job(version=version, **options)
    return job.heading() + [job.prefix(1) + "GPU Direct RDMA " + line for line in distances] + job.info() + job.table()


@pytest.mark.parametrize("version, pair, distance, name", [
    ("2.18.5", "GPU 1b000 / HCA {}", 7, "SYS"), ("2.22.3", "GPU 1b000 / HCA 10000000000000{}", 6, "PHB"),
    ("2.26.2", "GPU 1 / HCA {}", 7, "PHB"), ("2.27.7", "GPU 1 / HCA {}", 8, "PHB"),
    ("2.29.2", "GPU/0-1 (rank 1) - NET/0-{}", 9, "SYS")])
def test_a_far_nic_beside_a_near_one(analyze, version, pair, distance, name):
    outcome = analyze(log_with(version, f"Enabled for {pair.format(0)} (distance {distance} <= 9), read 0",
                               f"Enabled for {pair.format(1)} (distance 4 <= 9), read 0"))
    finding = outcome.finding("gdr.far-nic")
    assert (finding["severity"], finding["node"], finding["device"]) == ("warning", "gpu01", "mlx5_0")
    assert f"rank 1 used a distant NIC, over a {name} path" in finding["message"]


def test_a_far_nic_that_was_never_used_raises_nothing(analyze):
    outcome = analyze(log_with("2.27.7", "Enabled for GPU 1 / HCA 0 (distance 4 <= 5), read 0",
                               "Disabled for GPU 1 / HCA 1 (distance 9 > 5)",
                               "Disabled for GPU 0 / HCA 7 (distance 9 > 5)"))
    assert outcome.ids("warning") == []
    assert "PIX (distance 4) for rank 1" in outcome.finding("gdr.distance")["message"]


def test_a_far_nic_is_not_blamed_through_pxn_or_on_an_unknown_scale(analyze):
    lines = "Disabled for GPU 1 / HCA 0 (distance 8 > 5)", "Enabled for GPU 1 / HCA 1 (distance 4 <= 5), read 0"
    proxied = [line.replace("IB/0/", "IB/0(0)/") for line in log_with("2.27.7", *lines)]
    ancient = log_with("2.11.4", *(line.replace("GPU 1", "GPU 1b000") for line in lines))
    assert "gdr.far-nic" not in analyze(proxied).ids() + analyze(ancient).ids()


@needs_corpus
@pytest.mark.parametrize("name, finding, words", [
    ("ib_nccl2.16.5_gdr_off.log", "gdr.far-nic",
     "PHB path (distance 6); GPUDirect RDMA is off, because NCCL's GDR level allows it only up to PXB"),
    ("ib_nccl2.16.5_gdr_on.log", "gdr.distance", "PHB (distance 6)"),
    ("roce_rccl2.26.6_debugfile_2node.log", "gdr.distance", "PXB (distance 5)")])
def test_real_distances(fabricgate, name, finding, words):
    outcome = fabricgate("analyze", CORPUS / "logs" / name)
    assert words in outcome.finding(finding)["message"]
    assert ("gdr.far-nic" in outcome.ids()) == (finding == "gdr.far-nic")
