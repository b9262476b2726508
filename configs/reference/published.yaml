# Bus bandwidth, in GB/s. We measured none of these figures ourselves.
#
#   origin      `published`: copied from the source. `derived`: a recipe's constraint, calculated as under `share`
#   collective  the default is all_reduce
#   conditions  how the figure was measured; a condition that the source does not state is omitted
#   node        one node's hardware, if known: the GPU's name in CUDA, the number of GPUs, the line rate in Gb/s, and
#               the PCIe rate in GT/s for a GPU without NVLink. A test checks the figure against its derived floor
#   faulty      the figure comes from a set-up that should fail
#   share       a derived figure is this share of line-rate-gbps / 8, or of the figure named by `of`, rounded down
#   passes      published figures from healthy clusters, which must pass the constraint
version: 1
figures:
  gb300-roce-aws:
    origin: published
    busbw-gbs: 387
    platform: GB300, AWS p6e-gb300r, 8 RoCE devices of 400 Gb/s
    conditions: {fabric: roce, nodes: 2, gpus: 8, size: 8G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 3200}
    source: https://github.com/NVIDIA/aicr/issues/1413
    note: Given as approximate. AICR's own constraint for this platform is 40.
  gb300-roce-oci-2:
    origin: published
    busbw-gbs: 363
    platform: GB300, OCI BM.GPU.GB300.4, 4 VFs
    conditions: {fabric: roce, nodes: 2, gpus: 8, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 3200}
    source: https://github.com/NVIDIA/aicr, docs/user/validation.md at c75a75a8
  gb300-roce-oci-4:
    origin: published
    busbw-gbs: 376
    platform: GB300, OCI BM.GPU.GB300.4, 4 VFs
    conditions: {fabric: roce, nodes: 4, gpus: 16, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 3200}
    source: https://github.com/NVIDIA/aicr, docs/user/validation.md at c75a75a8
  gb300-one-efa:
    origin: published
    busbw-gbs: 44.04
    platform: GB300, AWS p6e-gb300r, one EFA device
    conditions: {fabric: efa, nodes: 2, gpus: 8, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 3200}
    faulty: true
    source: https://github.com/NVIDIA/aicr/issues/1256
  gb300-infiniband-azure:
    origin: published
    busbw-gbs: 200
    platform: GB300, Azure, 4 x 400 Gb/s
    conditions: {fabric: infiniband, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 1600}
    source: https://github.com/Azure/ai-infrastructure-on-azure, skills/slurm/
    note: Given as approximate, across racks. Azure warns below 180 and calls below 150 a fault.
  gb300-nvls-2:
    origin: published
    busbw-gbs: 841.17
    platform: GB300, AWS p6e-gb300r
    conditions: {fabric: nvls, nodes: 2, gpus: 8, size: 16G, algorithm: NVLS}
    node: {gpu: NVIDIA GB300, gpus: 4}
    source: https://github.com/NVIDIA/aicr/issues/1256
  gb300-nvls-4:
    origin: published
    busbw-gbs: 909
    platform: GB300, OCI BM.GPU.GB300.4
    conditions: {fabric: nvls, nodes: 4, gpus: 16, size: 16G, algorithm: NVLS}
    node: {gpu: NVIDIA GB300, gpus: 4}
    source: https://github.com/NVIDIA/aicr, docs/user/validation.md at c75a75a8
  gb300-nvl72:
    origin: published
    busbw-gbs: 937
    platform: GB300 NVL72, Azure
    conditions: {fabric: nvls, nodes: 18, gpus: 72, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4}
    source: https://github.com/Azure/ai-infrastructure-on-azure, skills/slurm/
    note: Given as approximate. Azure warns below 800 and calls below 600 a fault.
  gb200-nvl72:
    origin: published
    busbw-gbs: 834.57
    platform: GB200 NVL72, CoreWeave, NCCL 2.26.2
    conditions: {fabric: nvls, nodes: 18, gpus: 72, size: 8G}
    node: {gpu: NVIDIA GB200, gpus: 4}
    source: https://github.com/coreweave/nccl-tests, README.md
  h100-efa-2:
    origin: published
    busbw-gbs: 487.09
    platform: H100, AWS p5, 32 x 100 Gb/s
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/README.md
    note: Two nodes on default settings, which overstates the network.
  h200-efa-16:
    origin: published
    busbw-gbs: 369.86
    platform: H200, AWS p5en, 3200 Gb/s
    conditions: {fabric: efa, nodes: 16, gpus: 128, size: 16G}
    node: {gpu: NVIDIA H200, gpus: 8, gbps: 3200}
    source: https://github.com/aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/slurm/topology-aware-nccl-tests/README.md
    note: The node count is inferred from the ratio of busbw to algbw.
  h100-infiniband-azure:
    origin: published
    busbw-gbs: 450
    platform: H100, Azure NDv5, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 8, gpus: 64, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/Azure/ai-infrastructure-on-azure, skills/slurm/
    note: Given as approximate. It is above the line rate, so not from Ring. Azure calls below 300 a fault.
  roce-400g-4:
    origin: published
    busbw-gbs: 320
    platform: 8 x 400 Gb/s a node
    conditions: {fabric: roce, nodes: 4}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/NVIDIA/nccl/issues/1221
    note: A user's report. Its GPU is inferred from its use of NVLS.
  h100-tcpxo:
    origin: published
    busbw-gbs: 340
    platform: H100, Google A3 Mega
    conditions: {fabric: tcpxo, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 1600}
    source: https://github.com/NVIDIA/aicr, docs/integrator/gke-tcpxo-networking.md
    note: Given as approximate.
  h100-socket:
    origin: published
    busbw-gbs: 4
    platform: H100, Google A3 Mega, fallen back to TCP
    conditions: {fabric: socket, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 1600}
    faulty: true
    source: https://github.com/NVIDIA/aicr, docs/integrator/gke-tcpxo-networking.md
    note: Given as approximate.
  h100-one-node:
    origin: published
    busbw-gbs: 480
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8, algorithm: NVLS}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/NVIDIA/nccl/issues/1374
    note: Given as approximate.
  a100-efa-2:
    origin: published
    busbw-gbs: 78.33
    platform: A100, AWS p4de
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 2G}
    node: {gpu: NVIDIA A100-SXM4-80GB, gpus: 8, gbps: 400}
    source: https://github.com/aws-samples/awsome-distributed-training, micro-benchmarks/nccl-tests/README.md
    note: Two nodes on default settings, which overstates the network.
  a100-one-node:
    origin: published
    busbw-gbs: 230.77
    platform: A100, AWS p4d
    conditions: {fabric: intranode, nodes: 1, gpus: 8, size: 1G}
    node: {gpu: NVIDIA A100-SXM4-40GB, gpus: 8}
    source: https://github.com/NVIDIA/nccl/issues/527
  mi300x-roce-2:
    origin: published
    busbw-gbs: 358.37
    platform: MI300X, OCI, RCCL
    conditions: {fabric: roce, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: AMD Instinct MI300X, gpus: 8, gbps: 3200}
    source: https://github.com/oracle-quickstart/oci-hpc-oke, docs/running-nccl-rccl-tests-from-slurm-operator.md
    note: The fabric is inferred.
  mi300x-one-node-mark:
    origin: published
    busbw-gbs: 304
    platform: MI300X
    conditions: {fabric: intranode, nodes: 1, gpus: 8, size: 8G}
    node: {gpu: AMD Instinct MI300X, gpus: 8}
    source: https://github.com/ROCm/system-acceptance-docs
    note: AMD's pass mark, not a measurement.
  mi300x-two-node-mark:
    origin: published
    busbw-gbs: 304
    platform: MI300X
    conditions: {fabric: roce, nodes: 2, gpus: 16}
    node: {gpu: AMD Instinct MI300X, gpus: 8, gbps: 3200}
    source: https://github.com/ROCm/system-acceptance-docs
    note: AMD's pass mark, not a measurement.
  mi355x-two-node-mark:
    origin: published
    busbw-gbs: 350
    platform: MI350X or MI355X
    conditions: {fabric: roce, nodes: 2, gpus: 16}
    node: {gpu: AMD Instinct MI355X, gpus: 8, gbps: 3200}
    source: https://github.com/ROCm/system-acceptance-docs
    note: AMD's pass mark, not a measurement.
  h100-tcpxo-3:
    origin: published
    busbw-gbs: 184
    platform: H100, Google A3 Mega
    conditions: {fabric: tcpxo, nodes: 3, gpus: 24}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 1600}
    source: https://github.com/elideng-sg/hypercomputer-internode-deepdive
    note: A user's report.
  h100-ten-nodes:
    origin: published
    busbw-gbs: 320.54
    platform: H100, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 10, gpus: 80, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The line rate is inferred from the 48.89 that one GPU a node reaches. The fabric is inferred.
  h100-ten-nodes-4g:
    origin: published
    busbw-gbs: 313.9
    platform: H100, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 10, gpus: 80, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The same run, at the smallest size that a derived floor holds for.
  h100-ten-nodes-one-gpu:
    origin: published
    busbw-gbs: 48.89
    platform: H100, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 10, gpus: 10, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-one-node-ring:
    origin: published
    busbw-gbs: 370
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8, algorithm: Ring}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/NVIDIA/nccl-tests/issues/212
    note: Given as approximate.
  h100-one-node-no-nvls:
    origin: published
    busbw-gbs: 330
    platform: H100, NCCL 2.19.3
    conditions: {fabric: intranode, nodes: 1, gpus: 8, algorithm: Ring}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/NVIDIA/nccl/issues/1221
    note: A user's report.
  b300-one-node-ring:
    origin: published
    busbw-gbs: 695
    platform: B300
    conditions: {fabric: intranode, nodes: 1, gpus: 8, algorithm: Ring}
    node: {gpu: NVIDIA B300 SXM6 AC, gpus: 8}
    source: https://github.com/NVIDIA/nccl/issues/2140
  gb300-one-node:
    origin: published
    busbw-gbs: 681.2
    platform: GB300, Azure
    conditions: {fabric: intranode, nodes: 1, gpus: 4}
    source: https://github.com/Azure/azurehpc-health-checks, conf/nd128isr_gb300_v6.conf
    note: It is the lowest figure for this NVLink, and stands for Ring. No floor is derived for 4 such GPUs alone.
  gb200-infiniband:
    origin: published
    busbw-gbs: 196.72
    platform: GB200, 4 x 400 Gb/s
    conditions: {fabric: infiniband, algorithm: Ring}
    node: {gpu: NVIDIA GB200, gpus: 4, gbps: 1600}
    source: https://github.com/NVIDIA/nccl/issues/1801
  a100-infiniband:
    origin: published
    busbw-gbs: 192
    platform: DGX A100, 8 x 200 Gb/s
    conditions: {fabric: infiniband}
    node: {gpu: NVIDIA A100-SXM4-80GB, gpus: 8, gbps: 1600}
    source: https://github.com/NVIDIA/nccl/issues/812
  a100-roce-oci:
    origin: published
    busbw-gbs: 189.6
    platform: A100, OCI BM.GPU.B4.8
    conditions: {fabric: roce, nodes: 2, gpus: 16, size: 8G}
    node: {gpu: NVIDIA A100-SXM4-40GB, gpus: 8, gbps: 1600}
    source: https://github.com/oracle-quickstart/oci-hpc-oke, docs/running-nccl-rccl-tests-from-slurm-operator.md
  a100-efa-p4d:
    origin: published
    busbw-gbs: 43.81
    platform: A100, AWS p4d, NCCL 2.9.9
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 4G}
    node: {gpu: A100-SXM4-40GB, gpus: 8, gbps: 400}
    source: https://github.com/aws-samples/aws-efa-eks, README.md
  a100-efa-slow:
    origin: published
    busbw-gbs: 31.77
    platform: A100, AWS p4d
    conditions: {fabric: efa, nodes: 3, gpus: 24, size: 1G}
    node: {gpu: A100-SXM4-40GB, gpus: 8, gbps: 400}
    faulty: true
    source: https://github.com/NVIDIA/nccl/issues/527
    note: Its author reports it as too slow.
  h800-100g:
    origin: published
    busbw-gbs: 161
    platform: H800, 8 x 100 Gb/s
    conditions: {nodes: 2, gpus: 16}
    node: {gpu: NVIDIA H800, gpus: 8, gbps: 800}
    source: https://github.com/NVIDIA/nccl-tests/issues/153
    note: Two nodes on default settings, which overstates the network.
  a100-pcie-2:
    origin: published
    busbw-gbs: 12.62
    platform: A100 on PCIe 4, 200 Gb/s
    conditions: {fabric: infiniband, nodes: 2, gpus: 2, size: 8G}
    node: {gpu: NVIDIA A100-PCIE-40GB, gpus: 1, gbps: 200, pcie-gts: 16}
    source: https://github.com/thomaslie210/NCCL_Test_Results, NCCL_Benchmarks/GDR_On
  a100-pcie-no-gpudirect:
    origin: published
    busbw-gbs: 6.04
    platform: A100 on PCIe 4, 200 Gb/s, GPUDirect off
    conditions: {fabric: infiniband, nodes: 2, gpus: 2, size: 12G}
    node: {gpu: NVIDIA A100-PCIE-40GB, gpus: 1, gbps: 200, pcie-gts: 16}
    faulty: true
    source: https://github.com/thomaslie210/NCCL_Test_Results, NCCL_Benchmarks/GDR_Off
  a100-pcie-one-node:
    origin: published
    busbw-gbs: 4.04
    platform: A100 on PCIe 4, through host memory
    conditions: {fabric: intranode, nodes: 1, gpus: 2, size: 1G}
    node: {gpu: NVIDIA A100-PCIE-40GB, gpus: 2, pcie-gts: 16}
    source: https://github.com/thomaslie210/NCCL_Test_Results, NCCL_Benchmarks/SmartIO
  rtx3090-4:
    origin: published
    busbw-gbs: 4.03
    platform: RTX 3090, 8 a node
    conditions: {nodes: 4, gpus: 32, size: 1G}
    node: {gpu: NVIDIA GeForce RTX 3090, gpus: 8, gbps: 400, pcie-gts: 16}
    source: https://github.com/Panlichen/nccl-tests
    note: Its NICs are not stated, so the test takes fast ones, which give the highest floor.

  # The other collectives. Where a source names only the platform, the line rate is that of the platform.
  h100-efa-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 338.57
    platform: H100, AWS
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  h100-efa-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 79.11
    platform: H100, AWS
    conditions: {fabric: efa, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  h100-tcpxo-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 189.27
    platform: H100, Google A3 Mega
    conditions: {fabric: tcpxo, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 1600}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  h100-tcpxo-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 40.16
    platform: H100, Google A3 Mega
    conditions: {fabric: tcpxo, nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 1600}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb200-efa-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 191.26
    platform: GB200, AWS, MNNVL off
    conditions: {fabric: efa, nodes: 4, gpus: 16, size: 16G}
    node: {gpu: NVIDIA GB200, gpus: 4, gbps: 1600}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb200-efa-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 58.15
    platform: GB200, AWS, MNNVL off
    conditions: {fabric: efa, nodes: 4, gpus: 16, size: 16G}
    node: {gpu: NVIDIA GB200, gpus: 4, gbps: 1600}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb300-roce-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 365.68
    platform: GB300, AWS, MNNVL off
    conditions: {fabric: roce, nodes: 8, gpus: 32, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 3200}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb300-roce-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 85.62
    platform: GB300, AWS, MNNVL off
    conditions: {fabric: roce, nodes: 8, gpus: 32, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4, gbps: 3200}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb200-nvlink-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 609.28
    platform: GB200, AWS, MNNVL on
    conditions: {fabric: nvls, nodes: 4, gpus: 16, size: 16G}
    node: {gpu: NVIDIA GB200, gpus: 4}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb200-nvlink-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 568.66
    platform: GB200, AWS, MNNVL on
    conditions: {fabric: nvls, nodes: 4, gpus: 16, size: 16G}
    node: {gpu: NVIDIA GB200, gpus: 4}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb300-nvlink-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 698.74
    platform: GB300, AWS, MNNVL on
    conditions: {fabric: nvls, nodes: 8, gpus: 32, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  gb300-nvlink-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 678.57
    platform: GB300, AWS, MNNVL on
    conditions: {fabric: nvls, nodes: 8, gpus: 32, size: 16G}
    node: {gpu: NVIDIA GB300, gpus: 4}
    source: https://github.com/NVIDIA/cluster-readiness-engine, docs/api-reference/validation-results.md
  h100-infiniband-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 318
    platform: H100, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 2, gpus: 16, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/joanmarcriera/gpu-fleet-ops
  h100-infiniband-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 72
    platform: H100, 8 x 400 Gb/s
    conditions: {fabric: infiniband, nodes: 2, gpus: 16, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/joanmarcriera/gpu-fleet-ops
  h200-gib-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 329
    platform: H200, Google A3 Ultra
    conditions: {nodes: 2, gpus: 16, size: 8G}
    node: {gpu: NVIDIA H200, gpus: 8, gbps: 3200}
    source: https://github.com/GoogleCloudPlatform, container-engine-accelerators and cluster-toolkit
  mi300x-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 350
    platform: AMD Instinct, RCCL
    conditions: {nodes: 2, gpus: 16, size: 16G}
    node: {gpu: AMD Instinct MI300X, gpus: 8, gbps: 3200}
    source: https://github.com/ROCm/cvs
  mi300x-reduce-scatter:
    origin: published
    collective: reduce_scatter
    busbw-gbs: 360
    platform: AMD Instinct, RCCL
    conditions: {nodes: 2, gpus: 16, size: 16G}
    node: {gpu: AMD Instinct MI300X, gpus: 8, gbps: 3200}
    source: https://github.com/ROCm/cvs
  mi300x-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 50
    platform: AMD Instinct, RCCL
    conditions: {nodes: 2, gpus: 16, size: 16G}
    node: {gpu: AMD Instinct MI300X, gpus: 8, gbps: 3200}
    source: https://github.com/ROCm/cvs
    note: A sample result, whose hardware is inferred. RCCL has PXN off by default. It sets the share without PXN.
  mi300x-sendrecv:
    origin: published
    collective: sendrecv
    busbw-gbs: 48
    platform: AMD Instinct, RCCL
    conditions: {nodes: 2, gpus: 16, size: 16G}
    node: {gpu: AMD Instinct MI300X, gpus: 8, gbps: 3200}
    source: https://github.com/ROCm/cvs
  h100-pair-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 91.14
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The slowest of 45 healthy pairs.
  h100-pair-sendrecv:
    origin: published
    collective: sendrecv
    busbw-gbs: 41.26
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 2, gpus: 16, size: 16G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The slowest of 45 healthy pairs.
  h100-ten-nodes-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 313.21
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 80, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-ten-nodes-reduce-scatter:
    origin: published
    collective: reduce_scatter
    busbw-gbs: 314.12
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 80, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-ten-nodes-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 50.4
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 80, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-ten-nodes-sendrecv:
    origin: published
    collective: sendrecv
    busbw-gbs: 15.23
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 80, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: At this scale NCCL gives each peer one channel. It sets the share for send-receive.
  h100-ten-nodes-one-gpu-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 47.41
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 10, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-ten-nodes-one-gpu-reduce-scatter:
    origin: published
    collective: reduce_scatter
    busbw-gbs: 48.22
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 10, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-ten-nodes-one-gpu-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 44.79
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 10, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-ten-nodes-one-gpu-sendrecv:
    origin: published
    collective: sendrecv
    busbw-gbs: 24.87
    platform: H100, 8 x 400 Gb/s
    conditions: {nodes: 10, gpus: 10, size: 4G}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8, gbps: 3200}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
  h100-one-node-all-gather:
    origin: published
    collective: all_gather
    busbw-gbs: 365.23
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The lowest peak of ten nodes.
  h100-one-node-reduce-scatter:
    origin: published
    collective: reduce_scatter
    busbw-gbs: 364.67
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The lowest peak of ten nodes.
  h100-one-node-alltoall:
    origin: published
    collective: alltoall
    busbw-gbs: 347.83
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The lowest peak of ten nodes.
  h100-one-node-sendrecv:
    origin: published
    collective: sendrecv
    busbw-gbs: 366.96
    platform: H100
    conditions: {fabric: intranode, nodes: 1, gpus: 8}
    node: {gpu: NVIDIA H100 80GB HBM3, gpus: 8}
    source: https://github.com/xxrjun/nccl-tests-cluster, benchmarks/
    note: The lowest peak of ten nodes.

  # A run passes at 0.9 times the constraint, so the derived constraints below set the floor at 0.765 of the line rate.
  # Under Ring, a node that has lost a quarter of its bandwidth cannot reach that floor. Healthy clusters reach 0.8 to
  # 0.97 of the line rate.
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
    passes: [h100-infiniband-azure, roce-400g-4, h100-ten-nodes]
  h100-sharp:
    origin: derived
    busbw-gbs: 310
    platform: H100 or H200, 8 GPUs a node
    conditions: {fabric: infiniband, size: 16G, algorithm: CollNetChain}
    of: h100-one-node-ring
    share: 0.85
    note: No published figure was found. CollNetChain passes the data along a chain of NVLinks, as Ring does.
  h100-mega-tcpxo:
    origin: derived
    busbw-gbs: 170
    platform: H100, Google A3 Mega
    conditions: {fabric: tcpxo, size: 16G, algorithm: Ring}
    line-rate-gbps: 1600
    share: 0.85
    passes: [h100-tcpxo, h100-tcpxo-3]
  h200-gib:
    origin: derived
    busbw-gbs: 340
    platform: H200 or B200, Google A3 Ultra or A4
    conditions: {fabric: gib, size: 16G, algorithm: Ring}
    line-rate-gbps: 3200
    share: 0.85
    note: No all-reduce figure was found. Google gives 329 for an all-gather, which also runs as a ring.
  mi300x-roce:
    origin: derived
    busbw-gbs: 337
    platform: MI300X or MI325X, 8 GPUs a node
    conditions: {fabric: roce, size: 16G, algorithm: Ring}
    of: mi300x-two-node-mark
    share: 1.11
    passes: [mi300x-roce-2, mi300x-two-node-mark]
    note: A run passes at 0.9 of a constraint, which here is AMD's mark.
  nvl72:
    origin: derived
    busbw-gbs: 700
    platform: GB200 or GB300 NVL72, 4 GPUs a node
    conditions: {fabric: nvls, size: 16G, algorithm: NVLS}
    of: gb200-nvl72
    share: 0.85
    passes: [gb200-nvl72, gb300-nvls-2, gb300-nvls-4, gb300-nvl72]
    note: It gates at 630, just above the 600 that Azure calls a fault on GB300.
