# GB300 on RoCE: two or more whole nodes, each with 4 GPUs and 3200 Gb/s.
# The constraint is derived, not measured: 0.85 of the line rate (gb300-roce in ../reference/published.yaml).
# Published figures: about 387 GB/s on AWS, and 363 to 376 GB/s on OCI, for 2 to 4 nodes.
criteria:
  fabric: roce
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 340 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 4, gpu-model: "*GB300*", network-gbps: 3200}
  # Force Ring: with few nodes, the Tree algorithm can reach a healthy busbw while using only half of the links.
  env: {NCCL_ALGO: Ring}
