# All-reduce bus bandwidth, in GB/s. None of these figures is our measurement.
#
#   origin      published: as its source gives it. derived: a recipe's constraint, worked out from the rest
#   conditions  a condition that the source does not state is left out
#   share       a derived figure is this share of line-rate-gbps / 8, or of the figure named by `of`, rounded down
#   passes      published figures from healthy clusters, which the constraint must admit
version: 1
figures:
  gb300-roce-aws:
    origin: published
    busbw-gbs: 387
    platform: GB300, AWS p6e-gb300r, 8 RoCE devices of 400 Gb/s
    conditions: {fabric: roce, nodes: 2, gpus: 8, size: 8G}
    source: https://github.com/NVIDIA/aicr/issues/1413
    note: Given as approximate. AICR's own constraint for this platform is 40.
  gb300-roce-oci-2:
    origin: published
    busbw-gbs: 363
    platform: GB300, OCI BM.GPU.GB300.4, 4 VFs
    conditions: {fabric: roce, nodes: 2, gpus: 8, size: 16G}
    source: https://github.com/NVIDIA/aicr, docs/user/validation.md at c75a75a8
  gb300-roce-oci-4:
    origin: published
    busbw-gbs: 376
    platform: GB300, OCI BM.GPU.GB300.4, 4 VFs
    conditions: {fabric: roce, nodes: 4, gpus: 16, size: 16G}
    source: https://github.com/NVIDIA/aicr, docs/user/validation.md at c75a75a8
  gb300-one-efa:
    origin: published
    busbw-gbs: 44.04
    platform: GB300, AWS p6e-gb300r, one EFA device
    conditions: {fabric: efa, nodes: 2, gpus: 8, size: 16G}
    source: https://github.com/NVIDIA/aicr/issues/1256
  gb300-infiniband-azure:
    origin: published
    busbw-gbs: 200
    platform: GB300, Azure, 4 x 400 Gb/s
    conditions: {fabric: infiniband, size: 16G}
    source: https://github.com/Azure/ai-infrastructure-on-azure, skills/slurm/
    note: Given as approximate, across racks. Azure warns below 180 and calls below 150 a fault.
  gb300-nvls-2:
    origin: published
    busbw-gbs: 841.17
    platform: GB300, AWS p6e-gb300r
    conditions: {fabric: nvls, nodes: 2, gpus: 8, size: 16G, algorithm: NVLS}
    source: https://github.com/NVIDIA/aicr/issues/1256
  gb300-nvls-4:
    origin: published
    busbw-gbs: 909
    platform: GB300, OCI BM.GPU.GB300.4
    conditions: {fabric: nvls, nodes: 4, gpus: 16, size: 16G, algorithm: NVLS}
    source: https://github.com/NVIDIA/aicr, docs/user/validation.md at c75a75a8
  gb300-nvl72:
    origin: published
    busbw-gbs: 937
    platform: GB300 NVL72, Azure
    conditions: {fabric: nvls, nodes: 18, gpus: 72, size: 16G}
    source: https://github.com/Azure/ai-infrastructure-on-azure, skills/slurm/
    note: Given as approximate. Azure warns below 800 and calls below 600 a fault.
  gb200-nvl72:
    origin: published
    busbw-gbs: 834.57
    platform: GB200 NVL72, CoreWeave, NCCL 2.26.2
    conditions: {fabric: nvls, nodes: 18, gpus: 72, size: 8G}
    source: https://github.com/coreweave/nccl-tests, README.md
  h100-efa-2:
    origin: published
    busbw-gbs: 487.09
    platform: H100, AWS p5, 32 x 100 Gb/s
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 16G}
    source: https://github.com/aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/README.md
    note: Two nodes on default settings, which overstates the network.
  h200-efa-16:
    origin: published
    busbw-gbs: 369.86
    platform: H200, AWS p5en, 3200 Gb/s
    conditions: {fabric: efa, nodes: 16, gpus: 128, size: 16G}
    source: https://github.com/aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/slurm/topology-aware-nccl-tests/README.md
    note: The node count is inferred from the ratio of busbw to algbw.
  h100-infiniband-azure:
    origin: published
    busbw-gbs: 450
    platform: H100, Azure NDv5, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 8, gpus: 64, size: 16G}
    source: https://github.com/Azure/ai-infrastructure-on-azure, skills/slurm/
    note: Given as approximate. It is above the line rate, so not from Ring. Azure calls below 300 a fault.
  roce-400g-4:
    origin: published
    busbw-gbs: 320
    platform: 8 x 400 Gb/s a node
    conditions: {fabric: roce, nodes: 4}
    source: https://github.com/NVIDIA/nccl/issues/1221
    note: A user's report, and the lowest figure here for this line rate.
  h100-tcpxo:
    origin: published
    busbw-gbs: 340
    platform: H100, Google A3 Mega
    conditions: {fabric: tcpxo, nodes: 2, gpus: 16, size: 16G}
    source: https://github.com/NVIDIA/aicr, docs/integrator/gke-tcpxo-networking.md
    note: Given as approximate.
  h100-socket:
    origin: published
    busbw-gbs: 4
    platform: H100, Google A3 Mega, fallen back to TCP
    conditions: {fabric: socket, nodes: 2, gpus: 16, size: 16G}
    source: https://github.com/NVIDIA/aicr, docs/integrator/gke-tcpxo-networking.md
    note: Given as approximate.
  h100-one-node:
    origin: published
    busbw-gbs: 480
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8, algorithm: NVLS}
    source: https://github.com/NVIDIA/nccl/issues/1374
    note: Given as approximate.
  a100-efa-2:
    origin: published
    busbw-gbs: 78.33
    platform: A100, AWS p4de
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 2G}
    source: https://github.com/aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/README.md
    note: Two nodes on default settings, which overstates the network.
  a100-one-node:
    origin: published
    busbw-gbs: 230.77
    platform: A100, AWS p4d
    conditions: {fabric: intranode, nodes: 1, gpus: 8, size: 1G}
    source: https://github.com/NVIDIA/nccl/issues/527
  mi300x-roce-2:
    origin: published
    busbw-gbs: 358.37
    platform: MI300X, OCI, RCCL
    conditions: {fabric: roce, nodes: 2, gpus: 16, size: 16G}
    source: https://github.com/oracle-quickstart/oci-hpc-oke, docs/running-nccl-rccl-tests-from-slurm-operator.md
    note: The fabric is inferred.

  # A constraint passes at 0.9 times its value, so these gate at 0.765 of the line rate: out of reach under Ring once
  # a quarter of a node's bandwidth is lost, and below the 0.8 to 0.97 that healthy clusters show.
  gb300-roce:
    origin: derived
    busbw-gbs: 340
    platform: GB300, 4 GPUs a node
    conditions: {fabric: roce, size: 16G, algorithm: Ring}
    line-rate-gbps: 3200
    share: 0.85
    passes: [gb300-roce-aws, gb300-roce-oci-2, gb300-roce-oci-4]
  gb200-efa:
    origin: derived
    busbw-gbs: 170
    platform: GB200, 4 GPUs a node
    conditions: {fabric: efa, size: 16G, algorithm: Ring}
    line-rate-gbps: 1600
    share: 0.85
    note: No published figure was found for this platform.
  h100-efa:
    origin: derived
    busbw-gbs: 340
    platform: H100 or H200, 8 GPUs a node
    conditions: {fabric: efa, size: 16G, algorithm: Ring}
    line-rate-gbps: 3200
    share: 0.85
    passes: [h200-efa-16, h100-efa-2]
  h100-infiniband:
    origin: derived
    busbw-gbs: 340
    platform: H100 or H200, 8 GPUs a node
    conditions: {fabric: infiniband, size: 16G, algorithm: Ring}
    line-rate-gbps: 3200
    share: 0.85
    passes: [h100-infiniband-azure, roce-400g-4]
  nvl72:
    origin: derived
    busbw-gbs: 700
    platform: GB200 or GB300 NVL72, 4 GPUs a node
    conditions: {fabric: nvls, size: 16G, algorithm: NVLS}
    of: gb200-nvl72
    share: 0.85
    passes: [gb200-nvl72, gb300-nvls-2, gb300-nvls-4, gb300-nvl72]
    note: It gates at 630, just above the 600 that Azure calls a fault on GB300.
