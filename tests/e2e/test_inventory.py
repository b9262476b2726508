"""What `doctor` records of a node's parts, how it shows them, and how a ticket names them."""
import json
import os
import struct

import pytest

from harness import SOURCE, STANDIN, needs_standin
from nodes import Node, infiniband_node, plain_node, roce_node


def lldp(interface, name, port, via="LLDP", bridge="on"):
    """One neighbour, as `lldpctl -f keyvalue` prints it."""
    fields = [f"via={via}", "rid=1", "chassis.mac=02:00:00:00:00:01", f"chassis.name={name}",
              f"chassis.Bridge.enabled={bridge}", *(f"port.{field}" for field in port.split())]
    return "".join(f"lldp.{interface}.{field}\n" for field in fields)


def vpd(serial):
    fields = b"PN\x05SN123" + b"SN" + bytes([len(serial)]) + serial + b"RV\x01\x00"
    return b"\x82\x04\x00SN\x01X" + b"\x90" + struct.pack("<H", len(fields)) + fields + b"\x78"


def labelled_node(path, **options):
    """A RoCE node whose mlx5_1 shows all that a supplier needs."""
    root = roce_node(path, **options)
    device = root / "sys/class/infiniband/mlx5_1"
    (interface,) = (device / "device/net").iterdir()
    (device / "device/vpd").write_bytes(vpd(b"MT2312X00001    "))
    Node.write(device, {"node_guid": "a088:c203:0000:0001", "device/current_link_speed": "32.0 GT/s PCIe",
                        "device/current_link_width": 16})
    Node.write(interface, {"mtu": 9000})
    Node.write(root, {"sys/class/dmi/id/product_serial": f"SN-{path.name}", "sys/module/nvidia/version": "570.86",
                      "commands/lldpctl": lldp(interface.name, "leaf1", "ifname=Ethernet12 descr=spare")})
    return root


@pytest.fixture
def inventory(fabricgate):
    return lambda root, *flags: fabricgate("doctor", "--root", root, *flags).json["inventory"][0]


def test_a_node_and_its_nic_are_identified_but_not_in_a_capture(inventory, tmp_path):
    root = labelled_node(tmp_path / "n1", down=[0])
    assert inventory(root)["gpu_model"] == "PCI device 10de:2330"
    for gpu in root.glob("sys/bus/pci/devices/*"):
        Node.write(root, {f"proc/driver/nvidia/gpus/{gpu.name}/information": "Model: \t\t NVIDIA H100\nIRQ: \t 18"})
    node = inventory(root, "--capture", tmp_path / "facts")
    assert (node["serial"], node["gpus"], node["gpu_model"]) == ("SN-n1", 2, "NVIDIA H100")
    down, nic = node["nics"]
    assert [nic[key] for key in ("rate_gbps", "pcie", "serial", "guid", "switch_port", "settings")] == [
        400, "Gen5 x16", "MT2312X00001", "0xa088c20300000001", "leaf1 Ethernet12", nic["settings"] | {"mtu": "9000"}]
    assert [down[key] for key in ("usable", "rate_gbps", "serial", "guid", "switch_port")] == [False, None, "", "", ""]
    assert [word for word in ("SN-n1", "MT2312X", "leaf1") if word in (tmp_path / "facts").read_text()] == []


def test_a_placeholder_or_broken_data_is_no_serial_number(inventory, tmp_path):
    root = labelled_node(tmp_path / "n1")
    for placeholder, data in [("To be filled by O.E.M.", vpd(b"MT2312X00001")[:25]), ("Not Specified", b"\xff" * 64),
                              ("0123456789", vpd(b"N/A")), ("00000000", vpd(b"\x1b[2J"))]:
        Node.write(root, {"sys/class/dmi/id/product_serial": placeholder, "sys/class/dmi/id/board_serial": "B77"})
        (root / "sys/class/infiniband/mlx5_1/device/vpd").write_bytes(data)
        node = inventory(root)
        assert (node["serial"], node["nics"][1]["serial"]) == ("B77", "")


@pytest.mark.parametrize("neighbours, expected", [
    (lldp("eth0", "leaf1", "mac=02:00:00:00:00:02 descr=swp3"), "leaf1 swp3"),
    (lldp("eth0", "leaf1", "local=531 descr=et-0/0/3"), "leaf1 et-0/0/3"),
    (lldp("eth0", "host9", "ifname=eth0", bridge="off") + lldp("eth0", "leaf1", "local=Eth1/3 descr=spare")
     + lldp("eth0", "leaf1(FDO1)", "ifname=Ethernet1/3", via="CDPv2"), "leaf1 Eth1/3"),
    (lldp("eth0", "leaf1", "ifname=swp3") + lldp("eth0", "leaf2", "ifname=swp3"), ""),
    (lldp("eth0.7", "leaf1", "ifname=swp3") + lldp("eth01", "leaf1", "ifname=swp4"), "")],
    ids=["mac", "index", "several", "ambiguous", "other-interfaces"])
def test_the_switch_port_by_lldp(inventory, tmp_path, neighbours, expected):
    root = plain_node(tmp_path / "n1")
    Node.write(root, {"commands/lldpctl": neighbours, "sys/class/net/eth0/address": "02:00:00:00:00:09"})
    (nic,) = inventory(root)["nics"]
    assert (nic["switch_port"], nic["guid"]) == (expected, "02:00:00:00:00:09")


def test_the_switch_port_on_infiniband(inventory, tmp_path):
    root = infiniband_node(tmp_path / "n1")
    for nic, name in enumerate(["MF0;leaf1:MQM9700/U1", "Quantum-2 Mellanox Technologies"]):
        Node.write(root / "commands", {
            f"smpquery-nodedesc-mlx5_{nic}-1": f"Node Description:{name:.>32}",
            f"smpquery-nodeinfo-mlx5_{nic}-1": f"SystemGuid:......0x99\nGuid:......0xa{nic}\nLocalPort:......1{nic}"})
    assert [(nic["guid"], nic["switch_port"]) for nic in inventory(root)["nics"]] == [
        ("0x0a88c2fffe000001", "leaf1 (0xa0) port 10"),
        ("0x0a88c2fffe000002", "Quantum-2 Mellanox Technologies (0xa1) port 11")]


@pytest.mark.parametrize("script, expected", [(f"printf '{lldp('lo', 'leaf1', 'ifname=swp3')}'", "leaf1 swp3"),
                                              ("exec sleep 60", "")], ids=["answers", "hangs"])
def test_a_live_node_asks_lldpd_but_does_not_wait_for_it(fabricgate, tmp_path, script, expected):
    (tmp_path / "lldpctl").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "lldpctl").chmod(0o755)
    run = fabricgate("doctor", "--engine", "host", "--fabric", "socket", "--nics", "lo", timeout=30,
                     env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (run.code, run.json["inventory"][0]["nics"][0]["switch_port"]) == (0, expected)


def test_a_large_fleet_is_folded_and_its_odd_node_stands_out(fabricgate, tmp_path):
    result = fabricgate("doctor", "--root", labelled_node(tmp_path / "n1")).json
    (usual,) = result["inventory"]
    del result["nics"][:], result["findings"][:]
    usual["nics"][1]["model"] = "ConnectX-7"
    usual["nics"][0] = usual["nics"][1] | {"name": "mlx5_0"}
    result["inventory"] = [usual | {"name": f"gpu{number:03}", "serial": f"SN{number:03}"} for number in range(512)]
    result["inventory"][77]["nics"] = [usual["nics"][0], usual["nics"][1] | {"rate_gbps": 200}]
    (tmp_path / "result.json").write_text(json.dumps(result))
    text, page = (fabricgate("report", tmp_path / "result.json", "--format", form, text=True).stdout
                  for form in ("text", "html"))
    assert "511 of the 512 nodes" in text and "2 x ConnectX-7 at 400 Gb/s, PCIe Gen5 x16" in text
    assert "gpu077  NICs: mlx5_1: ConnectX-7 at 200 Gb/s" in text and len(text.splitlines()) < 25
    assert all(node["serial"] in page for node in result["inventory"]) and "Standing out: 1 of 512" in page


def test_a_stored_inventory_opens(fabricgate):
    text = fabricgate("report", SOURCE / "tests/stored/2/result-doctor.json", "--format", "markdown", text=True).stdout
    assert all(word in text for word in ("SN-n1", "400 Gb/s", "MT2312X00001", "0xa088c20300000001", "leaf1 Ethernet12"))


@needs_standin
def test_a_nic_that_trained_at_x8_gets_a_ticket_to_reseat_it(fabricgate, tmp_path):
    flags = [word for name in ("n1", "n2", "n3", "n4")
             for word in ("--stage", f"{name}={labelled_node(tmp_path / name)}")]
    Node.write(tmp_path / "n3", {"sys/class/infiniband/mlx5_1/device/current_link_width": 8})
    run = fabricgate("localize", *flags, "--max-bytes", "32K", "--iterations", 3, "--min-busbw", 0.0001,
                     env={"LD_LIBRARY_PATH": STANDIN, "STANDIN_DIR": tmp_path, "STANDIN_BUSBW": "0.002"})
    (fault,) = run.json["localization"]["faulty"]
    repair = fault["repair"]
    assert (fault["node"], fault["nic"], fault["part"], repair["part"]) == ("n3", "mlx5_1", "nic", "NIC mlx5_1")
    assert repair["cause"] == f"mlx5_1 ({fault['pci']}) runs at PCIe x8 instead of x16"
    assert fault["ticket"][1].startswith("Action: Reseat the card")
    assert all(word in " ".join(fault["ticket"][2:4])
               for word in ("SN-n3", "MT2312X00001", "0xa088c20300000001", "leaf1 Ethernet12"))
