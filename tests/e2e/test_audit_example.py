"""One change at a time to the manual's example: faults that are easily missed, and valid forms that look wrong."""
import json
import shutil

import pytest

from harness import SOURCE
from test_audit_cabling import table

EXAMPLE = SOURCE / "configs/examples/small-fabric"
PFC = " priority-flow-control priority 3\n"
CABLES = [row.split(",")[:4] for row in (EXAMPLE / "cables.csv").read_text().splitlines()[1:]]


class Example:
    def __init__(self, fabricgate, folder):
        self.fabricgate, self.folder = fabricgate, shutil.copytree(EXAMPLE, folder)

    def replace(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def append(self, name, text):
        with open(self.folder / name, "a") as file:
            file.write(text)

    def lldp(self, cables, plan=True):
        rows = {}
        for cable in cables:
            for device, port, far, far_port in (cable, cable[2:] + cable[:2]):
                if device.startswith(("leaf", "spine")):
                    rows.setdefault(device, []).append((port, far, far_port, far_port))
        for device, each in rows.items():
            self.append(f"{device}-lldp.txt", table(each))
        if not plan:
            (self.folder / "cables.csv").unlink()

    def audit(self, profile=f"{EXAMPLE}.yaml"):
        self.run = self.fabricgate("audit", self.folder, "--profile", profile)
        return [(each["severity"], each["id"], *(f"{at['node']} {at['device'] or ''}".strip() for at in each["places"]))
                for each in self.run.json["findings"] if each["severity"] != "info"]

    def message(self, finding):
        return self.run.finding(finding)["message"]


@pytest.fixture
def example(fabricgate, tmp_path):
    return Example(fabricgate, tmp_path / "fabric")


LAST_UPLINK = [("error", "cabling.missing", "leaf2 Ethernet4", "spine2 Ethernet4")]


@pytest.mark.parametrize("plan", [True, False])
def test_addresses_do_not_stand_in_for_a_cable_that_lldp_lacks(example, plan):
    example.lldp(CABLES[:-1], plan)
    assert example.audit() == LAST_UPLINK
    assert "spine2 Ethernet4 to leaf2 Ethernet4" in example.message("cabling.missing")


def test_addresses_do_not_stand_in_for_a_cable_that_the_plan_lacks(example):
    example.replace("cables.csv", ",".join(CABLES[-1]), "#")
    assert example.audit() == LAST_UPLINK


def test_a_plan_of_only_the_servers_lacks_no_uplink(example):
    example.replace("cables.csv", "\nleaf", "\n#leaf")
    assert example.audit() == []


@pytest.mark.parametrize("plan", [True, False])
def test_a_dead_spine_is_one_error(example, plan):
    example.lldp([cable for cable in CABLES if "spine2" not in cable], plan)
    assert example.audit() == [("error", "cabling.missing", "spine2")]


@pytest.mark.parametrize("silent, expected", [("gpu3", [("warning", "cabling.missing", "gpu3")]), ("gpu", [])])
def test_a_server_missing_from_lldp_is_named_if_others_appear(example, silent, expected):
    example.lldp([cable for cable in CABLES if not cable[0].startswith(silent)])
    assert example.audit() == expected
    assert "cables against the plan (in part)" in example.run.json["audit"]["checked"]


@pytest.mark.parametrize("plan", [True, False])
def test_a_server_called_localhost_is_not_miscabled(example, plan):
    example.lldp([["localhost", *cable[1:]] if cable[0] == "gpu1" else cable for cable in CABLES], plan)
    # With no plan, the unnamed cables leave the profile's oversubscription unchecked.
    assert example.audit() == ([] if plan else [("warning", "audit.profile")])


def test_swapped_uplinks_with_no_plan_hint_at_the_swap(example):
    cables = [list(cable) for cable in CABLES]
    cables[8][2:], cables[10][2:] = cables[10][2:], cables[8][2:]
    example.lldp(cables, plan=False)
    assert [each[1] for each in example.audit()] == ["ip.link"]
    message = example.message("ip.link")
    assert all(text in message for text in ("swapped", "10.1.1.1/31", "instead of spine1 Ethernet1"))


def test_a_profile_breaks_a_tie_between_counts_of_cables(example):
    example.lldp(CABLES[:-1], plan=False)
    for path in example.folder.glob("*.conf"):
        path.unlink()
    assert example.audit() == [("error", "cabling.oversubscribed", "leaf2")]
    assert "in a profile" not in example.run.stdout


@pytest.mark.parametrize("lines, finding, place", [
    ("interface ethernet 5\n no priority-flow-control\n", "qos.pfc", "leaf1 Ethernet5"),
    ("interface ethernet 5\n priority-flow-control mode off\n", "qos.pfc", "leaf1 Ethernet5"),
    ("interface ethernet 5\n no service-policy\n", "qos.ecn", "leaf1 Ethernet5"),
    ("interface vlan 100\n shutdown\n", "vlan.gateway", "leaf1 Vlan100"),
    (" bgp shutdown\n", "bgp.neighbor", "leaf1"),
    (" neighbor 10.1.1.0 remote-as internal\n", "bgp.neighbor", "leaf1 Ethernet1"),
    (" neighbor 10.1.1.0 local-as 64000\n", "bgp.neighbor", "spine1 Ethernet1"),
    (" neighbor 10.1.1.0 remote-as external\n neighbor 10.1.1.0 local-as 65100\n", "bgp.neighbor", "leaf1 Ethernet1"),
])
def test_a_last_command_that_breaks_the_fabric_is_found(example, lines, finding, place):
    example.append("leaf1.conf", lines)
    if "external" in lines:
        example.append("spine1.conf", " neighbor 10.1.1.1 remote-as internal\n")
    assert example.audit() == [("error", finding, place)]


@pytest.mark.parametrize("old, new", [
    ("remote-as 65100", "remote-as external"),
    (" neighbor 10.1.1.0 remote-as 65100\n neighbor 10.1.1.2",
     " bgp listen range 10.1.1.0/24 peer-group G\n neighbor G"),
    ("router bgp 64100\n", "router bgp 64999\n neighbor G local-as 64100 no-prepend replace-as\n" + "".join(
        f" neighbor 10.1.{end} peer-group G\n" for end in ("1.0", "1.2", "2.0", "2.2"))),
    ("max-threshold 1536000", "max-threshold 1500 kbytes"),
    ("max-threshold 1536000", "max-threshold 2MB"),
    ("max-threshold 1536000", "max-threshold 900 cells"),
    (PFC, "--More--" + "\b" * 8 + " " * 8 + "\b" * 8 + PFC),
    (PFC, "\x1b[7m--More--\x1b[m\r\x1b[K" + PFC),
    (PFC, "--More--(45%)\r             \r" + PFC),
    (PFC, "--More--" + PFC),
])
def test_a_valid_form_is_not_blamed(example, old, new):
    example.replace("leaf1.conf", old, new)
    assert example.audit() == [] and example.run.code == 0


def test_a_zero_padded_address_is_read_as_decimal(example):
    example.replace("leaf1.conf", "10.1.1.1/31", "010.001.001.001/31")
    assert example.audit() == [] and example.run.code == 0


def test_a_threshold_keeps_its_unit(example):
    example.replace("leaf1.conf", "min-threshold 153600", "min-threshold 2000 kbytes")
    assert [each[1] for each in example.audit()] == ["qos.ecn-thresholds"]
    assert "2048000 bytes" in example.message("qos.ecn-thresholds")


@pytest.mark.parametrize("length, code, text", [
    ("1.200", 3, "two ways"), ("1,200", 3, "two ways"), ("1 200", 3, "two ways"), ("1200,5", 1, "1200.5 m from leaf1"),
])
def test_a_length_that_is_ambiguous_is_inconclusive(example, length, code, text):
    example.replace("cables.csv", ",", ";")
    example.replace("cables.csv", "spine1;Ethernet1;400G;QSFP112 DR4;80", f"spine1;Ethernet1;400G;DR4;{length}")
    assert [each[1:] for each in example.audit()] == [("cabling.reach", "leaf1 Ethernet1", "spine1 Ethernet1")]
    assert example.run.code == code and text in example.message("cabling.reach")


@pytest.mark.parametrize("name, old, new, text", [
    ("leaf1.conf", "10.1.1.1/31", "10.1.1.256/31", "mistyped address or prefix length at line 17"),
    ("cables.csv", "gpu1,eth1", ",eth1", "blank device or port at line 3"),
])
def test_a_refusal_names_its_cause(example, name, old, new, text):
    example.replace(name, old, new)
    example.audit()
    assert example.run.code == 4 and text in example.message("input.damaged")


@pytest.mark.parametrize("shown", ["AR: enabled (reboot required)", "AR: enabled\nPending reboot: yes"])
def test_output_that_awaits_a_reboot_proves_none(example, shown):
    for path in example.folder.iterdir():
        path.unlink()
    example.append("leaf1.conf", f"hostname leaf1\nar enable\nleaf1# show ar config\n{shown}\n")
    assert example.audit("adaptive-routing") == [("error", "ar.not-active", "leaf1")]


def test_a_nic_is_compared_with_the_profiles_dscp(example):
    nics = [{"node": "gpu1", "device": f"eth{rail}",
             "settings": {"nccl_dscp": dscp, "nccl_priority": "3", "pfc": "3", "trust": "dscp"}}
            for rail, dscp in enumerate(["24", "26"])]
    example.append("doctor.json", json.dumps({"schema": "fabricgate.result/1", "nics": nics}))
    assert example.audit("dcqcn") == [("error", "nic.setting", "gpu1 eth0")]


def test_a_port_that_lost_its_watchdog_key_is_named(example):
    ports = {f"Ethernet{number}": {"pfc_enable": "3,4", "pfcwd_sw_enable": "3,4"} for number in range(3)}
    del ports["Ethernet1"]["pfcwd_sw_enable"]
    for path in example.folder.iterdir():
        path.unlink()
    example.append("leaf1.json", json.dumps({"PORT_QOS_MAP": ports}))
    assert example.audit("dcqcn") == [("error", "qos.watchdog", "leaf1 Ethernet1")]
    assert "no watchdog settings" not in example.run.stdout
