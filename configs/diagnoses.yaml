# Known log lines and what they mean. docs/reference/diagnosis.md describes the format.
# A line is assigned to the first entry that matches it, so put specific entries before general ones.
version: 1
diagnoses:
  - id: nccl.routine
    role: harmless
    patterns:
      - "ibv_modify_qp failed with*retrying"
      - "Could not find any local path from gpu"
      - "LL cutoff points not detected"
      - "Cannot enable MSCCL++"
      - "Cuda failure*driver shutting down"
      - "async*event*: communication established"
      - "async*event*: port active"
      - "async*event*: client reregistration"
      - ": 0 Workers (tasks / actors) killed"
      # NCCL's proxy prints these as a job ends, and after another warning that gave the reason.
      - "[Service thread] Accept failed"
      - "[Service thread] Could not receive type from localRank"
      - "[Service thread] Error encountered progressing operation"
      - "[Proxy Service *] Failed to execute operation"
      - "Socket recv failed while polling for opId"
  - id: job.succeeded
    role: success
    patterns: [':::MLLOG*"key": "run_stop"*"status": "success"']

  # Failed verbs transfers. NCCL prints the status in one of three forms, depending on its version.
  - id: verbs.retry-exceeded
    scope: link
    patterns: ["Got completion*with error 12,", "Got completion*status=12 ", "Got completion*status=IBV_WC_RETRY_EXC"]
    symptom: a transfer was never acknowledged (status 12)
    cause: the NICs cannot reach each other, or the peer is gone
    remedy: >-
      If no transfer ever worked, check NCCL_IB_GID_INDEX, the routes between rails and the MTU. Otherwise check that
      the peer is still running, then check PFC and ECN. A higher NCCL_IB_TIMEOUT helps only with congestion.
  - id: verbs.local-protection
    scope: host
    patterns: ["Got completion*with error 4,", "Got completion*status=4 ", "Got completion*status=IBV_WC_LOC_PROT"]
    symptom: the NIC was denied access to local memory (status 4)
    cause: PCIe ACS or the IOMMU blocks GPUDirect RDMA
    remedy: >-
      Look for SrcValid+ under ACSCtl in `lspci -vvv`, and turn ACS off on those switches. A run that passes with
      NCCL_NET_GDR_LEVEL=LOC confirms it.
    explains: [verbs.remote-error]
  - id: verbs.remote-error
    scope: link
    patterns:
      - "Got completion*with error 9,"
      - "Got completion*with error 10,"
      - "Got completion*with error 11,"
      - "Got completion*status=9 "
      - "Got completion*status=10 "
      - "Got completion*status=11 "
      - "Got completion*status=IBV_WC_REM_INV_REQ"
      - "Got completion*status=IBV_WC_REM_ACCESS"
      - "Got completion*status=IBV_WC_REM_OP"
    symptom: the peer's NIC refused a transfer (status 9, 10 or 11)
    guess: PCIe ACS or the IOMMU on the peer, or MTUs that differ
    remedy: Read the peer's log, check ACSCtl in `lspci -vvv` there, and compare the two ports' MTU.
  - id: verbs.receiver-stalled
    scope: link
    patterns: ["Got completion*with error 13,", "Got completion*status=13 ", "Got completion*status=IBV_WC_RNR_RETRY"]
    symptom: the peer had no receive ready (status 13)
    guess: the peer's process is stalled
    remedy: Read the peer's log, and check whether its process is stopped or starved of CPU.
  - id: verbs.flushed
    role: consequence
    scope: link
    patterns: ["Got completion*with error 5,", "Got completion*status=5 ", "Got completion*status=IBV_WC_WR_FLUSH"]
    symptom: pending transfers were flushed (status 5)
    cause: an earlier error on that connection, which these logs do not show
    remedy: Add the logs of all ranks, especially the peer's.
  - id: verbs.completion-error
    scope: link
    patterns: ["Got completion*with error ", "Got completion*with status="]
    symptom: a transfer failed with an uncommon status
    guess: a fault in the NIC, its firmware or its driver
    remedy: Look up the status in enum ibv_wc_status, and read dmesg on both ends.

  # Verbs set-up
  - id: libfabric.registration
    survivable: true
    patterns: ["libfabric:*<warn> Unable to register MR"]
    symptom: libfabric could not register memory with the NIC
    remedy: Check `ulimit -l` inside the job. If it is unlimited, the NIC has run out of pages, so use huge pages.
  - id: verbs.memlock
    scope: host
    patterns:
      - "Call to ibv_reg_*failed with error Cannot allocate memory"
      - "Call to ibv_create_*failed with error Cannot allocate memory"
    symptom: memory could not be pinned for the NIC
    cause: the limit on locked memory is too low
    remedy: Make memlock unlimited, and check `ulimit -l` from inside the launcher, which may not read limits.conf.
  - id: verbs.dmabuf-unsupported
    scope: host
    patterns: ["Call to ibv_reg_dmabuf_mr failed with error*not supported"]
    symptom: GPU memory could not be registered through DMA-BUF
    guess: the RDMA driver is too old for DMA-BUF
    remedy: Set NCCL_DMABUF_ENABLE=0 and load nvidia-peermem, or upgrade NCCL and the RDMA driver.
  - id: verbs.registration
    scope: host
    patterns: ["Call to ibv_reg_*mr* failed"]
    symptom: memory could not be registered with the NIC
    guess: nvidia-peermem or DMA-BUF is broken, or the GPU's BAR1 is too small
    remedy: Reload nvidia-peermem, and read BAR1 in `nvidia-smi -q`. Try NCCL_NET_GDR_LEVEL=LOC to confirm it.
  - id: verbs.queue-creation
    scope: host
    patterns: ["Call to ibv_create_qp failed", "Call to ibv_create_cq failed"]
    symptom: a queue could not be created on the NIC
    guess: the limit on locked memory is too low, or the job wants too many queue pairs
    remedy: Check `ulimit -l` inside the job, and lower NCCL_IB_QPS_PER_CONNECTION.
  - id: verbs.no-route
    scope: link
    patterns:
      - "Call to ibv_modify_qp failed with*timed out"
      - "Call to ibv_modify_qp failed with*unreachable"
      - "Call to ibv_modify_qp failed with 110 "
    symptom: a queue pair could not reach its peer
    cause: there is no route between the two NICs, for example because they are on rails that are not connected
    remedy: Ping between the two NICs' addresses. If rails are separate by design, set NCCL_CROSS_NIC=0.
  - id: verbs.bad-gid
    scope: link
    patterns: ["Call to ibv_modify_qp failed with*Invalid argument", "Call to ibv_modify_qp failed with 22 "]
    symptom: the NIC rejected a queue pair's addresses
    cause: the GID index is wrong for this port
    remedy: Unset NCCL_IB_GID_INDEX, or take it from `show_gids` on each node.
  - id: verbs.connect
    scope: link
    patterns: ["Call to ibv_modify_qp failed", "Failed to modify QP*to RTR"]
    symptom: a queue pair could not be connected
    guess: a wrong GID, or no route between the NICs
    remedy: Compare `show_gids` on both ends, and test the pair with ib_write_bw.
  - id: verbs.empty-gid
    patterns: ["read failed in ncclIbRoceGetVersionNum"]
    symptom: NCCL could not read the type of a GID
    cause: the GID table has empty slots, as in a pod with macvlan, and this NCCL version treats that as an error
    remedy: Upgrade to NCCL 2.26 or newer, or set NCCL_IB_GID_INDEX to a slot that the pod has.
  - id: verbs.mixed-link-layers
    patterns:
      - "NCCL WARN NET/IB : Attempted to merge incompatible devices"
      - "Attempted to connect incompatible devices"
      - "NET/IB : Remote *device is incompatible with the local"
    symptom: two ports could not work together
    cause: InfiniBand and RoCE ports are mixed
    remedy: Set NCCL_IB_HCA to ports of one kind.
  - id: verbs.gid-changed
    role: explanation
    patterns: ["async*event*: GID table change"]
    symptom: a port's GID table changed while the job ran
    cause: an address was added to its interface or removed, which breaks the connections that use the old GID
    remedy: Find what reconfigures the interface, such as DHCP or NetworkManager, and keep it off these NICs.
    explains: ["verbs.*", "rank.*", "*.timeout", nccl.call-failed]
  - id: verbs.port-event
    role: explanation
    patterns: ["Got non-fatal async event", "Got async*event*: port error"]
    symptom: the NIC reported an event on its port
    guess: the link went down for a while
    remedy: Read the port's link_downed counter, and check its cable and transceiver.
    explains: ["verbs.*", "rank.*", "run.incomplete", "*.timeout", "speed.below-floor"]
  - id: verbs.fatal
    survivable: true
    patterns: ["libibverbs: Fatal: "]
    symptom: libibverbs failed
    remedy: Check that the node's RDMA drivers are loaded, and run ibv_devinfo inside the job.
  - id: verbs.async-error
    scope: link
    patterns: ["async fatal event", "Got async event", "Got async error event"]
    symptom: the NIC reported an asynchronous error
    guess: a link flap, or a fault in the NIC
    remedy: Read dmesg and the port's link_downed counter, and check its cable.

  # Why traffic took a slower path
  - id: verbs.device-denied
    role: explanation
    scope: host
    patterns: ["NET/*: Unable to open device", "Call to ibv_open_device failed"]
    symptom: an RDMA device is listed, but could not be opened
    guess: its file in /dev/infiniband was not given to the container
    remedy: Give the job the RDMA devices, with a device plugin, a DRA claim or Docker's --device.
    explains: &lost_network [transport.fallback, transport.mismatch, nccl.network-missing, transport.plugin-unused]
  - id: verbs.no-library
    role: explanation
    scope: host
    # NCCL 2.30 misspells "Could".
    patterns: ["Failed to open libibverbs.so", "Count not open libibverbs.so", "Could not open libibverbs.so"]
    symptom: NCCL could not load libibverbs
    cause: the image or the host lacks rdma-core
    remedy: Install libibverbs and its providers where the job runs.
    explains: *lost_network
  - id: verbs.provider-abi
    role: explanation
    scope: host
    patterns: ["libibverbs: Warning: Driver * does not support the kernel ABI"]
    symptom: libibverbs rejected a NIC, so NCCL did not find it
    cause: the verbs provider in the image does not fit the kernel ABI of the node's driver
    remedy: Mount the node's own provider library into the container, or install the same version in the image.
    explains: *lost_network
  - id: verbs.no-provider
    role: explanation
    scope: host
    patterns: ["Warning: no userspace device-specific driver found"]
    symptom: libibverbs has no provider for a NIC
    cause: the image lacks the provider library, such as libmlx5
    remedy: Install ibverbs-providers, or your distribution's package of them, where the job runs.
    explains: *lost_network
  - id: setting.rdma-disabled
    role: explanation
    scope: host
    patterns: ["NCCL_IB_DISABLE set by environment to 1"]
    symptom: NCCL_IB_DISABLE=1 turned InfiniBand and RoCE off
    remedy: Unset it. Look for it in the job's script, its image and /etc/nccl.conf.
    explains: *lost_network
  - id: setting.sockets-forced
    role: explanation
    scope: host
    patterns: ["NCCL_NET set by environment to Socket"]
    symptom: NCCL_NET=Socket chose sockets
    remedy: Unset it. Look for it in the job's script, its image and /etc/nccl.conf.
    explains: [transport.fallback, transport.mismatch, transport.plugin-unused, "verbs.no-*"]
  - id: setting.no-such-hca
    role: explanation
    scope: host
    patterns: ["NCCL_IB_HCA set to "]
    needs: ["NET/* : No device found"]
    unless: ["NET/* : Using [*/RoCE", "NET/* : Using [*/IB", "Unable to open device", "libibverbs: Warning: "]
    symptom: NCCL found no active port among those that NCCL_IB_HCA names
    remedy: Run ibv_devinfo inside the job, and compare its active ports with NCCL_IB_HCA.
    explains: *lost_network
  - id: setting.plugin-disabled
    role: explanation
    scope: host
    patterns: ["NCCL_NET_PLUGIN set by environment to none", "Plugin name set by env to libnccl-net-none.so"]
    symptom: NCCL_NET_PLUGIN=none turned network plugins off
    remedy: Unset it if the fabric needs a plugin, as EFA does.
    explains: [transport.fallback, transport.mismatch, nccl.network-missing]
  - id: verbs.no-device
    role: explanation
    scope: host
    patterns: ["NET/* : No device found"]
    symptom: NCCL found no RDMA device
    guess: /dev/infiniband or the verbs provider is missing, the ports are down, or NCCL_IB_HCA matches no port
    remedy: Run ibv_devinfo inside the job, and compare its active ports with NCCL_IB_HCA.
    explains: *lost_network
  - id: gdr.no-peer-memory
    role: explanation
    scope: host
    patterns: ["GPU Direct RDMA Disabled for HCA"]
    symptom: NCCL found that the NIC cannot reach GPU memory
    guess: neither nvidia-peermem nor DMA-BUF is available, or NCCL is older than 2.23.4 and misses a newer module
    remedy: Load nvidia-peermem, or use the open GPU driver with DMA-BUF. If the module is loaded, upgrade NCCL.
    explains: [gdr.off, gdr.partial]
  - id: topology.false-bottleneck
    role: explanation
    patterns: ["crossNic*, bw 0.120000/", "crossNic*, speed 0.120000/"]
    symptom: NCCL planned its rings for 0.12 GB/s
    cause: a virtual machine or a wrong topology file shows NCCL a PCIe link with one slow lane
    remedy: Correct link_speed and link_width in the file that NCCL_TOPO_FILE names.
    explains: ["speed.*", "gdr.*", run.incomplete, evidence.no-table]

  # Sockets and the choice of network
  - id: nccl.network-missing
    scope: host
    patterns: ["Error: network * not found", "Failed to initialize any NET plugin"]
    symptom: NCCL could not start the network that it was told to use
    cause: the network that NCCL_NET names has no library or no device on that host
    remedy: Check NCCL_NET and NCCL_NET_PLUGIN, the job's devices, and that the plugin is on LD_LIBRARY_PATH.
  - id: socket.no-interface
    scope: host
    patterns: ["no socket interface found", "NET/IB : No IP interface found", "NET/Socket : no interface found"]
    symptom: NCCL found no IP interface
    cause: NCCL_SOCKET_IFNAME matches no interface
    remedy: Compare NCCL_SOCKET_IFNAME with `ip -br addr` inside the job.
  - id: socket.connect
    scope: link
    patterns:
      - "socketStartConnect: Connect to *failed"
      - "socketPollConnect: Connect to *returned"
      - "Net : Connect to *failed"
      - "exceeded error retry count"
    symptom: a TCP connection to a peer failed
    guess: NCCL chose the wrong interface, a firewall is in the way, or the peer is gone
    remedy: Set NCCL_SOCKET_IFNAME to an interface that all nodes share, and allow TCP on all ports between them.
  - id: socket.gloo-connect
    scope: link
    patterns: ["Gloo connectFullMesh failed"]
    symptom: Gloo, which PyTorch uses beside NCCL, could not connect the ranks
    guess: a host's name resolves to loopback or to the wrong interface, or a peer is gone
    remedy: Set GLOO_SOCKET_IFNAME to an interface that all nodes share.
  - id: socket.networks-differ
    scope: link
    patterns: ["socketFinalizeAccept*wrong type", "wrong socket type*peer connected to wrong NCCL socket"]
    symptom: a peer tried to connect with another kind of network
    cause: the hosts chose different networks, because RDMA does not work on all of them
    remedy: Compare each host's `Using network` line, and run ibv_devinfo on those that differ.

  # The node and the job's settings
  - id: shm.exhausted
    scope: host
    patterns: ["Error while creating shared memory segment", "Error: failed to extend * bytes"]
    symptom: shared memory could not be allocated
    cause: /dev/shm is too small
    remedy: Give the container 1 GiB of /dev/shm or more, with --shm-size or an emptyDir with the medium Memory.
  - id: shm.attach
    patterns: ["Error while attaching to shared memory segment"]
    symptom: another rank's shared memory could not be opened
    guess: /dev/shm is too small, the ranks of a host do not share it, or systemd's RemoveIPC emptied it
    remedy: Let all ranks on a host share one /dev/shm of 1 GiB or more.
  - id: shm.no-cumem-host
    role: explanation
    patterns: ["cuMem host allocations do not appear to be working"]
    symptom: a rank could not use cuMem host memory, and fell back to /dev/shm
    cause: the container blocks NUMA calls, or the GPU's NUMA node has no memory that the job may use
    remedy: Set NCCL_CUMEM_HOST_ENABLE=0, so that all ranks share memory in the same way.
    explains: ["shm.*"]
  - id: gpu.out-of-memory
    patterns:
      - "NCCL WARN Cuda failure*out of memory"
      - "NCCL WARN HIP failure*out of memory"
      - "Test CUDA failure*out of memory"
      - "Error: CUDA out of memory"
      - "Error: HIP out of memory"
      - "CUDA error: out of memory"
    symptom: GPU memory ran out
    guess: the job asks for too much, or another process holds the GPU
    remedy: Look for other processes in nvidia-smi. Otherwise lower the batch size, or a benchmark's largest size.
  - id: gpu.duplicate
    patterns:
      - "Duplicate GPU detected"
      - "Multiple ranks detected using the same GPU"
      - "Multiple Ranks are using the same GPU"
    symptom: two ranks took the same GPU
    guess: there are more ranks than GPUs, or CUDA_VISIBLE_DEVICES gives them the same one
    remedy: Start one rank for each GPU, and check the launcher's GPU binding.
  - id: gpu.nvlink-p2p
    scope: host
    patterns: ["NCCL WARN P2P is disabled between NVLINK connected GPUs"]
    symptom: two GPUs that are connected by NVLink cannot reach each other's memory
    cause: an NVLink hardware fault
    remedy: Read `nvidia-smi nvlink --status`, and look for Xid errors in dmesg.
  - id: gpu.driver-too-old
    scope: host
    patterns: ["CUDA driver version is insufficient for CUDA runtime version"]
    symptom: the GPU driver is older than NCCL's CUDA runtime needs
    cause: NCCL was built for a newer CUDA than this driver supports
    remedy: >-
      Use --image to choose an image with an older CUDA, or update the driver (CUDA 13 needs 580 or newer). If every
      node has an older driver and the image is from NGC, you can turn on its forward compatibility instead, with
      `--env LD_LIBRARY_PATH=/usr/local/cuda/compat/lib.real:/usr/local/nvidia/lib64`.
  - id: gpu.ecc-error
    scope: host
    patterns: ["uncorrectable ECC error encountered"]
    symptom: a GPU met an uncorrectable ECC error
    cause: a fault in its memory
    remedy: Find the GPU by its Xid in dmesg, and reset it. If `nvidia-smi -q` shows a failed remapping, replace it.
  - id: gpu.nvlink-error
    scope: link
    patterns: ["Invalid access of peer GPU memory over nvlink", "uncorrectable NVLink error detected"]
    symptom: an access to another GPU's memory over NVLink failed
    guess: an NVLink or an NVSwitch failed, or the peer's process ended first
    remedy: Look for Xid and SXid errors in dmesg on the job's hosts, or run `fabricgate doctor` on them.
  - id: gpu.kernel-fault
    patterns:
      - ": block: [*Assertion `"
      - "device-side assert triggered"
      - "an illegal memory access was encountered"
      - "Memory access fault by GPU node"
    symptom: a GPU kernel failed
    remedy: >-
      Every later call reports the same error, so find the kernel with CUDA_LAUNCH_BLOCKING=1 or HIP_LAUNCH_BLOCKING=1.
      Suspect a GPU only if different programs fail on it.
  - id: gpu.peer-hidden
    patterns: ["p2p.cc:*NCCL WARN Cuda failure*invalid device ordinal"]
    symptom: a rank could not map the memory of another GPU on its host
    guess: each rank can see only its own GPU, as with srun's --gpus-per-task
    remedy: Let each rank see all of the job's GPUs on its host, for example with --gpus-per-node.
  - id: gpu.not-visible
    patterns: ["Error: CUDA error: invalid device ordinal", "Error: HIP error: invalid device ordinal"]
    symptom: a rank chose a GPU that it cannot see
    guess: a host has more ranks than GPUs, or each rank sees only its own GPU and still chooses by its local rank
    remedy: Compare the ranks on each host with CUDA_VISIBLE_DEVICES. With srun, prefer --gpus-per-node.
  - id: gpu.wrong-architecture
    patterns: ["no kernel image is available for execution", "NCCL WARN Cuda failure*named symbol not found"]
    symptom: a library has no code for this GPU
    cause: it was built for other GPU architectures
    remedy: Use a build that includes this GPU's compute capability.
  - id: gpu.cuda-failure
    patterns:
      - "NCCL WARN Cuda failure"
      - "NCCL WARN HIP failure"
      - "Error: CUDA error: "
      - "Error: HIP error: "
      - "exception: CUDA error: "
      - "exception: HIP error: "
      - "what():  CUDA error: "
      - "what():  HIP error: "
      - "Failed: Cuda error "
      - "aborting with error : HSA_STATUS_ERROR"
    symptom: a call to the GPU's runtime failed
    remedy: &look_up Look the error up in the runtime's manual. By itself it does not show a fault in the hardware.
  - id: gpu.runtime-error
    survivable: true
    patterns: ["CUDA error: ", "HIP error: "]
    symptom: the GPU's runtime reported an error
    remedy: *look_up
  - id: nccl.too-old
    patterns: ["undefined symbol: nccl"]
    symptom: the NCCL that was loaded lacks a function that the program needs
    cause: an older NCCL comes first on the library path
    remedy: Find the copy with `ldd`, and correct LD_LIBRARY_PATH or upgrade that NCCL.
  - id: nccl.no-algorithm
    patterns: ["no algorithm/protocol available"]
    symptom: NCCL has no usable algorithm for the operation
    cause: NCCL_ALGO or NCCL_PROTO forces one that cannot run here
    remedy: Unset NCCL_ALGO and NCCL_PROTO, or find out why the forced choice is unavailable.
  - id: nccl.version-mismatch
    patterns: ["Mismatched NCCL version detected"]
    symptom: the ranks run different versions of NCCL
    cause: the nodes have different libraries
    remedy: Use the same image on all nodes, and check LD_LIBRARY_PATH on each.

  - id: nccl.bootstrap-mismatch
    patterns: ["NCCL WARN Message truncated : received"]
    symptom: the ranks disagree about the size of a message in NCCL's start-up
    guess: they run different versions of NCCL, or create their communicators in different orders
    remedy: Use the same image on all nodes. Then check that every rank creates its groups in the same order.
  - id: nccl.fused-nics
    patterns: ["Could not find NET with id 0"]
    symptom: NCCL looked for a NIC that it had merged with another
    cause: a bug in the NIC fusion of NCCL 2.26
    remedy: Upgrade to NCCL 2.27 or newer.
  - id: job.calls-differ
    patterns:
      - "NET/Socket : *message truncated : receiving"
      - "collective mismatch error"
      - "op.preamble.length <= op.nbytes"
      - "Detected mismatch between collectives on ranks"
    symptom: a rank received another size or operation than it expected
    cause: the ranks called different collectives or sizes, or their NCCL settings differ
    remedy: Make the same calls in the same order on every rank. TORCH_DISTRIBUTED_DEBUG=DETAIL finds the odd one.

  # nccl-tests
  - id: benchmark.usage
    patterns: ["[-t,--nthreads <num threads>]", "_perf: invalid option", "_perf: unrecognized option"]
    symptom: the benchmark printed its usage and measured nothing, though it exits with status 0
    cause: this release of nccl-tests does not know one of the options
    remedy: Compare the command with the usage text.
  - id: benchmark.default-used
    role: notice
    patterns: ["invalid type *, defaulting to", "invalid op *, defaulting to"]
    symptom: the benchmark used a default in place of the type or operation that was asked for
    cause: the value of -d or -o is not one that it accepts
    remedy: Correct the value.
  - id: benchmark.too-few-gpus
    fatal: true
    patterns: ["Invalid number of GPUs: * requested", "Test CUDA failure*invalid device ordinal"]
    symptom: the benchmark wanted more GPUs than it could see
    cause: the number of ranks on a host, multiplied by -t and -g, is more than its visible GPUs
    remedy: Use -g 1 with one rank for each GPU, and check nvidia-smi inside the job.
  - id: benchmark.cuda-failure
    fatal: true
    patterns: ["Test CUDA failure"]
    symptom: a CUDA call failed in the benchmark
    remedy: *look_up
  - id: benchmark.timeout
    role: consequence
    fatal: true
    patterns: [": Test timeout ("]
    symptom: an operation exceeded the benchmark's timeout
    guess: a rank or a link stalled; within one host, the IOMMU or ACS can block traffic between GPUs
    remedy: If a run on a single host also hangs, try NCCL_P2P_DISABLE=1.
  - id: benchmark.remote-failure
    role: consequence
    fatal: true
    patterns: ["Test NCCL failure*remote process exited"]
    symptom: the benchmark lost a peer or the network
    guess: a link failed, or a rank died
    remedy: &read_first Find the process that ended first, and read the end of its output.
  - id: benchmark.failed
    role: consequence
    fatal: true
    patterns: ["Test NCCL failure", ": Test failure "]
    symptom: the benchmark reported a failure
    remedy: *read_first

  # Launchers, the kernel and frameworks
  - id: job.out-of-memory
    patterns:
      - "Detected * oom-kill event"
      - "Detected * oom_kill event"
      - "Out of memory: Killed process"
      - "srun: error: *: Out Of Memory"
      - "OOMKilled"
      - "killed due to memory pressure"
      - "killed due to the node running low on memory"
    symptom: a process was killed because host memory ran out
    cause: the job's memory limit is too low
    remedy: Raise --mem or the pod's memory limit. /dev/shm counts towards that limit.
    explains: &loss [verbs.retry-exceeded, "socket.*connect", "*.request-failed", "*.timeout", job.sigkill]
  - id: job.node-failure
    patterns:
      - "DUE TO NODE FAILURE"
      - "srun: error: Node failure on"
      - "has lost communication with a remote daemon"
      - "ray.exceptions.NodeDiedError"
    symptom: the launcher lost a node of the job
    guess: the node crashed, or lost its management network
    remedy: Ask the scheduler for the node and the reason, as with `sinfo -R`.
    explains: *loss
  - id: job.preempted
    patterns: ["DUE TO PREEMPTION"]
    symptom: Slurm ended the job
    cause: it was preempted
    remedy: Submit it again, or use a partition or QOS that is not preempted.
    explains: *loss
  - id: job.port-in-use
    patterns: ["Error: The server socket has failed to listen*already in use"]
    symptom: PyTorch could not listen on its rendezvous port
    cause: another job, or what is left of an earlier one, holds the port
    remedy: End that process, or choose another MASTER_PORT.
  - id: mpi.ucx
    patterns: ["UCX *ERROR *ibv_create_ah(*failed"]
    symptom: MPI's UCX layer could not use an RDMA device
    cause: UCX chose a device that has no usable address here; NCCL is not involved
    remedy: Keep MPI off the RDMA devices, with UCX_TLS=tcp and UCX_NET_DEVICES set to the control interface.
  - id: launch.unresolved-host
    role: launch
    patterns: ["ssh: Could not resolve hostname"]
    symptom: the launcher could not resolve a worker's name
    cause: the worker's pod or its DNS record was not ready yet
    remedy: Let the launcher retry, or wait for the workers. If it persists, check the host file and the service.
  - id: launch.no-program
    patterns:
      - "error: execve(): *_perf"
      - "was unable to launch the specified application"
      - "was unable to find the specified executable file"
      - "_perf: command not found"
      - "_perf: No such file or directory"
      - "mpirun: command not found"
      - "srun: command not found"
      - "_perf: error while loading shared libraries"
    symptom: the job's program could not be started
    cause: the program, or a library that it needs, is missing or not executable on a node
    remedy: Give the program's full path. Check it with `ldd` inside the job on each node, and correct LD_LIBRARY_PATH.
  - id: launch.bad-command
    survivable: true
    patterns:
      - ": can't open file '"
      - "python*: No module named "
      - ": command not found"
      - ": error: unrecognized arguments"
      - ": error: the following arguments are required"
      - ": error: argument -"
    unless: ["Error: No module named "]
    symptom: the job's command could not run
    remedy: Correct the command, and check that its files are on every node.
  - id: launch.no-library
    survivable: true
    patterns: ["error while loading shared libraries: ", ": symbol lookup error: "]
    symptom: the loader could not link a program
    remedy: Check the program with `ldd` inside the job on each node, and correct LD_LIBRARY_PATH.
  - id: launch.no-env-script
    patterns: ["the fabric's env script is missing: "]
    symptom: a rendered job did not find the vendor's script that sets its fabric's variables
    cause: the vendor's NCCL plugin is not installed on the node, or its folder is not mounted in the container
    remedy: Install the plugin. In a container, mount its folder at the quoted path, with `host-paths` in a recipe.
  - id: launch.no-step
    patterns:
      - "srun: error: Unable to create step for job"
      - "srun: error: Unable to allocate resources"
      - "There are not enough slots available"
      - "unable to reliably start one or more daemons"
      - "pyxis: container start failed"
      - "An error occurred in MPI_Init"
    symptom: the launcher could not start the job's processes
    guess: the job asks for more than it was allocated, a node is unreachable, or its container or MPI is set up wrongly
    remedy: Read the reason in and after the quoted line, and try the same launcher command with `hostname`.
  - id: process.heap-corrupted
    patterns: ["free(): corrupted", "free(): invalid ", "malloc(): corrupted", "double free or corruption"]
    symptom: a process corrupted its heap
    guess: NCCL is older than the hardware; on GB200, releases before 2.25.1 do this on larger jobs
    remedy: Upgrade NCCL and its network plugin.
  - id: process.crashed
    patterns:
      - "Segmentation fault"
      - "(SIGSEGV)"
      - "failed (exitcode: -11)"
      - "exits with return code = -11"
      - "Bus error"
      - "(SIGBUS)"
      - "failed (exitcode: -7)"
    symptom: a process crashed on a bad memory access
    guess: NCCL, its plugin and MPI are incompatible; a bus error can also mean that /dev/shm is full
    remedy: Read the backtrace for the library at fault, and check the size of /dev/shm.
  - id: job.sigkill
    patterns: ["failed (exitcode: -9)", "Signal 9 (SIGKILL) received by PID", "exits with return code = -9"]
    symptom: a process was killed with SIGKILL
    guess: its host or container ran out of memory
    remedy: Look for the OOM killer in dmesg on that host, and ask the scheduler why the process ended.
    explains: [verbs.retry-exceeded, "socket.*connect", "*.request-failed"]
  - id: framework.frozen
    patterns: ["watchdog got stuck for"]
    symptom: PyTorch's watchdog stopped responding, so PyTorch ended the rank
    guess: the rank is stuck in a call to CUDA or NCCL, or holds Python's lock
    remedy: See where that rank stands with `py-spy dump --native`, and look for Xid errors in dmesg on its host.
  - id: framework.timeout
    role: consequence
    patterns:
      - "Watchdog caught collective operation timeout"
      - "timed out in blocking wait"
      - "Received a dump signal due to a collective timeout"
      - "Timed out waiting *ms for * operation to complete"
    symptom: a collective exceeded PyTorch's timeout
    guess: a link stalled, or a rank never joined the collective
    remedy: Give `analyze` every rank's output and flight-recorder dump, so that it can name the rank that hung.
  - id: rendezvous.timeout
    role: consequence
    patterns:
      - "store->get(*) got error"
      - "DistStoreError: "
      - "Error: The client socket has timed out"
      - "RendezvousTimeoutError"
      - "RendezvousConnectionError"
    symptom: the ranks did not all meet at PyTorch's store
    guess: a rank never started, ended early or is slow, or MASTER_ADDR and MASTER_PORT cannot be reached from it
    remedy: Check that every node started its ranks with the same WORLD_SIZE, and can connect to that address.
  - id: job.time-limit
    patterns: ["DUE TO TIME LIMIT", "The user-provided time limit for job execution has been reached"]
    symptom: the launcher ended the job at its time limit
    guess: the job hung, or the limit is too short
    remedy: If the output had stopped long before, look for a hang; otherwise raise the limit.
  - id: socket.peer-closed
    role: consequence
    scope: link
    patterns:
      - "Connection closed by remote peer"
      - "NCCL WARN*Connection reset by peer"
      - "gloo*Connection closed by peer"
      - "gloo*Connection reset by peer"
      - "DistNetworkError: *Connection reset by peer"
      - "DistNetworkError: *Broken pipe"
      - "DistNetworkError: Failed to recv"
    symptom: a peer closed its connection
    cause: another rank ended first
    remedy: Read the end of that peer's log.
  - id: nccl.call-failed
    role: consequence
    patterns:
      - "NCCL error in: "
      - "Error: NCCL error"
      - "exception: NCCL error"
      - "what():  NCCL error"
      - "NCCL communicator was aborted on rank"
    symptom: NCCL returned an error to the program
    remedy: *read_first
  - id: process.exception
    role: consequence
    patterns: ["Traceback (most recent call last)", "terminate called after throwing"]
    symptom: a process raised an exception
    remedy: Start from this exception and its traceback.
  - id: job.killed
    role: consequence
    patterns:
      - "srun: error: *: Killed"
      - "srun: error: *: Terminated"
      - "srun: error: *: Aborted"
      - "error: * CANCELLED AT "
      - "noticed that process rank * exited on"
      - "SignalException: Process"
      - "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES"
    symptom: a signal ended the job's processes
    guess: the job was cancelled or preempted, ran out of memory, or lost a rank
    remedy: Ask the scheduler why the job ended, and read dmesg on the nodes.
  - id: job.exited
    role: consequence
    patterns:
      - "srun: error: *Exited with exit code"
      - "processes exited with non-zero status"
      - "a non-zero exit code. Per"
      - "has exited due to process rank"
      - "MPI_ABORT was invoked on rank"
      # torchrun and its like
      - "failed (exitcode: "
      - "errors.ChildFailedError"
      - "ProcessExitedException"
      - "ProcessRaisedException"
      - "CalledProcessError: Command"
      - "exits with return code = "
      # vLLM
      - "EngineCore failed to start"
      - "EngineCore encountered a fatal error"
      - "Engine core initialization failed"
      - "Engine process failed to start"
      - "EngineDeadError"
      - "WorkerProc failed to start"
      - "WorkerProc initialization failed"
      - "Worker proc * died unexpectedly"
      # Ray
      - "ray.exceptions.ActorDiedError"
      - "ray.exceptions.RayActorError"
      - "ray.exceptions.WorkerCrashedError"
      - "A worker died or was killed while executing"
    symptom: the launcher saw a process fail
    remedy: *read_first
