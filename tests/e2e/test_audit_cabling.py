"""Cabling, from plans and LLDP output as people save them. The devices' names do not reveal their tiers."""
import pytest

HEADER = "device_a,port_a,device_b,port_b,speed,optics,length_m"


def fabric(pods=1, servers=4, rails=4, leaves=4, spines=2, tops=0):
    """A non-blocking fabric, as cables of the form [lower device, port, upper device, port].

    Names start with h for servers, a for leaves, b for spines and c for super-spines.
    """
    cables, used = [], {}

    def port(switch):
        used[switch] = used.get(switch, 0) + 1
        return [switch, f"Ethernet{used[switch]}"]
    for pod in range(pods):
        for server in range(servers):
            for rail in range(rails):
                cables.append([f"h{pod}{server}", f"eth{rail}", *port(f"a{pod}{rail * leaves // rails}")])
        for leaf in range(leaves):
            for uplink in range(servers * rails // leaves):
                cables.append(port(f"a{pod}{leaf}") + port(f"b{pod}{uplink % spines}"))
        for spine in range(spines if tops else 0):
            for uplink in range(servers * rails // spines):
                cables.append(port(f"b{pod}{spine}") + port(f"c{spine}{uplink % tops}"))
    return cables


def find(cables, device, port):
    return next(cable for cable in cables if cable[:2] == [device, port])


def swap(cables, one, other):
    one, other = find(cables, *one), find(cables, *other)
    one[2:], other[2:] = other[2:], one[2:]
    return cables


def plan(cables):
    return "\n".join([HEADER] + [",".join(cable + ["400G", "DR4", "30"][len(cable) - 4:]) for cable in cables]) + "\n"


def table(rows):
    lines = [f"{port:13}{device:16}{far:19}{'BR':14}{text}" for port, device, far, text in rows]
    return "\n".join(["Capability codes: (R) Router, (B) Bridge, (O) Other",
                      "LocalPort    RemoteDevice    RemotePortID       Capability    RemotePortDescr",
                      "-----------  --------------  -----------------  ------------  -----------------",
                      *lines, "-" * 50, f"Total entries displayed:  {len(rows)}", ""])


def plain(rows):
    return "LLDP neighbors:\n" + "".join(
        f"Interface:    {port}, via: LLDP, RID: 1, Time: 0 day, 00:01:00\n  Chassis:\n    SysName:      {device}\n"
        f"  Port:\n    PortID:       {'mac' if ':' in far else 'local'} {far}\n    PortDescr:    {text}\n{'-' * 79}\n"
        for port, device, far, text in rows)


def keyvalue(rows):
    return "".join(f"lldp.{port}.via=LLDP\nlldp.{port}.chassis.name={device}\n"
                   f"lldp.{port}.port.{'mac' if ':' in far else 'local'}={far}\nlldp.{port}.port.descr={text}\n"
                   for port, device, far, text in rows)


def lldp(cables, style=table, only=None):
    """As on real devices, a server identifies its port by MAC address, and a switch by alias."""
    rows = {}
    for cable in cables:
        for device, port, far, far_port in (cable, cable[2:] + cable[:2]):
            name = "0c:42:a1:88:0a:1c" if far[0] == "h" else far_port.replace("Ethernet", "etp")
            if device[0] != "h" and (only is None or device in only):
                rows.setdefault(device, [("eth0", "oob", "Ethernet9", "")]).append((port, far + ".lan", name, far_port))
    return {f"{device}-lldp.txt": style(each) for device, each in rows.items()}


@pytest.fixture
def audit(fabricgate, tmp_path):
    def run(files, *arguments):
        for name, text in ({"plan.csv": files} if isinstance(files, str) else files).items():
            (tmp_path / name).write_text(text)
        return fabricgate("audit", tmp_path, *arguments)
    return run


def faults(outcome):
    return sorted((finding["id"], *(f"{place['node']} {place['device'] or ''}".strip() for place in finding["places"]))
                  for finding in outcome.json["findings"] if finding["severity"] == "error")


@pytest.mark.parametrize("shape", [{}, dict(servers=32, rails=8, spines=4), dict(pods=3, tops=2)])
@pytest.mark.parametrize("style", [None, table, plain, keyvalue])
def test_a_healthy_fabric_is_clean(audit, shape, style):
    cables = fabric(**shape)
    outcome = audit(lldp(cables, style) if style else plan(cables))
    assert (outcome.code, faults(outcome)) == (0, [])
    assert outcome.json["audit"]["counts"]["links"] == len(cables)
    assert {"rails", "uplinks against downlinks"} <= set(outcome.json["audit"]["checked"])


@pytest.mark.parametrize("head, row", [
    ("\ufeffsep=;\r\nHall 2;;\r\n\r\nSource Device;Source Port;Destination Device;Destination Port;Optics;Length (m)",
     "{0};{1};{2};{3};vr4;{4},5\r"),
    ("Z-End Port\tA-End\tZ-End\tA-End Port\tTransceiver\tLength", "{3}\t{0}\t{2}\t{1}\t400GBASE-VR4\t0.0{4} km"),
    ("SWITCH,PORT,SERVER,NIC,Notes,Optic,Distance", '"{2}",{3},{0},{1},"a, ""b""\nc",QSFP112 VR4,{4}m'),
])
def test_a_spreadsheet_reads_like_a_clean_plan(audit, head, row):
    rows = [row.format(*cable, 51 if index == 0 else 49) for index, cable in enumerate(fabric())]
    assert faults(audit("\n".join([head, *rows, ""]))) == [("cabling.reach", "a00 Ethernet1")]


@pytest.mark.parametrize("name, text, line", [
    ("plan.csv", HEADER + "\nh1,eth0,a1,Ethernet1,,,\nh1,hunter2\n", 3),
    ("plan.csv", HEADER + '\nh1,"hunter2,a1,Ethernet1,,,\n', 2),
    ("a1-lldp.txt", table([("Ethernet1", "h1", "eth0", "hunter2")]).replace(":  1", ":  2"), 6),
    ("a1-lldp.txt", table([("Ethernet1", "h1", "eth0", "hunter2")]).split("Total")[0], 5),
])
def test_damage_is_refused_with_its_line(audit, name, text, line):
    outcome = audit({name: text})
    assert outcome.code == 4 and f"line {line}:" in outcome.stdout and "hunter2" not in outcome.stdout


@pytest.mark.parametrize("planned", [True, False])
def test_swapped_cables_are_named_with_their_places(audit, planned):
    files = lldp(swap(fabric(), ("h01", "eth0"), ("h02", "eth3"))) | ({"plan.csv": plan(fabric())} if planned else {})
    outcome = audit(files)
    kind = "cabling.swapped" if planned else "cabling.rail"
    assert faults(outcome) == [(kind, "a00 Ethernet2"), (kind, "a03 Ethernet3")]
    assert "eth0 is plugged into a03 Ethernet3, but belongs in a00 Ethernet2" in outcome.stdout


def test_a_server_on_a_spine_moves_no_tier(audit):
    cables = fabric(pods=2, tops=2)
    find(cables, "h01", "eth2")[2:] = ["b00", "Ethernet99"]
    outcome = audit(plan(cables))
    assert faults(outcome) == [("cabling.rail", "b00 Ethernet99")]
    entries = {entry["name"]: entry for entry in outcome.json["audit"]["topology"]}
    assert entries["a00+a01+a02+a03"]["nodes"] == ["h00", "h01", "h02", "h03"]
    assert entries["a00+a01+a02+a03"]["rails"] == ["a00", "a01", "a02", "a03"]
    assert entries["c00"]["switches"] == ["b00", "b10"]


@pytest.mark.parametrize("gone, fault", [
    (lambda cable: cable[0] == "a01" and cable[2] == "b01", ("cabling.mesh", "a01")),
    (lambda cable: cable[0] == "b10" and cable[2] == "c01", ("cabling.mesh", "b10")),
    (lambda cable: cable[:2] == ["a01", "Ethernet5"], ("cabling.oversubscribed", "a01")),
    (lambda cable: cable[:2] == ["h01", "eth1"], ("cabling.missing", "a01")),
])
def test_absent_cables_blame_one_switch(audit, gone, fault):
    assert faults(audit(lldp([cable for cable in fabric(pods=3, tops=2) if not gone(cable)]))) == [fault]


@pytest.mark.parametrize("planned", [True, False])
def test_lldp_from_some_switches_blames_nothing(audit, planned):
    outcome = audit(lldp(fabric(), only={"a00", "a02", "b01"}) | ({"plan.csv": plan(fabric())} if planned else {}))
    assert faults(outcome) == [] and "audit.not-checked" in outcome.ids()


@pytest.mark.parametrize("speed, expected", [("200G", []), ("400G", [("cabling.oversubscribed", "a0", "a1")])])
def test_breakouts_count_by_bandwidth(audit, speed, expected):
    cables = [[f"h{server}", f"eth{rail}", f"a{rail}", f"Ethernet1/{server}", speed]
              for server in (1, 2) for rail in (0, 1)]
    cables += [[f"a{rail}", "Ethernet2", "b0", f"Ethernet{rail}"] for rail in (0, 1)]
    assert faults(audit(plan(cables), "--profile", "dcqcn")) == expected


def test_a_port_used_twice_is_the_only_fault(audit):
    cables = fabric()
    find(cables, "h01", "eth0")[3] = "Ethernet1"
    assert faults(audit(plan(cables))) == [("cabling.port-reused", "a00 Ethernet1")]


def test_exchanged_uplinks_show_in_lldp_alone(audit):
    cables = swap(fabric(servers=8), ("a00", "Ethernet9"), ("a01", "Ethernet10"))
    assert faults(audit(lldp(cables))) == [("cabling.mesh", "a00"), ("cabling.mesh", "a01")]
