"""Writes the sys/, dev/ and proc/ of made-up nodes, laid out as the kernel does, for `--root`.

Each ready-made node returns its path. Its compute NICs take the faults of `Node.nic` by index, as in
`roce_node(path, down=[0], no_gid=ALL)`. `Node` builds anything else.
"""
import os
import struct
from pathlib import Path

ALL = range(1 << 16)

# PCI vendor and device ids.
CONNECTX5 = (0x15b3, 0x1017)
CONNECTX7 = (0x15b3, 0x1021)
CONNECTX8 = (0x15b3, 0x1023)
CONNECTX_VF = (0x15b3, 0x101e)
BLUEFIELD3 = (0x15b3, 0xa2dc)
EFA = (0x1d0f, 0xefa2)
ENA = (0x1d0f, 0xec20)
INTEL_E810 = (0x8086, 0x1592)
INTEL_I350 = (0x8086, 0x1521)
H100 = (0x10de, 0x2330)
GB200 = (0x10de, 0x2941)
MI300X = (0x1002, 0x74a1)
POLLARA = (0x1dd8, 0x1002)
GVNIC = (0x1ae0, 0x0042)

CLUSTER_UUID = "7d3c51e0-52a4-4c19-9f0b-6be1c8a4d277"
ZERO_UUID = "00000000-0000-0000-0000-000000000000"
UNUSED_GID = ":".join(["0000"] * 8)
ROUTE_HEADER = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT"


class Node:
    """A tree under construction. Devices are known by their folders, which the methods return."""

    def __init__(self, path, host=None):
        self.root = Path(path)
        self.buses = 0
        self.rdma_devices = 0
        self.gpus = []
        self.routes = [ROUTE_HEADER]
        self.write(self.root, {"dev/null": "", "proc/net/route": ROUTE_HEADER})
        self.write(self.root / "proc/sys/kernel", {"hostname": host or self.root.name, "arch": "x86_64"})
        self.interface("lo")

    @staticmethod
    def write(folder, files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{content}\n")

    @staticmethod
    def link(link, target):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(target, link.parent))

    def _next_address(self):
        self.buses += 1
        return f"{self.buses >> 8:04x}:{self.buses & 0xff:02x}:00.0"

    def _register(self, folder, ids, class_code, driver):
        self.write(folder, {"vendor": f"0x{ids[0]:04x}", "device": f"0x{ids[1]:04x}", "class": f"0x{class_code:06x}",
                            "numa_node": 0, "uevent": f"PCI_SLOT_NAME={folder.name}"})
        self.link(self.root / "sys/bus/pci/devices" / folder.name, folder)
        if driver:
            (self.root / "sys/bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
            self.link(folder / "driver", self.root / "sys/bus/pci/drivers" / driver)
        return folder

    def _bridge(self, parent):
        parent = parent or self.root / "sys/devices/pci0000:00"
        return self._register(parent / self._next_address(), (0x1000, 0xc030), 0x060400, "pcieport")

    def switch(self):
        """A PCIe switch on a root port of its own."""
        return self._bridge(self._bridge(None))

    def function(self, ids, class_code, driver=None, switch=None, beside=None, pcie=(32, 16)):
        """A PCI function: on a root port, under `switch`, or on the card of the function `beside`."""
        if beside:
            folder = beside.with_suffix(f".{len(list(beside.parent.glob(beside.stem + '.*')))}")
        else:
            folder = self._bridge(switch) / self._next_address()
        self._register(folder, ids, class_code, driver)
        self.write(folder, {"max_link_speed": f"{pcie[0]}.0 GT/s PCIe" if pcie else "Unknown",
                            "max_link_width": pcie[1] if pcie else 255})
        return folder

    def add_gpus(self, count, ids=H100):
        """Puts each GPU under a switch of its own, and returns the switches."""
        switches = [self.switch() for _ in range(count)]
        for switch in switches:
            self.write(self.root, {f"dev/nvidia{len(self.gpus)}": ""})
            self.gpus.append(self.function(ids, 0x030200, "nvidia", switch))
        return switches

    def interface(self, name, function=None, up=True, gbps=None):
        folder = (function or self.root / "sys/devices/virtual") / "net" / name
        state = "unknown" if name == "lo" else "up" if up else "down"
        self.write(folder, {"operstate": state, "flags": "0x1003", "type": 772 if name == "lo" else 1, "dev_port": 0,
                            "speed": gbps * 1000 if gbps and up else -1})
        self.link(self.root / "sys/class/net" / name, folder)
        if function:
            self.link(folder / "device", function)
        return folder

    def stack(self, upper, lower, master=False):
        """Builds one interface on another: as a VLAN is, or with `master` as a bond is."""
        upper, lower = ((self.root / "sys/class/net" / name).resolve() for name in (upper, lower))
        self.link(upper / f"lower_{lower.name}", lower)
        if master:
            self.link(lower / "master", upper)

    def default_route(self, interface, metric=100):
        self.routes.append(f"{interface}\t00000000\t0100000A\t0003\t0\t0\t{metric}\t00000000\t0\t0\t0")
        self.write(self.root, {"proc/net/route": "\n".join(self.routes)})

    def management_nic(self, ids=INTEL_I350, driver="igb", name="eth0"):
        self.interface(name, self.function(ids, 0x020000, driver), gbps=10)
        self.default_route(name)

    def rdma_device(self, name, function, link_layer, gbps, interface=None, down=False, no_device_node=False,
                    no_gid=False, gid_index=3, node_type="1: CA"):
        """An RDMA device of one port. With no function it is a software device."""
        parent = function or self.root / "sys/devices/virtual"
        folder = parent / "infiniband" / name
        uverbs = parent / "infiniband_verbs" / f"uverbs{self.rdma_devices}"
        self.rdma_devices += 1
        self.write(folder, {"node_type": node_type, "fw_ver": "28.39.1002"})
        self.write(uverbs, {"ibdev": name})
        self.link(self.root / "sys/class/infiniband" / name, folder)
        self.link(self.root / "sys/class/infiniband_verbs" / uverbs.name, uverbs)
        if function:
            self.link(folder / "device", function)
        else:
            self.write(folder, {"parent": interface})
        if not no_device_node:
            self.write(self.root / "dev/infiniband", {uverbs.name: ""})

        port = folder / "ports/1"
        self.write(port, {"link_layer": link_layer, "state": "1: DOWN" if down else "4: ACTIVE",
                          "phys_state": "3: Disabled" if down else "5: LinkUp",
                          "rate": "10 Gb/sec (4X SDR)" if down else f"{gbps} Gb/sec (4X NDR)"})
        self.write(port, {f"gids/{slot}": UNUSED_GID for slot in range(8)})
        link_local = f"fe80:0000:0000:0000:0a88:c2ff:fe00:{self.rdma_devices:04x}"
        ipv4 = f"0000:0000:0000:0000:0000:ffff:0a{self.rdma_devices:02x}:0002"
        gids = {0: (link_local, "IB/RoCE v1")}
        if link_layer == "Ethernet" and not no_gid:
            gids |= {1: (link_local, "RoCE v2"), gid_index - 1: (ipv4, "IB/RoCE v1"), gid_index: (ipv4, "RoCE v2")}
        for slot, (address, kind) in gids.items():
            self.write(port, {f"gids/{slot}": address, f"gid_attrs/types/{slot}": kind})
            if link_layer == "Ethernet":
                self.write(port, {f"gid_attrs/ndevs/{slot}": interface})
        return folder

    def nic(self, name, link_layer, ids=CONNECTX7, gbps=400, switch=None, beside=None, pcie=(32, 16), interface=None,
            no_driver=False, no_rdma_driver=False, **port):
        """A NIC's function, interface and RDMA device. `port` takes down, no_device_node, no_gid and gid_index."""
        driver = None if no_driver else {EFA: "efa", INTEL_E810: "ice", POLLARA: "ionic"}.get(ids, "mlx5_core")
        class_code, prefix = (0x020700, "ibp") if link_layer == "InfiniBand" else (0x020000, "enp")
        function = self.function(ids, class_code, driver, switch, beside, pcie)
        if no_driver:
            return function
        if ids != EFA:
            interface = interface or f"{prefix}{self.buses}f{function.name[-1]}"
            self.interface(interface, function, up=not port.get("down"), gbps=gbps)
        if not no_rdma_driver:
            folder = self.rdma_device(name, function, link_layer, gbps, interface, **port)
            if driver == "mlx5_core":
                self.write(folder, {"hca_type": f"MT{ids[1]}"})
        return function

    def compute_nics(self, prefix, link_layer, count, switches=(), ids=CONNECTX7, gbps=400, gid_indexes=(3,), **faults):
        """Spreads NICs over the switches. Each fault lists the NICs that have it."""
        switches = switches or [None]
        return [self.nic(f"{prefix}{index}", link_layer, ids, gbps, switches[index % len(switches)],
                         gid_index=gid_indexes[index % len(gid_indexes)],
                         **{fault: index in which for fault, which in faults.items()})
                for index in range(count)]

    def bond(self, number=0, ids=BLUEFIELD3, gbps=200, switch=None):
        """A two-port card in a hardware bond, which has one RDMA device, on its first function."""
        members = [f"bond{number}p0", f"bond{number}p1"]
        first = self.nic(None, "Ethernet", ids, gbps, switch, interface=members[0], no_rdma_driver=True)
        self.nic(None, "Ethernet", ids, gbps, beside=first, interface=members[1], no_rdma_driver=True)
        self.write(self.interface(f"bond{number}", gbps=2 * gbps), {"bonding/slaves": " ".join(members)})
        for member in members:
            self.stack(f"bond{number}", member, master=True)
        self.rdma_device(f"mlx5_bond_{number}", first, "Ethernet", gbps, f"bond{number}")

    def imex_channel(self):
        self.write(self.root, {"dev/nvidia-caps-imex-channels/channel0": ""})

    def nvidia_smi(self, cluster_uuid=CLUSTER_UUID, cliques=(1,), not_ready=()):
        """The parts of `nvidia-smi -q` that tell of the NVLink fabric, and a neighbour with like keys."""
        lines = ["==============NVSMI LOG==============", "", f"Attached GPUs : {len(self.gpus)}"]
        for index, gpu in enumerate(self.gpus):
            ready = index not in not_ready
            lines += [f"GPU 0000{gpu.name.upper()}", "    Performance State : P0", "    Fabric",
                      f"        State       : {'Completed' if ready else 'In Progress'}",
                      f"        Status      : {'Success' if ready else 'N/A'}",
                      f"        CliqueId    : {cliques[index % len(cliques)] if ready else 'N/A'}",
                      f"        ClusterUUID : {cluster_uuid if ready else 'N/A'}",
                      "        Health", "            Bandwidth : Full", "    Licence", "        Status : N/A", ""]
        self.write(self.root, {"commands/nvidia-smi-q": "\n".join(lines)})

    def roce_settings(self, device, trust="dscp", pfc=(), remap=None, tx_window=0, forced=0, slots=(15,)):
        """What mlnx_qos and mlxreg say of a NIC. `remap` moves DSCPs to other priorities; slot 15 is DCQCN's."""
        priorities = {dscp: dscp // 8 for dscp in reversed(range(64))} | (remap or {})
        lines = ["DCBX mode: OS controlled", f"Priority trust state: {trust}"]
        if trust == "dscp":
            lines.append("dscp2prio mapping:")
            lines += [f"\tprio:{priority} dscp:" + "".join(f"{d:02}," for d, p in priorities.items() if p == priority)
                      for priority in sorted(set(priorities.values()))]
        lines += ["Cable len: 7", "PFC configuration:", "\tpriority    0   1   2   3   4   5   6   7",
                  "\tenabled  " + "".join(f"{priority in pfc:4}" for priority in range(8)),
                  "\tbuffer      0   0   0   1   0   0   0   0", "tc: 0 ratelimit: unlimited, tsa: vendor",
                  "\t priority:  0"]

        def table(**fields):
            return "\n".join(["Sending access register...", "", f"{'Field Name':46} | Data", "=" * 60,
                              *(f"{name:46} | 0x{value:08x}" for name, value in fields.items()), "=" * 60])
        self.write(self.root / "commands", {
            f"mlnx_qos-{device}": "\n".join(lines),
            f"roce_accl-{device}": table(roce_tx_window_en_field_select=1, adaptive_routing_forced_en_field_select=1,
                                         roce_tx_window_en=tx_window, adaptive_routing_forced_en=forced),
            **{f"ppcc-{slot}-{device}": table(cmd_type=3, algo_slot=slot, param_value1=1, value=slot in slots)
               for slot in (0, 15)}})

    @staticmethod
    def acs(bridge, control, size=4096):
        """A bridge's configuration space, in which ACS follows another capability. Only root reads past byte 64."""
        config = bytearray(4096)
        struct.pack_into("<I", config, 0x100, 0x148 << 20 | 0x10001)
        struct.pack_into("<IHH", config, 0x148, 0x1000d, 0x5f, control)
        (bridge / "config").write_bytes(config[:size])

    def iommu(self, function, mode):
        group = self.root / "sys/kernel/iommu_groups" / function.name
        self.write(group, {"type": mode})
        (function / "iommu_group").unlink(missing_ok=True)
        self.link(function / "iommu_group", group)

    def show_health(self, virtual=False):
        """Adds all that `doctor` reads, as on a sound node, to the devices so far."""
        for link in (self.root / "sys/bus/pci/devices").iterdir():
            folder = link.resolve()
            self.iommu(folder, "identity")
            if (folder / "max_link_width").exists():
                for name in ("speed", "width"):
                    self.write(folder, {f"current_link_{name}": (folder / f"max_link_{name}").read_text().strip()})
            else:
                self.acs(folder, 0)
        for link in (self.root / "sys/class/net").iterdir():
            self.write(link, {"mtu": 9000})
        for link in self.root.glob("sys/class/infiniband/mlx5_*"):
            self.roce_settings(link.name)
        for link in self.root.glob("sys/class/infiniband/rdmap*"):
            self.write(link / "device", {"p2p": "NVIDIA"})
        self.write(self.root, {"sys/module/nvidia_peermem/version": "570.86", "sys/module/nvidia/version": "570.86",
                               "proc/sys/kernel/osrelease": "6.8.0",
                               "proc/cpuinfo": "processor : 0\nflags : fpu" + " hypervisor" * virtual})
        return self


def plain_node(path, gpus=0, host=None):
    """One Ethernet NIC, a BMC's display, and no RDMA."""
    node = Node(path, host)
    node.add_gpus(gpus)
    node.management_nic()
    node.function((0x1a03, 0x2000), 0x030000, "ast")
    return node.root


def efa_node(path, gpus=2, nics=2, gbps=200, host=None, **faults):
    """An ENA, and EFAs named rdmap0, rdmap1, ..."""
    node = Node(path, host)
    node.compute_nics("rdmap", "Unknown", nics, node.add_gpus(gpus), EFA, gbps, **faults)
    node.management_nic(ENA, "ena")
    return node.root


def roce_node(path, gpus=2, nics=2, gbps=400, host=None, **faults):
    """An AWS node: an ENA, and ConnectX NICs named mlx5_0, mlx5_1, ..."""
    node = Node(path, host)
    node.compute_nics("mlx5_", "Ethernet", nics, node.add_gpus(gpus), gbps=gbps, **faults)
    node.management_nic(ENA, "ena")
    return node.root


def infiniband_node(path, gpus=2, nics=2, gbps=400, host=None, storage_bond=True, **faults):
    """InfiniBand NICs named mlx5_0, mlx5_1, ..., and the Ethernet storage bond mlx5_bond_0."""
    node = Node(path, host)
    node.compute_nics("mlx5_", "InfiniBand", nics, node.add_gpus(gpus), gbps=gbps, **faults)
    node.management_nic()
    if storage_bond:
        node.bond()
    return node.root


def nvl72_node(path, gpus=2, nics=2, gbps=400, host=None, link_layer="InfiniBand", channel=True, smi=True,
               cluster_uuid=CLUSTER_UUID, cliques=(1,), not_ready=(), **faults):
    """A GB200 compute tray. Its NICs hang off the CPUs, and share no PCIe switch with a GPU."""
    node = Node(path, host)
    node.write(node.root, {"proc/sys/kernel/arch": "aarch64"})
    node.add_gpus(gpus, GB200)
    node.compute_nics("mlx5_", link_layer, nics, gbps=gbps, **faults)
    node.management_nic()
    if channel:
        node.imex_channel()
    if smi:
        node.nvidia_smi(cluster_uuid, cliques, not_ready)
    return node.root
