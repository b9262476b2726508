"""More files never clear a fault that `audit` found, and nothing in a folder is left out in silence."""
import json
import os
import random
import shutil

import pytest

from fabric_faults import FAULTS
from fabric_generator import CONFIG_DB, ENTERPRISE, three_tier
from harness import SOURCE
from test_audit_cabling import table
from test_audit_dialects import EOS_PORT, FOREIGN, edited, pair

EXAMPLE = SOURCE / "configs/examples/small-fabric"
ONE_SWITCH = [each for each in FAULTS if CONFIG_DB in each.styles and each.finding.startswith(("qos.", "link."))]


def healthy_extracts(folder, name):
    """The switch's healthy tables, in a file that is not a second full configuration."""
    tables = json.loads((folder / name / "config_db.json").read_text())
    del tables["PORT"]
    return json.dumps(tables)


@pytest.mark.parametrize("seed", range(24))
def test_more_files_never_clear_a_fault(fabricgate, tmp_path, seed):
    chance, fabric = random.Random(seed), three_tier(CONFIG_DB, pods=2)
    healthy = fabric.write(tmp_path / "healthy")
    inject = chance.choice([each for each in FAULTS if CONFIG_DB in each.styles] + ONE_SWITCH)
    places = inject(fabric)
    faulty = fabric.write(tmp_path / "faulty", **inject.files)
    extras = {"other.cfg": chance.choice(FOREIGN)[1], "notes.txt": "All checked.\n",
              "doctor.json": (healthy / "doctor.json").read_text()}
    for node, port in sorted(places, key=str):
        if node not in fabric.switches:
            continue
        extras[f"{node}.json"] = healthy_extracts(healthy, node)
        extras[f"{node}-ar.txt"] = "AR state: enabled\n"
        if port and port.startswith("Ethernet"):
            extras[f"{node}.conf"] = (f"interface {port}\n mtu 9216\n speed 400000\n no shutdown\n"
                                      " priority-flow-control priority 3\n")
    for name in chance.sample(sorted(extras), chance.randint(2, len(extras))):
        (tmp_path / name).write_text(extras[name])
    paths = [faulty, *(path for path in sorted(tmp_path.iterdir()) if path.is_file())]
    for order in (paths, paths[::-1]):
        assert fabricgate("audit", *order, "--profile", "dcqcn").code == 1, inject.__name__


@pytest.mark.parametrize("extra, setting", [
    ("interface Eth1/1\n mtu 9216\n", "the MTU"), ("interface Eth1/1\n no priority-flow-control priority 3\n", "PFC"),
    ("router bgp 65002\n neighbor 10.0.0.0 remote-as 65009\n", "a BGP neighbour"),
    ("interface Eth1/1\n mtu 9100\n", None)])
def test_files_that_disagree_are_named(fabricgate, tmp_path, extra, setting):
    for name, text in (pair() | {"leaf1.txt": extra}).items():
        (tmp_path / name).write_text(text)
    run = fabricgate("audit", tmp_path)
    assert run.code == (1 if setting else 0)
    if setting:
        assert all(text in run.finding("audit.conflict")["message"] for text in (setting, "leaf1.txt", "leaf1.cfg"))


@pytest.mark.parametrize("mode, code", [("split", 0), ("separated", 1)])
def test_bgp_in_config_db_counts_unless_frr_has_its_own_file(fabricgate, tmp_path, mode, code):
    (tmp_path / "leaf1.frr.conf").write_text("frr version 8.5\nrouter bgp 64100\n bgp router-id 1.1.1.1\n")
    (tmp_path / "leaf1.json").write_text(json.dumps({
        "DEVICE_METADATA": {"localhost": {"bgp_asn": "65100", "docker_routing_config_mode": mode}},
        "PORT": {"Ethernet0": {"admin_status": "up"}}, "BGP_NEIGHBOR": {"10.0.0.1": {"asn": "65200"}}}))
    assert fabricgate("audit", tmp_path).code == code


@pytest.mark.parametrize("second, code", [("spine1", 0), ("spine2", 1)])
def test_a_second_lldp_output_must_agree(fabricgate, tmp_path, second, code):
    for name, far in (("leaf1-lldp.txt", "spine1"), ("leaf1-lldp.log", second)):
        (tmp_path / name).write_text(table([("Ethernet1", far, "Ethernet1", "")]))
    assert ("audit.conflict" in fabricgate("audit", tmp_path).ids("error")) == bool(code)


def test_a_second_result_of_doctor_does_not_hide_a_wrong_address(fabricgate, tmp_path):
    fabric = three_tier(CONFIG_DB, pods=2)
    older = (fabric.write(tmp_path) / "doctor.json").rename(tmp_path / "before.json")
    fabric.nics[0]["address"] = "192.168.77.5"
    assert fabricgate("audit", older, fabric.write(tmp_path)).ids("error") == ["audit.conflict"]


def test_an_unknown_command_in_a_second_file_does_not_excuse_a_fault(fabricgate, tmp_path):
    files = edited(" priority-flow-control priority 3\n", "") | {"leaf1.txt": "interface Eth1/1\n mtu 9100\n pfc 3\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert fabricgate("audit", tmp_path).ids("error") == ["qos.pfc"]


def test_show_output_does_not_excuse_the_qos_in_config_db(fabricgate, tmp_path):
    fabric = three_tier(CONFIG_DB, pods=2)
    fabric.switches["leaf1"].ports["Ethernet0"].pfc = ()
    fabric.write(tmp_path, doctor=False)
    for name in fabric.switches:
        (tmp_path / f"{name}-ar.txt").write_text("AR state: enabled\n")
    assert fabricgate("audit", tmp_path).ids("error") == ["qos.pfc"]


@pytest.mark.parametrize("config, code", [(pair()["leaf1.cfg"].replace("mtu 9100", "mtu 1500"), 1), (EOS_PORT, 3)])
def test_lldp_output_does_not_hide_a_configuration_in_the_same_file(fabricgate, tmp_path, config, code):
    lldp = table([(f"Ethernet1/{port}", "spine1", f"Ethernet1/{port}", "") for port in (1, 2)])
    (tmp_path / "spine1.cfg").write_text(pair()["spine1.cfg"])
    (tmp_path / "leaf1.txt").write_text(f"leaf1# show lldp table\n{lldp}leaf1# show running-configuration\n{config}")
    assert fabricgate("audit", tmp_path).code == code


@pytest.mark.parametrize("place", [".leaf2.cfg", ".saved/leaf2.cfg", "../elsewhere/leaf2.cfg"])
def test_a_hidden_file_or_a_linked_folder_is_audited(fabricgate, tmp_path, place):
    fabric = three_tier(ENTERPRISE, pods=2)
    fabric.switches["leaf2"].ports["Ethernet1/1"].pfc = ()
    folder = fabric.write(tmp_path / "saved")
    (tmp_path / "elsewhere").mkdir()
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    (folder / place).parent.mkdir(exist_ok=True)
    (folder / "leaf2.cfg").rename(folder / place)
    assert fabricgate("audit", folder).ids("error") == ["qos.pfc"]


def test_what_a_folder_holds_and_is_not_read_is_named(fabricgate, tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "saved")
    (folder / ".git").mkdir()
    os.mkfifo(folder / "pipe")
    for name in (".git/config", "README.md", "leaf1.conf~", ".gitignore"):
        (folder / name).write_text("*.tmp\n")
    run = fabricgate("audit", folder)
    said = " ".join(each["message"] for each in run.json["findings"] if each["id"] == "input.skipped")
    assert run.code == 0 and all(name in said for name in ("version control", "pipe", "README.md", "conf~", "ignore"))
    (folder / "leaf3.conf").symlink_to(tmp_path / "gone")
    run = fabricgate("audit", folder)
    assert run.code == 3 and "leaf3.conf" in run.finding("input.broken-link")["message"]
