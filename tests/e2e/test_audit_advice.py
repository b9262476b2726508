"""`audit` never advises an AS number or an address that something else in the fabric has."""
import random
import re
from ipaddress import IPv4Interface

import pytest

from fabric_faults import change, renumber
from fabric_generator import ADAPTIVE, LEAF, three_tier
from test_audit import assert_only


def cables_to(fabric, switch):
    """The ends of the switch's links that are on other switches."""
    ends = [cable.upper for cable in fabric.uplinks(switch)] + [cable.lower for cable in fabric.downlinks(switch)]
    return [end for end in ends if end[0] in fabric.switches]


def expect(fabric, switch, asn):
    """Changes what the neighbours expect of the switch, but not the switch."""
    return set().union(*(change(fabric, end, neighbor_as=asn) for end in cables_to(fabric, switch)))


def mix_up_as_numbers(fabric, chance):
    # Few switches and numbers, so that the mistakes meet.
    switches = [fabric.switches[name] for name in ("leaf1", "leaf2", "leaf9", "spine1", "spine2", "spine5", "super1")]
    numbers = [switch.asn for switch in switches] + [64999]
    for _ in range(chance.randint(1, 4)):
        mistake = chance.choice([expect, expect, renumber, lambda fabric, switch, asn: setattr(switch, "asn", asn)])
        mistake(fabric, chance.choice(switches), chance.choice(numbers))


@pytest.mark.parametrize("seed", range(40))
def test_an_advised_as_is_free_or_shared_by_design(fabricgate, tmp_path, seed):
    fabric = three_tier(ADAPTIVE, pods=2)
    mix_up_as_numbers(fabric, random.Random(seed))
    claims = [(switch, switch.asn) for switch in fabric.switches.values()]
    advised = [(fabric.switches[place["node"]], int(match[1]))
               for finding in fabricgate("audit", fabric.write(tmp_path)).json["findings"]
               if (match := re.match(r"Set its AS to (\d+)", finding["remedy"])) for place in finding["places"]]
    for switch, asn in advised:
        rivals = [other.name for other, its_asn in claims + advised
                  if its_asn == asn and other is not switch and (switch.tier == LEAF or other.tier != switch.tier)]
        assert not rivals, f"{switch.name} is advised {asn}"


def test_a_free_as_is_still_advised(fabricgate, tmp_path):
    fabric = three_tier(ADAPTIVE, pods=2)
    fabric.switches["leaf2"].asn = fabric.switches["leaf1"].asn
    assert fabricgate("audit", fabric.write(tmp_path)).finding("bgp.leaf-as")["remedy"] == "Set its AS to 64101."


@pytest.mark.parametrize("name, other", [("leaf2", "leaf1"), ("leaf2", "spine1"), ("spine1", "spine5")])
def test_neighbours_that_expect_another_switchs_as_are_blamed(fabricgate, tmp_path, name, other):
    fabric = three_tier(ADAPTIVE, pods=2)
    places = expect(fabric, fabric.switches[name], fabric.switches[other].asn)
    run = fabricgate("audit", fabric.write(tmp_path))
    assert_only(run, "bgp.neighbor", places)
    assert str(fabric.switches[name].asn) in run.finding("bgp.neighbor")["remedy"]


def partner(address):
    address = IPv4Interface(address)
    return str(type(address.ip)(int(address.ip) ^ 1))


def misplace_an_address(fabric, chance):
    """Takes a port's address from it, and may give that address to something else."""
    cables = [cable for cable in fabric.plan if cable.lower[0] in ("leaf1", "leaf2", "spine1")]
    end, other = chance.sample([end for cable in cables for end in (cable.lower, cable.upper)], 2)
    address = fabric.port(end).address
    if address is None:
        return
    change(fabric, end, address=chance.choice([None, f"10.99.{chance.randrange(256)}.1/31"]), neighbor=None)
    taker = chance.choice(["nothing", "port", "loopback", "gateway"])
    if taker == "port":
        change(fabric, other, address=address)
    elif taker == "loopback":
        fabric.switches[other[0]].router_id = address.split("/")[0]
    elif taker == "gateway":
        fabric.switches[other[0]].gateways[900] = address


@pytest.mark.parametrize("seed", range(30))
def test_an_advised_address_is_free(fabricgate, tmp_path, seed):
    chance, fabric = random.Random(seed), three_tier(ADAPTIVE, pods=2)
    for _ in range(chance.randint(1, 3)):
        misplace_an_address(fabric, chance)
    used = {address.split("/")[0] for switch in fabric.switches.values()
            for address in [switch.router_id, *switch.gateways.values(), *(p.address for p in switch.ports.values())]
            if address}
    far_end = {one: other for cable in fabric.plan
               for one, other in ((cable.lower, cable.upper), (cable.upper, cable.lower))}
    cabled = chance.random() < 0.7
    run = fabricgate("audit", fabric.write(tmp_path, plan=cabled, lldp=cabled))
    for finding in run.json["findings"]:
        if finding["remedy"].startswith("Give that address"):
            assert re.search(r"has (\S+)/31", finding["message"])[1] not in used
        elif finding["remedy"].startswith("Give it the other address"):
            for place in finding["places"]:
                assert partner(fabric.port(far_end[place["node"], place["device"]]).address) not in used
