"""`audit` reads switch files as people save them, refuses damaged ones, and never shows a secret."""
import itertools
import json

import pytest

from harness import CORPUS, needs_corpus

SECRET = "Hunter2Secret"
QOS = """interface ethernet 1-8
 priority-flow-control priority 3
 service-policy queue-profile p queue 3
qos queue-profile p
 green min-threshold 153600
 green max-threshold 1536000
 probability 100
 ecn
"""
ODD_PORT = QOS + "interface ethernet 5\n no priority-flow-control priority 3\n"


@pytest.fixture
def audit(fabricgate, tmp_path):
    """Audits the files in the order given."""
    def run(files, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return fabricgate("audit", *(tmp_path / name for name in files), **options)
    return run


def faults(outcome):
    return {(finding["id"], place["node"], place["device"]) for finding in outcome.json["findings"]
            if finding["severity"] == "error" for place in finding.get("places") or [finding]}


def summary(outcome):
    return outcome.json["audit"]


def refusal(outcome):
    assert outcome.code == 4, outcome.stdout
    return outcome.stdout + outcome.stderr


def config_db(hostname="leaf1", **tables):
    return {"DEVICE_METADATA": {"localhost": {"hostname": hostname, "bgp_asn": 64100}},
            "PORT": {f"Ethernet{port}": {"mtu": 9216, "speed": "400000", "admin_status": "up"} for port in range(4)},
            **tables}


@pytest.mark.parametrize("restyle", [
    str, str.upper, str.rstrip,
    lambda text: text.replace("\n ", "\n"),
    lambda text: "\ufeff" + text.replace("\n", " \r\n"),
    lambda text: text.replace("\n", "  # a note\n# another\n"),
    lambda text: "".join(f"sonic(config{'-if' * line.startswith(' ')})# {line.strip()}\n"
                         for line in text.splitlines()),
    lambda text: text.replace("ethernet 1-8", "range Eth1-4, 5,6-8"),
])
def test_every_way_of_typing_reads_alike(audit, restyle):
    assert faults(audit({"leaf1.txt": restyle(ODD_PORT)})) == {("qos.pfc", "leaf1", "Ethernet5")}


@pytest.mark.parametrize("indent", ["", " "])
@pytest.mark.parametrize("opener", ["interface loopback 0", "interface ethernet 5.10", "route-map X permit 1", "exit"])
def test_an_unknown_block_does_not_change_the_interface_before_it(audit, indent, opener):
    text = f"{QOS}interface ethernet 5\n{opener}\n{indent}no priority-flow-control priority 3\n"
    outcome = audit({"leaf1.txt": text})
    assert faults(outcome) == set()
    assert summary(outcome)["inputs"][0]["passed_over"] == (1 if opener == "exit" else 2)


def test_a_prompt_names_the_switch(audit):
    assert faults(audit({"saved.txt": "tor7# configure terminal\n" + ODD_PORT})) == {("qos.pfc", "tor7", "Ethernet5")}


@pytest.mark.parametrize("ports, reason", [("8-1", "reversed"), ("1-60000", "large"), ("1-" + "9" * 30, "large")])
def test_a_bad_range_is_refused_with_its_line(audit, ports, reason):
    printed = refusal(audit({"leaf1.txt": f"hostname leaf1\ninterface ethernet {ports}\n mtu 9216\n"}))
    assert reason in printed and "line 2" in printed


@pytest.mark.parametrize("last", [
    " mtu", " mtu 92", " ip address 10.1.", " ip address 10.1.1.0/3", " priority-flow-con",
    " service-policy queue-profile p", "interface ethernet 1-", "router bgp", " speed 40",
])
def test_a_command_cut_off_is_refused_with_its_line(audit, last):
    assert "cut short at line 3" in refusal(audit({"leaf1.txt": "hostname leaf1\ninterface ethernet 1\n" + last}))


def test_truncated_json_is_refused_with_its_position(audit):
    assert "cut short at line 2, column 12" in refusal(audit({"leaf1.json": '{"PORT":\n {"Ethernet'}))


@pytest.mark.parametrize("tables", [
    {"PORT": []}, {"PORT": {"Ethernet0": 7}}, {"PORT": {"Ethernet0": {"mtu": {}}}},
    {"PORT": {"Ethernet0": {"mtu": SECRET}}}, {"QUEUE": {"Ethernet0|4-3": {}}}, {"QUEUE": {SECRET: {}}},
    {"PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": "9"}}}, {"DSCP_TO_TC_MAP": {"M": {"3": [[]]}}},
])
def test_a_wrong_value_is_refused_by_its_table(audit, tables):
    printed = refusal(audit({"leaf1.json": tables}))
    assert next(iter(tables)) in printed and SECRET not in printed


def test_deep_nesting_is_passed_over(audit):
    text = json.dumps(config_db())[:-1] + ', "DEEP": ' + "[" * 200000 + "]" * 200000 + "}"
    assert summary(audit({"leaf1.json": text}))["inputs"][0]["passed_over"] == 1


def test_lists_ranges_and_old_references(audit):
    ports = "Ethernet0,Ethernet1,Ethernet2"
    tables = config_db(
        PORT_QOS_MAP={ports + ",Ethernet3": {"pfc_enable": 3}},
        QUEUE={ports + "|3-4": {"wred_profile": "[WRED_PROFILE|W]"}, "Ethernet3|4": {"wred_profile": "W"}},
        WRED_PROFILE={"W": {"ecn": "ecn_all", "green_min_threshold": 153600, "green_max_threshold": "1536000"}})
    assert faults(audit({"x.json": tables})) == {("qos.ecn", "leaf1", "Ethernet3")}


@pytest.mark.parametrize("hostname", ["LEAF1", "dc1-leaf1", "sonic"])
def test_the_files_of_one_switch_merge_in_any_order(audit, hostname):
    files = {"leaf1/config_db.json": config_db(hostname), "leaf1/frr.conf": "frr version 8.5\nrouter bgp 64100\n",
             "leaf1/show-ar-config.txt": "AR state: enabled\n"}
    for order in itertools.permutations(files):
        found = summary(audit({name: files[name] for name in order}))
        assert found["counts"]["switch configurations"] == 1
        assert {entry["kind"] for entry in found["inputs"]} == {"config_db", "FRR", "show output"}


@pytest.mark.parametrize("content", [config_db(), "hostname leaf1\n" + QOS])
def test_two_whole_configurations_of_one_name_are_refused(audit, content):
    printed = refusal(audit({"first": content, "second": content}))
    assert "leaf1" in printed and "first" in printed


@pytest.mark.parametrize("group_as, wrong", [("1.10", False), ("external", False), ("1.11", True)])
def test_frr_peer_groups_asdot_and_vrfs(audit, group_as, wrong):
    def frr(address, asn, body):
        return f"frr version 8.5\ninterface Ethernet0\n ip address {address}/31\nexit\nrouter bgp {asn}\n{body}exit\n"
    leaf = (f" neighbor UP peer-group\n neighbor UP remote-as {group_as}\n neighbor 10.1.1.0 peer-group UP\n !\n"
            " address-family ipv4 unicast\n  neighbor UP activate\n exit-address-family\n")
    vrf = "router bgp 7 vrf red\n neighbor 10.1.1.0 remote-as 9\n"
    outcome = audit({"leaf1.conf": frr("10.1.1.1", 64100, leaf) + vrf,
                     "spine1.conf": frr("10.1.1.0", 65546, " neighbor 10.1.1.1 remote-as 64100\n")})
    assert {fault[0] for fault in faults(outcome)} == ({"bgp.neighbor"} if wrong else set())


@pytest.mark.parametrize("shown, expected", [
    ("AR state: enabled", set()), ("DoAI state: disabled\nAR state   enabled\nEthernet4  disabled", set()),
    ("AR state: disabled", {"ar.not-active"}), ("Adaptive routing is not enabled", {"ar.not-active"}),
    ("DoAI state: enabled\nAR state: disabled", {"ar.not-active"}),
    ("Error: No such command", {"ar.unconfirmed"}), ("AR will be enabled after a reboot", {"ar.unconfirmed"}),
])
@pytest.mark.parametrize("name, prompt", [("leaf1-ar.txt", ""), ("saved.txt", "admin@leaf1:~$ show ar config\n")])
def test_show_output_is_read_loosely(audit, shown, expected, name, prompt):
    outcome = audit({"leaf1.txt": "ar enable\ninterface ethernet 1-4\n mtu 9216\n", name: prompt + shown + "\n"})
    assert {found for found in outcome.ids() if found.startswith("ar.")} == expected


@pytest.mark.parametrize("content", [
    "The interface is down, and the router is too.\nhostname lookups fail\n", '{"name": "x"}', '{"a": 1}\n{"a": 2}\n',
    "Type this on the first switch:\n```\ninterface ethernet 1\n mtu 9216\n```\n",
    "Dec 25 10:00:01 leaf1 bgpd: neighbor 10.1.1.0 Down\n",
])
def test_other_files_have_nothing_to_check(audit, content):
    outcome = audit({"notes.txt": content})
    assert outcome.code == 3 and not summary(outcome)["inputs"][0].get("kind")


def test_a_newer_result_is_refused_by_name(audit):
    assert "fabricgate.result/2" in refusal(audit({"gpu1.json": {"schema": "fabricgate.result/2", "nics": []}}))


SECRET_LINES = f"""username admin password {SECRET}
{SECRET}#
snmp-server community {SECRET} ro
banner motd ^C
hostname {SECRET}
^C
{ODD_PORT} description {SECRET}
router bgp 64100
 neighbor 10.1.1.0 remote-as 65100
 neighbor 10.1.1.0 password {SECRET}
 neighbor {SECRET} peer-group
"""
SECRET_TABLES = json.dumps(config_db(
    TACPLUS={"global": {"passkey": SECRET}}, SNMP_COMMUNITY={SECRET: {"TYPE": "RO"}}, **{SECRET: {}},
    BGP_NEIGHBOR={"10.1.1.0": {"asn": "65100", "auth_password": SECRET}}))


@pytest.mark.parametrize("content", [SECRET_LINES, SECRET_TABLES], ids=["commands", "config_db"])
@pytest.mark.parametrize("text", [False, True])
def test_no_secret_is_shown_wherever_the_file_ends(audit, content, text):
    ends = [start + len(SECRET) for start in range(len(content)) if content.startswith(SECRET, start)]
    for end in ends + [len(content)]:
        outcome = audit({"leaf1.cfg": content[:end]}, text=text)
        printed = outcome.stdout + outcome.stderr
        assert "leaf1" in printed and SECRET[:7].lower() not in printed.lower()


@needs_corpus
def test_the_real_tables_load(fabricgate):
    found = summary(fabricgate("audit", *sorted((CORPUS / "sonic").glob("*.json"))))
    assert [entry["kind"] for entry in found["inputs"]] == ["config_db"] * 4
    assert found["counts"]["switch configurations"] == 4
