"""Made-up nodes with AMD's GPUs, and Google's with gIB or TCPXO. See nodes.py."""
from nodes import CONNECTX7, CONNECTX_VF, GVNIC, MI300X, Node

KFD = "sys/class/kfd/kfd/topology/nodes"
GIB_SETTINGS = {"NCCL_NET": "gIB", "NCCL_CROSS_NIC": "0", "NCCL_NET_GDR_LEVEL": "PIX", "NCCL_IB_TC": "52"}
TCPXO_SETTINGS = {"NCCL_CROSS_NIC": "0", "NCCL_NET_GDR_LEVEL": "PIX", "NCCL_PROTO": "Simple,LL128"}


def properties(**values):
    return "\n".join(f"{key} {value}" for key, value in values.items())


def write_kfd(node, lost, slow, hidden, partitions):
    """Node 0 is the CPU. `lost` and `slow` are pairs of GPU indexes; a hidden GPU's files cannot be read."""
    node.write(node.root / KFD / "0", {"properties": properties(cpu_cores_count=64, vendor_id=0, device_id=0)})
    parts = [(index, part) for index in range(len(node.gpus)) for part in range(partitions)]
    for number, (index, part) in enumerate(parts, 1):
        links = [properties(type=2, node_from=number, node_to=0, max_bandwidth=64000)]
        for other, (peer, _) in enumerate(parts, 1):
            pair = tuple(sorted((index, peer)))
            if other != number and pair not in lost:
                rate = 0 if peer == index else 32000 if pair in slow else 64000
                links.append(properties(type=11, node_from=number, node_to=other, max_bandwidth=rate))
        files = {f"io_links/{link}/properties": text for link, text in enumerate(links)}
        files["properties"] = properties(vendor_id=MI300X[0], device_id=MI300X[1], domain=0, hive_id=7,
                                         location_id=int(node.gpus[index].name[5:7], 16) * 256 + part)
        node.write(node.root / KFD / str(number), dict.fromkeys(files, "") if index in hidden else files)


def mi300x_node(path, gpus=2, link_layer="Ethernet", nic=CONNECTX7, lost=(), slow=(), hidden=(), partitions=1,
                nvidia_gpus=0, files=None, virtual=False):
    """`files` replaces the node's own files, or with None removes them."""
    node = Node(path)
    switches = [node.switch() for _ in range(gpus)]
    for index, switch in enumerate(switches):
        node.gpus.append(node.function(MI300X, 0x120000, "amdgpu", switch))
        node.write(node.root, {f"dev/dri/renderD{128 + index}": ""})
    write_kfd(node, lost, slow, hidden, partitions)
    node.compute_nics("mlx5_" if nic == CONNECTX7 else "ionic_", link_layer, gpus, switches, nic)
    node.add_gpus(nvidia_gpus)
    node.management_nic()
    node.show_health(virtual)
    own = {"dev/kfd": "", "sys/module/amdgpu/version": "6.14.14", "sys/kernel/mm/memory_peers/amdkfd/version": "1.0",
           "proc/cmdline": "ro iommu=pt", "proc/sys/kernel/numa_balancing": 0} | (files or {})
    node.write(node.root, {name: text for name, text in own.items() if text is not None})
    return node.root


def install_plugin(node, network, library_folder, script, settings, more=None):
    exports = "\n".join(f"export {name}={value}" for name, value in (settings | (more or {})).items())
    node.write(node.root, {script: "#!/bin/bash\n" + exports, f"{library_folder}/libnccl-net.so": network,
                           f"{library_folder}/enforced": "\n".join(f"{k}={v}" for k, v in settings.items())})


def gib_node(path, gpus=2, folder="usr/local/gib", more=None):
    node = Node(path)
    node.compute_nics("mlx5_", "Ethernet", gpus, node.add_gpus(gpus), CONNECTX_VF)
    node.management_nic(GVNIC, "gvnic")
    node.show_health(virtual=True)
    if folder:
        install_plugin(node, "gIB", f"{folder}/lib64", f"{folder}/scripts/set_nccl_env.sh", GIB_SETTINGS, more)
    return node.root


def tcpxo_node(path, gpus=2, folder="var/lib/tcpxo/lib64", daemon=True, down=(), more=None):
    node = Node(path)
    control = node._register(node.root / "sys/devices/pci0000:00/0000:00:0c.0", GVNIC, 0x020000, "gvnic")
    node.interface("eth0", control, gbps=32)
    node.default_route("eth0")
    for index, switch in enumerate(node.add_gpus(gpus)):
        function = node.function(GVNIC, 0x020000, "gvnic", switch, pcie=None)
        node.function((GVNIC[0], 0x0084), 0x088000, beside=function, pcie=None)
        node.write(node.interface(f"eth{index + 1}", function, up=index not in down), {"statistics/tx_bytes": 7})
    node.show_health(virtual=True)
    if folder:
        names = {"NCCL_FASTRAK_IFNAME": ",".join(f"eth{index + 1}" for index in range(gpus))}
        install_plugin(node, "FasTrak", folder, f"{folder}/nccl-env-profile.sh", TCPXO_SETTINGS, names | (more or {}))
    if daemon:
        node.write(node.root, {"run/rxdm": ""})
    return node.root
