"""`audit` reads Enterprise SONiC, says which systems it does not read, and judges nothing that it passed over."""
import json
import random

import pytest

from fabric_faults import FAULTS
from fabric_files import SECRET
from fabric_generator import CONFIG_DB, ENTERPRISE, three_tier
from test_audit import assert_only, blamed, problems

QOS = " queue 3 wred-policy deep\n priority-flow-control priority 3\n"


def enterprise(name, asn, bgp, links):
    ports = "".join(f"interface Eth1/{number}\n mtu 9100\n speed 400000\n no shutdown\n ip address {address}/31\n"
                    f"{QOS}!\n" for number, address in enumerate(links, 1))
    return (f"hostname {name}\n!\nqos wred-policy deep\n green minimum-threshold 300 maximum-threshold 900 "
            f"drop-probability 10\n ecn green\n!\n{ports}router bgp {asn}\n router-id 1.1.1.{asn % 100}\n !\n{bgp}")


def neighbor(address, asn):
    return f" neighbor {address}\n  remote-as {asn}\n  !\n  address-family ipv4 unicast\n   activate\n !\n"


def pair(bgp=neighbor("10.0.0.0", 65001) + neighbor("10.0.0.2", 65001)):
    """A leaf and a spine, joined by two links."""
    return {"leaf1.cfg": enterprise("leaf1", 65002, bgp, ["10.0.0.1", "10.0.0.3"]),
            "spine1.cfg": enterprise("spine1", 65001, neighbor("10.0.0.1", 65002) + neighbor("10.0.0.3", 65002),
                                     ["10.0.0.0", "10.0.0.2"])}


def edited(old, new, count=1):
    files = pair()
    assert old in files["leaf1.cfg"]
    return files | {"leaf1.cfg": files["leaf1.cfg"].replace(old, new, count)}


@pytest.fixture
def audit(fabricgate, tmp_path):
    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return fabricgate("audit", *(tmp_path / name for name in files), *arguments)
    return run


def test_healthy_enterprise_sonic_is_checked_in_full(fabricgate, tmp_path):
    run = fabricgate("audit", three_tier(ENTERPRISE).write(tmp_path), "--profile", "dcqcn")
    assert run.code == 0 and problems(run) == [] and SECRET not in run.stdout
    assert {"PFC", "ECN", "ECN thresholds", "DSCP to class", "class to queue", "the PFC watchdog", "BGP neighbours",
            "AS numbers", "MTU"} <= set(run.json["audit"]["checked"])
    assert "Enterprise SONiC" in {each["kind"] for each in run.json["audit"]["inputs"]}


@pytest.mark.parametrize("inject", [each for each in FAULTS
                                    if CONFIG_DB in each.styles and each.finding != "qos.buffer"])
def test_each_fault_is_found_in_enterprise_sonic(fabricgate, tmp_path, inject):
    fabric = three_tier(ENTERPRISE)
    places = inject(fabric)
    run = fabricgate("audit", fabric.write(tmp_path, **inject.files), "--profile", "dcqcn")
    assert_only(run, inject.finding, places)


GROUP = " peer-group UP\n  remote-as 65001\n  !\n  address-family ipv4 unicast\n   activate\n !\n"
BGP_FORMS = {
    "own blocks": neighbor("10.0.0.0", 65001) + neighbor("10.0.0.2", 65001),
    "group first": GROUP + " neighbor 10.0.0.0\n  peer-group UP\n !\n neighbor 10.0.0.2\n  peer-group UP\n !\n",
    "group last": " neighbor 10.0.0.0\n  peer-group UP\n !\n neighbor 10.0.0.2\n  peer-group UP\n !\n" + GROUP,
    "interfaces": GROUP + " neighbor interface Eth1/1\n  peer-group UP\n !\n neighbor interface Eth 1/2\n"
                          "  peer-group UP\n !\n",
    "listening": " listen range 10.0.0.0/24 peer-group UP\n !\n" + GROUP,
    "typed": " neighbor 10.0.0.0\n remote-as 65001\n address-family ipv4 unicast\n activate\n exit\n exit\n"
             " peer-group UP\n remote-as 65001\n exit\n neighbor 10.0.0.2\n peer-group UP\n",
}


@pytest.mark.parametrize("restyle", [str, lambda text: "".join(line.lstrip() for line in text.splitlines(True))],
                         ids=["indented", "flat"])
@pytest.mark.parametrize("bgp", BGP_FORMS.values(), ids=BGP_FORMS)
def test_every_form_of_neighbour_block_is_read(audit, bgp, restyle):
    def run(commands):
        return audit({name: restyle(text) for name, text in pair(commands).items()}, "--profile", "single-switch")
    healthy = run(bgp)
    assert healthy.code == 0 and "BGP neighbours" in healthy.json["audit"]["checked"]
    assert set(run(bgp.replace("65001", "65009")).ids("error")) == {"bgp.neighbor"}


@pytest.mark.parametrize("old, new, finding, text", [
    ("  remote-as 65001\n", "", "bgp.neighbor", "no remote-as"),
    ("  remote-as 65001\n", "  remote-as 65001\n  shutdown message later\n", "bgp.neighbor", "shut down"),
    ("minimum-threshold 300", "minimum-threshold 1000", "qos.ecn-thresholds", "1000000 bytes"),
    ("ecn green", "ecn red", "qos.ecn", "does not mark"),
    (QOS, " queue 3 wred-policy deep\n fec RS\n qos-map dot1p-tc x\n", "qos.pfc", "no PFC"),
    (QOS, QOS + " no queue 3 wred-policy\n", "qos.ecn", "no ECN"),
])
def test_a_fault_in_enterprise_sonics_own_syntax(audit, old, new, finding, text):
    run = audit(edited(old, new))
    assert run.ids("error") == [finding] and text in run.finding(finding)["message"]


def test_enterprise_sonics_commands_and_config_db_name_the_same_ports(audit):
    ports = {f"Ethernet{8 * index}": {"alias": f"Eth1/{index + 1}", "admin_status": "up"} for index in range(2)}
    tables = {"PORT": ports, "INTERFACE": {"Ethernet0|10.0.0.1/31": {}, "Ethernet8|10.0.0.3/31": {}}}
    run = audit(pair() | {"leaf1.json": json.dumps(tables)})
    assert run.code == 0 and run.json["audit"]["counts"]["ports"] == 4


EOS_PORT = "hostname leaf9\n!\ninterface Ethernet7/1\n   mtu 9214\n   no switchport\n   ip address 10.9.0.1/31\n"
FOREIGN = [
    ("Arista EOS", EOS_PORT),
    ("Arista EOS", EOS_PORT.replace("   ", "") + "service-profile LOSSLESS\n"),
    ("Arista EOS", EOS_PORT.replace("   ", " ") + " priority-flow-control priority 3 no-drop\n"),
    ("Arista EOS", "leaf9(config)#interface ethernet 1-8\nleaf9(config-if-Et1-8)#priority-flow-control on\n"),
    ("Arista EOS", "! device: leaf9 (DCS-7060X6, EOS-4.32.2F)\nhostname leaf9\ninterface Ethernet1\n mtu 9214\n"),
    ("Arista EOS", "router bgp 65009\n neighbor 10.9.0.0 peer group UP\n"),
    ("NVUE", "nv set system hostname leaf9\nnv set qos roce mode lossless\nnv set interface swp1 link mtu 9216\n"),
    ("NVUE", "- header:\n    model: x\n- set:\n    qos:\n      roce:\n        mode: lossless\n"),
    ("NVUE", json.dumps([{"set": {"qos": {"roce": {"mode": "lossless"}}}}], indent=2)),
    ("NVUE", json.dumps({"interface": {"swp1": {"type": "swp"}}}, indent=2)),
    ("NX-OS", "hostname leaf9\nfeature bgp\ninterface Ethernet1/1\n  speed 400000\n  priority-flow-control mode on\n"),
    ("OS10", "hostname leaf9\ninterface ethernet1/1/1\n mtu 9216\n service-policy input type network-qos p\n"),
    ("Junos", "set interfaces et-0/0/0 mtu 9216\n"),
    ("Junos", "interfaces {\n    et-0/0/0 {\n        mtu 9216;\n    }\n}\n"),
    ("Onyx", "interface ethernet 1/1 mtu 9216 force\nroce lossless\n"),
    ("another switch system", "interface Ethernet1/1\n mtu 9216\n priority-flow-control mode on\n"),
]


@pytest.mark.parametrize("system, text", FOREIGN)
def test_another_system_is_named_and_neither_passes_nor_is_blamed(audit, system, text):
    for run in (audit({"leaf9.cfg": text}, "--profile", "dcqcn"), audit(pair() | {"leaf9.cfg": text})):
        finding = run.finding("audit.unsupported")
        assert run.code == 3 and not run.ids("error") and "audit.nothing" not in run.ids()
        assert system in finding["message"] and "leaf9.cfg" in finding["message"] and "PFC" in finding["remedy"]


def test_an_unread_file_does_not_hide_a_fault_elsewhere(audit):
    assert audit(edited("mtu 9100", "mtu 1500") | {"leaf9.cfg": EOS_PORT}).ids("error") == ["link.mtu"]


def test_a_file_of_no_known_system_is_not_taken_to_lack_qos(audit):
    unclear = {"leaf9.cfg": EOS_PORT.replace("   ", " ")}
    for run in (audit(unclear, "--profile", "single-switch"), audit(unclear | {"leaf1.cfg": pair()["leaf1.cfg"]})):
        assert run.code == 3 and not run.ids("error")


# What is replaced, the unknown command that replaces it, and the check that then cannot be made.
UNKNOWN = [
    (" priority-flow-control priority 3\n", f" pfc {SECRET} 3\n", "PFC"),
    (QOS, QOS + " priority-flow-control paused\n", "PFC"),
    (" queue 3 wred-policy deep\n", " queue 3\n  drop-profile deep\n", "ECN"),
    (QOS, " qos apply lossless\n", "PFC"),
    (" ecn green\n", " mark green\n", "ECN"),
    ("  remote-as 65001\n", "  use template UP\n", "BGP neighbours"),
    (neighbor("10.0.0.0", 65001), " peer 10.0.0.0 remote-as 65001\n", "BGP neighbours"),
]


@pytest.mark.parametrize("old, new, check", UNKNOWN)
def test_an_unknown_command_makes_its_setting_unchecked_and_not_off(audit, old, new, check):
    files = edited(old, new)
    run = audit(files)
    assert run.code == 3 and not run.ids("error") and SECRET not in run.stdout
    finding = run.finding("audit.unknown-command")
    assert f"could not check {check}," in finding["message"] and "leaf1.cfg line " in finding["message"]
    assert {place["node"] for place in finding["places"]} == {"leaf1"}


def test_a_command_for_the_whole_switch_excuses_only_a_setting_that_no_port_has(audit):
    def run(count):
        files = edited(QOS, "", count)
        return audit(files | {"leaf1.cfg": "roce enable\n" + files["leaf1.cfg"]})
    assert run(2).code == 3 and run(1).ids("error") == ["qos.pfc"]


def test_adaptive_routing_in_unknown_commands_is_not_taken_to_be_off(audit):
    files = {name: text.replace(QOS, QOS + " ars bind wide\n") for name, text in pair().items()}
    run = audit(files, "--profile", "adaptive-routing")
    assert run.code == 3 and not run.ids("error") and audit(files).code == 0


@pytest.mark.parametrize("seed", range(8))
def test_renaming_qos_commands_never_passes_and_never_blames(fabricgate, tmp_path, seed):
    chance = random.Random(seed)
    three_tier(ENTERPRISE).write(tmp_path)
    for path in chance.sample(sorted(tmp_path.glob("*.cfg")), 3):
        old, new = chance.choice([("priority-flow-control priority", "priority-flow-control class"),
                                  ("queue 3 wred-policy", "queue 3 congestion"), ("qos-map dscp-tc", "qos-map dscp"),
                                  ("watchdog on", "watch-dog on")])
        path.write_text(path.read_text().replace(old, new, chance.choice([1, 3, -1])))
    run = fabricgate("audit", tmp_path, *chance.choice([[], ["--profile", "dcqcn"]]))
    assert run.code == 3 and "audit.unknown-command" in run.ids(), problems(run)


QOS_TABLES = ["PORT_QOS_MAP", "QUEUE", "WRED_PROFILE", "DSCP_TO_TC_MAP", "TC_TO_QUEUE_MAP", "PFC_WD", "BUFFER_PG"]


def edit_tables(path, change):
    tables = json.loads(path.read_text())
    change(tables)
    path.write_text(json.dumps(tables))


@pytest.mark.parametrize("arguments", [[], ["--profile", "dcqcn"]])
@pytest.mark.parametrize("gone, finding", [(QOS_TABLES, "qos.pfc"), (["QUEUE", "WRED_PROFILE"], "qos.ecn"),
                                           (["PFC_WD"], "qos.watchdog")])
def test_a_switch_without_the_tables_that_its_peers_have_fails(fabricgate, tmp_path, gone, finding, arguments):
    fabric = three_tier(CONFIG_DB)
    edit_tables(fabric.write(tmp_path) / "leaf2/config_db.json", lambda tables: [tables.pop(name) for name in gone])
    assert_only(fabricgate("audit", tmp_path, *arguments), finding,
                {("leaf2", port) for port in fabric.switches["leaf2"].ports})


def test_a_switch_whose_qos_file_was_not_given_is_not_blamed(fabricgate, tmp_path):
    for path in three_tier(CONFIG_DB).write(tmp_path).glob("*/config_db.json"):
        qos = {}
        edit_tables(path, lambda tables: qos.update({name: tables.pop(name) for name in QOS_TABLES}))
        if path.parent.name != "leaf2":
            path.with_name("qos.json").write_text(json.dumps(qos))
    run = fabricgate("audit", tmp_path, "--profile", "dcqcn")
    assert run.code == 3 and run.finding("audit.profile")["message"].endswith("on leaf2")


def test_enterprise_sonic_without_qos_among_others_fails(audit):
    assert blamed(audit(edited(QOS, "", 2))) == {("leaf1", "Ethernet1/1"), ("leaf1", "Ethernet1/2")}


def test_a_port_with_no_admin_status_is_down(fabricgate, tmp_path):
    path = three_tier(CONFIG_DB).write(tmp_path) / "leaf2/config_db.json"
    edit_tables(path, lambda tables: tables["PORT"]["Ethernet8"].pop("admin_status"))
    assert_only(fabricgate("audit", tmp_path), "link.down", {("leaf2", "Ethernet8")})


FRR = {"leaf1.conf": "frr version 8.5\nrouter bgp 65002\n bgp router-id 1.1.1.2\n"}


@pytest.mark.parametrize("line", ["lossless-priority: 3", "dscp: 26", "mtu: 9000", "congestion-control: dcqcn",
                                  "congestion-control: rtt-cc", "adaptive-routing: true", "adaptive-routing: false",
                                  "rails: 8", "rail-optimised: true", "oversubscription: 1", "host-mtu: 9000"])
def test_a_profile_key_that_could_not_be_checked_is_inconclusive(audit, tmp_path, line):
    (tmp_path / "profile.yaml").write_text(f"version: 1\nfabric: roce\n{line}\n")
    run = audit(FRR, "--profile", tmp_path / "profile.yaml")
    assert run.code == 3 and f"`{line.split(':')[0]}`" in run.finding("audit.profile")["message"]
    assert audit(FRR).code == 0


def test_a_planned_switch_with_no_configuration_leaves_the_profile_unchecked(fabricgate, tmp_path):
    (three_tier(CONFIG_DB).write(tmp_path) / "leaf2/config_db.json").unlink()
    run = fabricgate("audit", tmp_path, "--profile", "dcqcn")
    assert run.code == 3 and run.finding("audit.profile")["message"].endswith("on leaf2")
