# Google's A3 Ultra (H200) or A4 (B200) on gIB: two or more whole nodes, each with 8 GPUs and 3200 Gb/s.
# The constraint is derived, not measured: 0.85 of the line rate (h200-gib in ../reference/published.yaml).
# Published figures: 329 GB/s for an all-gather on 2 nodes of A3 Ultra.
criteria:
  fabric: gib
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 340 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 8, gpu-model: [H200, B200], network-gbps: 3200}
  # Force Ring: with few nodes, the Tree algorithm can reach a healthy busbw while using only half of the links.
  env: {NCCL_ALGO: Ring}
