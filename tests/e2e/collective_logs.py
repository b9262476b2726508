"""Writes logs of made-up runs of any program of nccl-tests."""
import re
from dataclasses import dataclass, field

from logs import Job

SPLIT = ("all_gather", "reduce_scatter", "alltoall", "gather", "scatter")
EXCHANGES = ("alltoall", "sendrecv")


@dataclass
class Benchmark(Job):
    """`curve` gives the busbw of some sizes. A split collective's sizes are rounded as nccl-tests rounds them."""
    collective: str = "alltoall"
    gpus: int = 8
    model: str = "NVIDIA H100 80GB HBM3"
    curve: dict = field(default_factory=dict)

    def heading(self):
        return [line.replace("all_reduce", self.collective).replace("NVIDIA GB300", self.model)
                for line in super().heading()]

    def rounded(self, size):
        return size - size % (16 * self.ranks) if self.collective in SPLIT else size

    def figures(self, size):
        share = (self.ranks - 1) / self.ranks
        factor = 2 * share if self.collective == "all_reduce" else share if self.collective in SPLIT else 1
        busbw = self.curve.get(size, self.busbw)
        return self.rounded(size) * factor / busbw / 1e3, busbw / factor, busbw

    def row(self, size, wrong=0):
        redop = "sum" if "reduce" in self.collective or self.collective == "sendrecv" else "none"
        root = 0 if self.collective in ("broadcast", "reduce", "gather", "scatter") else -1
        half = "  {:9.2f}  {:6.2f}  {:6.2f}  ".format(*self.figures(size))
        return (f"{self.rounded(size):12}  {size // 4:12}  float  {redop}  {root}", half + str(wrong),
                half + ("N/A" if self.collective in EXCHANGES else "0"))

    def rank_log(self, rank):
        lines = [line for line in super().rank_log(rank) if self.collective == "all_reduce" or "AllReduce" not in line]
        # Sends and receives have connections of their own, with the index 1.
        own = self.collective in (*EXCHANGES, "gather", "scatter", "alltoallv", "hypercube")
        return [re.sub(r"(Channel \d+)/0", r"\1/1", line) for line in lines] if own else lines

    def relayed(self):
        """The whole log, with each send over the network going through another rank's GPU (PXN)."""
        return [re.sub(r"(\[send\] via NET/\w+/\d+)", r"\1(1)", line) for line in self.lines()]

    def bare(self):
        """The benchmark's own output, without NCCL's log."""
        return self.heading() + self.table()
