"""Writes logs of made-up runs, in the formats of NCCL 2.27 and nccl-tests 2.16."""
import json
from dataclasses import dataclass, field

GIB = 1 << 30
NETWORKS = {"roce": "IB", "infiniband": "IB", "efa": "Libfabric", "tcp": "Libfabric", "socket": "Socket", "nvls": "IB",
            "ucx": "UCX"}


@dataclass
class Job:
    """A run on `hosts` x `gpus`. `odd` gives some ranks another fabric."""
    fabric: str = "roce"
    hosts: int = 2
    gpus: int = 2
    busbw: float = 80.0
    first: int = GIB // 2
    last: int = 8 * GIB
    odd: dict = field(default_factory=dict)
    no_gdr: tuple = ()
    algorithm: str = "RING"
    version: str = "2.27.7"
    first_host: int = 1
    first_pid: int = 4000

    @property
    def ranks(self):
        return self.hosts * self.gpus

    def host(self, rank):
        return f"gpu{rank // self.gpus + self.first_host:02}"

    def prefix(self, rank):
        pid = self.first_pid + rank
        return f"{self.host(rank)}:{pid}:{pid + 50} [{rank % self.gpus}] NCCL INFO "

    def sizes(self):
        return [self.first << step for step in range((self.last // self.first).bit_length())]

    def heading(self):
        return ["# Collective test starting: all_reduce_perf",
                f"# nThread 1 nGpus 1 minBytes {self.first} maxBytes {self.last} step: 2(factor) warmup iters: 5 "
                "iters: 20 agg iters: 1 validation: 1 graph: 0", "#", "# Using devices"] + [
                f"#  Rank {rank:2} Group  0 Pid {self.first_pid + rank:6} on {self.host(rank):>10} device "
                f"{rank % self.gpus:2} [0000:1b:00] NVIDIA GB300" for rank in range(self.ranks)]

    def figures(self, size):
        busbw = self.busbw * (1 if size == self.last else 0.9)
        algbw = busbw * self.ranks / max(2 * (self.ranks - 1), 1)
        return size / algbw / 1e3, algbw, busbw

    def row(self, size, wrong=0):
        """The three pieces in which nccl-tests prints it."""
        half = "  {:7.1f}  {:6.2f}  {:6.2f}  {:5}"
        lead = f"{size:12}  {size // 4:12}     float     sum      -1"
        return lead, half.format(*self.figures(size), wrong), half.format(*self.figures(size), 0)

    def table(self, wrong=0):
        mean = sum(self.figures(size)[2] for size in self.sizes()) / len(self.sizes())
        return ["#", "#       size         count      type   redop    root     time   algbw   busbw #wrong     time   "
                "algbw   busbw #wrong", *("".join(self.row(size, wrong)) for size in self.sizes()),
                f"# Out of bounds values : {'1 FAILED' if wrong else '0 OK'}",
                f"# Avg bus bandwidth    : {mean:g} ", "#"]

    def setup(self, rank):
        fabric = self.odd.get(rank, self.fabric)
        lines = [f"NCCL version {self.version}+cuda12.8", "cudaDriverVersion 12080"]
        if fabric in ("efa", "tcp"):
            lines.append(f"NET/OFI Selected provider is {fabric}, fabric is {fabric} (found 2 nics)")
        elif fabric != "socket":
            layer = "IB" if fabric == "infiniband" else "RoCE"
            lines += [f"NET/IB : Made virtual device [{nic}] name=mlx5_{nic} speed=400000 ndevs=1" for nic in (0, 1)]
            lines.append(f"NET/IB : Using [0]mlx5_0:1/{layer} [1]mlx5_1:1/{layer} [RO]; OOB eth0:10.0.0.1<0>")
        lines.append(f"Using network {NETWORKS[fabric]}")
        nvlink = fabric == "nvls"
        if nvlink:
            lines += ["MNNVL busId 0x1b000 fabric UUID 12ab.34cd cliqueId 0x7 state 3 healthMask 0xaa",
                      f"MNNVL 1 cliqueId 7 cliqueSize {self.ranks} cliqueRank {rank}"]
        return lines + [
            f"comm 0x55aa rank {rank} nRanks {self.ranks} nNodes {1 if nvlink else self.hosts} localRanks {self.gpus} "
            f"localRank {rank % self.gpus} MNNVL {int(nvlink)}",
            "16 coll channels, 16 collnet channels, 16 nvls channels, 16 p2p channels, 2 p2p channels per peer",
            f"ncclCommInitRank comm 0x55aa rank {rank} nranks {self.ranks} cudaDev {rank % self.gpus} nvmlDev 0 "
            "busId 1b000 commId 0x77 - Init COMPLETE"]

    def channels(self, rank, channel=0):
        fabric = self.odd.get(rank, self.fabric)
        before, after = (rank - 1) % self.ranks, (rank + 1) % self.ranks
        gdr = "" if rank in self.no_gdr or fabric in ("socket", "tcp") else "/GDRDMA"
        net = f"via NET/{NETWORKS[fabric]}/{channel % 2}{gdr}"
        head = f"Channel {channel:02}/0 : {{}}[0] -> {{}}[1] "
        if fabric == "nvls" or self.host(after) == self.host(rank):
            lines = [head.format(rank, after) + ("via P2P/MNNVL" if fabric == "nvls" else "via P2P/CUMEM")]
        else:
            lines = [head.format(rank, after) + "[send] " + net]
        if fabric != "nvls" and self.host(before) != self.host(rank):
            lines.append(head.format(before, rank) + "[receive] " + net)
        return lines

    def rank_log(self, rank):
        tuning = [f"AllReduce: {size} Bytes -> Algo {self.algorithm} proto SIMPLE channel{{Lo..Hi}}={{0..15}}"
                  for size in self.sizes() if rank == 0]
        return [self.prefix(rank) + line for line in self.setup(rank) + self.channels(rank) + tuning]

    def info(self, without=()):
        return [line for rank in range(self.ranks) if rank not in without for line in self.rank_log(rank)]

    def lines(self, wrong=0):
        return self.heading() + self.info() + self.table(wrong)

    def as_json(self):
        def half(size):
            return dict(zip(("time", "alg_bw", "bus_bw"), self.figures(size)), nwrong=0.0)
        devices = [{"rank": rank, "group": 0, "pid": self.first_pid + rank, "hostname": self.host(rank), "device": 0,
                    "device_hex": "0000:1b:00", "device_info": "NVIDIA GB300"} for rank in range(self.ranks)]
        return json.dumps({
            "version": 1, "start_time": "2025-01-01 00:00:00", "args": ["./build/all_reduce_perf", "-J", "out.json"],
            "env": ["AWS_SECRET_ACCESS_KEY=hunter2", "NCCL WARN hunter2"], "nccl_version": 22707,
            "config": {"nthreads": 1, "ngpus": 1, "minimum_bytes": self.first, "maximum_bytes": self.last,
                       "step_factor": 2, "validation": 1, "devices": devices},
            "results": [{"size": size, "count": size // 4, "type": "float", "redop": "sum", "root": "    -1",
                         "out_of_place": half(size), "in_place": half(size)} for size in self.sizes()],
            "out_of_bounds": {"count": 0, "okay": "true"},
            "average_bus_bandwidith": {"bandwidith": 1.0, "okay": "unchecked"}, "errors": [""]})


def text(lines):
    return "".join(line + "\n" for line in lines)
