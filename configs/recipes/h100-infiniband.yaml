# H100 or H200 on InfiniBand: two or more whole nodes, each with 8 GPUs and 3200 Gb/s.
# The constraint is derived, not measured: 0.85 of the line rate (h100-infiniband in ../reference/published.yaml).
# Azure's published 450 GB/s is above the line rate, and cannot be reached with NVLS off.
criteria:
  fabric: infiniband
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 340 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 8, gpu-model: [H100, H200], network-gbps: 3200}
  # Force Ring: with few nodes, the Tree algorithm can reach a healthy busbw while using only half of the links.
  env: {NCCL_ALGO: Ring}
