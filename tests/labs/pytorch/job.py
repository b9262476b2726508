"""One rank of a PyTorch job of 4 ranks on loopback, in which rank 2 has a fault at the tenth step.

Usage: job.py gloo|nccl FAULT OUT-DIR, with the variables that torchrun sets. With nccl, the ranks share one GPU.
"""

import os
import signal
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

FAULTS = ("none", "stall", "die", "raise", "other-operation", "other-size", "stall-in-group", "stall-before-send",
          "stuck-gpu", "gpu-fault")
CULPRIT, STEP = 2, 10
backend, fault, out = sys.argv[1], sys.argv[2], Path(sys.argv[3])
assert fault in FAULTS
rank = int(os.environ["RANK"])
timeout = timedelta(seconds=float(os.environ.get("JOB_TIMEOUT", "3")))
device = "cuda" if backend == "nccl" else "cpu"


def dump():
    """NCCL's watchdog writes the pickle by itself. Gloo has no watchdog, and neither writes JSON."""
    c10d, json_path = torch._C._distributed_c10d, out / "json" / f"trace_rank_{rank}.json"
    if json_path.exists():
        return
    if backend == "gloo":
        (out / "pickle" / f"comm_lib_trace_rank_{rank}").write_bytes(c10d._dump_fr_trace())
    as_json = c10d._dump_fr_trace_json if backend == "gloo" else c10d._dump_nccl_trace_json
    json_path.write_bytes(as_json())


def stall():
    time.sleep(timeout.total_seconds() * (4 if backend == "nccl" else 1.5))
    dump()
    os._exit(1)


def step(values, pair, faulty):
    if fault == "stall-in-group":
        if faulty:
            stall()
        dist.all_reduce(values, group=pair)
    elif fault == "stall-before-send":
        if faulty:
            stall()
        (dist.recv if rank % 2 else dist.send)(values, rank ^ 1)
        ring = [dist.P2POp(dist.isend, values, (rank + 1) % 4), dist.P2POp(dist.irecv, values.clone(), (rank - 1) % 4)]
        for request in dist.batch_isend_irecv(ring):
            request.wait()
    elif faulty and fault == "stall":
        stall()
    elif faulty and fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif faulty and fault == "raise":
        raise ValueError("the batch has no labels")
    elif faulty and fault == "other-operation":
        return dist.broadcast(values, src=0)
    elif faulty and fault == "other-size":
        return dist.all_reduce(torch.zeros(4 * values.numel(), device=device))
    elif faulty and fault == "stuck-gpu":
        torch.cuda._sleep(10**12)
    elif faulty and fault == "gpu-fault":
        values[torch.tensor([1 << 30], device=device)].item()
    dist.all_reduce(values)


def main():
    for form in ("pickle", "json"):
        (out / form).mkdir(parents=True, exist_ok=True)
    # NCCL refuses two ranks of one host on one GPU.
    os.environ["NCCL_HOSTID"] = f"host{rank}"
    dist.init_process_group(backend, timeout=timedelta(seconds=120))
    groups = [dist.group.WORLD]
    if fault == "stall-in-group":
        groups.append([dist.new_group(ranks) for ranks in ([0, 1], [2, 3])][rank // 2])
    values = torch.zeros(1024, device=device)
    try:
        for number in range(1, STEP + 3):
            if number == STEP:
                # Only now, so that a slow start is not taken for the fault.
                for group in groups:
                    dist.distributed_c10d._set_pg_timeout(timeout, group)
                if backend == "nccl":
                    threading.Timer(timeout.total_seconds() * 0.8, dump).start()
            step(values, groups[-1], faulty=(rank, number) == (CULPRIT, STEP))
            values.sum().item()
    finally:
        dump()
    dist.destroy_process_group()


main()
