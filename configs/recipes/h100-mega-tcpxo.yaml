# Google's A3 Mega (H100) on TCPXO: two or more whole nodes, each with 8 GPUs and 1600 Gb/s.
# The constraint is derived, not measured: 0.85 of the line rate (h100-mega-tcpxo in ../reference/published.yaml).
# Published figures: 184 GB/s on 3 nodes. The 340 GB/s of 2 nodes is above the line rate, and needs another algorithm.
criteria:
  fabric: tcpxo
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 170 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 8, gpu-model: H100, nics: 8, network-gbps: 1600}
  # Force Ring: with few nodes, the Tree algorithm can reach a healthy busbw while using only half of the links.
  env: {NCCL_ALGO: Ring}
