# MI300X or MI325X on RoCE: two or more whole nodes, each with 8 GPUs and 3200 Gb/s.
# The constraint is derived, so that a run passes at AMD's published mark of 304 GB/s for two nodes (mi300x-roce in
# ../reference/published.yaml).
# Published figures: 358 GB/s on OCI, for 2 nodes.
criteria:
  fabric: roce
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 337 GB/s"}
fabricgate:
  version: 1
  gpu-vendor: amd
  expect: {gpus: 8, gpu-model: [MI300X, MI325X], network-gbps: 3200}
  # Force Ring: with few nodes, the Tree algorithm can reach a healthy busbw while using only half of the links.
  env: {NCCL_ALGO: Ring}
