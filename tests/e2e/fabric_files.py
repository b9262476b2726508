"""Writes a generated fabric as the files that an operator would save. Several hold a secret, as real ones do."""
import json
from collections import defaultdict

SECRET = "hunter2-Zq8"
ROLES = {1: "ToRRouter", 2: "LeafRouter", 3: "SpineRouter"}


def lines(*parts):
    return "".join(f"{line}\n" for part in parts for line in part)


def port_lists(names):
    """["Ethernet1", "Ethernet2", "Ethernet4", "Ethernet5/1"] is "1-2,4" and "5/1"."""
    numbers = [name.removeprefix("Ethernet") for name in names]
    runs = []
    for number in sorted(int(number) for number in numbers if "/" not in number):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    whole = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return [whole] * bool(whole) + [number for number in numbers if "/" in number]


def shared_lines(port):
    yield f" mtu {port.mtu}"
    yield f" speed {port.gbps * 1000}"
    yield " no shutdown" if port.up else " shutdown"
    if port.vlan:
        yield f" switchport access vlan {port.vlan}"
    for priority in port.pfc:
        yield f" priority-flow-control priority {priority}"
    if port.wred:
        yield f" service-policy queue-profile {port.wred} queue 3"


def command_lines(switch):
    text = [f"hostname {switch.name}", f"username admin password {SECRET} role admin", "!"]
    text += ["ar enable"] * switch.ar_saved
    for name, wred in switch.wred.items():
        text += [f"qos queue-profile {name}", f" green min-threshold {wred.min_bytes}",
                 f" green max-threshold {wred.max_bytes}", f" probability {wred.probability}"] + [" ecn"] * wred.ecn
    for vlan, gateway in switch.gateways.items():
        text += [f"interface vlan {vlan}", f" ip address {gateway}"]
    alike = defaultdict(list)
    for port in switch.ports.values():
        alike[tuple(shared_lines(port))].append(port.name)
    for settings, names in alike.items():
        for ports in port_lists(names):
            text += [f"interface ethernet {ports}", *settings, "!"]
    for port in switch.ports.values():
        if port.address:
            text += [f"interface ethernet {port_lists([port.name])[0]}", " no switchport",
                     f" ip address {port.address}"]
    files = {f"{switch.name}.conf": lines(text)}
    if switch.asn:
        files[f"{switch.name}.frr.conf"] = frr(switch)
    if switch.ar_running is not None:
        state = "enabled" if switch.ar_running else "disabled"
        files[f"{switch.name}.show.txt"] = lines([f"{switch.name}# show ar config", f"Adaptive routing : {state}"])
        if switch.ar_saved:
            files[f"{switch.name}.show.txt"] += lines([f"{switch.name}# show doroce status", f"DoRoCE : {state}"])
    return files


def frr(switch):
    text = ["frr defaults datacenter", f"hostname {switch.name}", "!", f"router bgp {switch.asn}",
            f" bgp router-id {switch.router_id}", " bgp bestpath as-path multipath-relax"]
    for port in switch.ports.values():
        if port.neighbor:
            text += [f" neighbor {port.neighbor} remote-as {port.neighbor_as}",
                     f" neighbor {port.neighbor} password {SECRET}"]
    return lines(text, [" address-family ipv4 unicast", "  redistribute connected", " exit-address-family", "exit"])


def enterprise_port(port):
    text = [f"interface {port.alias}", " description pfc and qos are checked", f" mtu {port.mtu}",
            f" speed {port.gbps * 1000}", " fec RS", " no shutdown" if port.up else " shutdown"]
    text += [f" ip address {port.address}"] * bool(port.address)
    text += [f" switchport access Vlan {port.vlan}"] * bool(port.vlan)
    text += [f" queue 3 wred-policy {port.wred}"] * bool(port.wred)
    text += [" scheduler-policy even", " qos-map dot1p-tc by-tag", " qos-map pfc-priority-queue same"]
    text += [f" qos-map dscp-tc {port.dscp_map}"] * bool(port.dscp_map)
    text += [f" qos-map tc-queue {port.queue_map}"] * bool(port.queue_map)
    text += [f" priority-flow-control priority {priority}" for priority in port.pfc]
    text += [" priority-flow-control watchdog action drop"]
    return text + [" priority-flow-control watchdog on detect-time 100"] * port.watchdog + ["!"]


def enterprise_sonic(switch):
    text = ["!", f"hostname {switch.name}", "interface-naming standard", f"username admin password {SECRET} role admin",
            "!", "qos scheduler-policy even", " !", " queue 3", "  type dwrr", "!",
            "qos map dot1p-tc by-tag", " dot1p 3 traffic-class 3", "!"]
    for name, wred in switch.wred.items():
        text += [f"qos wred-policy {name}", f" green minimum-threshold {wred.min_bytes // 1000} maximum-threshold "
                 f"{wred.max_bytes // 1000} drop-probability {wred.probability}"] + [" ecn green"] * wred.ecn + ["!"]
    for name, classes in switch.dscp_maps.items():
        text += [f"qos map dscp-tc {name}", " dscp 0-63 traffic-class 0"]
        text += [f" dscp {dscp} traffic-class {number}" for dscp, number in classes.items() if number] + ["!"]
    for name, queues in switch.queue_maps.items():
        text += [f"qos map tc-queue {name}", *(f" traffic-class {key} queue {queues[key]}" for key in queues), "!"]
    for vlan, gateway in switch.gateways.items():
        text += [f"interface Vlan{vlan}", f" ip address {gateway}", "!"]
    text += ["interface Loopback 0", f" ip address {switch.router_id}/32", "!"]
    for port in switch.ports.values():
        text += enterprise_port(port)
    text += [f"router bgp {switch.asn}", f" router-id {switch.router_id}", " timers 3 9", " !", " peer-group FABRIC",
             f"  password {SECRET} encrypted", "  !", "  address-family ipv4 unicast", "   activate", " !"]
    for port in switch.ports.values():
        if port.neighbor:
            text += [f" neighbor {port.neighbor}", "  peer-group FABRIC", f"  remote-as {port.neighbor_as}", " !"]
    return {f"{switch.name}.cfg": lines(text)}


def as_text(table):
    return {str(key): str(value) for key, value in table.items()}


def add_port_tables(tables, port):
    name, priorities = port.name, ",".join(map(str, port.pfc))
    tables["PORT"][name] = as_text({"alias": port.alias, "speed": port.gbps * 1000, "mtu": port.mtu, "fec": "rs",
                                    "admin_status": "up" if port.up else "down"})
    tables["PORT_QOS_MAP"][name] = {"dscp_to_tc_map": port.dscp_map, "tc_to_queue_map": port.queue_map,
                                    "tc_to_pg_map": "ROCE"}
    if port.pfc:
        tables["PORT_QOS_MAP"][name]["pfc_enable"] = priorities
    if port.watchdog:
        tables["PORT_QOS_MAP"][name]["pfcwd_sw_enable"] = "3"
        tables["PFC_WD"][name] = {"action": "drop", "detection_time": "200", "restoration_time": "200"}
    for queue in (0, 3, 6):
        tables["QUEUE"][f"{name}|{queue}"] = {"scheduler": "even"}
    if port.wred:
        tables["QUEUE"][f"{name}|3"]["wred_profile"] = port.wred
    tables["BUFFER_PG"][f"{name}|0"] = {"profile": "lossy"}
    if port.buffer:
        tables["BUFFER_PG"][f"{name}|3"] = {"profile": port.buffer}
    if port.vlan:
        tables["VLAN_MEMBER"][f"Vlan{port.vlan}|{name}"] = {"tagging_mode": "untagged"}
    if port.address:
        tables["INTERFACE"].update({name: {}, f"{name}|{port.address}": {}})
    if port.neighbor:
        tables["BGP_NEIGHBOR"][port.neighbor] = {"asn": str(port.neighbor_as), "admin_status": "up",
                                                 "local_addr": port.address.split("/")[0]}


def config_db(switch):
    tables = defaultdict(dict, {
        "DEVICE_METADATA": {"localhost": {"hostname": switch.name, "type": ROLES[switch.tier],
                                          "bgp_asn": str(switch.asn), "bgp_router_id": switch.router_id}},
        "TACPLUS": {"global": {"passkey": SECRET}},
        "DSCP_TO_TC_MAP": {name: as_text(entries) for name, entries in switch.dscp_maps.items()},
        "TC_TO_QUEUE_MAP": {name: as_text(entries) for name, entries in switch.queue_maps.items()},
        "TC_TO_PRIORITY_GROUP_MAP": {"ROCE": as_text(dict.fromkeys(range(8), 0) | {3: 3})},
        "SCHEDULER": {"even": {"type": "DWRR", "weight": "10"}},
        "BUFFER_POOL": {"ingress": {"mode": "dynamic", "size": "60000000", "type": "ingress"}},
        "BUFFER_PROFILE": {
            "lossless": {"pool": "ingress", "size": "19456", "xon": "19456", "xoff": "190000", "dynamic_th": "0"},
            "lossy": {"pool": "ingress", "size": "0", "dynamic_th": "3"}},
        "PFC_WD": {"GLOBAL": {"POLL_INTERVAL": "200"}}})
    for name, wred in switch.wred.items():
        tables["WRED_PROFILE"][name] = as_text({
            "ecn": "ecn_green" if wred.ecn else "ecn_none", "wred_green_enable": "true",
            "green_min_threshold": wred.min_bytes, "green_max_threshold": wred.max_bytes,
            "green_drop_probability": wred.probability})
    for vlan, gateway in switch.gateways.items():
        tables["VLAN"][f"Vlan{vlan}"] = {"vlanid": str(vlan)}
        tables["VLAN_INTERFACE"].update({f"Vlan{vlan}": {}, f"Vlan{vlan}|{gateway}": {}})
    for port in switch.ports.values():
        add_port_tables(tables, port)
    return {f"{switch.name}/config_db.json": json.dumps(tables, indent=4)}


def cable_plan(fabric):
    rows = [(*cable.lower, *cable.upper, f"{cable.gbps}G", cable.optics, cable.metres, cable.address)
            for cable in fabric.plan]
    return lines(["device_a,port_a,device_b,port_b,speed,optics,length_m,address"],
                 (",".join(map(str, row)) for row in rows))


def lldp_tables(fabric):
    """`show lldp table`, in which a SONiC neighbour gives its port's alias."""
    rows = defaultdict(list)
    for cable in fabric.wired:
        for near, far in ((cable.lower, cable.upper), (cable.upper, cable.lower)):
            if near[0] in fabric.switches:
                port, capability = (fabric.port(far).alias, "BR") if far[0] in fabric.switches else (far[1], "O")
                rows[near[0]].append(f"{near[1]:14} {far[0]:15} {port:15} {capability:13} {far[1]}")
    head = ["Capability codes: (R) Router, (B) Bridge, (O) Other",
            "LocalPort      RemoteDevice    RemotePortID    Capability    RemotePortDescr",
            "-------------  --------------  --------------  ------------  -----------------"]
    return {f"lldp/{name}-lldp.txt": lines(head, table, ["-" * 50, f"Total entries displayed:  {len(table)}"])
            for name, table in rows.items()}


def doctor_result(fabric):
    return json.dumps({"schema": "fabricgate.result/1", "verdict": "pass", "checks": [], "findings": [],
                       "nics": fabric.nics}, indent=2)
