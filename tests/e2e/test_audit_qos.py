"""`audit`'s checks of QoS, adaptive routing and NCCL's path, on real tables and on small fabrics."""
import json

import pytest

from harness import CORPUS, needs_corpus

SONIC = CORPUS / "sonic"
REAL = ["arista7060x6", "dell9332", "mellanox4600c"]
PORTS = [f"Ethernet{number}" for number in range(4)]
INTERFACES = "interface ethernet 1-8\n mtu 9216\n switchport access vlan 100\n"
PFC = "interface ethernet 1-8\n priority-flow-control priority 3\n"
ECN = """qos queue-profile profile1
 green min-threshold 153600
 green max-threshold 1536000
 probability 100
 ecn
interface ethernet 1-8
 service-policy queue-profile profile1 queue 3
"""


def wred(least=1000, most=9000, ecn="ecn_all"):
    return {"ecn": ecn, "wred_green_enable": "true", "green_min_threshold": str(least),
            "green_max_threshold": str(most), "green_drop_probability": "5"}


def switch():
    qos = {"dscp_to_tc_map": "M", "tc_to_queue_map": "M", "pfc_enable": "3"}
    return {"PORT": {port: {"admin_status": "up", "speed": "400000", "mtu": "9216"} for port in PORTS},
            "PORT_QOS_MAP": {port: dict(qos) for port in PORTS},
            "DSCP_TO_TC_MAP": {"M": {"26": "3"}, "OTHER": {"26": "0"}},
            "TC_TO_QUEUE_MAP": {"M": {"3": "3"}, "OTHER": {"3": "1"}},
            "WRED_PROFILE": {"W": wred(), "DEEP": wred(most=90000), "DROP": wred(ecn="ecn_none")},
            "QUEUE": {f"{port}|3": {"wred_profile": "W"} for port in PORTS},
            "BUFFER_PROFILE": {"lossless": {"size": "9000", "xoff": "50000"}, "lossy": {"size": "0"}},
            "BUFFER_PG": {f"{port}|3": {"profile": "lossless"} for port in PORTS},
            "PFC_WD": {port: {"action": "drop"} for port in PORTS}}


def fabric():
    """Two leaves, each with two servers' NICs and two uplinks to the spine."""
    rows = ["device_a,port_a,device_b,port_b"]
    for leaf in range(2):
        for index in range(2):
            rows += [f"gpu{index},mlx5_{leaf},leaf{leaf},Ethernet{index}",
                     f"leaf{leaf},Ethernet{2 + index},spine0,Ethernet{2 * leaf + index}"]
    return {"leaf0": switch(), "leaf1": switch(), "spine0": switch(), "plan.csv": "\n".join(rows) + "\n"}


def doctor(changes=None, **everywhere):
    usual = {"trust": "dscp", "pfc": "3", "nccl_dscp": "26", "nccl_priority": "3", "congestion_control": "dcqcn",
             "roce_tx_window_en": "0", "adaptive_routing_forced_en": "0"} | everywhere
    return {"schema": "fabricgate.result/1", "nics": [
        {"node": f"gpu{node}", "device": f"mlx5_{nic}", "interface": f"eth{nic}", "address": f"10.0.{nic}.{node + 2}",
         "settings": usual | (changes or {}).get((node, nic), {})} for node in range(2) for nic in range(2)]}


def command_lines(**bodies):
    return {f"{name}.conf": f"hostname {name}\n{INTERFACES}{body}" for name, body in bodies.items()}


def real(name):
    (path,) = SONIC.glob(f"*{name}*.json")
    return json.loads(path.read_text())


@pytest.fixture
def audit(fabricgate, tmp_path):
    def run(files, *arguments):
        for name, content in files.items():
            is_text = isinstance(content, str)
            (tmp_path / (name if is_text else f"{name}.json")).write_text(content if is_text else json.dumps(content))
        return fabricgate("audit", tmp_path, *arguments)
    return run


def blamed(outcome, families=("qos.", "ar.", "path.", "nic."), severity="error"):
    """Each finding's id, with its places."""
    return [(finding["id"], [(place["node"], place.get("device")) for place in finding["places"]])
            for finding in outcome.json["findings"]
            if finding["severity"] == severity and finding["id"].startswith(families)]


def on(node, *ports):
    return [(node, port) for port in ports or [None]]


@needs_corpus
@pytest.mark.parametrize("names", [[name] for name in REAL] + [REAL])
def test_real_tables_have_no_error(audit, names):
    outcome = audit({name: real(name) for name in names})
    assert (outcome.code, outcome.ids("error")) == (0, [])
    assert {"PFC", "ECN", "DSCP to class"} <= set(outcome.json["audit"]["checked"])
    gaps = outcome.finding("audit.not-checked")["message"]
    assert "lossless buffers" in gaps and "Ethernet" not in gaps
    service = [("qos.service-port", on(REAL[0], "Ethernet512", "Ethernet513"))] if REAL[0] in names else []
    assert blamed(outcome, severity="warning") == service


@needs_corpus
@pytest.mark.parametrize("others", [[], REAL])
def test_findings_on_sonics_sample_file_are_correct(audit, others):
    sample = real("sample_config_db")
    found = blamed(audit({name: real(name) for name in others} | {"sample": sample}))
    assert {node for _, places in found for node, _ in places} == {"asw.dc"}
    without_pfc = {port for name, places in found if name == "qos.pfc" for _, port in places}
    assert "Ethernet112" in without_pfc and not without_pfc & set(sample["PORT_QOS_MAP"])


@needs_corpus
@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("change, expected", [
    (lambda db: db["PORT_QOS_MAP"]["Ethernet16"].update(pfc_enable="3"), "qos.pfc"),
    (lambda db: db["PORT_QOS_MAP"]["Ethernet16"].update(pfc_enable=""), "qos.pfc"),
    (lambda db: db["PORT_QOS_MAP"]["Ethernet16"].pop("pfc_enable"), "qos.pfc"),
    (lambda db: db["PORT_QOS_MAP"].pop("Ethernet16"), "qos.pfc"),
    (lambda db: db["QUEUE"]["Ethernet16|4"].pop("wred_profile"), "qos.ecn"),
    (lambda db: db["QUEUE"]["Ethernet16|3"].update(wred_profile="GONE"), "qos.dangling"),
])
def test_one_changed_port_of_a_real_switch_is_named_alone(audit, name, change, expected):
    files = {each: real(each) for each in REAL}
    change(files[name])
    assert blamed(audit(files)) == [(expected, on(name, "Ethernet16"))]


@needs_corpus
def test_a_bad_profile_is_one_finding_with_its_ports(audit):
    tables = real("dell9332")
    tables["WRED_PROFILE"]["AZURE_LOSSLESS"]["green_min_threshold"] = "4000000"
    outcome = audit({"dell": tables})
    finding = outcome.finding("qos.ecn-thresholds")
    assert outcome.ids("error") == ["qos.ecn-thresholds"]
    assert (finding["node"], len(finding["places"])) == ("dell", 32) and "AZURE_LOSSLESS" in finding["message"]


FAULTS = [
    (lambda db, port: db["PORT_QOS_MAP"][port].update(pfc_enable="4"), "qos.pfc", "no PFC"),
    (lambda db, port: db["PORT_QOS_MAP"].pop(port), "qos.pfc", "no PFC"),
    (lambda db, port: db["PORT_QOS_MAP"][port].update(dscp_to_tc_map="OTHER"), "qos.dscp-map", "class 0"),
    (lambda db, port: db["PORT_QOS_MAP"][port].update(tc_to_queue_map="OTHER"), "qos.queue-map", "queue 1"),
    (lambda db, port: db["BUFFER_PG"][f"{port}|3"].update(profile="lossy"), "qos.buffer", "no lossless buffer"),
    (lambda db, port: db["BUFFER_PG"].pop(f"{port}|3"), "qos.buffer", "no lossless buffer"),
    (lambda db, port: db["QUEUE"][f"{port}|3"].update(wred_profile="DROP"), "qos.ecn", None),
    (lambda db, port: db["QUEUE"][f"{port}|3"].update(wred_profile="DEEP"), "qos.ecn", None),
    (lambda db, port: db["PFC_WD"].pop(port), "qos.watchdog", None),
]


@pytest.mark.parametrize("node, port", [("leaf1", "Ethernet0"), ("leaf0", "Ethernet3"), ("spine0", "Ethernet2")])
@pytest.mark.parametrize("change, expected, loss", FAULTS)
def test_a_fault_is_named_at_its_port_and_ends_the_lossless_path(audit, node, port, change, expected, loss):
    files = fabric() | {"doctor": doctor()}
    change(files[node], port)
    outcome = audit(files)
    assert blamed(outcome) == [(expected, on(node, port))]
    assert [loss in text for text in outcome.finding(expected)["consequences"]] == ([True] if loss else [])


def test_a_healthy_fabric_is_followed_to_the_spine(audit):
    outcome = audit(fabric() | {"doctor": doctor()}, "--profile", "dcqcn")
    assert blamed(outcome) + blamed(outcome, severity="warning") == []
    assert "NCCL's path" in outcome.json["audit"]["checked"]
    assert "NCCL's path" not in outcome.finding("audit.not-checked")["message"]


def test_only_the_first_lossy_hop_is_named(audit):
    outcome = audit(fabric() | {"doctor": doctor({(1, 1): {"trust": "pcp"}}, nccl_dscp="10")})
    assert sorted(blamed(outcome)) == [("path.lossy", on("gpu1", "mlx5_1")),
                                       ("path.lossy", on("leaf0", "Ethernet0", "Ethernet1") + on("leaf1", "Ethernet0"))]


def test_a_nic_is_found_by_its_vlan_and_an_absent_table_is_reported(audit):
    gateway = "interface vlan 100\n ip address 10.0.{}.1/24\n"
    files = command_lines(a=PFC + ECN + gateway.format(0), b=ECN + gateway.format(1))
    outcome = audit(files | {"doctor": doctor()})
    ports = on("b", *(f"Ethernet{number}" for number in range(1, 9)))
    assert blamed(outcome) == [("qos.pfc", ports)]
    assert "stops being lossless" in outcome.finding("qos.pfc")["consequences"][0]
    gaps = outcome.finding("audit.not-checked")["message"]
    assert "NCCL's path through the DSCP map (the files do not show" in gaps


def test_thresholds_may_differ_between_speeds_and_switches(audit):
    files = fabric()
    files["spine0"]["WRED_PROFILE"]["W"] = wred(most=50000)
    files["leaf0"]["PORT"]["Ethernet0"]["speed"] = "200000"
    files["leaf0"]["QUEUE"]["Ethernet0|3"]["wred_profile"] = "DEEP"
    assert blamed(audit(files)) == []


def test_a_switch_that_differs_is_named_and_a_tie_blames_neither(audit):
    wider = PFC + " priority-flow-control priority 4\n" + ECN
    tie = audit(command_lines(a=PFC + ECN, b=wider))
    assert blamed(tie) == [("qos.pfc", on("a") + on("b"))] and tie.finding("qos.pfc").get("node") is None
    outcome = audit(command_lines(c=PFC + ECN))
    assert [name for name, _ in blamed(outcome)] == ["qos.pfc"] and outcome.finding("qos.pfc")["node"] == "b"


def test_an_extract_without_qos_tables_is_not_a_fault(audit):
    files = fabric()
    files["leaf0"] = {"PORT": files["leaf0"]["PORT"]}
    outcome = audit(files | {"doctor": doctor()}, "--profile", "dcqcn")
    assert blamed(outcome) == [] and outcome.code == 3
    assert "PFC (no PFC settings)" in outcome.finding("audit.not-checked")["message"]


AR = "ar enable\n"


@pytest.mark.parametrize("bodies, arguments, expected", [
    ({"a": AR, "b": AR, "c": ""}, [], [("ar.mixed", on("c"))]),
    ({"a": AR, "b": ""}, [], [("ar.mixed", on("b") + on("a"))]),
    ({"a": AR, "b": ""}, ["--profile", "adaptive-routing"], [("ar.mixed", on("b"))]),
    ({"a": PFC + ECN, "b": PFC + ECN, "c": AR + PFC + ECN}, [], [("ar.mixed", on("c"))]),
    ({"a": AR, "b": AR + "interface ethernet 2\n priority-flow-control priority 3\n"}, [],
     [("ar.hand-qos", on("b", "Ethernet2"))]),
    ({"a": PFC + ECN}, ["--profile", "single-switch"], []),
])
def test_adaptive_routing_is_on_all_switches_or_none(audit, bodies, arguments, expected):
    found = blamed(audit(command_lines(**bodies), *arguments))
    assert found == [(name, sorted(places)) for name, places in expected]


def test_saved_adaptive_routing_needs_its_show_output(audit):
    shown = {f"{name}.show.txt": f"{name}# show ar config\nAdaptive routing: {state}\n"
             for name, state in [("a", "enabled"), ("b", "disabled")]}
    outcome = audit(command_lines(a=AR, b=AR, c=AR) | shown)
    assert blamed(outcome) == [("ar.not-active", on("b"))]
    assert blamed(outcome, severity="warning") == [("ar.unconfirmed", on("c"))]
    assert "`show ar config` and `show doroce status`" in outcome.finding("ar.unconfirmed")["remedy"]


@pytest.mark.parametrize("change", [{"adaptive_routing_forced_en": "0"}, {"roce_tx_window_en": "0"},
                                    {"congestion_control": "dcqcn"}])
@pytest.mark.parametrize("arguments", [[], ["--profile", "adaptive-routing"]])
def test_a_nic_that_disagrees_is_named(audit, change, arguments):
    nics = doctor({(1, 0): change}, roce_tx_window_en="1", adaptive_routing_forced_en="1", congestion_control="rtt-cc")
    finding = "nic.congestion-control" if "congestion_control" in change else "ar.nic"
    assert blamed(audit(command_lines(a=AR) | {"doctor": nics}, *arguments)) == [(finding, on("gpu1", "mlx5_0"))]
