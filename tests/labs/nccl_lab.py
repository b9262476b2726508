"""Runs the program on staged hosts in the lab with the real NCCL, and builds the hosts that only this lab needs."""
import json
import subprocess
from pathlib import Path

from harness import PROGRAM, Outcome, clean_env
from nodes import Node, roce_node

SCRIPT = Path(__file__).parent / "nccl-lab.sh"
H100_PCIE = (0x10de, 0x2331)


class Cluster:
    def __init__(self, folder):
        self.folder, self.hosts, self.commands = folder, [], 0

    def add(self, make, count=2, **options):
        for _ in range(count):
            self.hosts.append(f"gpu{len(self.hosts) + 1:02}")
            make(self.folder / self.hosts[-1], **options)
        return self

    def write(self, name, content="", host=None):
        """Adds a file to one host's tree, or to all of them."""
        for each in [host] if host else self.hosts:
            Node.write(self.folder / each, {name: content})
        return self

    def fabricgate(self, *arguments, env=None):
        self.commands += 1
        self.out = self.folder / f"out-{self.commands}"
        stages = [word for host in self.hosts for word in ("--stage", f"{host}={self.folder / host}")]
        command = [SCRIPT, "exec", PROGRAM, *map(str, arguments), *stages, "--out", self.out, "--format", "json"]
        done = subprocess.run(command, env=clean_env(env), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                              timeout=300)
        return Outcome(done.returncode, done.stdout, "", json.loads(done.stdout))

    def run(self, *arguments, **options):
        sizes = [] if "--max-bytes" in arguments else ["--max-bytes", "16K"]
        return self.fabricgate("run", *sizes, "--iterations", 2, "--min-busbw", 1e-6, *arguments, **options)

    def localize(self, *arguments, **options):
        # The search compares the pairs' speeds. At about 0.1 s for each all-reduce, the machine's load cannot sway it.
        self.write("lab/busbw", 0.0004)
        return self.fabricgate("localize", "--max-bytes", "32K", "--iterations", 2, "--min-busbw", 1e-6, *arguments,
                               **options)

    def logs(self):
        """What each rank of the last command logged."""
        logs = [path.read_text(errors="replace") for path in sorted(self.out.rglob("rank-*.log"))]
        assert logs
        return logs


def pcie_node(path, switches):
    """GPUs with no NVLink, and RoCE NICs. `switches` gives the number of GPUs and of NICs under each PCIe switch."""
    node = Node(path)
    for gpus, nics in switches:
        switch = node.switch()
        for _ in range(gpus):
            node.write(node.root, {f"dev/nvidia{len(node.gpus)}": ""})
            node.gpus.append(node.function(H100_PCIE, 0x030200, "nvidia", switch))
        for _ in range(nics):
            node.nic(f"mlx5_{node.rdma_devices}", "Ethernet", switch=switch)
    node.management_nic()


def half_node(path):
    """A container with the device nodes of 2 of 4 GPUs, and of their NICs. Its sysfs shows them all."""
    roce_node(path, gpus=4, nics=4, no_device_node=[2, 3])
    for number in (2, 3):
        (path / f"dev/nvidia{number}").unlink()


def two_address_node(path):
    """Each NIC has a second RoCE v2 address, at GID index 5."""
    for number, port in enumerate(sorted(roce_node(path).glob("sys/class/infiniband/*/ports/1"))):
        Node.write(port, {"gids/5": f"0000:0000:0000:0000:0000:ffff:ac1{number}:0002", "gid_attrs/types/5": "RoCE v2",
                          "gid_attrs/ndevs/5": (port / "gid_attrs/ndevs/3").read_text().strip()})
