"""Writes what a made-up job leaves when it hangs, in the formats of PyTorch's NCCL backend and of NCCL's RAS."""
import json
import pickle
from dataclasses import dataclass, field

START_NS = 1_780_000_000 * 10**9


@dataclass
class Recorder:
    """The flight recorder of one rank."""
    rank: int
    groups: dict
    start_ns: int = START_NS
    entries: list = field(default_factory=list)
    numbers: dict = field(default_factory=dict)

    def call(self, name="all_reduce", state="completed", group="0", size=1024, same_batch=False):
        p2p = name.startswith(("send", "recv", "coalesced"))
        counts = self.numbers.setdefault(group, [0, 0])
        counts[p2p] += not same_batch
        self.entries.append({
            "record_id": len(self.entries), "pg_id": list(self.groups).index(group),
            "process_group": (group, "default_pg" if group == "0" else "undefined"), "collective_seq_id": counts[0],
            "p2p_seq_id": counts[1], "op_id": sum(counts), "profiling_name": "nccl:" + name,
            "time_created_ns": self.start_ns + len(self.entries) * 10**8, "input_sizes": [[size]],
            "input_dtypes": ["Float"], "output_sizes": [[size]], "output_dtypes": ["Float"], "state": state,
            "time_discovered_started_ns": None, "time_discovered_completed_ns": None, "retired": state == "completed",
            "timeout_ms": 600000, "is_p2p": p2p,
            "frames": [{"name": "step", "filename": "train.py", "line": 10}]})
        return self

    def wait(self, name="all_reduce", **options):
        return self.call(name, "scheduled", **options)

    def dump(self):
        config = {name: {"name": name, "desc": "default_pg" if name == "0" else "undefined", "ranks": str(ranks)}
                  for name, ranks in self.groups.items()}
        return {"version": "2.10", "pg_config": config, "pg_status": {}, "entries": self.entries}


def recorders(size=4, steps=9, groups=None, **options):
    """Every rank of a job, after `steps` all-reduces of all ranks."""
    ranks = [Recorder(rank, {"0": list(range(size))} | {name: own for name, own in (groups or {}).items()
                                                        if rank in own}, **options) for rank in range(size)]
    for rank in ranks:
        for _ in range(steps):
            rank.call()
    return ranks


def stalled(culprit=2, **options):
    ranks = recorders(**options)
    for rank in ranks:
        if rank.rank != culprit:
            rank.wait()
    return ranks


def save(folder, ranks, form="pickle", protocol=2):
    folder.mkdir(parents=True, exist_ok=True)
    for rank in ranks:
        if form == "json":
            (folder / f"trace_rank_{rank.rank}.json").write_text(json.dumps(rank.dump(), sort_keys=True))
        else:
            (folder / f"comm_lib_trace_rank_{rank.rank}").write_bytes(pickle.dumps(rank.dump(), protocol))
    return folder


def timeout_lines(rank, sequence=10, operation="ALLREDUCE", size=1024, group="0", local=None, time="302 10:44:36"):
    stamp = f"[rank{rank}]:[E{time}.549000000 ProcessGroupNCCL.cpp:683]"
    local = rank if local is None else local
    where = f"[PG ID {min(int(group), 1)} PG GUID {group}(default_pg) Rank {local}]"
    timeout = (f"[Rank {local}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={sequence}, "
               f"OpType={operation}, NumelIn={size}, NumelOut={size}, Timeout(ms)=600000) ran for 600010 milliseconds "
               "before timing out.")
    return [f"{stamp} {timeout}",
            f"{stamp} {where}  failure detected by watchdog at work sequence id: {sequence} PG status: "
            f"last enqueued work: {sequence}, last completed work: {sequence - 1}",
            "terminate called after throwing an instance of 'c10::DistBackendError'",
            f"  what():  {where} Process group watchdog thread terminated with exception: {timeout}"]


def signal_line(rank, enqueued=9, completed=9):
    """What a rank prints when another rank times out."""
    return (f"[rank{rank}]:[E302 10:44:37.100000000 ProcessGroupNCCL.cpp:1746] [PG ID 0 PG GUID 0(default_pg) Rank "
            f"{rank}] Received a dump signal due to a collective timeout from  rank 0 and we will try our best to dump "
            f"the debug info. Last enqueued NCCL work: {enqueued}, last completed NCCL work: {completed}.This is most")


def ras_rank(rank, says=""):
    return f"  Rank {rank}{says} -- GPU {rank % 2} managed by process {4000 + rank} on node 192.0.2.{11 + rank // 2}"


def ras_text(*lines, heading="MISMATCH"):
    body = [f"#0-0 (27a079b828ff1a75) {heading}", *lines, ""] if lines else []
    return ["NCCL version 2.28.9 compiled with CUDA 13.0", "", "Job summary", "===========", "", "Errors", "======", "",
            "Warnings", "========", "", *body]


def ras_json(communicators, missing=()):
    """`communicators` gives, by hash, each job-wide rank's counts of collectives."""
    def process(number, rank):
        return {"rank": number, "host": f"192.0.2.{11 + rank // 2}", "pid": 4000 + rank, "nvml_dev": rank % 2}
    return json.dumps({"nccl_version": "2.28.9", "communicators_count": len(communicators), "communicators": [
        {"hash": name, "size": len(counts) + len(missing),
         "ranks": [process(rank if missing else number, rank) | {"collective_counts": {"Broadcast": 0} | own}
                   for number, (rank, own) in enumerate(counts.items())],
         "missing_ranks": [process(rank, rank) | {"status": {"unresponsive": True, "considered_dead": False}}
                           for rank in missing]}
        for name, counts in communicators.items()]}, indent=2) + "\n"
