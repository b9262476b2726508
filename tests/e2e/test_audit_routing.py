"""`audit` on links, addresses and BGP: who is blamed when the evidence is partial, tied or shared."""
import pytest

OURS = ("link.", "ip.", "vlan.", "bgp.")
HEADER = "device_a,port_a,device_b,port_b,speed,optics,length_m,address"


def fabric(leaves=3, spines=2, unnumbered=False):
    """Files by name. Port S of leaf L is cabled to port L of spine S, in 10.L.S.0/31. Ports 11 and 12 have servers."""
    def switch(name, number, asn, peers):
        ports, neighbors = "", ""
        for port, own, far, far_as in peers:
            ports += f"interface ethernet {port}\n mtu 9216\n speed 400000\n no switchport\n"
            ports += "" if unnumbered else f" ip address {own}/31\n"
            neighbors += f" neighbor {f'Ethernet{port} interface' if unnumbered else far} remote-as {far_as}\n"
        return f"hostname {name}\n{ports}router bgp {asn}\n bgp router-id 1.1.1.{number}\n{neighbors}"
    leaves, spines = range(1, leaves + 1), range(1, spines + 1)
    files = {f"spine{s}.conf": switch(f"spine{s}", 100 + s, 65100,
                                      [(n, f"10.{n}.{s}.0", f"10.{n}.{s}.1", 64100 + n) for n in leaves])
             for s in spines}
    rows = [HEADER]
    for n in leaves:
        files[f"leaf{n}.conf"] = (
            switch(f"leaf{n}", n, 64100 + n, [(s, f"10.{n}.{s}.1", f"10.{n}.{s}.0", 65100) for s in spines]) +
            f"interface vlan 100\n ip address 192.168.{n}.1/26\n" +
            "".join(f"interface ethernet {port}\n mtu 9100\n switchport access vlan 100\n" for port in (11, 12)))
        rows += [f"leaf{n},Ethernet{s},spine{s},Ethernet{n},,,," for s in spines]
        rows += [f"gpu{port},nic{n},leaf{n},Ethernet{port},,,,192.168.{n}.{port}" for port in (11, 12)]
    return files | {"plan.csv": "\n".join(rows) + "\n"}


@pytest.fixture
def blamed(fabricgate, tmp_path):
    def run(files, *changes, without=(), flags=()):
        files = dict(files)
        for name, old, new in changes:
            assert old in files[name]
            files[name] = files[name].replace(old, new, 1)
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        outcome = fabricgate("audit", *(tmp_path / name for name in files if name not in without), *flags)
        return sorted(" ".join(filter(None, [one["id"], place["node"], place["device"]])) +
                      "?" * (one["severity"] == "warning")
                      for one in outcome.json["findings"] if one["id"].startswith(OURS) for place in one["places"])
    return run


@pytest.mark.parametrize("unnumbered", [False, True])
@pytest.mark.parametrize("without", [(), ["plan.csv"], ["spine2.conf"], ["plan.csv", "spine2.conf", "leaf3.conf"]])
def test_a_healthy_fabric_or_a_part_of_it_is_not_blamed(blamed, without, unnumbered):
    assert blamed(fabric(unnumbered=unnumbered), without=without) == []


@pytest.mark.parametrize("without", [(), ["plan.csv"]])
@pytest.mark.parametrize("change, expected", [
    (("leaf1.conf", "mtu 9216", "mtu 1500"), ["link.mtu leaf1 Ethernet1"]),
    (("spine2.conf", "mtu 9216", "mtu 9412"), ["link.mtu spine2 Ethernet1"]),
    (("leaf1.conf", "speed 400000", "speed 100000"), ["link.speed leaf1 Ethernet1"]),
    (("leaf1.conf", " no switchport", " shutdown\n no switchport"), ["link.down leaf1 Ethernet1"]),
    (("leaf1.conf", "10.1.1.1/31", "10.9.9.1/31"), ["ip.link leaf1 Ethernet1"]),
    (("leaf1.conf", "10.1.1.1/31", "10.1.1.1/30"), ["ip.link leaf1 Ethernet1"]),
    (("leaf1.conf", "10.1.1.1/31", "10.2.1.1/31"), ["ip.duplicate leaf1 Ethernet1"]),
    (("leaf1.conf", "10.1.1.1/31", "10.1.1.0/31"), ["ip.duplicate leaf1 Ethernet1"]),
    (("spine2.conf", "router bgp 65100", "router bgp 65101"), ["bgp.spine-as spine2"]),
    (("leaf2.conf", "router bgp 64102", "router bgp 64101"), ["bgp.leaf-as leaf2"]),
    (("leaf1.conf", "remote-as 65100", "remote-as 65101"), ["bgp.neighbor leaf1 Ethernet1"]),
    (("spine1.conf", "remote-as 64101", "remote-as 64102"), ["bgp.neighbor spine1 Ethernet1"]),
    (("leaf1.conf", "neighbor 10.1.1.0", "neighbor 10.1.9.0"), ["bgp.neighbor leaf1 Ethernet1"]),
    (("leaf2.conf", "router-id 1.1.1.2", "router-id 1.1.1.1"), ["bgp.router-id leaf1", "bgp.router-id leaf2"]),
    (("leaf1.conf", "192.168.1.1/26", "192.168.1.1/30"), ["vlan.gateway leaf1 Vlan100"])])
def test_one_fault_with_or_without_a_plan(blamed, change, expected, without):
    assert blamed(fabric(), change, without=without) == expected


@pytest.mark.parametrize("change, expected", [
    (("leaf1.conf", " ip address 10.1.1.1/31\n", ""), "ip.link leaf1 Ethernet1"),
    (("leaf1.conf", "mtu 9100", "mtu 1500"), "link.mtu leaf1 Ethernet11"),
    (("leaf1.conf", "192.168.1.1/26", "192.168.2.1/26"), "vlan.gateway leaf1 Vlan100"),
    (("leaf1.conf", " switchport access vlan 100\n", ""), "vlan.gateway leaf1 Ethernet11"),
    (("leaf1.conf", "access vlan 100", "access vlan 200"), "vlan.gateway leaf1 Ethernet11"),
    (("plan.csv", "192.168.1.11", "192.168.1.99"), "vlan.gateway leaf1 Ethernet11")])
def test_what_only_a_plan_shows(blamed, change, expected):
    assert blamed(fabric(), change) == [expected]


def test_with_no_hosts_a_shared_subnet_names_both_leaves(blamed):
    assert blamed(fabric(), ("leaf1.conf", "192.168.1.1/26", "192.168.2.1/26"), without=["plan.csv"]) == [
        "vlan.gateway leaf1 Vlan100", "vlan.gateway leaf2 Vlan100"]


def test_a_tie_names_both_ends_until_a_profile_breaks_it(blamed, tmp_path):
    change = ("leaf1.conf", "mtu 9216", "mtu 1500")
    assert blamed(fabric(1, 1), change) == ["link.mtu leaf1 Ethernet1", "link.mtu spine1 Ethernet1"]
    (tmp_path / "profile.yaml").write_text("version: 1\nfabric: roce\nmtu: 9100\n")
    assert blamed(fabric(1, 1), change, flags=["--profile", tmp_path / "profile.yaml"]) == ["link.mtu leaf1 Ethernet1"]


def test_with_no_link_an_odd_mtu_is_a_warning(blamed):
    files = {"leaf1.conf": fabric(1, 3)["leaf1.conf"]}
    assert blamed(files, ("leaf1.conf", "mtu 9216", "mtu 1500")) == ["link.mtu leaf1 Ethernet1?"]


def test_a_spine_whose_neighbours_follow_its_odd_as(blamed):
    changes = [(f"leaf{n}.conf", "remote-as 65100", "remote-as 65101") for n in (1, 2, 3)]
    assert blamed(fabric(3, 3), ("spine1.conf", "bgp 65100", "bgp 65101"), *changes) == ["bgp.spine-as spine1"]


@pytest.mark.parametrize("new", [" neighbor Ethernet1 interface remote-as 65101\n", ""])
def test_neighbours_by_interface(blamed, new):
    change = ("leaf1.conf", " neighbor Ethernet1 interface remote-as 65100\n", new)
    assert blamed(fabric(unnumbered=True), change) == ["bgp.neighbor leaf1 Ethernet1"]
