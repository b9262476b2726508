"""Log lines, built from the formats of NCCL, nccl-tests and the launchers, by the id that each must get."""

PEER = "10.0.0.2<40123>"


def warn(message, host="gpu01", pid=11, time=None, where="transport/net_ib.cc:1296"):
    stamp = f"[2025-03-01 {time}] " if time else ""
    return f"{stamp}{host}:{pid}:{pid + 1} [0] {where} NCCL WARN {message}"


def info(message, host="gpu01", pid=11):
    return f"{host}:{pid}:{pid + 1} [0] NCCL INFO {message}"


def completions(status, name):
    """One event in each of the formats that NCCL has had."""
    old = f"Got completion from peer {PEER} with error {status}, opcode 0, len 0, vendor err 129"
    keyed = f"Got completion from peer {PEER} with status={status} opcode=0 len=0 vendor err 129 (Recv)"
    named = f"NET/IB: Got completion from peer {PEER} with status=IBV_WC_{name}_ERR({status}) opcode=IBV_WC_SEND(0)"
    return [f"NET/IB : Got completion with error {status}, opcode 0, len 0, vendor err 129",
            f"NET/IB : {old}", f"NET/IB : {old} (Send) localGid ::ffff:10.1.0.1 remoteGids::ffff:10.1.0.2",
            f"NET/IB : {keyed}", f"NET/IB: {keyed} hca mlx5_3", f"NET/IB/GIN: {keyed}",
            f"{named} reqSize=0 vendor_err=129 req_type=Send hca mlx5_3", f"{named} vendor_err=129  hca mlx5_3"]


RETRY = completions(12, "RETRY_EXC")[4]
FLUSH = completions(5, "WR_FLUSH")[4]
MEMLOCK = "Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory"
CLOSED = "socketProgress: Connection closed by remote peer gpu02<51234>"
OOM = "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed."
TEST_FAILURE = " .. gpu01 pid 11: Test failure common.cu:891"
NO_MNNVL = "MNNVL (cliqueSize 8) is available but not"
WRONG_SOCKET = "(peer 3 != expected 4 -- peer connected to wrong NCCL socket)"
MODIFY = "Call to ibv_modify_qp failed with"
QP = "on dev mlx5_0:1, curr state INIT, next state RTR, local GID index 3, local GID ::1, remote GID ::2"

WARNINGS = {
    "verbs.retry-exceeded": completions(12, "RETRY_EXC"),
    "verbs.flushed": completions(5, "WR_FLUSH"),
    "verbs.local-protection": completions(4, "LOC_PROT"),
    "verbs.remote-error": completions(9, "REM_INV_REQ") + completions(10, "REM_ACCESS") + completions(11, "REM_OP"),
    "verbs.receiver-stalled": completions(13, "RNR_RETRY_EXC"),
    "verbs.completion-error": completions(1, "LOC_LEN"),
    "verbs.memlock": [MEMLOCK, "Call to ibv_create_cq failed with error Cannot allocate memory"],
    "verbs.dmabuf-unsupported": ["Call to ibv_reg_dmabuf_mr failed with error Operation not supported"],
    "verbs.registration": ["Call to ibv_reg_mr failed with error Bad address"],
    "verbs.queue-creation": ["Call to ibv_create_qp failed with error Invalid argument"],
    "verbs.no-route": [f"{MODIFY} error Connection timed out errno 110", f"{MODIFY} 110 Connection timed out, {QP}"],
    "verbs.bad-gid": [f"{MODIFY} error Invalid argument", f"{MODIFY} 22 Invalid argument, {QP}"],
    "verbs.connect": [f"{MODIFY} 61 No data available, {QP}"],
    "verbs.empty-gid": ["NET/IB: read failed in ncclIbRoceGetVersionNum: Invalid argument"],
    "verbs.mixed-link-layers": ["NET/IB : Attempted to merge incompatible devices: [0]mlx5_0:1/IB and [1]mlx5_1:1/RoCE",
                                "NET/IB : Remote RoCE device is incompatible with the local [0]mlx5_0:1/IB."],
    "verbs.async-error": ["NET/IB : mlx5_0:1 async fatal event on QP (0x1): local catastrophic error"],
    "nccl.network-missing": ["Error: network IB not found.", "Failed to initialize any NET plugin"],
    "socket.no-interface": ["Bootstrap : no socket interface found", "NET/IB : No IP interface found."],
    "socket.connect": [f"socketStartConnect: Connect to {PEER} failed : No route to host",
                       f"socketPollConnect: Connect to {PEER} returned 113(No route to host) errno 115(In progress)",
                       "socketPollConnect: connect returned Connection refused, exceeded error retry count (35)"],
    "socket.networks-differ": ["socketFinalizeAccept: wrong type 4 != 3",
                               f"socketFinalizeAccept from {PEER}: wrong type 3 != 4",
                               f"socketFinalizeAccept from {PEER}: wrong socket type {WRONG_SOCKET}",
                               f"Wrong socket type from {PEER} {WRONG_SOCKET}"],
    "socket.peer-closed": [CLOSED],
    "shm.exhausted": ["Error while creating shared memory segment /dev/shm/nccl-a (size 9637888)",
                      "Error: failed to extend /dev/shm/nccl-a to 9637892 bytes"],
    "shm.attach": ["Error while attaching to shared memory segment /dev/shm/nccl-a (size 9637888)"],
    "gpu.out-of-memory": ["Cuda failure 2 'out of memory'"],
    "gpu.duplicate": ["Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1000",
                      "Multiple Ranks are using the same GPU/Partition."],
    "gpu.nvlink-p2p": ["P2P is disabled between NVLINK connected GPUs 1 and 0."],
    "gpu.driver-too-old": ["Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"],
    "gpu.cuda-failure": ["Cuda failure 'unspecified launch failure'", "Cuda failure 1 'invalid argument'"],
    "nccl.no-algorithm": ["Error : no algorithm/protocol available", "No algorithm/protocol available for function X"],
    "nccl.version-mismatch": ["Mismatched NCCL version detected : rank 0 version 22703 rank 8 version 22605"],
    "ofi.address-rejected": ["NET/OFI Unable to insert remote address into address vector for device 0"],
    "ofi.unreachable": ["NET/OFI Request 0x7f completed with error. RC: 20. Error: unknown error."],
    "ofi.request-failed": ["NET/OFI Request 0x7f completed with error. RC: 203. Error: 9"],
    "ofi.static-topology": ["Attribute arch of node cpu not found"],
    "ofi.shared-memory-option": ["NET/OFI Disabling shared memory failed: Protocol not available"],
    "imex.no-channel": [f"{NO_MNNVL} working on this system. Check the IMEX channel configuration."],
    "imex.unhealthy": [f"{NO_MNNVL} working on this system. Check the IMEX configuration (nvidia-imex-ctl -N)."],
    "imex.unusable": [f"{NO_MNNVL} supported on this system."],
    "imex.not-permitted": ["Cuda failure 800 'operation not permitted'"],
    "nvlink.no-fabric": ["MNNVL is not supported on this system"],
    "nvlink.manager-not-ready": ["Cuda failure 802 'system not yet initialized'"],
    "nvls.bind-failed": ["Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 1 'x'."],
}

FAILURES = {name: [warn(message) for message in messages] for name, messages in WARNINGS.items()} | {
    "google.config-enforced": [warn("NCCL/NET (shim) mismatch enforced: NCCL_CROSS_NIC=2 (expected 0)")],
    "transport.rxdm-not-ready": [warn("NET/FasTrak: Timeout: RxDM not ready on eth1")],
    "rccl.ipc-handle": [warn("hipIpcGetMemHandle failed : invalid argument")],
    "rccl.scratch-reclaim": ["[FATAL ERROR]: HSA_NO_SCRATCH_RECLAIM=1 must be set to avoid performance degradation"],
    "nvls.unavailable": ["Error : no algorithm/protocol available for function AllReduce. NCCL_ALGO was set to NVLS."],
    "nvls.stale-multicast": [warn(f"Cuda failure {code}'invalid argument'", where="transport/nvls.cc:158")
                             for code in ("", "1 ")],
    "nvls.no-multicast": [warn(f"Cuda failure {code}'operation not supported'", where=where) for code, where in (
        ("", "transport/nvls.cc:57"), ("801 ", "transport/nvls.cc:60 (ncclNvlsGroupCreate)"))],
    "benchmark.usage": ["\t[-t,--nthreads <num threads>] ", "all_reduce_perf: invalid option -- 'Q'"],
    "benchmark.too-few-gpus": ["Invalid number of GPUs: 8 requested but only 4 were found."],
    "benchmark.cuda-failure": ["gpu01: Test CUDA failure common.cu:1030 'no CUDA-capable device is detected'"],
    "benchmark.timeout": ["gpu01: Test timeout (60s) common.cu:330"],
    "benchmark.remote-failure": ["gpu01: Test NCCL failure common.cu:307 'remote process exited or there was a "
                                 "network error / '"],
    "benchmark.failed": ["gpu01: Test NCCL failure common.cu:954 'unhandled system error'", TEST_FAILURE],
    "job.out-of-memory": [OOM, "srun: error: gpu01: task 3: Out Of Memory"],
    "job.node-failure": ["slurmstepd: error: *** JOB 7 ON gpu01 CANCELLED AT 2025-03-01T12:00:00 DUE TO NODE FAILURE"],
    "job.time-limit": ["slurmstepd: error: *** JOB 7 ON gpu01 CANCELLED AT 2025-03-01T12:00:00 DUE TO TIME LIMIT ***"],
    "job.killed": ["srun: error: gpu01: task 3: Killed",
                   "mpirun noticed that process rank 3 with PID 0 on node gpu01 exited on signal 9 (Killed)."],
    "job.exited": ["srun: error: gpu01: tasks 0-7: Exited with exit code 3",
                   "ERROR:torch.distributed.elastic.multiprocessing.api:failed (exitcode: 1) local_rank: 0 (pid: 7)",
                   "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
                   "[ERROR] [launch.py:324:sigkill_handler] ['python', 'train.py'] exits with return code = 1",
                   "ERROR 03-02 10:00:05 [core.py:515] EngineCore failed to start.",
                   "ERROR 03-02 10:00:05 [multiproc_executor.py:231] Worker proc VllmWorker-0 died unexpectedly",
                   "ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.",
                   "prterun has exited due to process rank 2 with PID 17 on node gpu02 exiting"],
    "job.sigkill": ["api.py:869] failed (exitcode: -9) local_rank: 5 (pid: 2630) of binary: python"],
    "job.preempted": ["slurmstepd: error: *** JOB 7 ON gpu01 CANCELLED AT 2025-03-01T12:00:00 DUE TO PREEMPTION ***"],
    "job.port-in-use": ["RuntimeError: The server socket has failed to listen on any local network address. port: "
                        "29500, useIpv6: 0, code: -98, name: EADDRINUSE, message: address already in use"],
    "job.calls-differ": [warn(f"NET/Socket : peer {PEER} message truncated : receiving 1024 bytes instead of 64"),
                         warn(f"NET/IB : req 0/1 tag 0 peer {PEER} collective mismatch error, local size 8")],
    "rendezvous.timeout": ["torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients."],
    "socket.gloo-connect": ["RuntimeError: Gloo connectFullMesh failed with [pair.cc:144] no error"],
    "nccl.call-failed": ["RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)"],
    "nccl.bootstrap-mismatch": [warn("Message truncated : received 176 bytes instead of 172")],
    "nccl.fused-nics": [warn("Could not find NET with id 0")],
    "gpu.ecc-error": ["RuntimeError: CUDA error: uncorrectable ECC error encountered"],
    "gpu.nvlink-error": ["CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error"],
    "gpu.kernel-fault": ["Memory access fault by GPU node-2 (Agent handle: 0x55) on address 0x7f. Reason: Unknown.",
                         warn("Cuda failure 700 'an illegal memory access was encountered'")],
    "gpu.peer-hidden": [warn("Cuda failure 101 'invalid device ordinal'", where="transport/p2p.cc:275")],
    "gpu.runtime-error": ["CUDA error: the launch timed out and was terminated"],
    "gpu.not-visible": ["RuntimeError: CUDA error: invalid device ordinal"],
    "gpu.wrong-architecture": [warn("Cuda failure 'named symbol not found'")],
    "nccl.too-old": ["ImportError: libtorch_cuda.so: undefined symbol: ncclCommRegister"],
    "libfabric.registration": ["libfabric:7:1705531788::efa:mr:efa_mr_reg_impl():850<warn> Unable to register MR: x"],
    "launch.bad-command": ["train.py: error: unrecognized arguments: --lr", "python: can't open file '/train.py'"],
    "framework.frozen": ["[PG ID 0 PG GUID 0 Rank 2] ProcessGroupNCCL's watchdog got stuck for 480 seconds without"],
    "verbs.fatal": ["libibverbs: Fatal: couldn't read uverbs ABI version."],
    "ofi.memlock": ["Libfabric error: (-12) Cannot allocate memory"],
    "ofi.aborted": ["Libfabric error: (-5) Input/output error"],
    "launch.no-library": ["orted: error while loading shared libraries: libcudart.so.12: cannot open shared object",
                          "python: symbol lookup error: libtorch_cuda.so: undefined symbol: cuFoo"],
    "mpi.ucx": ["ib_device.c:1234 UCX  ERROR   ibv_create_ah(dlid=0) for RC DEVX QP connect on mlx5_2 failed: "
                "No such device"],
    "launch.no-program": ["slurmstepd: error: execve(): all_reduce_perf: No such file or directory",
                          "mpirun was unable to launch the specified application as it could not access",
                          "prterun was unable to find the specified executable file, and therefore did",
                          "job.sh: line 9: all_reduce_perf: command not found",
                          "job.sh: line 9: mpirun: command not found",
                          "job.sh: line 9: srun: command not found",
                          "bash: ./build/all_reduce_perf: No such file or directory",
                          "./all_reduce_perf: error while loading shared libraries: libnccl.so.2: cannot open"],
    "launch.no-env-script": ["the fabric's env script is missing: /usr/local/gib/scripts/set_nccl_env.sh"],
    "launch.no-step": ["srun: error: Unable to create step for job 12: More processors requested than permitted",
                       "srun: error: Unable to allocate resources: Invalid partition name specified",
                       "There are not enough slots available in the system to satisfy the 16",
                       "ORTE was unable to reliably start one or more daemons.",
                       "slurmstepd: error: pyxis: container start failed with error code: 1",
                       "*** An error occurred in MPI_Init"],
    "launch.unresolved-host": ["ssh: Could not resolve hostname worker-0: Name or service not known"],
    "process.heap-corrupted": ["free(): corrupted unsorted chunks"],
    "process.crashed": ["[gpu01:00011] Signal: Segmentation fault (11)"],
    "process.exception": ["Traceback (most recent call last):"],
    "framework.timeout": ["[Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1)"],
}

# By id: the line, and what the run's connections must go by for it to count.
EXPLANATIONS = {
    "gib.not-mounted": ("libibverbs: Warning: couldn't open config directory '/usr/local/gib/rdma-core'.", "Socket/0"),
    "rccl.no-peer-memory": (info("GDRDMA not enabled. Could not find memory_peers directory"), "IB/0"),
    "verbs.provider-abi": ("libibverbs: Warning: Driver ionic does not support the kernel ABI of 4 (supports 1 to 1)",
                           "Socket/0"),
    "verbs.no-provider": ("libibverbs: Warning: no userspace device-specific driver found for uverbs0", "Socket/0"),
    "setting.rdma-disabled": (info("NCCL_IB_DISABLE set by environment to 1."), "Socket/0"),
    "setting.sockets-forced": (info("NCCL_NET set by environment to Socket"), "Socket/0"),
    "setting.plugin-disabled": (info("NCCL_NET_PLUGIN set by environment to none"), "Socket/0"),
    "verbs.no-device": (info("NET/IB : No device found."), "Socket/0"),
    "verbs.no-library": (info("Failed to open libibverbs.so[.1]"), "Socket/0"),
    "verbs.device-denied": (warn("NET/IB : Unable to open device mlx5_0"), "Socket/0"),
    "ofi.no-provider": (warn("NET/OFI Could not find any optimal provider"), "Socket/0"),
    "ofi.no-gpudirect": (warn("NET/OFI GDR disabled on GDR-supported instance type p4d.24xlarge"), "Socket/0"),
    "gdr.no-peer-memory": (info("NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'"), "IB/0"),
    "topology.false-bottleneck": (
        info("Pattern 4, crossNic 0, nChannels 1, bw 0.120000/0.120000, type PHB/PHB, sameChannels 1"), "IB/0"),
}

NOTICES = {
    "google.config-recommended": warn("NCCL/NET (shim) mismatch recommended: NCCL_MAX_NCHANNELS=8 (expected unset)"),
    "rccl.host-settings": warn('Missing "iommu=pt" from kernel command line'),
    "sharp.unavailable": warn("Cannot initialize CollNet, using point-to-point network instead"),
    "benchmark.default-used": "invalid type flaot, defaulting to float .. ",
    "nvls.given-up": info("Failed to bind NVLink SHARP (NVLS) Multicast memory. Proceeding without NVLS support."),
}

HARMLESS = {
    "google.config-ring": [warn("NCCL/NET (shim) mismatch recommended: NCCL_ALGO=Ring (expected unset)")],
    "nccl.routine": [info(f"{MODIFY} 110 Connection timed out, {QP}, retrying 1/34 after 100 msec of sleep"),
                     warn("Could not find any local path from gpu 0 to net."),
                     warn("NET/IB : mlx5_0:1 Got async event : client reregistration")],
    "ofi.tuner-off": [warn("NET/OFI The tuner plugin can not be loaded when explicitly choosing an algorithm")],
}
