"""Builds healthy RoCE fabrics, as models that a test can break before it writes their files."""
from dataclasses import dataclass, field
from ipaddress import IPv4Address
from pathlib import Path

import fabric_files

LEAF, SPINE, SUPERSPINE = 1, 2, 3
# How the switches are configured: CLI commands with adaptive routing, CLI commands with PFC and ECN, SONiC's tables,
# or Enterprise SONiC's commands.
ADAPTIVE, TEMPLATE, CONFIG_DB, ENTERPRISE = "adaptive", "template", "config_db", "enterprise"
PROFILES = {ADAPTIVE: "adaptive-routing", TEMPLATE: "single-switch", CONFIG_DB: "dcqcn", ENTERPRISE: "dcqcn"}
WRITERS = {CONFIG_DB: fabric_files.config_db, ENTERPRISE: fabric_files.enterprise_sonic}
RAILS = 8


@dataclass
class Port:
    name: str
    alias: str
    gbps: int
    mtu: int = 9216
    up: bool = True
    address: str | None = None
    neighbor: str | None = None  # the BGP neighbour's address
    neighbor_as: int | None = None
    vlan: int | None = None
    pfc: tuple[int, ...] = ()
    wred: str | None = None
    dscp_map: str = "ROCE"  # this and the fields below appear only in config_db.json and Enterprise SONiC
    queue_map: str = "ROCE"
    buffer: str | None = "lossless"
    watchdog: bool = True


@dataclass
class Wred:
    min_bytes: int = 153600
    max_bytes: int = 1536000
    probability: int = 100
    ecn: bool = True


@dataclass
class Switch:
    name: str
    tier: int
    asn: int | None
    router_id: str
    ar_saved: bool
    ar_running: bool | None  # None: nobody saved the show commands' output
    ports: dict[str, Port] = field(default_factory=dict)
    gateways: dict[int, str] = field(default_factory=dict)
    wred: dict[str, Wred] = field(default_factory=dict)
    dscp_maps: dict[str, dict] = field(default_factory=lambda: {"ROCE": dict.fromkeys(range(64), 0) | {26: 3, 48: 6}})
    queue_maps: dict[str, dict] = field(default_factory=lambda: {"ROCE": {number: number for number in range(8)}})


@dataclass
class Cable:
    lower: tuple[str, str]  # device and port
    upper: tuple[str, str]
    gbps: int
    optics: str
    metres: int
    address: str = ""


class Fabric:
    def __init__(self, style):
        self.style = style
        self.profile = PROFILES[style]
        self.switches: dict[str, Switch] = {}
        self.plan: list[Cable] = []
        self.wired: list[Cable] = []  # what LLDP sees
        self.nics: list[dict] = []  # as doctor lists them
        self._subnets = 0

    @property
    def servers(self):
        return sorted({nic["node"] for nic in self.nics})

    def tier(self, tier):
        return [switch for switch in self.switches.values() if switch.tier == tier]

    def port(self, end):
        return self.switches[end[0]].ports[end[1]]

    def uplinks(self, switch):
        return [cable for cable in self.plan if cable.lower[0] == switch.name]

    def downlinks(self, switch):
        return [cable for cable in self.plan if cable.upper[0] == switch.name]

    def add_switch(self, name, tier, asn):
        adaptive = self.style == ADAPTIVE
        switch = Switch(name, tier, asn, str(IPv4Address("10.255.0.1") + len(self.switches)), adaptive, adaptive)
        if not adaptive:
            switch.wred["roce"] = Wred()
        self.switches[name] = switch
        return switch

    def add_port(self, switch, half=None):
        """`half` is 0 or 1 for the two 200G parts of a cage that is broken out."""
        cage = sum(port.gbps for port in switch.ports.values()) // 400 + 1
        if self.style == CONFIG_DB:
            name = f"Ethernet{(cage - 1) * 8 + (half or 0) * 4}"
            alias = f"etp{cage}" + ("" if half is None else "ab"[half])
        elif self.style == ENTERPRISE:
            name = f"Ethernet1/{cage}" + ("" if half is None else f"/{half + 1}")
            alias = name.replace("Ethernet", "Eth")
        else:
            name = alias = f"Ethernet{cage}" + ("" if half is None else f"/{half + 1}")
        port = switch.ports[name] = Port(name, alias, 400 if half is None else 200)
        if self.style != ADAPTIVE:
            port.pfc, port.wred = (3,), "roce"
        return port

    def lay(self, *cable):
        self.plan.append(Cable(*cable))
        self.wired.append(Cable(*cable))

    def join(self, lowers, uppers, cables_a_pair):
        for lower in lowers:
            for upper in uppers * cables_a_pair:
                below, above = self.add_port(lower), self.add_port(upper)
                even = IPv4Address("10.1.0.0") + 2 * len(self.plan)
                above.address, above.neighbor, above.neighbor_as = f"{even}/31", str(even + 1), lower.asn
                below.address, below.neighbor, below.neighbor_as = f"{even + 1}/31", str(even), upper.asn
                optics, metres = ("QSFP112 DR4", 120) if lower.tier == LEAF else ("QSFP112 FR4", 800)
                self.lay((lower.name, below.name), (upper.name, above.name), 400, optics, metres)

    def add_servers(self, count, leaves, breakout=False):
        """The leaves share the rails evenly, and each rail has a VLAN of its own."""
        first = len(self.nics) // RAILS + 1
        for rail in range(RAILS):
            leaf = leaves[rail * len(leaves) // RAILS]
            gateway = IPv4Address("172.16.0.1") + 64 * self._subnets
            self._subnets += 1
            leaf.gateways[100 + rail] = f"{gateway}/26"
            for index in range(count):
                port = self.add_port(leaf, index % 2 if breakout else None)
                port.vlan = 100 + rail
                server, address = f"gpu{first + index:04}", str(gateway + 1 + index)
                self.lay((server, f"eth{rail}"), (leaf.name, port.name), port.gbps, "QSFP112 VR4", 20, address)
                self.nics.append({"node": server, "device": f"mlx5_{rail}", "interface": f"eth{rail}",
                                  "address": address, "settings": self._nic_settings()})

    def _nic_settings(self):
        adaptive = self.style == ADAPTIVE
        return {"trust": "dscp", "pfc": "3", "nccl_dscp": "26", "nccl_priority": "3", "mtu": "9000",
                "roce_tx_window_en": str(int(adaptive)), "adaptive_routing_forced_en": str(int(adaptive)),
                "congestion_control": "rtt-cc" if adaptive else "dcqcn"}

    def write(self, folder, plan=True, lldp=True, doctor=True):
        folder = Path(folder)
        files = {}
        for switch in self.switches.values():
            files |= WRITERS.get(self.style, fabric_files.command_lines)(switch)
        if plan:
            files["cables.csv"] = fabric_files.cable_plan(self)
        if lldp:
            files |= fabric_files.lldp_tables(self)
        if doctor:
            files["doctor.json"] = fabric_files.doctor_result(self)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder


def two_tier(style, breakout=False):
    """256 GPUs: 32 servers, 4 leaves of two rails each and 4 spines. Breakout halves the NICs' speed."""
    fabric = Fabric(style)
    leaves = [fabric.add_switch(f"leaf{number + 1}", LEAF, 64100 + number) for number in range(4)]
    spines = [fabric.add_switch(f"spine{number + 1}", SPINE, 65100) for number in range(4)]
    fabric.join(leaves, spines, 8 if breakout else 16)
    fabric.add_servers(32, leaves, breakout)
    return fabric


def single_switch():
    """One switch of 128 ports, with PFC and ECN set by CLI commands, and no routing."""
    fabric = Fabric(TEMPLATE)
    fabric.add_servers(16, [fabric.add_switch("switch1", LEAF, None)])
    return fabric


def three_tier(style, pods=3, units=1, servers=4, spines=4, plane=2):
    """A unit is `servers` servers with one leaf for each rail. A pod is `units` units under `spines` spines of one AS.
    The same-numbered spines of all pods connect to one plane of `plane` super-spines."""
    assert servers % spines == 0 and units * servers * RAILS % (spines * plane) == 0
    fabric = Fabric(style)
    tops = [fabric.add_switch(f"super{number + 1}", SUPERSPINE, 65500) for number in range(spines * plane)]
    for pod in range(pods):
        middles = [fabric.add_switch(f"spine{pod * spines + number + 1}", SPINE, 65100 + pod)
                   for number in range(spines)]
        for unit in range(pod * units, (pod + 1) * units):
            leaves = [fabric.add_switch(f"leaf{number + 1}", LEAF, 64100 + number)
                      for number in range(unit * RAILS, (unit + 1) * RAILS)]
            fabric.join(leaves, middles, servers // spines)
            fabric.add_servers(servers, leaves)
        for number, middle in enumerate(middles):
            above = tops[number * plane:(number + 1) * plane]
            fabric.join([middle], above, units * servers * RAILS // (spines * plane))
    return fabric


def large(style, gpus):
    """Pods of 1,024 GPUs on switches of 64 ports. At 16,384 GPUs that is 1,280 switches and 49,152 cables."""
    assert gpus in (2048, 4096, 8192, 16384)
    return three_tier(style, pods=gpus // 1024, units=4, servers=32, spines=32, plane=gpus // 2048)
