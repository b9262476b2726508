"""Each function puts one fault into a generated fabric, and returns the places that are to blame: (switch, port)."""
from dataclasses import replace

from fabric_generator import ADAPTIVE, CONFIG_DB, LEAF, SPINE, Wred

FAULTS = []


def fault(finding, styles=(ADAPTIVE, CONFIG_DB), needs_profile=False, **files):
    """`files` goes to Fabric.write(), to leave out files that would report the fault under another id."""
    def register(function):
        function.finding, function.styles, function.files = finding, styles, files
        function.needs_profile = needs_profile
        FAULTS.append(function)
        return function
    return register


def a_leaf(fabric):
    return fabric.tier(LEAF)[1]


def a_spine(fabric):
    return fabric.tier(SPINE)[2]


def a_downlink(fabric):
    return fabric.downlinks(a_leaf(fabric))[2]


def a_top_link(fabric):
    """From a leaf to a spine, or in three tiers from a spine to a super-spine."""
    return (fabric.uplinks(a_spine(fabric)) or fabric.uplinks(a_leaf(fabric)))[1]


def change(fabric, end, **settings):
    fabric.switches[end[0]].ports[end[1]] = replace(fabric.port(end), **settings)
    return {end}


def port_fault(name, finding, styles, prepare=lambda switch: None, **settings):
    """The same fault twice: on a leaf's port to a server, and on a port of the top tier."""
    for where, cable in (("leaf", a_downlink), ("top", a_top_link)):
        def inject(fabric, cable=cable):
            end = cable(fabric).upper
            prepare(fabric.switches[end[0]])
            return change(fabric, end, **settings)
        inject.__name__ = f"{name}_at_{where}"
        fault(finding, styles)(inject)


def odd_wred(**settings):
    return lambda switch: switch.wred.update(odd=Wred(**settings))


TABLES, BOTH = (CONFIG_DB,), (ADAPTIVE, CONFIG_DB)
port_fault("dscp_to_lossy_class", "qos.dscp-map", TABLES,
           lambda switch: switch.dscp_maps.update(odd=switch.dscp_maps["ROCE"] | {26: 0}), dscp_map="odd")
port_fault("class_to_lossy_queue", "qos.queue-map", TABLES,
           lambda switch: switch.queue_maps.update(odd=switch.queue_maps["ROCE"] | {3: 0}), queue_map="odd")
port_fault("map_not_there", "qos.dangling", TABLES, dscp_map="absent")
port_fault("no_pfc", "qos.pfc", TABLES, pfc=())
port_fault("pfc_on_other_priority", "qos.pfc", TABLES, pfc=(4,))
port_fault("no_ecn", "qos.ecn", TABLES, wred=None)
port_fault("drops_and_does_not_mark", "qos.ecn", TABLES, odd_wred(ecn=False), wred="odd")
port_fault("ecn_unlike_peers", "qos.ecn", TABLES, odd_wred(min_bytes=300000), wred="odd")
port_fault("minimum_above_maximum", "qos.ecn-thresholds", TABLES, odd_wred(min_bytes=2000000), wred="odd")
port_fault("no_buffer", "qos.buffer", TABLES, buffer=None)
port_fault("lossy_buffer", "qos.buffer", TABLES, buffer="lossy")
port_fault("no_watchdog", "qos.watchdog", TABLES, watchdog=False)
port_fault("small_mtu", "link.mtu", BOTH, mtu=1500)
port_fault("slow_port", "link.speed", BOTH, gbps=100)
port_fault("shut_down", "link.down", BOTH, up=False)
port_fault("pfc_beside_adaptive_routing", "ar.hand-qos", (ADAPTIVE,), pfc=(3,))


@fault("ar.mixed", (ADAPTIVE,))
def one_switch_without_adaptive_routing(fabric):
    switch = a_spine(fabric)
    switch.ar_saved = switch.ar_running = False
    return {(switch.name, None)}


@fault("ar.not-active", (ADAPTIVE,))
def not_rebooted(fabric):
    a_leaf(fabric).ar_running = False
    return {(a_leaf(fabric).name, None)}


def nic_of(fabric, cable):
    return next(nic for nic in fabric.nics if (nic["node"], nic["interface"]) == cable.lower)


def change_nic(fabric, **settings):
    nic = nic_of(fabric, a_downlink(fabric))
    nic["settings"].update(settings)
    return {(nic["node"], nic["device"])}


@fault("ar.nic", (ADAPTIVE,))
def nic_without_adaptive_routing(fabric):
    return change_nic(fabric, adaptive_routing_forced_en="0")


@fault("path.lossy")
def nic_sends_on_a_lossy_priority(fabric):
    return change_nic(fabric, nccl_dscp="0", nccl_priority="0")


@fault("path.lossy")
def nic_without_pfc(fabric):
    return change_nic(fabric, pfc="none")


@fault("path.lossy", TABLES)
def nic_and_leaf_disagree_on_the_dscp(fabric):
    change_nic(fabric, nccl_dscp="24")
    return {a_downlink(fabric).upper}


@fault("ip.link")
def address_in_another_subnet(fabric):
    return change(fabric, a_top_link(fabric).lower, address="10.99.0.1/31")


@fault("ip.link")
def wrong_prefix_length(fabric):
    end = a_top_link(fabric).lower
    return change(fabric, end, address=fabric.port(end).address.replace("/31", "/24"))


@fault("bgp.neighbor")
def neighbor_with_wrong_as(fabric):
    return change(fabric, a_top_link(fabric).lower, neighbor_as=64999)


@fault("bgp.neighbor")
def neighbor_not_named(fabric):
    return change(fabric, a_top_link(fabric).upper, neighbor=None)


def renumber(fabric, switch, asn):
    """Changes the switch's AS and its neighbours' remote-as, so that every session still comes up."""
    switch.asn = asn
    for end in [c.upper for c in fabric.uplinks(switch)] + [c.lower for c in fabric.downlinks(switch)]:
        if end[0] in fabric.switches:
            change(fabric, end, neighbor_as=asn)


@fault("bgp.spine-as")
def spine_with_a_mistyped_as(fabric):
    a_spine(fabric).asn = 65333
    return {(a_spine(fabric).name, None)}


@fault("bgp.spine-as")
def spine_with_an_as_of_its_own(fabric):
    renumber(fabric, a_spine(fabric), 65333)
    return {(a_spine(fabric).name, None)}


@fault("bgp.leaf-as")
def two_leaves_share_an_as(fabric):
    one, other = fabric.tier(LEAF)[:2]
    renumber(fabric, other, one.asn)
    return {(one.name, None), (other.name, None)}


@fault("bgp.router-id")
def two_switches_share_a_router_id(fabric):
    a_leaf(fabric).router_id = a_spine(fabric).router_id
    return {(a_leaf(fabric).name, None), (a_spine(fabric).name, None)}


@fault("vlan.gateway")
def host_outside_its_gateways_subnet(fabric):
    cable = a_downlink(fabric)
    cable.address = nic_of(fabric, cable)["address"] = "192.168.77.5"
    return {cable.upper}


@fault("vlan.gateway")
def gateway_in_another_subnet(fabric):
    vlan = fabric.port(a_downlink(fabric).upper).vlan
    a_leaf(fabric).gateways[vlan] = "192.168.77.1/26"
    return {(a_leaf(fabric).name, f"Vlan{vlan}")}


@fault("vlan.gateway")
def port_in_a_vlan_without_gateway(fabric):
    return change(fabric, a_downlink(fabric).upper, vlan=999)


def swap(fabric, one, other):
    """Exchanges the upper ends of two cables, as LLDP sees them."""
    one, other = (fabric.wired[fabric.plan.index(cable)] for cable in (one, other))
    one.upper, other.upper = other.upper, one.upper
    return {one.upper, other.upper}


def first_and_last_nic(fabric):
    cables = [cable for cable in fabric.plan if cable.lower[0] == fabric.servers[2]]
    return cables[0], cables[-1]


@fault("cabling.swapped")
def server_cables_swapped(fabric):
    return swap(fabric, *first_and_last_nic(fabric))


@fault("cabling.swapped")
def uplinks_swapped(fabric):
    """Two cables change places on their leaf."""
    one, other = [cable for cable in fabric.wired if cable.lower[0] == a_leaf(fabric).name][:2]
    one.lower, other.lower = other.lower, one.lower
    return {one.lower, other.lower}


@fault("cabling.rail", needs_profile=True, plan=False, doctor=False)
def nics_on_each_others_rails(fabric):
    return swap(fabric, *first_and_last_nic(fabric))


@fault("cabling.missing")
def server_cable_not_plugged_in(fabric):
    fabric.wired.remove(a_downlink(fabric))
    return {a_downlink(fabric).upper}


@fault("cabling.missing")
def uplink_not_plugged_in(fabric):
    cable = a_top_link(fabric)
    fabric.wired.remove(cable)
    return {cable.lower, cable.upper}


def remove(fabric, cables):
    """Removes the cables from the plan, LLDP and the configurations alike."""
    for cable in cables:
        fabric.plan.remove(cable)
        fabric.wired.remove(cable)
        for device, port in (cable.lower, cable.upper):
            del fabric.switches[device].ports[port]


@fault("cabling.mesh")
def leaf_misses_a_spine(fabric):
    leaf, spine = a_leaf(fabric), a_spine(fabric)
    remove(fabric, [cable for cable in fabric.uplinks(leaf) if cable.upper[0] == spine.name])
    return {(leaf.name, None)}


@fault("cabling.oversubscribed", needs_profile=True)
def too_few_uplinks(fabric):
    switch = fabric.switches[a_top_link(fabric).lower[0]]
    remove(fabric, {cable.upper[0]: cable for cable in fabric.uplinks(switch)}.values())
    return {(switch.name, None)}


@fault("cabling.reach")
def vr4_too_long(fabric):
    a_downlink(fabric).metres = 51
    return {a_downlink(fabric).upper}


@fault("cabling.reach")
def uplink_too_long(fabric):
    cable = a_top_link(fabric)
    cable.metres = 501 if "DR4" in cable.optics else 2001
    return {cable.lower, cable.upper}
