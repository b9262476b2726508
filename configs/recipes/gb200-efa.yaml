# GB200 on EFA: two or more whole nodes, each with 4 GPUs and 1600 Gb/s.
# The constraint is derived, not measured: 0.85 of the line rate (gb200-efa in ../reference/published.yaml).
# No published figure was found for this platform. Its EFA devices share 400 Gb/s for each GPU.
criteria:
  fabric: efa
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 170 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 4, gpu-model: "*GB200*", network-gbps: 1600}
  # Force Ring: with few nodes, the Tree algorithm can reach a healthy busbw while using only half of the links.
  env: {NCCL_ALGO: Ring}
